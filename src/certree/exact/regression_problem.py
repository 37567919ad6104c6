"""A regression in the native core's terms, and the way back to the user's."""

import numpy as np

from certree import _core
from certree.table.ranks import rank_table
from certree.table.rules import CutTree
from certree.table.training_set import RegressionSet
from certree.table.value_tree import value_tree
from certree.tree import ValueTree

# Of the heaviest row's weight. It keeps a light row's from rounding to zero.
_LEAST_WEIGHT = 1e-200
# The share of a tree's objective that rounding may hide, if it is to be optimal.
_MARGIN = 1e-7


class RegressionProblem:
    """Native costs are weighted sums of squared errors over the rows and targets."""

    def __init__(self, data: RegressionSet, complexity_cost: float, min_leaf: int = 1) -> None:
        self._data = data
        self._complexity_cost = complexity_cost
        self._ranked = ranked = rank_table(data.values, data.columns)
        n_rows, n_targets = data.targets.shape
        weights = np.maximum(data.weights / data.weights.max(), _LEAST_WEIGHT)
        self._units: float = float(weights.sum()) * n_targets
        self.objective = _core.SquaredError(
            ranks=ranked.ranks,
            by_level=ranked.by_level,
            labels=np.zeros(n_rows, dtype=np.uint32),
            targets=np.ascontiguousarray(data.targets),
            weights=weights,
            split_cost=min(complexity_cost * self._units, 1e300),
            min_leaf=min(min_leaf, n_rows),
        )
        self.all_rows = self.objective.all_rows()
        errors = data.targets - np.average(data.targets, axis=0, weights=weights)
        self.row_loss = float(weights @ (errors**2).sum(axis=1)) / n_rows or 1.0

    def cutoff(self, cost: float, max_gap: float) -> float:
        return cost * (1 - max_gap)

    def objective_at(self, cost: float) -> float:
        return cost / self._units

    def objective_of(self, tree: ValueTree) -> float:
        return tree.loss + self._complexity_cost * len(tree.splits)

    def is_faithful(self, tree: ValueTree, cost: float) -> bool:
        return self.objective_at(cost) >= (1 - _MARGIN) * self.objective_of(tree)

    def to_tree(self, flat: _core.FlatTree) -> ValueTree:
        return value_tree(CutTree(*flat.nodes.T), flat.rows, self._ranked, self._data)
