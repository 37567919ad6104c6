"""Two classes, where each cell of the confusion table has a cost, within limits on the rates."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree import _core
from certree.coupled.goal import Relaxed
from certree.coupled.limits import Cells, Floats, Limits
from certree.coupled.outline import classes_of, leaf_of_rows, with_classes
from certree.coupled.priced_goal import PricedGoal
from certree.coupled.relabelling import cheapest_classes
from certree.coupled.table import SearchTable
from certree.model.leaf_order import LeafOrder
from certree.model.tree import ClassTree
from certree.problems.class_problem import ClassProblem
from certree.table.outline import Branch, Outline
from certree.table.training_set import TrainingSet


class ClassRows:
    """What all the goals of one fit share."""

    def __init__(self, table: SearchTable, cells: Cells) -> None:
        assert isinstance(table.data, TrainingSet)
        self.table, self.data, self.cells = table, table.data, cells

    def merged(self, by_cell: Floats) -> Floats:
        """The weighted sum of each column over each merged row."""
        by_row = by_cell[self.cells.of_row] * self.cells.weights[:, np.newaxis]
        return np.column_stack([np.bincount(self.table.merged_rows, one) for one in by_row.T])


class ClassGoal(PricedGoal):
    def __init__(self, rows: ClassRows, limits: Limits, costs: Floats, split_cost: float) -> None:
        """`costs` is by true and predicted class, for a weight of 1."""
        self._rows, totals = rows, rows.cells.totals().ravel()
        self._costs = np.tile(costs, (len(totals) // 2, 1))  # by cell and predicted class
        super().__init__(rows.table, limits, split_cost, float(totals @ self._costs.max(axis=1)))

    def repaired(self, outline: Branch, cutoff: float) -> Iterator[ClassTree]:
        rows, limits, (costs, usages) = self._rows, self._limits, self._by_leaf(outline)
        if not self._may_beat(costs, usages, cutoff):
            return
        changes = np.diff(costs)[:, 0]
        classes: list[bool] | None = (changes < 0).tolist()
        if limits.count or rows.data.columns.directions:
            classes = cheapest_classes(changes, usages, limits, self._order(outline))
        if classes is not None:
            yield self._with_classes(with_classes(outline, iter(classes)), has_fixed_tests=False)

    def for_core(self) -> tuple[Relaxed, dict[str, Any]]:
        rows, priced = self._rows, self._rows.merged(self._priced(self._multipliers))
        sums = rows.table.leaf_sums(
            len(priced),
            cost=rows.merged(self._costs),
            relaxed=priced - priced.min(axis=1, keepdims=True),
        )
        arguments = self._limits.for_core(rows.table.merged_rows, len(priced))
        return self._relaxed(self._multipliers), arguments | {
            "kind": _core.LeafKind.CLASS,
            "sums": sums,
        }

    def tree_of(self, outline: Outline) -> ClassTree:
        return self._with_classes(outline, bool(self._rows.data.columns.directions))

    def _with_classes(self, outline: Outline, has_fixed_tests: bool) -> ClassTree:
        table, data = self._rows.table, self._rows.data
        tree: ClassTree = table.tree_of(outline, has_fixed_tests=has_fixed_tests)
        node_class = tree.node_class.copy()
        is_positive = np.array(classes_of(outline))
        node_class[self._nodes_of_leaves(outline, tree)] = is_positive == data.positive
        return replace(tree, node_class=node_class)

    def _nodes_of_leaves(self, outline: Branch, tree: ClassTree) -> NDArray[np.int64]:
        leaves = leaf_of_rows(outline, self._rows.table.ranked)
        return tree.apply(self._rows.data.values[np.unique(leaves, return_index=True)[1]])

    def _order(self, outline: Branch) -> Callable[[Floats], NDArray[np.intp]]:
        """Gives the pairs of the outline's leaves that some classes put out of order."""
        if not (columns := self._rows.data.columns).directions:
            return lambda _: np.zeros((2, 0), dtype=np.intp)
        tree = self._rows.table.tree_of(outline)
        nodes, order = self._nodes_of_leaves(outline, tree), LeafOrder(tree, columns)
        leaf_of_node = np.zeros(len(tree.feature), dtype=np.intp)
        leaf_of_node[nodes] = np.arange(len(nodes))
        return lambda classes: leaf_of_node[order.broken_by(classes[leaf_of_node])]

    def _by_leaf(self, outline: Branch) -> tuple[Floats, Floats]:
        leaves = leaf_of_rows(outline, self._rows.table.ranked)
        n_leaves = int(leaves.max()) + 1
        weights = self._rows.cells.totals(leaves, n_leaves).reshape(n_leaves, -1)
        return weights @ self._costs, weights @ self._limits.slopes

    def _priced(self, multipliers: Floats) -> Floats:
        """The costs, with the usage of a positive prediction priced in."""
        return self._costs + np.outer(self._limits.slopes @ multipliers, [0, 1])

    def _relaxed(self, multipliers: Floats) -> Relaxed:
        """Each row belongs to its cheaper class, and weighs what the other class would add."""
        rows = self._rows
        priced = rows.merged(self._priced(multipliers))
        labels, stakes = priced.argmin(axis=1), np.ptp(priced, axis=1)
        if not stakes.any():  # No tree loses anything, as when all rows have one class.
            stakes = np.ones(len(stakes))
        total = float(stakes.sum())
        problem = ClassProblem(
            replace(
                rows.data, labels=labels, weights=stakes, costs=None, ranks=rows.table.merged_ranks
            ),
            self.split_cost / total,
            rows.table.min_leaf,
            rows.table.n_threads,
        )
        units = 1 / (problem.objective_at(1) * total)
        return Relaxed(problem, units, self._offset(priced, multipliers))
