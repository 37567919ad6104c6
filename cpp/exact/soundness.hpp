#pragma once

#include <cmath>

#include "exact/objective.hpp"

namespace certree {

// A tree's cost on some rows, counted afresh. It is unreachable if a leaf has too few rows.
template <Objective O>
Cost recount(const O& objective, const Node& node, std::span<Entry> rows) {
  if (node.is_leaf()) return objective.summarize(rows).leaf_cost();
  const std::span<Entry> right = std::ranges::partition(rows, [&](Entry entry) {
    return objective.data.goes_left(node.feature, node.rank, entry.row);
  });
  const std::span<Entry> left = rows.first(rows.size() - right.size());
  if (!objective.allows_sides(left.size(), rows.size())) return kUnreachable;
  return objective.split_cost + recount(objective, *node.left, left) +
         recount(objective, *node.right, right);
}

// For assertions: whether a tree keeps the leaf minimum, costs what it claims, and costs at least
// `bound`. The allowance is wider than the margin, since a leaf's loss may come from a solver.
template <Objective O>
bool is_sound(const O& objective, const Subset& subset, const Node& tree, Cost bound) {
  std::vector<Entry> rows(subset.column(0).begin(), subset.column(0).end());
  const Cost allowance = std::sqrt(O::kMargin) * objective.summarize(rows).leaf_cost();
  return std::abs(recount(objective, tree, rows) - tree.cost) <= allowance &&
         bound <= tree.cost + allowance;
}

}  // namespace certree
