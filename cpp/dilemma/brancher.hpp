#pragma once

#include <ranges>

#include "dilemma/scores.hpp"
#include "search/prunings.hpp"

namespace certree {

// What dilemma-first search does to the rows of one node, under any objective.
class Brancher {
 public:
  Brancher(const ObjectiveBase& family, StopSignal& stop)
      : family(family), splitter(family.data), stop_(stop) {}
  virtual ~Brancher() = default;

  virtual double margin() const = 0;
  virtual Outlook outlook(Column rows, Shape shape) const = 0;
  virtual std::vector<ScoredCut> cuts(const Subset& subset, Row parts) = 0;

  // The best pruning of the tree that always takes the best-scored cut. If stopped, unfinished
  // nodes are leaves.
  Tree greedy(const Subset& subset, Shape shape) {
    return grow(subset, shape.depth(), shape).back();
  }

  // The left side's leaves, when those of `shape` go where greedy subtrees gain most from them.
  int leaves_on_left(const Subset& left_rows, const Subset& right_rows, Shape shape) {
    const Prunings left = grow(left_rows, shape.depth() - 1, shape);
    const Prunings right = grow(right_rows, shape.depth() - 1, shape);
    const auto cost_of = [](const Prunings& trees, int leaves) {
      return trees[std::min<std::size_t>(leaves, trees.size()) - 1]->cost;
    };
    const auto rank_of = [&](int leaves) {
      const int others = shape.leaves() - leaves;
      return std::pair(cost_of(left, leaves) + cost_of(right, others), std::abs(leaves - others));
    };
    const int fewest = shape.fewest_on_a_side();
    return std::ranges::min(std::views::iota(fewest, shape.leaves() - fewest + 1), {}, rank_of);
  }

  const ObjectiveBase& family;
  Splitter splitter;

 protected:
  StopSignal& stop_;

 private:
  Column left_side(const Subset& subset, RankCut cut) const {
    const Column column = subset.column(cut.feature);
    const auto level = std::ranges::equal_range(column, cut.rank, {}, &Entry::rank);
    return {family.data.by_level(cut.feature) ? level.begin() : column.begin(), level.end()};
  }

  // `disposable` is the subset itself, if it may be freed once split.
  Prunings grow(const Subset& subset, int depth, Shape limits, Subset* disposable = nullptr) {
    const auto [leaf, floor] = outlook(subset.column(0), depth);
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
      left_trees = {make_leaf(outlook(left, 0).leaf)};
      right_trees = {make_leaf(outlook(right, 0).leaf)};
    } else {
      Subset left, right;
      splitter.split(subset, cut.feature, cut.rank, left, right);
      if (disposable) *disposable = {};
      left_trees = grow(left, depth - 1, limits, &left);
      right_trees = grow(right, depth - 1, limits, &right);
    }
    add_prunings(cut, left_trees, right_trees, limits, family.split_cost, margin(), best);
    return best;
  }
};

template <typename Impurity>
class BrancherBy : public Brancher {
 public:
  using Objective = Impurity::Objective;

  BrancherBy(const Objective& objective, StopSignal& stop)
      : Brancher(objective, stop), objective_(objective), impurity_(objective) {}

  double margin() const override { return Objective::kMargin; }
  Outlook outlook(Column rows, Shape shape) const override {
    return objective_.outlook(rows, shape);
  }
  std::vector<ScoredCut> cuts(const Subset& subset, Row parts) override {
    return score_cuts(family, impurity_, subset, parts, stop_);
  }

 private:
  const Objective& objective_;
  Impurity impurity_;
};

}  // namespace certree
