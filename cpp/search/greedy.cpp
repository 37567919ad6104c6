#include "search/greedy.hpp"

#include "search/depth_one.hpp"

namespace certree {
namespace {

// Scores this close count as tied, since another program's rounding could order them either way.
constexpr double kTieWidth = 1e-12;
// What a node costs beyond its rows, in rows.
constexpr std::int64_t kNodeOverhead = 32;

struct Cut {
  Feature feature;
  Rank rank;
};

// Entry i is the best tree with at most i + 1 leaves. Without a leaf limit, the best is the only
// one.
using Prunings = std::vector<Tree>;

// Squared class weights over their total. Gini impurity is least where this sums highest.
double purity(double squares, double weight) {
  // With uneven weights, a light side's squares are mostly rounding error.
  return weight > 0 ? std::min(squares / weight, weight) : 0;
}

struct Grower {
  const Misclassification& objective;
  Splitter& splitter;
  StopSignal& stop;
  const Shape limits;
  std::int64_t tie_allowance;

  // `disposable` is the subset itself, if it may be freed once split. Otherwise a lopsided tree
  // would hold a copy of the table per level.
  Prunings grow(const Subset& subset, int depth, Subset* disposable = nullptr) {
    const Summary summary = objective.summarize(subset.column(0));
    const Cost floor = objective.floor(summary, depth);
    Prunings best{make_leaf(summary.leaf_cost())};
    if (best[0]->cost <= floor) return best;
    if (depth == 1) {
      std::vector<Cost> known(static_cast<std::size_t>(subset.features()), floor);
      best.resize(limits.limits_leaves() ? 2 : 1);
      best.back() = search_depth_one(objective, subset, summary, kUnreachable, known, stop).tree;
      return best;
    }

    const std::int64_t work = (subset.size() + kNodeOverhead) * subset.features() * depth;
    Subset left, right;
    for (const Cut cut : purest_cuts(subset)) {
      splitter.split(subset, cut.feature, cut.rank, left, right);
      if (disposable && tie_allowance < work) *disposable = {};
      const Prunings left_trees = grow(left, depth - 1, &left);
      add_prunings(cut, left_trees, grow(right, depth - 1, &right), best);
      const bool is_unbeatable = !limits.limits_leaves() && best[0]->cost <= floor;
      if (is_unbeatable || tie_allowance < work || stop.stopped()) break;
      tie_allowance -= work;
    }
    return best;
  }

  void add_prunings(Cut cut, const Prunings& left, const Prunings& right, Prunings& best) const {
    const std::size_t most = limits.limits_leaves() ? limits.leaves() : 1;
    best.resize(std::max(best.size(), std::min(most, left.size() + right.size())), Tree(best[0]));
    for (std::size_t i = 0; i < left.size(); ++i) {
      for (std::size_t j = 0; j < right.size(); ++j) {
        const std::size_t slot = limits.limits_leaves() ? i + j + 1 : 0;
        if (slot >= most) break;
        if (objective.split_cost + left[i]->cost + right[j]->cost >= best[slot]->cost) continue;
        best[slot] = make_split(cut.feature, cut.rank, left[i], right[j], objective.split_cost);
      }
    }
    for (std::size_t i = 1; i < best.size(); ++i) best[i] = cheaper(best[i - 1], best[i]);
  }

  std::vector<Cut> purest_cuts(const Subset& subset) const {
    const auto labels = objective.data.labels();
    const auto weights = objective.losses.weights;
    std::vector<double> all(objective.data.classes()), left(all.size());
    for (const Entry entry : subset.column(0)) all[labels[entry.row]] += weights[entry.row];
    double all_weight = 0, all_squares = 0;
    for (const double weight : all) {
      all_weight += weight;
      all_squares += weight * weight;
    }

    std::vector<Cut> purest;
    double highest = 0;
    for (Feature feature = 0; feature < subset.features(); ++feature) {
      if (!stop.allows_scan()) return {};
      double left_weight, left_squares, right_squares;
      const auto clear = [&] {
        std::ranges::fill(left, 0);
        left_weight = left_squares = 0;
        right_squares = all_squares;
      };
      const auto add = [&](Row row) {
        const double weight = weights[row], moved = left[labels[row]];
        left[labels[row]] = moved + weight;
        left_weight += weight;
        left_squares += weight * (2 * moved + weight);
        right_squares -= weight * (2 * (all[labels[row]] - moved) - weight);
      };
      const auto visit = [&](Rank rank) {
        const double score =
            purity(left_squares, left_weight) + purity(right_squares, all_weight - left_weight);
        if (score < highest * (1 - kTieWidth)) return;
        if (score > highest * (1 + kTieWidth)) {
          highest = score;
          purest.clear();
        }
        purest.push_back({feature, rank});
      };
      clear();
      objective.for_each_cut(feature, subset.column(feature), add, visit, clear);
    }
    return purest;
  }
};

}  // namespace

Tree grow_greedy(const Misclassification& objective, Splitter& splitter, const Subset& subset,
                 Shape shape, StopSignal& stop, std::int64_t tie_allowance) {
  return Grower{objective, splitter, stop, shape, tie_allowance}.grow(subset, shape.depth()).back();
}

}  // namespace certree
