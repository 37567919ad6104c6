#include "objectives/classes/class_blocks.hpp"

#include <cmath>
#include <numeric>

namespace certree {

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

void ClassBlocks::load(const Subset& subset, std::span<const Cost> class_weights, Row block_rows) {
  subset_ = &subset;
  block_rows_ = std::min(block_rows, kMostSegmentRows);
  load_classes(class_weights);
  load_weights(std::reduce(class_weights.begin(), class_weights.end()));
  screening_.classes = classes();
  columns_.resize(std::size_t(subset.features()));
  for (Blocks& column : columns_) column.is_listed = false;
}

void ClassBlocks::load_classes(std::span<const Cost> class_weights) {
  std::vector<Label> renumbered;
  Label present = 0;
  for (const Cost weight : class_weights) renumbered.push_back(weight > 0 ? present++ : 0);
  label_of_row_.resize(data_.rows_and_ghosts());
  const auto labels = data_.labels();
  const auto weights = weights_;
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
void ClassBlocks::load_weights(Cost total) {
  segment_rows_ = kMostSegmentRows;
  screening_.weight_of_row = nullptr;
  screening_.weight_of_class = nullptr;
  screening_.unit = 1;
  screening_.has_short_sums = heaviest_ <= 1 && total <= INT16_MAX;
  if (heaviest_ <= 1) return;

  const Column rows = subset_->column(0);
  const auto weights = weights_;
  Cost units[kMostScreenedClasses + 1]{}, all_as_heaviest = 0;
  for (const Entry entry : rows) {
    Cost& heaviest = units[label_of_row_[entry.row]];
    heaviest = std::max(heaviest, weights[entry.row]);
  }
  for (Label label = 0; label < classes(); ++label) {
    all_as_heaviest += units[label] * (class_starts_[label + 1] - class_starts_[label]);
  }
  if (all_as_heaviest != total) {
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
  screening_.unit = std::max(1.0, std::ldexp(1.0, std::ilogb(total + 1) - 29));
  weight_of_class_.resize(classes());
  for (Label label = 0; label < classes(); ++label) {
    weight_of_class_[label] = std::int32_t(units[label] / screening_.unit);
  }
  screening_.weight_of_class = weight_of_class_.data();
}

const Screening& ClassBlocks::of(Feature feature) {
  Blocks& listed = columns_[feature];
  if (!listed.is_listed) list(feature, listed);
  screening_.blocks = listed.blocks.data();
  screening_.blocks_end = listed.blocks.data() + listed.blocks.size();
  screening_.segments = listed.segments.data();
  screening_.by_level = data_.by_level(feature);
  return screening_;
}

void ClassBlocks::list(Feature feature, Blocks& listed) const {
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
    end = end_of_block(column, begin, data_.by_level(feature) ? 1 : block_rows_);
    sort_by_class(column.subspan(begin, end - begin), next);
    const std::size_t before = listed.segments.size();
    for (Label label = 0; label < classes() + (screening_.min_leaf > 1); ++label) {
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
void ClassBlocks::sort_by_class(Column block, Row** next) const {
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
