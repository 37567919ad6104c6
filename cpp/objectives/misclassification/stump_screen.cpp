#include "objectives/misclassification/stump_screen.hpp"

namespace certree {
namespace {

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

StumpScreen::StumpScreen(const Misclassification& objective)
    : objective_(objective), columns_(static_cast<std::size_t>(objective.data.features())) {}

void StumpScreen::load(const Subset& subset, const ClassSummary& summary, Row block_rows) {
  subset_ = &subset;
  block_rows_ = std::min(block_rows, kMostSegmentRows);
  std::vector<Label> renumbered;
  class_starts_.assign(1, 0);
  for (const Cost gain : summary.gains) {
    renumbered.push_back(classes());
    if (gain > 0) class_starts_.push_back(class_starts_.back() + Row(gain));
  }
  for (Blocks& column : columns_) column.is_listed = false;
  label_of_row_.resize(objective_.data.rows_and_ghosts());
  zones_of_row_.resize(label_of_row_.size());
  scratch_.resize(std::max<std::size_t>(scratch_.size(), 2 * kPassesPerScreen * classes()));
  const std::size_t most_segments = classes() + subset.size() / kMostSegmentRows;
  counts_.resize(std::max(counts_.size(), kPassesPerScreen / 2 * most_segments));
  const auto labels = objective_.data.labels();
  const auto weights = objective_.losses.weights;
  std::uint8_t* const label_of_row = label_of_row_.data();
  const Label* const new_labels = renumbered.data();
  const Label weightless = classes();
  for (const Entry entry : subset.column(0)) {
    label_of_row[entry.row] = weights[entry.row] > 0 ? new_labels[labels[entry.row]] : weightless;
  }
}

void StumpScreen::add_root(Feature root, std::span<const Row> rows_left) {
  const Column column = subset_->column(root);
  const bool is_first = passes_ == 0;
  std::uint64_t zones = 0;
  Row begin = 0;
  for (std::size_t cut = 0; cut <= rows_left.size(); ++cut) {
    const Row end = cut < rows_left.size() ? rows_left[cut] : subset_->size();
    for (const Entry entry : column.subspan(begin, end - begin)) {
      zones_of_row_[entry.row] = is_first ? zones : zones | zones_of_row_[entry.row];
    }
    if (cut < rows_left.size()) zones += std::uint64_t{1} << 8 * (passes_ + cut / kCutsPerPass);
    begin = end;
  }
  passes_ += int(rows_left.size() + kCutsPerPass - 1) / kCutsPerPass;
}

void StumpScreen::scan(Feature child, StumpBounds& stump_bounds, LaneCosts* leaf_losses) {
  Blocks& listed = columns_[child];
  if (!listed.is_listed) list(subset_->column(child), listed);
  LaneCosts* of_child[kPassesPerScreen];
  for (int pass = 0; pass < passes_; ++pass) {
    stump_bounds[pass].resize(columns_.size());
    of_child[pass] = &stump_bounds[pass][child];
  }
  objective_.screen({.blocks = listed.blocks.data(),
                     .blocks_end = listed.blocks.data() + listed.blocks.size(),
                     .segments = listed.segments.data(),
                     .rows = subset_->size(),
                     .classes = classes(),
                     .zones_of_row = zones_of_row_.data(),
                     .passes = passes_,
                     .scratch = scratch_.data(),
                     .counts = counts_.data()},
                    of_child, leaf_losses);
}

void StumpScreen::list(Column column, Blocks& listed) const {
  listed.is_listed = true;
  listed.segments.clear();
  listed.blocks.clear();
  if (listed.rows.size() < column.size()) listed.rows.resize(column.size());
  Row *next[kMostClasses + 1], *taken[kMostClasses + 1];
  for (Label label = 0; label <= classes(); ++label) {
    next[label] = taken[label] = listed.rows.data() + class_starts_[label];
  }
  for (Row begin = 0, end; begin < column.size(); begin = end) {
    end = end_of_block(column, begin, block_rows_);
    sort_by_class(column.subspan(begin, end - begin), next);
    const std::size_t before = listed.segments.size();
    for (Label label = 0; label < classes(); ++label) {
      while (const Row size = std::min(Row(next[label] - taken[label]), kMostSegmentRows)) {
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
