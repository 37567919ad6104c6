#include "objectives/misclassification/stump_screen.hpp"

#include <cmath>
#include <numeric>

namespace certree {
namespace {

// A subset counts as large from this many times `rows_to_screen`.
constexpr Row kLarge = 10;
constexpr double kLittleSaved = 0.8;  // as the share of a single leaf's loss that is left

Label count_classes(const ClassSummary& summary) {
  return Label(std::ranges::count_if(summary.gains, [](Cost gain) { return gain > 0; }));
}

// The last cut within `most_rows` of the beginning, or else the first after it.
Row end_of_block(Column column, Row begin, Row most_rows) {
  if (column.size() - begin <= most_rows) return Row(column.size());
  const auto first = column.begin() + begin, limit = first + most_rows;
  const Rank rank = limit->rank();
  if (limit[-1].rank() != rank) return begin + most_rows;
  const auto end = first->rank() == rank
                       ? std::ranges::upper_bound(limit, column.end(), rank, {}, rank_of)
                       : std::ranges::lower_bound(first, limit, rank, {}, rank_of);
  return Row(end - column.begin());
}

}  // namespace

bool StumpScreen::is_large(const Subset& subset) const {
  return subset.size() / kLarge >= objective_.shortcuts.rows_to_screen;
}

bool StumpScreen::pays(const Subset& subset, const ClassSummary& summary, Cost cutoff) const {
  const Shortcuts& from = objective_.shortcuts;
  if (objective_.has_gain_table() || count_classes(summary) > kMostScreenedClasses ||
      subset.size() < from.rows_to_screen) {
    return false;
  }
  // An exact pass leaves most of its lanes idle on a few-valued root, and is slow with weights.
  Feature few_valued = 0;
  for (Feature feature = 0; feature < subset.features(); ++feature) {
    few_valued +=
        objective_.tests.cuts_of(feature) < kCutsPerPass || objective_.data.by_level(feature);
  }
  // The screen is exact on those columns. On the others, its error can exceed all that splits save.
  const bool saves_little = cutoff > kLittleSaved * summary.leaf_cost();
  if (4 * few_valued >= (saves_little ? 3 : 1) * subset.features()) return true;
  // With two classes the exact kernel is quicker and the screen looser, so more rows are needed.
  // Where mistakes are few, the screen's error exceeds the differences between cuts.
  const bool is_quick = count_classes(summary) <= 2 && objective_.heaviest <= 1;
  return (!is_quick || is_large(subset)) && cutoff >= from.loss_to_screen * summary.weight;
}

Row StumpScreen::load(const Subset& subset, const ClassSummary& summary, Cost cutoff) {
  if (!pays(subset, summary, cutoff)) return 0;
  subset_ = &subset;
  load_classes(summary);
  // Larger blocks take less time but give looser bounds; about sqrt(rows) balances the two.
  const Row balanced = Row((classes() > 2 ? 2 : 0.6) * std::sqrt(subset.size())) + 1;
  block_rows_ = std::min(balanced, kMostSegmentRows);
  load_weights(summary);
  columns_.resize(std::size_t(subset.features()));
  for (Blocks& column : columns_) column.is_listed = false;
  scratch_.resize(std::max<std::size_t>(scratch_.size(), 3 * kPassesPerScreen * classes()));
  screening_.classes = classes();
  screening_.scratch = scratch_.data();
  return (is_large(subset) ? 2 : 1) * kCutsPerPass;
}

void StumpScreen::load_classes(const ClassSummary& summary) {
  std::vector<Label> renumbered;
  Label present = 0;
  for (const Cost gain : summary.gains) renumbered.push_back(gain > 0 ? present++ : 0);
  label_of_row_.resize(objective_.data.rows_and_ghosts());
  const auto labels = objective_.data.labels();
  const auto weights = objective_.losses.weights;
  std::uint8_t* const label_of_row = label_of_row_.data();
  const Label* const new_labels = renumbered.data();
  Row sizes[kMostScreenedClasses + 1]{};
  for (const Entry entry : subset_->column(0)) {
    ++sizes[label_of_row[entry.row] =
                weights[entry.row] > 0 ? new_labels[labels[entry.row]] : present];
  }
  class_starts_.resize(present + 1);
  std::exclusive_scan(sizes, sizes + present + 1, class_starts_.begin(), Row{0});
}

// Each class gets a unit of its own, in which its heaviest row just fits, and that is then rounded
// to a unit for all classes. Rows need no weights if all those of a class weigh the same.
void StumpScreen::load_weights(const ClassSummary& summary) {
  segment_rows_ = kMostSegmentRows;
  screening_.weight_of_row = nullptr;
  screening_.weight_of_class = nullptr;
  screening_.unit = 1;
  screening_.has_short_sums = objective_.heaviest <= 1 && summary.weight <= INT16_MAX;
  if (objective_.heaviest <= 1) return;

  const Column rows = subset_->column(0);
  const auto weights = objective_.losses.weights;
  Cost units[kMostScreenedClasses + 1]{}, all_as_heaviest = 0;
  for (const Entry entry : rows) {
    Cost& heaviest = units[label_of_row_[entry.row]];
    heaviest = std::max(heaviest, weights[entry.row]);
  }
  for (Label label = 0; label < classes(); ++label) {
    all_as_heaviest += units[label] * (class_starts_[label + 1] - class_starts_[label]);
  }
  if (all_as_heaviest != summary.weight) {
    segment_rows_ = block_rows_;
    for (Cost& unit : units)
      unit = std::max(1.0, std::ceil(unit / (kMostSegmentWeight / segment_rows_)));
    weight_of_row_.resize(label_of_row_.size());
    for (const Entry entry : rows) {
      const auto unit = std::int64_t(units[label_of_row_[entry.row]]);
      weight_of_row_[entry.row] = std::int16_t(std::int64_t(weights[entry.row]) / unit);
    }
    screening_.weight_of_row = weight_of_row_.data();
  }
  screening_.unit = std::max(1.0, std::ldexp(1.0, std::ilogb(summary.weight + 1) - 29));
  weight_of_class_.resize(classes());
  for (Label label = 0; label < classes(); ++label) {
    weight_of_class_[label] = std::int32_t(units[label] / screening_.unit);
  }
  screening_.weight_of_class = weight_of_class_.data();
}

void StumpScreen::scan(Feature child, const ScreenScan& scan) {
  Blocks& listed = columns_[child];
  if (!listed.is_listed) list(child, listed);
  screening_.blocks = listed.blocks.data();
  screening_.blocks_end = listed.blocks.data() + listed.blocks.size();
  screening_.segments = listed.segments.data();
  screening_.by_level = objective_.data.by_level(child);
  objective_.screen(screening_, scan);
}

void StumpScreen::list(Feature feature, Blocks& listed) const {
  const Column column = subset_->column(feature);
  listed.is_listed = true;
  listed.segments.clear();
  listed.blocks.clear();
  if (listed.rows.size() < column.size()) listed.rows.resize(column.size());
  Row *next[kMostScreenedClasses + 1], *taken[kMostScreenedClasses + 1];
  for (Label label = 0; label <= classes(); ++label) {
    next[label] = taken[label] = listed.rows.data() + class_starts_[label];
  }
  for (Row begin = 0, end; begin < column.size(); begin = end) {
    end = end_of_block(column, begin, objective_.data.by_level(feature) ? 1 : block_rows_);
    sort_by_class(column.subspan(begin, end - begin), next);
    const std::size_t before = listed.segments.size();
    for (Label label = 0; label < classes(); ++label) {
      while (const Row size = std::min(Row(next[label] - taken[label]), segment_rows_)) {
        listed.segments.push_back({taken[label], size, label});
        taken[label] += size;
      }
    }
    const bool has_cuts = column[begin].rank() != column[end - 1].rank();
    listed.blocks.push_back({Row(listed.segments.size() - before), has_cuts});
  }
}

// `next` says where each class's next row goes.
void StumpScreen::sort_by_class(Column block, Row** next) const {
  const std::uint8_t* const label_of_row = label_of_row_.data();
  if (classes() >= 8) {
    for (const Entry entry : block) *next[label_of_row[entry.row]]++ = entry.row;
    return;
  }
  // Counters in memory would make each row wait for the last, so eight share one 64-bit register.
  static constexpr std::uint64_t kOneInByte[] = {1,          1 << 8,     1 << 16,    1 << 24,
                                                 1ULL << 32, 1ULL << 40, 1ULL << 48, 1ULL << 56};
  for (std::size_t size; (size = std::min<std::size_t>(block.size(), UINT8_MAX));) {
    std::uint64_t counts = 0;
    for (const Entry entry : block.first(size)) {
      const unsigned label = label_of_row[entry.row];
      next[label][counts >> 8 * label & UINT8_MAX] = entry.row;
      counts += kOneInByte[label];
    }
    for (Label label = 0; label <= classes(); ++label)
      next[label] += counts >> 8 * label & UINT8_MAX;
    block = block.subspan(size);
  }
}

}  // namespace certree
