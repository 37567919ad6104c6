#include "data/subset.hpp"

#include <algorithm>
#include <numeric>

namespace certree {
namespace {

// Stable counting sort; keys are below the number of rows.
std::vector<Row> sorted_by(std::span<const std::uint32_t> keys, const std::vector<Row>& rows) {
  std::vector<Row> starts(rows.size() + 1), sorted(rows.size());
  for (const std::uint32_t key : keys) ++starts[key + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (const Row row : rows) sorted[starts[keys[row]]++] = row;
  return sorted;
}

}  // namespace

Subset::Subset(const Dataset& data, void (*after_column)()) {
  reshape(data.rows(), data.features());
  const auto labels = data.labels();
  std::vector<Row> by_label(size_);
  std::iota(by_label.begin(), by_label.end(), Row{0});
  by_label = sorted_by(labels, by_label);

  Entry* out = entries_.get();
  for (Feature feature = 0; feature < features_; ++feature) {
    const auto ranks = data.ranks(feature);
    const std::vector<Row> order = sorted_by(ranks, by_label);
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

void Splitter::split(const Subset& subset, Feature feature, Rank rank, Subset& left,
                     Subset& right) {
  std::uint8_t* const goes_left = goes_left_.data();
  Row left_size = 0;
  for (const Entry entry : subset.column(feature)) {
    const bool is_left = entry.rank() <= rank;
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

void list_cuts(Column column, std::vector<Row>& cuts) {
  const Row size = static_cast<Row>(column.size());
  cuts.resize(size + 1);
  Row* out = cuts.data();
  *out++ = 0;
  for (Row position = 1; position < size; ++position) {
    *out = position;
    out += column[position - 1].rank_and_flag != column[position].rank_and_flag;
  }
  *out++ = size;
  cuts.resize(static_cast<std::size_t>(out - cuts.data()));
}

}  // namespace certree
