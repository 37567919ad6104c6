#include "search/tidy.hpp"

#include <functional>
#include <numeric>

namespace certree {
namespace {

struct CountedNode {
  std::vector<Row> class_rows;
  Label label = 0;
  Cost cost = 0;
  Feature feature = -1;
  Rank rank = 0;
  Row row_below = 0, row_above = 0;
  std::unique_ptr<CountedNode> left, right;
};

using Counted = std::unique_ptr<CountedNode>;

struct Division {
  std::span<Row> left, right;
  Row row_below, row_above;
};

// Free of branches, because this runs after a stop has been asked for.
Division divide(std::span<Row> rows, std::span<const Rank> ranks, Rank last_left) {
  std::size_t left_size = 0;
  std::uint64_t below = 0, above = UINT64_MAX;
  for (Row& row : rows) {
    const std::uint64_t rank_and_row = std::uint64_t{ranks[row]} << 32 | row;
    const std::uint64_t is_left = ranks[row] <= last_left;
    below = std::max(below, rank_and_row & -is_left);
    above = std::min(above, rank_and_row | -is_left);
    std::swap(row, rows[left_size]);
    left_size += is_left;
  }
  return {rows.first(left_size), rows.subspan(left_size), Row(below), Row(above)};
}

Counted leaf_of(std::vector<Row> class_rows) {
  auto leaf = std::make_unique<CountedNode>();
  const auto majority = std::ranges::max_element(class_rows);
  leaf->label = static_cast<Label>(majority - class_rows.begin());
  leaf->cost = Cost(std::reduce(class_rows.begin(), class_rows.end()) - *majority);
  leaf->class_rows = std::move(class_rows);
  return leaf;
}

struct Tidier {
  const Dataset& data;
  Cost split_cost;

  // `Shape` is a tree from the search, or a subtree that is taking over its parent's rows.
  template <typename Shape>
  Counted tidy(const Shape& shape, std::span<Row> rows) const {
    std::vector<Row> class_rows(data.classes());
    if (!shape.left) {
      for (const Row row : rows) ++class_rows[data.labels()[row]];
      return leaf_of(std::move(class_rows));
    }

    const auto ranks = data.ranks(shape.feature);
    const auto [left_rows, right_rows, row_below, row_above] = divide(rows, ranks, shape.rank);
    if (right_rows.empty()) return tidy(*shape.left, rows);
    if (left_rows.empty()) return tidy(*shape.right, rows);

    Counted left = tidy(*shape.left, left_rows), right = tidy(*shape.right, right_rows);
    std::ranges::transform(left->class_rows, right->class_rows, class_rows.begin(), std::plus{});
    Counted node = leaf_of(std::move(class_rows));
    const Cost cost = split_cost + left->cost + right->cost;
    if (node->cost <= cost) return node;
    if (errs_at_most(*left, right_rows, cost - left->cost)) return tidy(*left, rows);
    if (errs_at_most(*right, left_rows, cost - right->cost)) return tidy(*right, rows);

    node->cost = cost;
    node->feature = shape.feature;
    node->rank = ranks[row_below];
    node->row_below = row_below;
    node->row_above = row_above;
    node->left = std::move(left);
    node->right = std::move(right);
    return node;
  }

  bool errs_at_most(const CountedNode& root, std::span<const Row> rows, Cost allowed) const {
    if (!root.left) return false;  // the parent as a leaf does at least as well, and was tried
    for (const Row row : rows) {
      const CountedNode* node = &root;
      while (node->left) {
        node = (data.ranks(node->feature)[row] <= node->rank ? node->left : node->right).get();
      }
      allowed -= node->label != data.labels()[row];
      if (allowed < 0) return false;
    }
    return true;
  }
};

std::int32_t append(const CountedNode& node, FlatTree& flat) {
  const auto index = static_cast<std::int32_t>(flat.feature.size());
  flat.feature.push_back(node.feature);
  flat.row_below.push_back(node.left ? static_cast<std::int32_t>(node.row_below) : -1);
  flat.row_above.push_back(node.left ? static_cast<std::int32_t>(node.row_above) : -1);
  flat.class_rows.insert(flat.class_rows.end(), node.class_rows.begin(), node.class_rows.end());
  flat.left.push_back(-1);
  flat.right.push_back(-1);
  if (node.left) {
    const std::int32_t left = append(*node.left, flat), right = append(*node.right, flat);
    flat.left[index] = left;
    flat.right[index] = right;
  }
  return index;
}

}  // namespace

FlatTree tidy(const Misclassification& objective, const Node& root) {
  std::vector<Row> rows(objective.data.rows());
  std::iota(rows.begin(), rows.end(), Row{0});
  FlatTree flat;
  append(*Tidier{objective.data, objective.split_cost}.tidy(root, rows), flat);
  return flat;
}

}  // namespace certree
