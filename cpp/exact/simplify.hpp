#pragma once

#include "core/objective_base.hpp"

namespace certree {

// `simplify` for any objective, by its `summarize` alone.
template <typename O>
struct Simplifier {
  // Trying a subtree in its parent's place takes a pass over the rows for each of its levels.
  static constexpr int kMostLeavesToRaise = 16;

  const O& objective;

  Tree simplify(const Node& root, bool keeps_root) const {
    std::vector<Entry> rows(objective.data.rows());
    for (Row row = 0; row < rows.size(); ++row) rows[row].row = row;
    return recount(root, rows, true, keeps_root);
  }

  Tree recount(const Node& model, std::span<Entry> rows, bool drops_splits,
               bool keeps_own = false) const {
    const auto leaf = [&] { return make_leaf(objective.summarize(rows).leaf_cost()); };
    if (model.is_leaf()) return leaf();
    const std::span<Entry> right_rows = std::ranges::partition(rows, [&](Entry entry) {
      return objective.data.goes_left(model.feature, model.rank, entry.row);
    });
    const std::span<Entry> left_rows = rows.first(rows.size() - right_rows.size());
    if (right_rows.empty()) return recount(*model.left, rows, drops_splits);
    if (left_rows.empty()) return recount(*model.right, rows, drops_splits);

    const Tree left = recount(*model.left, left_rows, drops_splits);
    const Tree right = recount(*model.right, right_rows, drops_splits);
    const Tree kept = make_split(model.feature, model.rank, left, right, objective.split_cost);
    if (!drops_splits || keeps_own) return kept;
    const Cost as_good = kept->cost * (1 + O::kMargin);
    if (const Tree whole = leaf(); whole->cost <= as_good) return whole;
    for (const Tree& side : {left, right}) {
      if (side->is_leaf() || side->leaves > kMostLeavesToRaise) continue;
      if (recount(*side, rows, false)->cost <= as_good) return recount(*side, rows, true);
    }
    return kept;
  }
};

}  // namespace certree
