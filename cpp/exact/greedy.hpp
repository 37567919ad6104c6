#pragma once

#include <cmath>

#include "core/prunings.hpp"
#include "exact/objective.hpp"

namespace certree {

template <Objective O>
struct GreedyGrower {
  // Scores this close count as tied, since another program's rounding could order them either way.
  static constexpr double kTieWidth = 1e-12;
  // The fixed work of a node, counted as this many more rows.
  static constexpr std::int64_t kNodeOverhead = 32;

  const O& objective;
  Splitter& splitter;
  StopSignal& stop;
  const Shape limits;
  std::int64_t tie_allowance;
  O::Impurity impurity{objective};

  // `disposable` is the subset itself, if it may be freed once split. Otherwise a lopsided tree
  // would hold a copy of the table per level.
  Prunings grow(const Subset& subset, int depth, Subset* disposable = nullptr) {
    const auto summary = objective.summarize(subset.column(0));
    const Cost floor = objective.floor(summary, depth);
    Prunings best{make_leaf(summary.leaf_cost())};
    if (best[0]->cost <= floor) return best;
    if (depth == 1) {
      std::vector<Cost> known(static_cast<std::size_t>(subset.features()), floor);
      best.resize(limits.limits_leaves() ? 2 : 1);
      best.back() = objective.search_depth_one(subset, summary, kUnreachable, known, stop).tree;
      return best;
    }

    const std::int64_t work = (subset.size() + kNodeOverhead) * subset.features() * depth;
    Subset left, right;
    for (const RankCut cut : purest_cuts(subset)) {
      splitter.split(subset, cut, left, right);
      if (disposable && tie_allowance < work) *disposable = {};
      const Prunings left_trees = grow(left, depth - 1, &left);
      const Prunings right_trees = grow(right, depth - 1, &right);
      add_prunings(cut, left_trees, right_trees, limits, objective.split_cost, objective.kMargin,
                   best);
      const bool is_unbeatable = !limits.limits_leaves() && best[0]->cost <= floor;
      if (is_unbeatable || tie_allowance < work || stop.stopped()) break;
      tie_allowance -= work;
    }
    return best;
  }

  std::vector<RankCut> purest_cuts(const Subset& subset) {
    impurity.load(subset.column(0));
    std::vector<RankCut> purest;
    double highest = std::numeric_limits<double>::lowest();
    for (Feature feature = 0; feature < subset.features(); ++feature) {
      if (!stop.allows_scan()) return {};
      const auto visit = [&](Rank rank, double score, Row) {
        const double width = kTieWidth * std::abs(highest);
        if (score < highest - width) return;
        if (score > highest + width) {
          highest = score;
          purest.clear();
        }
        purest.push_back({feature, rank});
      };
      sweep_cuts(objective, impurity, feature, subset.column(feature), visit);
    }
    return purest;
  }
};

// CART's tree or a better one: it splits by the objective's impurity, minimises the loss at the
// last level, and takes the best pruning for the split cost and leaf limit. Where splits tie, it
// tries them all until it has visited `tie_allowance` table cells. If stopped, unfinished nodes are
// leaves.
template <Objective O>
Tree grow_greedy(const O& objective, Splitter& splitter, const Subset& subset, Shape shape,
                 StopSignal& stop, std::int64_t tie_allowance = 0) {
  GreedyGrower<O> grower{objective, splitter, stop, shape, tie_allowance};
  return grower.grow(subset, shape.depth()).back();
}

}  // namespace certree
