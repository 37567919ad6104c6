#pragma once

#include "core/shape.hpp"
#include "core/solution.hpp"

namespace certree {

// Entry i is the best tree with at most i + 1 leaves. Without a leaf limit there is one entry.
using Prunings = std::vector<Tree>;

// Adds the trees that start with this cut. `margin` is the share of a cost that a split must save.
inline void add_prunings(RankCut cut, const Prunings& left, const Prunings& right, Shape limits,
                         Cost split_cost, double margin, Prunings& best) {
  const std::size_t most = limits.limits_leaves() ? limits.leaves() : 1;
  best.resize(std::max(best.size(), std::min(most, left.size() + right.size())), Tree(best[0]));
  for (std::size_t i = 0; i < left.size(); ++i) {
    for (std::size_t j = 0; j < right.size(); ++j) {
      const std::size_t slot = limits.limits_leaves() ? i + j + 1 : 0;
      if (slot >= most) break;
      if (split_cost + left[i]->cost + right[j]->cost >= best[slot]->cost * (1 - margin)) continue;
      best[slot] = make_split(cut.feature, cut.rank, left[i], right[j], split_cost);
    }
  }
  for (std::size_t i = 1; i < best.size(); ++i) best[i] = cheaper(best[i - 1], best[i]);
}

}  // namespace certree
