#include "objectives/misclassification/hard_rows.hpp"

#include <utility>

namespace certree {
namespace {

// The first hard rows are one in this many of each class.
constexpr Row kSampleStride = 32;
// One leaf adds at most this share of a good tree's mistakes to the hard rows. More would mostly be
// wasted, as a few rows are enough to correct a leaf that is wrong on a whole region.
constexpr double kShareToLearn = 0.2;
// Bounds from fewer rows are weaker, so thinning ends once this share of the rows is hard.
constexpr double kMostHard = 0.6;

// Returns the number of rows on the left. A branch here would be unpredictable.
std::size_t partition(std::span<Row> rows, const Dataset& data, const Node& node) {
  const Rank* const ranks = data.ranks(node.feature).data();
  const Rank lowest = data.by_level(node.feature) ? node.rank : 0, width = node.rank - lowest;
  std::size_t left_size = 0;
  for (Row& row : rows) {
    const bool is_left = ranks[row] - lowest <= width;
    std::swap(row, rows[left_size]);
    left_size += is_left;
  }
  return left_size;
}

}  // namespace

void HardRows::start(const Subset& subset, Cost cutoff) {
  has_started_ = has_grown_ = true;
  const double mistakes = cutoff / weight_ * subset.size();
  most_per_leaf_ =
      1 + objective_.shortcuts.rows_to_thin / kSampleStride + Row(kShareToLearn * mistakes);
  is_hard_.resize(objective_.data.rows());
  std::vector<Row> seen(objective_.data.classes());
  for (const Entry entry : subset.column(0)) {
    const bool is_sampled = seen[objective_.data.labels()[entry.row]]++ % kSampleStride == 0;
    is_hard_[entry.row] = is_sampled || objective_.losses.contested[entry.row];
    easy_.push_back(entry.row);
  }
}

void HardRows::harden(Row row) { has_grown_ |= !std::exchange(is_hard_[row], true); }

const Subset& HardRows::rows_for(const Subset& subset, RankCut cut, Cost cutoff) {
  // Under a leaf minimum, fewer rows can cost more.
  if (objective_.min_leaf > 1) return subset;
  if (std::exchange(serial_, subset.serial()) != subset.serial()) {
    hard_.clear();
    easy_.clear();
    has_started_ = false;
    const bool is_large = subset.size() >= objective_.shortcuts.rows_to_thin;
    weight_ = is_large ? objective_.summarize(subset.column(0)).weight : 0;
  }
  if (!has_started_ && cutoff > 0 && cutoff <= objective_.shortcuts.loss_to_thin * weight_)
    start(subset, cutoff);
  if (easy_.empty()) return subset;

  const Column column = subset.column(cut.feature);
  harden(column.front().row);
  harden(column.back().row);
  if (objective_.data.by_level(cut.feature)) {
    harden(std::ranges::lower_bound(column, cut.rank, {}, rank_of)->row);
  }
  if (!std::exchange(has_grown_, false)) return thinned_;

  std::erase_if(easy_, [&](Row row) {
    if (is_hard_[row]) hard_.push_back(row);
    return is_hard_[row];
  });
  if (hard_.size() > kMostHard * subset.size()) {
    easy_.clear();
    return subset;
  }
  thinned_.keep(subset, is_hard_, Row(hard_.size()));
  return thinned_;
}

bool HardRows::learn_from(const Node& tree) {
  if (easy_.empty()) return false;
  learn_from(tree, hard_, easy_);
  return has_grown_;
}

void HardRows::learn_from(const Node& node, std::span<Row> hard, std::span<Row> easy) {
  if (!node.is_leaf()) {
    const std::size_t hard_left = partition(hard, objective_.data, node),
                      easy_left = partition(easy, objective_.data, node);
    learn_from(*node.left, hard.first(hard_left), easy.first(easy_left));
    learn_from(*node.right, hard.subspan(hard_left), easy.subspan(easy_left));
    return;
  }
  ClassSummary summary = objective_.no_rows();
  for (const Row row : hard) objective_.add(row, summary);
  const auto label = Label(std::ranges::max_element(summary.gains) - summary.gains.begin());
  std::size_t mistakes = 0;
  for (Row& row : easy) {
    if (objective_.loss(row, label) > 0) std::swap(row, easy[mistakes++]);
  }
  const std::size_t taken = std::min(mistakes, most_per_leaf_);
  for (std::size_t i = 0; i < taken; ++i) harden(easy[i * mistakes / taken]);
}

}  // namespace certree
