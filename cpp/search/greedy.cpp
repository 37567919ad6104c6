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

struct Grower {
  const Misclassification& objective;
  Splitter& splitter;
  StopSignal& stop;
  std::int64_t tie_allowance;

  // `disposable` is the subset itself, if it may be freed once split. Otherwise a lopsided tree
  // would hold a copy of the table per level.
  Tree grow(const Subset& subset, int depth, Subset* disposable = nullptr) {
    const Summary summary = objective.summarize(subset);
    const Cost floor = objective.floor(summary, depth);
    Tree best = make_leaf(summary.leaf_cost);
    if (best->cost <= floor) return best;
    if (depth == 1) {
      std::vector<Cost> known(static_cast<std::size_t>(subset.features()), floor);
      return search_depth_one(objective, subset, summary, kUnreachable, known, stop).tree;
    }

    const std::int64_t work = (subset.size() + kNodeOverhead) * subset.features() * depth;
    Subset left, right;
    for (const Cut cut : purest_cuts(subset, summary)) {
      splitter.split(subset, cut.feature, cut.rank, left, right);
      if (disposable && tie_allowance < work) *disposable = {};
      Tree left_tree = grow(left, depth - 1, &left);
      best = cheaper(best, make_split(cut.feature, cut.rank, std::move(left_tree),
                                      grow(right, depth - 1, &right), objective.split_cost));
      if (best->cost <= floor || tie_allowance < work || stop.stopped()) break;
      tie_allowance -= work;
    }
    return best;
  }

  // Gini impurity is least where the sides' squared class counts over their sizes sum highest.
  std::vector<Cut> purest_cuts(const Subset& subset, const Summary& summary) const {
    const auto labels = objective.data.labels();
    std::int64_t all_squares = 0;
    for (const std::int64_t rows : summary.class_rows) all_squares += rows * rows;

    std::vector<Cut> purest;
    std::vector<Row> left_rows;
    double highest = 0;
    for (Feature feature = 0; feature < subset.features(); ++feature) {
      if (!stop.allows_scan()) return {};
      const Column column = subset.column(feature);
      left_rows.assign(summary.class_rows.size(), 0);
      std::int64_t left_squares = 0, right_squares = all_squares;
      for (Row left = 1; left < subset.size(); ++left) {
        const Entry entry = column[left - 1];
        const Label label = labels[entry.row];
        const std::int64_t moved = left_rows[label]++;
        left_squares += 2 * moved + 1;
        right_squares -= 2 * (summary.class_rows[label] - moved) - 1;
        if (entry.rank() == column[left].rank()) continue;

        const double score =
            double(left_squares) / left + double(right_squares) / (subset.size() - left);
        if (score < highest * (1 - kTieWidth)) continue;
        if (score > highest * (1 + kTieWidth)) {
          highest = score;
          purest.clear();
        }
        purest.push_back({feature, entry.rank()});
      }
    }
    return purest;
  }
};

}  // namespace

Tree grow_greedy(const Misclassification& objective, Splitter& splitter, const Subset& subset,
                 int depth, StopSignal& stop, std::int64_t tie_allowance) {
  return Grower{objective, splitter, stop, tie_allowance}.grow(subset, depth);
}

}  // namespace certree
