"""A training set in the native search's terms, and the way back to the user's."""

import math
import os

import numpy as np
from numpy.typing import NDArray

from certree import _core
from certree.table import group_identical_rows, rank_columns, thresholds_between
from certree.tree import LEAF, Tree

# Of a double's 53 bits, these are left for costs up to the number of rows; the rest let such costs
# be added without rounding.
_COST_BITS = 48


def chosen_kernel() -> str:
    """The fastest kernel for this processor, unless `CERTREE_KERNEL` names another."""
    supported = _core.kernels()
    kernel = os.environ.get("CERTREE_KERNEL") or supported[0]
    if kernel not in supported:
        raise ValueError(
            f"CERTREE_KERNEL is {kernel!r}, but this processor can run only {', '.join(supported)}"
        )
    return kernel


class Problem:
    """Native costs are objectives times the number of rows, on a grid where sums are exact.

    Rounding the cost of a split down onto that grid is the search's only approximation.
    """

    def __init__(
        self, values: NDArray[np.float64], labels: NDArray[np.intp], complexity_cost: float
    ) -> None:
        self._values = values
        self._n_rows = len(values)
        self._complexity_cost = complexity_cost
        self._grid = 2.0 ** (self._n_rows.bit_length() - _COST_BITS)
        # No split can pay a cost of 1, so higher costs need not be told apart.
        split_cost = min(complexity_cost, 1.0) * self._n_rows // self._grid * self._grid
        ranks = rank_columns(values)
        outvoted = _outvoted_rows(group_identical_rows(ranks), labels)
        self.objective = _core.Objective(
            ranks, labels.astype(np.uint32), outvoted, split_cost, chosen_kernel()
        )
        self.all_rows = self.objective.all_rows()

    def cutoff(self, cost: float, max_gap: float) -> float:
        """The lower bound that brings a tree of this cost within `max_gap`."""
        # Aiming a hair inside keeps the reported gap within the limit after rounding.
        allowance = cost * max_gap * (1 - 1e-9)
        return cost - math.floor(allowance / self._grid) * self._grid

    def per_row(self, cost: float) -> float:
        return cost / self._n_rows

    def cost_of(self, tree: Tree) -> float:
        return tree.training_errors + self.objective.split_cost * len(tree.splits)

    def objective_of(self, tree: Tree) -> float:
        return tree.training_errors / self._n_rows + self._complexity_cost * len(tree.splits)

    def to_tree(self, root: _core.Node) -> Tree:
        flat = self.objective.tidy(root)
        feature = flat.feature.copy()
        splits = feature != LEAF
        below = self._values[flat.row_below[splits], feature[splits]]
        above = self._values[flat.row_above[splits], feature[splits]]
        threshold = np.zeros(len(feature))
        threshold[splits] = thresholds_between(below, above)
        return Tree(
            feature=feature,
            threshold=threshold,
            left=flat.left.copy(),
            right=flat.right.copy(),
            class_rows=flat.class_rows.reshape(len(feature), -1).astype(np.int64),
        )


def _outvoted_rows(groups: NDArray[np.int64], labels: NDArray[np.intp]) -> NDArray[np.uint8]:
    """Flags, in each group of identical rows, those that lack its commonest label."""
    if groups.max() + 1 == len(groups):
        return np.zeros(len(groups), dtype=np.uint8)
    n_classes = labels.max() + 1
    pairs, votes = np.unique(groups * n_classes + labels, return_counts=True)
    pair_group, pair_label = np.divmod(pairs, n_classes)
    best_ballot = np.zeros(groups.max() + 1, dtype=np.int64)
    np.maximum.at(best_ballot, pair_group, votes * n_classes + pair_label)
    return np.asarray(labels != best_ballot[groups] % n_classes, dtype=np.uint8)
