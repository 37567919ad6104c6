#pragma once

#include <algorithm>
#include <cmath>

#include "core/cost.hpp"

namespace certree {

// What a leaf gives its rows: one of two classes, their mean under squared error, or their share of
// the positive class under log loss.
enum class LeafKind { kClass, kMean, kShare };

// The first class may stand for the cheapest of several, as do the actions without a budget.
inline constexpr int kMostOtherChoices = 4;

// The sums over some rows from which a leaf's cost follows.
struct LeafSums {
  double rows = 0;
  // For a mean or a share: the weights, and the weighted targets and their squares.
  double weight = 0, targets = 0, squares = 0;
  // For a class, by that class: the cost, and the relaxed cost, which prices the requirements too.
  Cost cost[2] = {}, relaxed[2] = {};
  Cost other_choices[kMostOtherChoices] = {};  // what each costs beyond the first class's own

  LeafSums& add(const LeafSums& other, double sign = 1) {
    rows += sign * other.rows;
    weight += sign * other.weight;
    targets += sign * other.targets;
    squares += sign * other.squares;
    for (const int label : {0, 1}) {
      cost[label] += sign * other.cost[label];
      relaxed[label] += sign * other.relaxed[label];
    }
    for (int at = 0; at < kMostOtherChoices; ++at)
      other_choices[at] += sign * other.other_choices[at];
    return *this;
  }
  Cost saving(int label) const {
    return label ? 0 : -std::min(0.0, std::ranges::min(other_choices));
  }
  // Which choice the first class stands for: 0 for its own.
  int choice() const {
    return saving(0) > 0 ? 1 + int(std::ranges::min_element(other_choices) - other_choices) : 0;
  }
  LeafSums without(const LeafSums& part) const { return LeafSums(*this).add(part, -1); }

  // A subtraction can cancel a tiny weight altogether.
  double mean() const { return weight > 0 ? targets / weight : 0; }
};

// The relaxed cost of the best output for these rows alone.
inline Cost least_cost(LeafKind kind, const LeafSums& sums) {
  if (kind == LeafKind::kClass) return std::min(sums.relaxed[0] - sums.saving(0), sums.relaxed[1]);
  if (kind == LeafKind::kMean) return std::max(0.0, sums.squares - sums.targets * sums.mean());
  const double positive = sums.targets, negative = sums.weight - positive;
  if (positive <= 0 || negative <= 0) return 0;
  return positive * std::log1p(negative / positive) + negative * std::log1p(positive / negative);
}

// The least relaxed cost of two leaves whose outputs differ, with the lower output in `lower`.
inline Cost least_cost_in_order(LeafKind kind, const LeafSums& lower, const LeafSums& upper) {
  if (kind == LeafKind::kClass) return lower.relaxed[0] + upper.relaxed[1];
  if (lower.targets * upper.weight > upper.targets * lower.weight) return kUnreachable;
  return least_cost(kind, lower) + least_cost(kind, upper);
}

}  // namespace certree
