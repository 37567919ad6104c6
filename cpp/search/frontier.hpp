#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "objectives/shape.hpp"
#include "search/interval.hpp"
#include "search/solution.hpp"

namespace certree {

// "Solve both sides of this root cut under these cutoffs." It refers to nothing in the frontier.
struct CutJob {
  struct Side {
    Shape shape;
    Cost cutoff;
    Bounds known;
  };

  std::uint64_t id;
  Feature feature;
  // The cut, and the lowest and highest cut that its sides' bounds must serve.
  Rank rank, lowest_rank, highest_rank;
  Cost sides_cutoff;
  Side left, right;
};

struct CutOutcome {
  Bounds left, right;  // for the neighbouring cuts
  Cost bound;          // for the job's own cut
  Tree tree;           // null unless it beats the job's cutoff
};

// The unsolved root cuts of a subset, as intervals, weakest bound first. Whoever runs the jobs
// holds the best tree and supplies the cutoff, which must never rise.
class Frontier {
 public:
  // A side's `by_root` is empty where nothing is known beyond its overall bound. So the two ends
  // of every feature's range take no room for each other feature.
  struct SolvedCut {
    Row index;
    Bounds left, right;

    CutBounds overall() const { return {index, left.overall, right.overall}; }
  };
  using CutPointer = std::shared_ptr<const SolvedCut>;

  // The thresholds between two solved ones, or else one level.
  struct Gap {
    Cost bound;
    Cost own_bound = 0;  // without what it inherits; it orders gaps that inherit the same
    std::uint64_t id = 0;
    Feature feature;
    int allotment = 0;
    bool covers_later_allotments = false;  // they get gaps of their own once this one is taken
    CutPointer low = nullptr, high = nullptr;
    Row cut = 0;  // the level, or the threshold in flight
  };

  // `below_root` bounds the trees that are one level shallower, on the whole subset.
  Frontier(const ObjectiveBase& objective, const Subset& subset, Shape shape, Cost cutoff,
           const std::vector<Cost>& known_by_root, Bounds below_root);

  // Empty when nothing is left below the cutoff, apart from what jobs in flight may give back.
  std::optional<CutJob> take(Cost cutoff);
  void report(std::uint64_t job, CutOutcome outcome);

  // Bounds over all cuts, whether solved, waiting or in flight.
  Cost lower_bound() const;
  std::vector<Cost> bounds_by_root() const;

  // The gaps below the cutoff and those in flight, and by root a bound on all other cuts.
  std::pair<std::vector<Gap>, std::vector<Cost>> open_gaps(Cost cutoff) const;
  // Takes up where a frontier over the same subset was, whose cutoff was no higher than this one's.
  // Gaps keep their ids, and only the listed ones are still in flight.
  void resume(const std::vector<Gap>& gaps, std::vector<Cost> settled_by_root,
              const std::vector<std::uint64_t>& in_flight);

 private:
  struct Stronger {
    bool operator()(const Gap& a, const Gap& b) const {
      return std::tie(a.bound, a.own_bound, a.id) > std::tie(b.bound, b.own_bound, b.id);
    }
  };

  Bounds bounds_between(const Bounds& of_subset, const Bounds& of_superset, Cost extra) const;
  void add(Gap gap);
  bool fits(const Gap& gap) const;
  CutJob level_job(const Gap& gap, Cost sides_cutoff) const;
  CutJob threshold_job(Gap& gap, Cost sides_cutoff) const;

  const Subset& subset_;
  const Shape shape_;
  const Cost split_cost_;
  const Bounds below_root_;
  std::vector<Cuts> cuts_;
  std::vector<std::vector<LeftSide>> levels_;
  std::vector<Gap> waiting_;  // a heap
  std::map<std::uint64_t, Gap> in_flight_;
  std::vector<Cost> settled_by_root_;
  std::uint64_t gaps_made_ = 0;
};

}  // namespace certree
