#pragma once

#include "coupled/input_space.hpp"
#include "coupled/isotonic.hpp"

namespace certree {

// Finds what monotonicity costs a subtree.
//
// Two inputs that differ in one column part at a split on that column. So two leaves are ordered
// only if their last common node splits on a column with a direction, and their regions overlap in
// every other column.
class MonotoneJoin {
 public:
  MonotoneJoin(const InputSpace& space, LeafKind kind) : space_(space), kind_(kind) {}

  // Takes up the subtree that the steps lead to, with this cut and these sides.
  void assign(std::span<const Step> path, GapCut cut, const Subtree& left, const Subtree& right);

  // What pooling leaves adds to the cost, or `kUnreachable` if their classes are out of order.
  // It is a lower bound if it reaches the cutoff, or while some cuts are anywhere in their gaps.
  Cost pooling(Cost cutoff);

  // Puts each cut where in its gap pooling costs least, and returns that cost if it is below
  // `cutoff`. `least` is what `pooling` gave.
  Cost place_cuts(Cost least, Cost cutoff);
  // The two sides, with their cuts as they were placed.
  std::pair<SubtreePointer, SubtreePointer> placed_sides(const Subtree& left,
                                                         const Subtree& right) const;

 private:
  // Splits and leaves are each numbered in the order of a walk that goes left first.
  struct Split {
    std::size_t depth, first_leaf, first_right_leaf, end_leaf;
  };
  struct Turn {
    std::size_t split;
    bool is_left;
  };

  void add_split(GapCut cut, const Subtree& left, const Subtree& right);
  void add(const Subtree& subtree);
  std::span<const Step> path_of(std::size_t leaf) const;
  bool are_ordered(std::size_t split, std::size_t on_left, std::size_t on_right) const;
  template <typename IsWanted>
  void find_orderings(IsWanted is_wanted, std::size_t most);
  std::vector<GapCut> places_for(std::size_t split) const;
  void place_from(std::size_t split, Cost pooled, Cost least, Cost& best);
  SubtreePointer placed(const Subtree& subtree, std::size_t& split) const;

  const InputSpace& space_;
  const LeafKind kind_;

  std::span<const Step> above_;
  std::vector<Split> splits_;
  std::vector<GapCut> gaps_, cuts_, best_cuts_;  // by split: as given, as tried, and the best tried
  std::vector<LeafSums> sums_;
  std::vector<int> labels_;
  std::vector<Turn> walk_, turns_;       // to the current node, and to each leaf in turn
  std::vector<std::size_t> turns_ends_;  // by leaf
  std::vector<Step> steps_;              // for each leaf in turn, `above_` and then its turns
  std::vector<Ordering> orderings_;
};

}  // namespace certree
