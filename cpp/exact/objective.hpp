#pragma once

#include "core/impurity.hpp"
#include "core/node_rows.hpp"
#include "exact/pass.hpp"

namespace certree {

// What the shared search needs of an objective. A tree costs the sum of its leaves' losses, which
// are never negative, plus `split_cost` for each split. An objective derives from `ObjectiveBase`,
// whose defaults switch the optional bounds off, and its folder's bindings.cpp instantiates the
// search by calling `bind_objective`. A false declaration gives a false proof of optimality.
//
//   Bound                         Declared by              If unsure
//   interval, inheritance, ghost  kGrowsWithRows           required
//   distance, level, similarity   most_added               leave it empty
//   contradiction, penalty        Summary::unavoidable     0
//   floor                         floor                    0
//   floor from the rows           RowFloor                 leave it `NoRowFloor`
//   hard rows                     RowFilter                leave it `AllRows`
//   screen                        Screen                   leave it `NoScreen`
//   counts                        Counter                  leave it `NoCounter`
template <typename O>
concept Objective =
    std::derived_from<O, ObjectiveBase> && std::derived_from<typename O::Pass, Pass> &&
    ImpurityMeasure<typename O::Impurity> &&
    // The best cost never falls when a row is added or a ghost becomes a row, and never rises when
    // a ghost is added. Under a leaf minimum, only the claims about ghosts are needed.
    O::kGrowsWithRows &&
    requires(const O& objective, const Subset& subset, const O::Summary& summary, Shape shape,
             Cost cutoff, std::vector<Cost> by_root, StopSignal& stop, const Tree& tree) {
      // The relative difference between two costs that rounding alone can cause; 0 if sums are
      // exact.
      { O::kMargin } -> std::convertible_to<double>;
      // A summary gives the rows' cost as one leaf, and a loss that no tree of any size can avoid.
      // An objective may add a quicker `summarize` for `NodeRows`.
      { objective.summarize(subset.column(0)) } -> std::same_as<typename O::Summary>;
      { summary.leaf_cost() - summary.unavoidable } -> std::same_as<Cost>;
      // A lower bound on every tree of this shape, from the summary alone.
      { objective.floor(summary, shape) } -> std::same_as<Cost>;
      // Finds the best stump below the cutoff, or else the leaf, and raises each root's known
      // bound.
      {
        objective.search_depth_one(subset, summary, cutoff, by_root, stop)
      } -> std::same_as<RootSearch>;
      // Turns a pass's sketch into a whole tree. The default suits passes that give whole trees.
      { objective.complete(subset, tree) } -> std::same_as<Tree>;
      // Both run the whole table through a tree, count its cost afresh, and drop each split that a
      // leaf or one of its own subtrees can replace at no cost.
      { objective.simplify(*tree, true) } -> std::same_as<Tree>;
      { objective.simplify_and_flatten(*tree, true) } -> std::same_as<FlatTree>;
    };

// The default `RowFilter`. A filter lets jobs run on fewer rows, as a bound on some rows bounds
// all.
struct AllRows {
  explicit AllRows(const ObjectiveBase&) {}
  // The rows on which to solve a cut, with some on both of its sides. Only trees below `cutoff`
  // matter.
  const Subset& rows_for(const Subset& subset, RankCut, Cost /*cutoff*/) const { return subset; }
  // True if a tree found on those rows loses anything on the others. The job then runs again.
  bool learn_from(const Node&) const { return false; }
};

// The default `RowFloor`. A row floor is a lower bound on every tree of a shape that takes a look
// at each row, and so is asked for only at depth three or more. It need not go above the cutoff.
struct NoRowFloor {
  explicit NoRowFloor(const ObjectiveBase&) {}
  Cost bound(NodeRows&, const auto& /*summary*/, Shape, Cost /*cutoff*/) { return 0; }
};

// The default `Counter`. A counter works on bit sets, and takes the cuts of many few-valued columns
// together. It goes first at depths one and two, and scans then search the roots that are open.
struct NoCounter {
  NoCounter(const ObjectiveBase&, StopSignal&) {}
  // Whether it settles every root by itself, so that a search needs no sorted columns.
  bool is_complete() const { return false; }
  // Raises the bounds in `found` for any roots. They need cover only the cuts with rows on both
  // sides. A complete counter also puts its best tree there, if that costs less than the cutoff.
  void search(NodeRows&, const auto& /*summary*/, Shape, Cost /*cutoff*/, RootSearch& /*found*/) {}
  // That tree may be a sketch, which this turns into a whole tree.
  Tree complete(NodeRows&, const Tree& sketch) { return sketch; }
  std::uint64_t scans() const { return 0; }
};

// The default `Screen`. A screen gives cheap, rough bounds on many root cuts of depth-two trees at
// once. It replaces each root's first pass, and leaves only a few cuts to exact passes.
struct NoScreen {
  explicit NoScreen(const ObjectiveBase&) {}
  // How many cuts of a many-valued root to screen. It is 0 if the screen cannot serve this subset,
  // or would not save time. The subset must outlive the scans.
  Row load(const Subset&, const auto& /*summary*/, Cost /*cutoff*/) { return 0; }
  // Bounds the best stump on this feature on both sides of each cut. A leaf minimum applies to the
  // rows that the scan counts, and may be ignored.
  void scan(Feature, const ScreenScan&) {}
};

}  // namespace certree
