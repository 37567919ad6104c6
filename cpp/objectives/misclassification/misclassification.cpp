#include "objectives/misclassification/misclassification.hpp"

#include <cmath>
#include <functional>
#include <stdexcept>

namespace certree {
namespace {

const Losses& checked(const Losses& losses, const Dataset& data, Row min_leaf) {
  const std::size_t size = data.rows_and_ghosts(),
                    kinds = losses.gain_table.size() / data.classes();
  if (min_leaf < 1 || (min_leaf > 1 && size == data.rows()) || losses.weights.size() != size ||
      losses.unavoidable.size() != size || losses.contested.size() != data.rows() ||
      (kinds > 0 && (losses.kinds.size() != size || std::ranges::max(losses.kinds) >= kinds))) {
    throw std::invalid_argument("the losses do not fit the table");
  }
  return losses;
}

}  // namespace

Misclassification::Misclassification(const Dataset& data, const Losses& losses, Cost split_cost,
                                     Row min_leaf, Shortcuts shortcuts, ScanFunction* scan,
                                     ScreenFunction* screen, CountKernel counts)
    : ObjectiveBase{data, split_cost, min_leaf, losses.weights,
                    std::ranges::all_of(losses.weights, [](Cost weight) { return weight == 1; })},
      losses(checked(losses, data, min_leaf)),
      shortcuts(shortcuts),
      scan(scan),
      screen(screen),
      counts(counts),
      heaviest(std::ranges::max(losses.weights)),
      has_contested_rows(std::ranges::max(losses.contested)),
      count_table(CountTable::of(*this)) {}

ClassSummary Misclassification::summarize(Column rows) const {
  if (each_adds_one && !has_gain_table() && !has_contested_rows) {
    // Each class has two counters, used in turn, so that an increment need not wait for the last.
    std::vector<Row> counts(2 * data.classes());
    for (std::size_t i = 0; i < rows.size(); ++i) ++counts[2 * data.labels()[rows[i].row] + i % 2];
    ClassSummary summary{std::vector<Cost>(data.classes()), Cost(rows.size())};
    for (std::size_t i = 0; i < counts.size(); ++i) summary.gains[i / 2] += counts[i];
    summary.best_gain = std::ranges::max(summary.gains);
    return summary;
  }

  // Sums in memory are several times quicker as integers.
  std::vector<std::int64_t> gains(data.classes());
  std::int64_t weight = 0;
  Cost unavoidable = 0;
  for (const Entry entry : rows) {
    const auto own_weight = static_cast<std::int64_t>(losses.weights[entry.row]);
    weight += own_weight;
    // This sum is a bound only if the subset holds all of a group of identical rows or none of it.
    // That is so, as no split separates them and `HardRows` keeps every contested row.
    unavoidable += losses.unavoidable[entry.row];
    if (has_gain_table()) {
      const Cost* own_gain = gains_of(entry.row);
      for (std::int64_t& gain : gains) gain += static_cast<std::int64_t>(*own_gain++);
    } else {
      gains[data.labels()[entry.row]] += own_weight;
    }
  }
  return {{gains.begin(), gains.end()}, Cost(weight), Cost(std::ranges::max(gains)), unavoidable};
}

ClassSummary Misclassification::summarize(NodeRows& rows) const {
  if (!count_table || !count_table->is_exact()) return summarize(rows.listed());
  ClassSummary summary = no_rows();
  const auto& channels = count_table->channels;
  for (Label label = 0; label < data.classes(); ++label) {
    summary.weight += summary.gains[label] = Cost(channels[label].sum_over(rows.set()));
  }
  if (has_gain_table()) summary.weight = Cost(channels[data.classes()].sum_over(rows.set()));
  summary.best_gain = std::ranges::max(summary.gains);
  summary.unavoidable = Cost(count_table->unavoidable[0].sum_over(rows.set()));
  return summary;
}

// Class-size bound: a tree with s splits predicts at most s + 1 classes, so it costs at least
// max(weight - the s + 1 largest gains, unavoidable) + s * split_cost.
Cost Misclassification::floor(const ClassSummary& summary, Shape shape) const {
  if (data.classes() == 2 && shape.depth() > 0) {
    return std::min(summary.leaf_cost(), summary.unavoidable + split_cost);
  }
  std::vector<Cost> gains = summary.gains;
  std::erase(gains, 0.0);
  std::ranges::sort(gains, std::greater{});
  const double leaves = std::min<double>(shape.leaves(), std::ldexp(1.0, shape.depth()));
  Cost unnamed = summary.leaf_cost(), lowest = unnamed;
  for (Row splits = 1; splits < leaves; ++splits) {
    if (splits < gains.size()) unnamed -= gains[splits];
    lowest = std::min(lowest, std::max(unnamed, summary.unavoidable) + split_cost * splits);
    if (unnamed <= summary.unavoidable) break;
  }
  return lowest;
}

Stump Misclassification::best_stump(Feature feature, Column column,
                                    const ClassSummary& summary) const {
  Stump best;
  ClassSummary left = no_rows();
  // The right side's gain only falls as a threshold rises, so most cuts skip the loop over classes.
  Cost best_gain = -1, most_on_right = summary.best_gain;
  const auto visit = [&](Rank rank) {
    if (left.best_gain + most_on_right <= best_gain) return;
    Cost right_gain = 0;
    for (Label label = 0; label < data.classes(); ++label) {
      right_gain = std::max(right_gain, summary.gains[label] - left.gains[label]);
    }
    if (!data.by_level(feature)) most_on_right = right_gain;
    if (left.best_gain + right_gain <= best_gain) return;
    best_gain = left.best_gain + right_gain;
    best = {left.leaf_cost(), summary.weight - left.weight - right_gain, rank};
  };
  const auto clear = [&] {
    std::ranges::fill(left.gains, 0);
    left.weight = left.best_gain = 0;
  };
  for_each_cut(feature, column, [&](Row row) { add(row, left); }, visit, clear);
  return best;
}

RootSearch Misclassification::search_depth_one(const Subset& subset, const Summary& summary,
                                               Cost cutoff, std::vector<Cost> by_root,
                                               StopSignal& stop) const {
  Tree best = make_leaf(summary.leaf_cost());
  for (Feature root = 0; root < subset.features(); ++root) {
    if (by_root[root] >= std::min(cutoff, best->cost)) continue;
    if (!stop.allows_scan()) break;
    const Stump stump = best_stump(root, subset.column(root), summary);
    by_root[root] = split_cost + stump.left_loss + stump.right_loss;
    if (by_root[root] < best->cost) best = stump.tree(root, split_cost);
  }
  return {std::move(best), std::move(by_root), summary.leaf_cost()};
}

}  // namespace certree
