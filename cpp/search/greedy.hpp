#pragma once

#include "objectives/misclassification.hpp"
#include "objectives/squared_error.hpp"
#include "search/solution.hpp"
#include "search/stop_signal.hpp"

namespace certree {

// CART's tree or a better one: splits by Gini impurity or variance, a last level that minimises the
// loss, and the best pruning for the split cost and leaf limit. Where splits tie, it tries them all
// for as long as `tie_allowance` lasts, counted in table cells visited. If stopped, unfinished
// nodes are leaves.
Tree grow_greedy(const Misclassification& objective, Splitter& splitter, const Subset& subset,
                 Shape shape, StopSignal& stop, std::int64_t tie_allowance = 0);
Tree grow_greedy(const SquaredError& objective, Splitter& splitter, const Subset& subset,
                 Shape shape, StopSignal& stop, std::int64_t tie_allowance = 0);

}  // namespace certree
