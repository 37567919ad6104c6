#pragma once

#include <ranges>

#include "core/prunings.hpp"
#include "dilemma/scores.hpp"
#include "exact/objective.hpp"

namespace certree {

// What dilemma-first search does to the rows of one node, under any objective.
class Brancher {
 public:
  Brancher(const ObjectiveBase& objective, StopSignal& stop)
      : objective(objective), splitter(objective.data), stop_(stop) {}
  virtual ~Brancher() = default;

  virtual double margin() const = 0;
  // The cost of the rows as one leaf, and a lower bound on every tree of this shape for them.
  virtual std::pair<Cost, Cost> leaf_and_floor(Column rows, Shape shape) const = 0;
  virtual std::vector<ScoredCut> cuts(const Subset& subset, Row parts) = 0;

  // The best pruning of the tree that always takes the best-scored cut. If stopped, unfinished
  // nodes are leaves.
  Tree greedy(const Subset& subset, Shape shape) {
    return grow(subset, shape.depth(), shape).back();
  }

  // How many of the shape's leaves go left, if they go where the greedy subtrees gain most.
  int leaves_on_left(const Subset& left_rows, const Subset& right_rows, Shape shape) {
    const Prunings left = grow(left_rows, shape.depth() - 1, shape);
    const Prunings right = grow(right_rows, shape.depth() - 1, shape);
    const auto cost_of = [](const Prunings& trees, int leaves) {
      return trees[std::min<std::size_t>(leaves, trees.size()) - 1]->cost;
    };
    const auto cost_then_imbalance = [&](int leaves) {
      const int others = shape.leaves() - leaves;
      return std::pair(cost_of(left, leaves) + cost_of(right, others), std::abs(leaves - others));
    };
    const int fewest = shape.fewest_on_a_side();
    return std::ranges::min(std::views::iota(fewest, shape.leaves() - fewest + 1), {},
                            cost_then_imbalance);
  }

  const ObjectiveBase& objective;
  Splitter splitter;

 protected:
  StopSignal& stop_;

 private:
  Column left_side(const Subset& subset, RankCut cut) const {
    const Column column = subset.column(cut.feature);
    const auto level = std::ranges::equal_range(column, cut.rank, {}, &Entry::rank);
    return {objective.data.by_level(cut.feature) ? level.begin() : column.begin(), level.end()};
  }

  // `disposable` is the subset itself, if it may be freed once split.
  Prunings grow(const Subset& subset, int depth, Shape limits, Subset* disposable = nullptr) {
    const auto [leaf, floor] = leaf_and_floor(subset.column(0), depth);
    Prunings best{make_leaf(leaf)};
    if (leaf <= floor) return best;
    const std::vector<ScoredCut> scored = cuts(subset, 1);
    if (scored.empty()) return best;

    const RankCut cut = scored[0].cut;
    Prunings left_trees, right_trees;
    if (depth == 1) {
      const Column all = subset.column(cut.feature), left = left_side(subset, cut);
      std::vector<Entry> right(all.begin(), left.begin());
      right.insert(right.end(), left.end(), all.end());
      left_trees = {make_leaf(leaf_and_floor(left, 0).first)};
      right_trees = {make_leaf(leaf_and_floor(right, 0).first)};
    } else {
      Subset left, right;
      splitter.split(subset, cut, left, right);
      if (disposable) *disposable = {};
      left_trees = grow(left, depth - 1, limits, &left);
      right_trees = grow(right, depth - 1, limits, &right);
    }
    add_prunings(cut, left_trees, right_trees, limits, objective.split_cost, margin(), best);
    return best;
  }
};

template <Objective O, ImpurityMeasure Impurity>
class BrancherBy : public Brancher {
 public:
  BrancherBy(const O& objective, StopSignal& stop)
      : Brancher(objective, stop), objective_(objective), impurity_(objective) {}

  double margin() const override { return O::kMargin; }
  std::pair<Cost, Cost> leaf_and_floor(Column rows, Shape shape) const override {
    const auto summary = objective_.summarize(rows);
    return {summary.leaf_cost(), objective_.floor(summary, shape)};
  }
  std::vector<ScoredCut> cuts(const Subset& subset, Row parts) override {
    return score_cuts(objective, impurity_, subset, parts, stop_);
  }

 private:
  const O& objective_;
  Impurity impurity_;
};

}  // namespace certree
