#include "core/subset.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/invariants.hpp"

namespace certree {
namespace {

// For a counting sort: where the rows with each key start.
std::vector<Row> starts_of(std::span<const std::uint32_t> keys) {
  std::vector<Row> starts(std::ranges::max(keys) + 2);
  for (const std::uint32_t key : keys) ++starts[key + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

}  // namespace

Sorter::Sorter(const Dataset& data) : data_(data), by_label_(data.rows()) {
  all_.reshape(data.rows(), data.features());
  const auto labels = data.labels().first(data.rows());
  std::vector<Row> starts = starts_of(labels);
  for (Row row = 0; row < data.rows(); ++row) by_label_[starts[labels[row]]++] = row;
}

void Sorter::sort(Feature feature) {
  const auto ranks = data_.ranks(feature), labels = data_.labels();
  Entry* const column = all_.entries_.get() + static_cast<std::size_t>(feature) * data_.rows();
  std::vector<Row> ends = starts_of(ranks);
  for (const Row row : by_label_) column[ends[ranks[row]]++] = {row, ranks[row] << 1};
  Row begin = 0;
  for (const Row end : ends) {
    if (end > begin + 1 && labels[column[begin].row] != labels[column[end - 1].row]) {
      for (Row at = begin; at < end; ++at) column[at].rank_and_flag |= 1;
    }
    begin = end;
  }
}

void Subset::reshape(Row size, Feature features) {
  static std::atomic<std::uint64_t> subsets_made = 0;
  serial_ = ++subsets_made;
  size_ = size;
  features_ = features;
  // Splits write each entry before they know whether to keep it, so one spare entry is needed.
  const std::size_t needed = static_cast<std::size_t>(features) * size + 1;
  if (needed > capacity_) {
    entries_.reset();
    entries_.reset(new Entry[needed]);
    capacity_ = needed;
  }
}

bool Subset::is_consistent() const {
  for (Feature feature = 0; feature < features_; ++feature) {
    std::uint64_t checksum = 0;
    for (const Entry entry : column(feature)) checksum += std::uint64_t{entry.row} * entry.row;
    for (const Entry entry : column(0)) checksum -= std::uint64_t{entry.row} * entry.row;
    if (checksum != 0 || !std::ranges::is_sorted(column(feature), {}, rank_of)) return false;
  }
  return true;
}

void Subset::keep(const Subset& other, std::span<const std::uint8_t> marks, Row size) {
  reshape(size, other.features());
  Entry* out = entries_.get();
  for (Feature feature = 0; feature < features_; ++feature) {
    for (const Entry entry : other.column(feature)) {
      *out = entry;
      out += marks[entry.row];
    }
  }
  CERTREE_ASSERT(out == entries_.get() + std::size_t{size} * features_ && is_consistent());
}

void Splitter::split(const Subset& subset, RankCut at, Subset& left, Subset& right) {
  const auto [feature, cut] = at;
  std::uint8_t* const goes_left = sides_.data();
  const Rank lowest_left = data_.by_level(feature) ? cut : 0;
  Row left_size = 0;
  for (const Entry entry : subset.column(feature)) {
    const bool is_left = entry.rank() - lowest_left <= cut - lowest_left;
    goes_left[entry.row] = is_left;
    left_size += is_left;
  }
  left.reshape(left_size, subset.features());
  right.reshape(subset.size() - left_size, subset.features());

  Entry* to_left = left.entries_.get();
  Entry* to_right = right.entries_.get();
  for (Feature other = 0; other < subset.features(); ++other) {
    for (const Entry entry : subset.column(other)) {
      const std::size_t is_left = goes_left[entry.row];
      *to_left = *to_right = entry;
      to_left += is_left;
      to_right += 1 - is_left;
    }
  }
  CERTREE_ASSERT(left.is_consistent() && right.is_consistent());
}

void Splitter::split_with_ghosts(const Subset& subset, RankCut cut, Rank lowest, Rank highest,
                                 Subset& left, Subset& right) {
  enum : std::uint8_t { kLeft = 1, kRight = 2, kGhostLeft = 4, kGhostRight = 8 };
  std::uint8_t* const sides = sides_.data();
  const Row to_ghost = data_.rows();
  Row left_size = 0, right_size = 0;
  for (const Entry entry : subset.column(cut.feature)) {
    const bool is_left = entry.rank() <= highest, is_right = entry.rank() > lowest;
    const int ghost = entry.row >= to_ghost     ? 0
                      : entry.rank() > cut.rank ? kGhostLeft
                                                : kGhostRight;
    sides[entry.row] = static_cast<std::uint8_t>(is_left * kLeft | is_right * kRight | ghost);
    left_size += is_left;
    right_size += is_right;
  }
  left.reshape(left_size, subset.features());
  right.reshape(right_size, subset.features());

  Entry* to_left = left.entries_.get();
  Entry* to_right = right.entries_.get();
  for (Feature other = 0; other < subset.features(); ++other) {
    for (const Entry entry : subset.column(other)) {
      const Row side = sides[entry.row];
      *to_left = {entry.row + side / kGhostLeft % 2 * to_ghost, entry.rank_and_flag};
      *to_right = {entry.row + side / kGhostRight * to_ghost, entry.rank_and_flag};
      to_left += side & kLeft;
      to_right += side / kRight % 2;
    }
  }
  CERTREE_ASSERT(left.is_consistent() && right.is_consistent());
}

}  // namespace certree
