#pragma once

#include <concepts>

#include "core/objective_base.hpp"

namespace certree {

// The criterion by which a greedy tree chooses its cuts. `load` takes a node's rows, `clear` starts
// a sweep with an empty left side, and `add` moves one row to that side. The best cut has the
// highest `purity`, and lowers the impurity by (purity - base) / weight.
template <typename I>
concept ImpurityMeasure = requires(I impurity, Column rows, Row row, typename I::Sweep sweep) {
  impurity.load(rows);
  impurity.add(row, sweep = impurity.clear());
  { (impurity.purity(sweep) - impurity.base()) / impurity.weight() } -> std::same_as<double>;
};

// Calls `visit` with each allowed cut of a loaded column: its rank, its purity, and how many rows
// lie at or before it.
template <ImpurityMeasure Impurity>
void sweep_cuts(const ObjectiveBase& objective, Impurity& impurity, Feature feature, Column column,
                auto visit) {
  if (column.front().rank() == column.back().rank()) return;
  auto sweep = impurity.clear();
  Row place = 0;
  const auto add = [&](Row row) {
    impurity.add(row, sweep);
    ++place;
  };
  objective.for_each_cut(
      feature, column, add, [&](Rank rank) { visit(rank, impurity.purity(sweep), place); },
      [&] { sweep = impurity.clear(); });
}

}  // namespace certree
