"""The user's objective under requirements and directions, and the check that a tree obeys them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from certree import _core
from certree.coupled.class_goal import ClassGoal, ClassRows
from certree.coupled.goal import Goal
from certree.coupled.limits import Cells, Floats, Limits
from certree.coupled.table import SearchTable
from certree.coupled.value_goal import ValueGoal
from certree.model.leaf_order import LeafOrder
from certree.model.requirements import Confusion, Requirement, measure_of
from certree.model.tree import ClassTree
from certree.problems.finished_trees import Finished, FinishedTrees
from certree.problems.gains import whole_gains
from certree.problems.native_problem import MARGIN
from certree.table.training_set import TrainingSet

NOTHING = Finished(math.inf, None)


class CoupledProblem(FinishedTrees):
    """Monotone means. Its costs are the user's objective as it is."""

    maximizes_f1 = False

    def __init__(self, table: SearchTable, shape: _core.Shape, split_cost: float) -> None:
        super().__init__(table.data, split_cost)
        self.table, self.shape = table, shape
        most_by_rows = len(table.weights) // table.min_leaf
        self.most_leaves = max(1, min(shape.leaves, 2**shape.depth, most_by_rows))

    @property
    def is_coupled(self) -> bool:
        return bool(self.table.data.columns.directions)

    def goal(self) -> Goal:
        return ValueGoal(self.table, self.split_cost)

    def freed(self) -> "CoupledProblem":
        """The same without requirements and directions."""
        return CoupledProblem(self.table.freed(), self.shape, self.split_cost)

    def requirement_values(self, tree: Any) -> dict[str, float]:
        return {}


class CoupledClasses(CoupledProblem):
    """Two classes, which a leaf may predict against its majority."""

    def __init__(
        self,
        table: SearchTable,
        shape: _core.Shape,
        split_cost: float,
        cells: Cells,
        requirements: Sequence[Requirement] = (),
        confidence: float | None = None,
        maximize: str | None = None,
    ) -> None:
        super().__init__(table, shape, split_cost)
        self._rows, self._maximize = ClassRows(table, cells), maximize
        self._limits = Limits(requirements, cells, confidence)
        self._class_weights = cells.totals().sum(axis=(0, 1))
        self.maximizes_f1 = maximize == "f1"
        self._costs = self._costs_by_cell()
        if not (split_cost or self.maximizes_f1):
            self.step = self._step()

    @property
    def is_coupled(self) -> bool:
        return super().is_coupled or bool(self._limits.requirements)

    def goal(self) -> Goal:
        return ClassGoal(self._rows, self._limits, self._costs, self.split_cost)

    def f1_goal(self, loss: float) -> Goal:
        """With P positive rows, 1 - F1 is (FN + FP) / (2 P - FN + FP). That is below `loss` if and
        only if ((1 + loss) FN + (1 - loss) FP) / 2P is (Dinkelbach, 1967)."""
        costs = np.array([[0, 1 - loss], [1 + loss, 0]]) / (2 * self._class_weights[1])
        return ClassGoal(self._rows, self._limits, costs, 0)

    def freed(self) -> CoupledProblem:
        sizes = self.shape, self.split_cost
        return CoupledClasses(self.table.freed(), *sizes, self._rows.cells, maximize=self._maximize)

    def judge(self, tree: ClassTree) -> Finished:
        data = self._rows.data
        if data.columns.directions:
            is_positive = (tree.node_class == data.positive).astype(float)
            if LeafOrder(tree, data.columns).broken_by(is_positive).size:
                return NOTHING
        return super().judge(tree) if self._limits.are_met_by(self._confusion(tree)) else NOTHING

    def requirement_values(self, tree: ClassTree) -> dict[str, float]:
        confusion = self._confusion(tree)
        return {one.text: one.value_at(confusion) for one in self._limits.requirements}

    def cutoff(self, cost: float, max_gap: float) -> float:
        if cost < math.inf:
            return super().cutoff(cost, max_gap)
        # No tree costs this much, so a bound that reaches it shows that there is none.
        largest_loss = float(self._class_weights @ self._costs.max(axis=1))
        return 1.01 * (max(1, largest_loss) + self.split_cost * self.most_leaves)

    def objective_of(self, tree: ClassTree) -> float:
        if self._maximize is None:
            return super().objective_of(tree)
        loss = 1 - measure_of(self._maximize, self._confusion(tree))
        return loss + self.split_cost * len(tree.splits)

    def _confusion(self, tree: ClassTree) -> Confusion:
        data = self._rows.data
        return self._rows.cells.confusion(tree.node_class[tree.apply(data.values)] == data.positive)

    def _costs_by_cell(self) -> Floats:
        """By true and predicted class, the positive one last, for a sample weight of 1."""
        data, (negatives, positives) = self._rows.data, self._class_weights
        if self._maximize == "specificity":
            return np.array([[0, 1 / negatives], [0, 0]])
        if self._maximize:  # which F1 has too, at its worst
            return np.array([[0, 0], [1 / positives, 0]])
        order = [0, 1] if data.positive else [1, 0]
        costs = 1 - np.eye(2) if data.costs is None else data.costs[np.ix_(order, order)]
        by_class = np.ones(2) if data.weight_by_class is None else data.weight_by_class[order]
        return np.asarray(costs * (by_class / (by_class @ self._class_weights))[:, np.newaxis])

    def _step(self) -> float:
        cells = self._rows.cells
        stakes = np.ptp(self._costs, axis=1)[cells.of_row % 2] * cells.weights
        if not stakes.any():
            return 0
        data: TrainingSet = replace(self._rows.data, weights=stakes, costs=None)
        gains = whole_gains(data)
        # A step that is lost in the rounding of sums is of no use.
        return 0 if gains.is_rounded or gains.units > 1 / MARGIN else stakes.sum() / gains.units
