#include "data/subset.hpp"

#include <algorithm>
#include <numeric>

namespace certree {
namespace {

// Stable counting sort.
std::vector<Row> sorted_by(std::span<const std::uint32_t> keys, std::uint32_t key_limit,
                           const std::vector<Row>& rows) {
  std::vector<Row> starts(key_limit + 1), sorted(rows.size());
  for (const std::uint32_t key : keys) ++starts[key + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (const Row row : rows) sorted[starts[keys[row]]++] = row;
  return sorted;
}

}  // namespace

Subset::Subset(const Dataset& data, void (*after_column)()) {
  reshape(data.rows(), data.features());
  const auto labels = data.labels().first(size_);
  std::vector<Row> by_label(size_);
  std::iota(by_label.begin(), by_label.end(), Row{0});
  by_label = sorted_by(labels, data.classes(), by_label);

  Entry* out = entries_.get();
  for (Feature feature = 0; feature < features_; ++feature) {
    const auto ranks = data.ranks(feature);
    const std::vector<Row> order = sorted_by(ranks, size_, by_label);
    for (Row begin = 0, end = 0; begin < size_;) {
      const Rank rank = ranks[order[begin]];
      while (end < size_ && ranks[order[end]] == rank) ++end;
      const bool mixed = labels[order[begin]] != labels[order[end - 1]];
      for (; begin < end; ++begin) *out++ = {order[begin], rank << 1 | Rank{mixed}};
    }
    after_column();
  }
}

void Subset::reshape(Row size, Feature features) {
  size_ = size;
  features_ = features;
  // The spare entry takes the branch-free split's last write.
  const std::size_t needed = static_cast<std::size_t>(features) * size + 1;
  if (needed > capacity_) {
    entries_.reset();
    entries_.reset(new Entry[needed]);
    capacity_ = needed;
  }
}

void Splitter::split(const Subset& subset, Feature feature, Rank cut, Subset& left, Subset& right) {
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
}

void Splitter::split_with_ghosts(const Subset& subset, Feature feature, Rank lowest, Rank cut,
                                 Rank highest, Subset& left, Subset& right) {
  enum : std::uint8_t { kLeft = 1, kRight = 2, kGhostLeft = 4, kGhostRight = 8 };
  std::uint8_t* const sides = sides_.data();
  const Row to_ghost = data_.rows();
  Row left_size = 0, right_size = 0;
  for (const Entry entry : subset.column(feature)) {
    const bool is_left = entry.rank() <= highest, is_right = entry.rank() > lowest;
    const int ghost = entry.row >= to_ghost ? 0 : entry.rank() > cut ? kGhostLeft : kGhostRight;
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
}

}  // namespace certree
