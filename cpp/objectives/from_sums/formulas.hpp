#pragma once

#include <cmath>
#include <numeric>

#include "bindings/kernel_choice.hpp"
#include "objectives/classes/impurities.hpp"
#include "objectives/from_sums/from_sums.hpp"

namespace certree {

// In both formulas c is a class's weight in the leaf, and W that of all classes. Neither subtracts
// rounded figures, so each is accurate to its last few bits. block_bounds.hpp has their kernels.

// Half the squared distance of each row's class from the leaf's shares: sum(c (W - c)) / 2W.
struct BrierFormula {
  using Impurity = Gini;

  static Cost loss(std::span<const Cost> sums) {
    Cost weight = 0, pairs = 0;
    for (const Cost sum : sums) {
      pairs += sum * weight;
      weight += sum;
    }
    return weight > 0 ? pairs / weight : 0;
  }
  // An added row could keep the leaf's shares, which lie within sqrt(2) of its class.
  static LeafFormula on(const std::string& kernel) {
    return {loss, true, choose_kernel(kernel, CERTREE_COPIES_OF(brier_kernel))()};
  }
};

// sum(c log(W / c))
struct LogLossFormula {
  using Impurity = Entropy;

  static Cost loss(std::span<const Cost> sums) {
    const Cost weight = std::reduce(sums.begin(), sums.end());
    Cost loss = 0;
    for (const Cost sum : sums) loss += sum > 0 ? sum * std::log1p((weight - sum) / sum) : 0;
    return loss;
  }
  static LeafFormula on(const std::string& kernel) {
    return {loss, false, choose_kernel(kernel, CERTREE_COPIES_OF(log_loss_kernel))()};
  }
};

}  // namespace certree
