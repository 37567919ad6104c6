#include "search/tidy.hpp"

#include <functional>
#include <numeric>

namespace certree {
namespace {

struct CountedNode {
  std::span<Row> rows;
  Summary summary;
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
Division divide(std::span<Row> rows, const Dataset& data, Feature feature, Rank last_left) {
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

Counted leaf_of(std::span<Row> rows, Summary summary) {
  auto leaf = std::make_unique<CountedNode>();
  const auto best = std::ranges::max_element(summary.gains);
  leaf->rows = rows;
  leaf->label = static_cast<Label>(best - summary.gains.begin());
  leaf->cost = summary.weight - *best;
  leaf->summary = std::move(summary);
  return leaf;
}

struct Tidier {
  const Misclassification& objective;
  const Dataset& data = objective.data;

  // `Model` is a tree from the search, or a subtree that is taking over its parent's rows.
  template <typename Model>
  Counted tidy(const Model& model, std::span<Row> rows) const {
    Summary summary = objective.no_rows();
    if (!model.left) {
      for (const Row row : rows) objective.add(row, summary);
      return leaf_of(rows, std::move(summary));
    }

    const auto [left_rows, right_rows, row_below, row_above] =
        divide(rows, data, model.feature, model.rank);
    if (right_rows.empty()) return tidy(*model.left, rows);
    if (left_rows.empty()) return tidy(*model.right, rows);

    Counted left = tidy(*model.left, left_rows), right = tidy(*model.right, right_rows);
    std::ranges::transform(left->summary.gains, right->summary.gains, summary.gains.begin(),
                           std::plus{});
    summary.weight = left->summary.weight + right->summary.weight;
    Counted node = leaf_of(rows, std::move(summary));
    const Cost cost = objective.split_cost + left->cost + right->cost;
    if (node->cost <= cost) return node;
    if (loses_at_most(*left, right_rows, cost - left->cost)) return tidy(*left, rows);
    if (loses_at_most(*right, left_rows, cost - right->cost)) return tidy(*right, rows);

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
    // One row at a time would wait for memory at every level. Batches that double still stop early.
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
  using Index = std::int32_t;
  const auto index = Index(flat.nodes.size());
  flat.nodes.push_back({node.feature, -1, -1, Index(node.row_below), Index(node.row_above),
                        Index(node.rows.data() - flat.rows.data()), Index(node.rows.size())});
  if (node.left) {
    const Index left = append(*node.left, flat), right = append(*node.right, flat);
    flat.nodes[index].left = left;
    flat.nodes[index].right = right;
  }
  return index;
}

Counted with_rows(const Dataset& data, const Node& model, std::span<Row> rows) {
  auto node = std::make_unique<CountedNode>();
  node->rows = rows;
  if (model.is_leaf()) return node;
  const Division sides = divide(rows, data, model.feature, model.rank);
  node->feature = model.feature;
  node->row_below = sides.row_below;
  node->row_above = sides.row_above;
  node->left = with_rows(data, *model.left, sides.left);
  node->right = with_rows(data, *model.right, sides.right);
  return node;
}

Tree as_tree(const CountedNode& node, Cost split_cost) {
  if (!node.left) return make_leaf(node.cost);
  return make_split(node.feature, node.rank, as_tree(*node.left, split_cost),
                    as_tree(*node.right, split_cost), split_cost);
}

FlatTree without_nodes(const Dataset& data) {
  FlatTree flat{{}, std::vector<Row>(data.rows()), 0};
  std::iota(flat.rows.begin(), flat.rows.end(), Row{0});
  return flat;
}

}  // namespace

FlatTree flatten(const Dataset& data, const Node& root) {
  FlatTree flat = without_nodes(data);
  flat.cost = root.cost;
  append(*with_rows(data, root, flat.rows), flat);
  return flat;
}

Tree tidied(const Misclassification& objective, const Node& root) {
  FlatTree flat = without_nodes(objective.data);
  return as_tree(*Tidier{objective}.tidy(root, flat.rows), objective.split_cost);
}

FlatTree tidy(const Misclassification& objective, const Node& root) {
  FlatTree flat = without_nodes(objective.data);
  const Counted counted = Tidier{objective}.tidy(root, flat.rows);
  flat.cost = counted->cost;
  append(*counted, flat);
  return flat;
}

}  // namespace certree
