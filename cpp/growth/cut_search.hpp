#pragma once

#include <limits>
#include <tuple>

#include "growth/sides.hpp"

namespace certree {

enum class Criterion { kSquaredError, kAbsoluteError, kPoisson };

// A side's loss under the rules is its floor plus its weight times an excess, which is never
// negative. This declares what else a solved side tells of the excess of another.
enum class Excess {
  kZero,      // there are no rules to heed
  kConvex,    // it is convex in the centre, so it lies above its tangents
  kDistance,  // its root is a distance to a set, which moves no faster than the centre does
  kUnknown,
};

struct Candidate {
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  Cut cut{-1, {}};
  double loss = kNever;  // of both sides; a lower bound until they are solved
  double floor = kNever;
};

// Losses within the margin tie; the lower floor then wins, and after that the earlier cut.
[[gnu::always_inline]] inline bool beats(const Candidate& one, const Candidate& other,
                                         double margin) {
  if (!(std::abs(one.loss - other.loss) <= margin)) return one.loss < other.loss;
  if (std::abs(one.floor - other.floor) > margin) return one.floor < other.floor;
  return std::tie(one.cut.feature, one.cut.left.end) <
         std::tie(other.cut.feature, other.cut.left.end);
}

// Finds the best cut of each of many nodes, in rounds. `ask` lists sides whose excess the caller
// must compute, and `tell` takes the answers, which rule out other cuts.
class CutSearch {
 public:
  CutSearch(Sample sample, Criterion criterion, Excess excess, Row min_leaf)
      : sample_(sample),
        criterion_(criterion),
        excess_(excess),
        min_leaf_(min_leaf),
        is_closed_(sample.order.size()) {}

  const Sample& sample() const { return sample_; }

  // The first question is about the nodes themselves, so `tell` must be called next.
  void start(std::span<const Range> nodes, std::span<const double> centres,
             std::span<const double> margins, std::span<const std::uint8_t> allowed);

  // For each side in question: its excess, and that excess's slope in each target.
  void tell(std::span<const double> excess, std::span<const double> slopes);

  struct Question {
    std::uint32_t node;
    Cut cut;
  };
  // Each question is about a cut's two sides. There are none once every node's best cut is known.
  std::vector<Question> ask();
  std::span<const double> centres_in_question() const;

  std::vector<Candidate> best() const;
  // Every legal cut of a node.
  std::vector<Candidate> candidates(std::size_t node);

 private:
  struct Solved {
    Cut cut;
    std::size_t side;  // the left one; the right one is next
  };
  struct ColumnState {
    Candidate least;             // no unsolved cut of the column has a lower loss or a lower floor
    Row first_open, last_open;   // where the left sides of the cuts that could still win end
    Range most_promising;        // in the first round
    std::vector<Solved> solved;  // in order
  };
  struct NodeState {
    Range range;
    double margin;
    Candidate best;
    std::vector<ColumnState> columns;

    bool may_win(const Candidate& candidate) const { return beats(candidate, best, margin); }
  };

  template <typename Side>
  class Scanner;
  void with_side(auto work);
  double least_excess(const double* centre, std::size_t solved_side) const;

  Sample sample_;
  Criterion criterion_;
  Excess excess_;
  Row min_leaf_;
  std::vector<std::uint8_t> is_closed_;  // by column and the last place of a cut's left side
  RowRecords records_;

  int round_ = 0;
  std::vector<NodeState> nodes_;
  std::vector<Question> questions_;
  // These are indexed by side. The sides past the end of `excesses_` still await their answers.
  std::vector<double> centres_, weights_, floors_, excesses_, slopes_;
};

}  // namespace certree
