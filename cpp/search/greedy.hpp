#pragma once

#include "objectives/misclassification.hpp"
#include "search/solution.hpp"
#include "search/stop_signal.hpp"

namespace certree {

// CART's tree or a better one: splits by Gini impurity, a last level that minimises errors, and
// only the subtrees that pay for their splits. Where splits tie, it tries them all for as long as
// `tie_allowance` lasts, counted in table cells visited. If stopped, unfinished nodes are leaves.
Tree grow_greedy(const Misclassification& objective, Splitter& splitter, const Subset& subset,
                 int depth, StopSignal& stop, std::int64_t tie_allowance = 0);

}  // namespace certree
