#include "search/tidy.hpp"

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

struct Tidier {
  const Dataset& data;
  Cost split_cost;

  // `Shape` is a tree from the search, or a subtree that is taking over its parent's rows.
  template <typename Shape>
  Counted tidy(const Shape& shape, std::span<Row> rows) const {
    Counted node = count_leaf(rows);
    if (!shape.left) return node;

    const auto ranks = data.ranks(shape.feature);
    const auto rank_of = [&](Row row) { return ranks[row]; };
    const auto middle =
        std::partition(rows.begin(), rows.end(), [&](Row row) { return ranks[row] <= shape.rank; });
    const std::span<Row> left_rows(rows.begin(), middle), right_rows(middle, rows.end());
    if (right_rows.empty()) return tidy(*shape.left, rows);
    if (left_rows.empty()) return tidy(*shape.right, rows);

    Counted left = tidy(*shape.left, left_rows), right = tidy(*shape.right, right_rows);
    const Cost cost = split_cost + left->cost + right->cost;
    if (node->cost <= cost) return node;
    if (errs_at_most(*left, right_rows, cost - left->cost)) return tidy(*left, rows);
    if (errs_at_most(*right, left_rows, cost - right->cost)) return tidy(*right, rows);

    node->cost = cost;
    node->feature = shape.feature;
    node->row_below = std::ranges::max(left_rows, {}, rank_of);
    node->row_above = std::ranges::min(right_rows, {}, rank_of);
    node->rank = ranks[node->row_below];
    node->left = std::move(left);
    node->right = std::move(right);
    return node;
  }

  Counted count_leaf(std::span<const Row> rows) const {
    auto leaf = std::make_unique<CountedNode>();
    leaf->class_rows.resize(data.classes());
    for (const Row row : rows) ++leaf->class_rows[data.labels()[row]];
    const auto majority = std::ranges::max_element(leaf->class_rows);
    leaf->label = static_cast<Label>(majority - leaf->class_rows.begin());
    leaf->cost = Cost(rows.size() - *majority);
    return leaf;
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

std::int32_t append(CountedNode& node, FlatTree& flat) {
  const auto index = static_cast<std::int32_t>(flat.feature.size());
  flat.feature.push_back(node.feature);
  flat.row_below.push_back(node.left ? static_cast<std::int32_t>(node.row_below) : -1);
  flat.row_above.push_back(node.left ? static_cast<std::int32_t>(node.row_above) : -1);
  flat.class_rows.push_back(std::move(node.class_rows));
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
