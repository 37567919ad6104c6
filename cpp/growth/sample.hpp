#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/dataset.hpp"

namespace certree {

// Places in a column of a sample.
struct Range {
  Row begin, end;

  Row size() const { return end - begin; }
};

// Sends left the rows at these places of one column.
struct Cut {
  Feature feature;
  Range left;
};

// The rows that a regression tree grows on, listed once per column in order of rank. Each node of
// the tree has one range, the same in every column.
struct Sample {
  std::span<const Rank> ranks;  // of the whole table, one column after another
  std::span<const std::uint8_t> by_level;
  std::span<const double> targets;  // of the whole table, one row after another
  std::span<const double> weights;
  std::span<Row> order;

  Feature features() const { return static_cast<Feature>(by_level.size()); }
  std::size_t width() const { return targets.size() / weights.size(); }
  std::size_t size() const { return order.size() / by_level.size(); }
  const Rank* ranks_of(Feature feature) const { return &ranks[feature * weights.size()]; }
  Row* column(Feature feature) const { return &order[feature * size()]; }
  std::span<Row> rows(Feature feature, Range range) const {
    return {column(feature) + range.begin, range.size()};
  }

  // Moves the rows that go left to the front of the node's range, keeping each side in order.
  void divide(Range node, Cut cut, std::vector<std::uint8_t>& goes_left,
              std::vector<Row>& spare) const {
    for (const Row row : rows(cut.feature, node)) goes_left[row] = false;
    for (const Row row : rows(cut.feature, cut.left)) goes_left[row] = true;
    for (Feature feature = 0; feature < features(); ++feature) {
      Row* to_left = column(feature) + node.begin;
      Row* to_right = spare.data();
      for (const Row row : rows(feature, node)) {
        const std::size_t is_left = goes_left[row];
        *to_left = *to_right = row;
        to_left += is_left;
        to_right += 1 - is_left;
      }
      std::copy(spare.data(), to_right, to_left);
    }
  }
};

}  // namespace certree
