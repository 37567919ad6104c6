#include <functional>

#include "objectives/misclassification/misclassification.hpp"

namespace certree {
namespace {

struct CountedNode {
  std::span<Row> rows;
  ClassSummary summary;
  Label label = 0;
  Cost cost = 0;
  Feature feature = -1;
  Rank rank = 0;
  Row row_below = 0, row_above = 0;
  std::unique_ptr<CountedNode> left, right;
};

using Counted = std::unique_ptr<CountedNode>;

Counted leaf_of(std::span<Row> rows, ClassSummary summary) {
  auto leaf = std::make_unique<CountedNode>();
  const auto best = std::ranges::max_element(summary.gains);
  leaf->rows = rows;
  leaf->label = static_cast<Label>(best - summary.gains.begin());
  leaf->cost = summary.weight - *best;
  leaf->summary = std::move(summary);
  return leaf;
}

struct Simplifier {
  const Misclassification& objective;
  const Dataset& data = objective.data;

  // `Model` is a tree from the search, or a subtree that is taking over its parent's rows.
  template <typename Model>
  Counted simplify(const Model& model, std::span<Row> rows, bool keeps_own = false) const {
    ClassSummary summary = objective.no_rows();
    if (!model.left) {
      for (const Row row : rows) objective.add(row, summary);
      return leaf_of(rows, std::move(summary));
    }

    const auto [left_rows, right_rows, row_below, row_above] =
        divide(rows, data, model.feature, model.rank);
    if (right_rows.empty()) return simplify(*model.left, rows);
    if (left_rows.empty()) return simplify(*model.right, rows);

    Counted left = simplify(*model.left, left_rows), right = simplify(*model.right, right_rows);
    std::ranges::transform(left->summary.gains, right->summary.gains, summary.gains.begin(),
                           std::plus{});
    summary.weight = left->summary.weight + right->summary.weight;
    Counted node = leaf_of(rows, std::move(summary));
    const Cost cost = objective.split_cost + left->cost + right->cost;
    if (!keeps_own) {
      if (node->cost <= cost) return node;
      if (loses_at_most(*left, right_rows, cost - left->cost)) return simplify(*left, rows);
      if (loses_at_most(*right, left_rows, cost - right->cost)) return simplify(*right, rows);
    }

    node->cost = cost;
    node->feature = model.feature;
    node->rank = data.ranks(model.feature)[row_below];
    node->row_below = row_below;
    node->row_above = row_above;
    node->left = std::move(left);
    node->right = std::move(right);
    return node;
  }

  bool loses_at_most(const CountedNode& root, std::span<const Row> rows, Cost allowed) const {
    if (!root.left) return false;  // the parent as a leaf does at least as well, and was tried
    // Rows go in batches so that their memory loads overlap. Doubling the batch still stops early.
    for (std::size_t size = 8; !rows.empty() && allowed >= 0; size *= 2) {
      std::vector<Row> batch(rows.begin(), rows.begin() + std::min(size, rows.size()));
      allowed -= loss_of(root, batch);
      rows = rows.subspan(batch.size());
    }
    return allowed >= 0;
  }

  Cost loss_of(const CountedNode& node, std::span<Row> rows) const {
    if (node.left && !rows.empty()) {
      const Division sides = divide(rows, data, node.feature, node.rank);
      return loss_of(*node.left, sides.left) + loss_of(*node.right, sides.right);
    }
    Cost loss = 0;
    for (const Row row : rows) loss += objective.loss(row, node.label);
    return loss;
  }
};

std::int32_t append(const CountedNode& node, FlatTree& flat) {
  const std::int32_t index = flat.add(node.feature, node.row_below, node.row_above, node.rows);
  if (!node.left) return index;
  const std::int32_t left = append(*node.left, flat), right = append(*node.right, flat);
  return flat.link(index, left, right);
}

Tree as_tree(const CountedNode& node, Cost split_cost) {
  if (!node.left) return make_leaf(node.cost);
  return make_split(node.feature, node.rank, as_tree(*node.left, split_cost),
                    as_tree(*node.right, split_cost), split_cost);
}

}  // namespace

Tree Misclassification::simplify(const Node& root, bool keeps_root) const {
  FlatTree flat(data);
  return as_tree(*Simplifier{*this}.simplify(root, flat.rows, keeps_root), split_cost);
}

FlatTree Misclassification::simplify_and_flatten(const Node& root, bool keeps_root) const {
  FlatTree flat(data);
  const Counted counted = Simplifier{*this}.simplify(root, flat.rows, keeps_root);
  flat.cost = counted->cost;
  append(*counted, flat);
  return flat;
}

}  // namespace certree
