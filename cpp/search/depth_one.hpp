#pragma once

#include "objectives/misclassification.hpp"
#include "search/solution.hpp"
#include "search/squared_stumps.hpp"
#include "search/stop_signal.hpp"

namespace certree {

inline Tree tree_of(Feature feature, const Stump& stump, Cost split_cost) {
  return make_split(feature, stump.rank, make_leaf(stump.left_loss), make_leaf(stump.right_loss),
                    split_cost);
}

inline RootSearch search_depth_one(const Misclassification& objective, const Subset& subset,
                                   const Summary& summary, Cost cutoff, std::vector<Cost> by_root,
                                   StopSignal& stop) {
  Tree best = make_leaf(summary.leaf_cost());
  for (Feature root = 0; root < subset.features(); ++root) {
    if (by_root[root] >= std::min(cutoff, best->cost)) continue;
    if (!stop.allows_scan()) break;
    const Stump stump = objective.best_stump(root, subset.column(root), summary);
    by_root[root] = objective.split_cost + stump.left_loss + stump.right_loss;
    if (by_root[root] < best->cost) best = tree_of(root, stump, objective.split_cost);
  }
  return {std::move(best), std::move(by_root), summary.leaf_cost()};
}

inline RootSearch search_depth_one(const SquaredError& objective, const Subset& subset,
                                   const SquaredError::Summary& summary, Cost cutoff,
                                   std::vector<Cost> by_root, StopSignal& stop) {
  const auto column_of = [&](Feature feature) { return subset.column(feature); };
  const Tree stump = SquaredStumps(objective, stop).search(column_of, cutoff, by_root);
  return {stump ? stump : make_leaf(summary.leaf), std::move(by_root), summary.leaf};
}

}  // namespace certree
