#pragma once

#include <numeric>

#include "core/solution.hpp"

namespace certree {

struct Division {
  std::span<Row> left, right;
  Row row_below, row_above;
};

// Partitions rows by a cut. It is branch-free for speed, as a user who asked to stop waits for it.
inline Division divide(std::span<Row> rows, const Dataset& data, Feature feature, Rank last_left) {
  const auto ranks = data.ranks(feature);
  const Rank first_left = data.by_level(feature) ? last_left : 0;
  std::size_t left_size = 0;
  std::uint64_t below = 0, above = UINT64_MAX;
  for (Row& row : rows) {
    const std::uint64_t rank_and_row = std::uint64_t{ranks[row]} << 32 | row;
    const std::uint64_t is_left = ranks[row] - first_left <= last_left - first_left;
    below = std::max(below, rank_and_row & -is_left);
    above = std::min(above, rank_and_row | -is_left);
    std::swap(row, rows[left_size]);
    left_size += is_left;
  }
  return {rows.first(left_size), rows.subspan(left_size), Row(below), Row(above)};
}

// A tree's nodes, each parent before its children, and the table's rows in the order of its leaves.
struct FlatTree {
  struct Node {
    std::int32_t feature, left, right;  // -1 in a leaf
    // Rows of the node with the highest rank on the left and the lowest on the right.
    std::int32_t row_below, row_above;
    std::int32_t first_row, rows;  // its part of `rows`
  };

  explicit FlatTree(const Dataset& data) : rows(data.rows()) {
    std::iota(rows.begin(), rows.end(), Row{0});
  }
  // Keeps the tree as it is, and the cost that it claims. Every node must get at least one row.
  FlatTree(const Dataset& data, const certree::Node& root) : FlatTree(data) {
    cost = root.cost;
    append(data, root, rows);
  }

  // Both return the node's index. `part` is the node's part of `rows`.
  std::int32_t add(Feature feature, Row row_below, Row row_above, std::span<Row> part) {
    nodes.push_back({feature, -1, -1, std::int32_t(row_below), std::int32_t(row_above),
                     std::int32_t(part.data() - rows.data()), std::int32_t(part.size())});
    return std::int32_t(nodes.size() - 1);
  }
  std::int32_t link(std::int32_t index, std::int32_t left, std::int32_t right) {
    nodes[index].left = left;
    nodes[index].right = right;
    return index;
  }

  std::vector<Node> nodes;
  std::vector<Row> rows;
  Cost cost = 0;

 private:
  std::int32_t append(const Dataset& data, const certree::Node& node, std::span<Row> part) {
    if (node.is_leaf()) return add(-1, 0, 0, part);
    const Division sides = divide(part, data, node.feature, node.rank);
    const std::int32_t index = add(node.feature, sides.row_below, sides.row_above, part);
    const std::int32_t left = append(data, *node.left, sides.left);
    return link(index, left, append(data, *node.right, sides.right));
  }
};

}  // namespace certree
