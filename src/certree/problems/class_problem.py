"""A training set in the native search's terms, and the way back to the user's."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree import _core
from certree.model.tree import ClassTree
from certree.problems.duplicates import Merger
from certree.problems.gains import COST_BITS, Gains, whole_gains
from certree.problems.native_problem import MARGIN
from certree.problems.objective_spec import ObjectiveSpec
from certree.table.class_tree import class_tree
from certree.table.ranks import group_identical_rows
from certree.table.training_set import TrainingSet


class Shortcuts(NamedTuple):
    """From how many rows, and at what share of the weight lost, the screen and the search on hard
    rows pay, and below how many cuts a column counting pays. Tests set them so that these always
    run, and benchmarks so that they do not."""

    rows_to_screen: int = 200
    rows_to_thin: int = 500
    loss_to_thin: float = 0.09
    loss_to_screen: float = 0.08
    cuts_to_count: int = 24
    depth_to_pair: int = 6


SHORTCUTS = Shortcuts()


class ClassProblem:
    """The objective "misclassification". The core's costs are whole multiples of one power of two,
    the grid, so that their sums are exact.

    Rounding down onto that grid is the search's only approximation, so its bounds are true.
    """

    scan_cost, brief_work, scores_loss = 1.0, 5e7, False
    _gains_of: Callable[[Any], Gains] = staticmethod(whole_gains)

    def __init__(
        self, data: TrainingSet, complexity_cost: float, min_leaf: int = 1, n_threads: int = 1
    ) -> None:
        self._data = data
        self._complexity_cost = complexity_cost
        self._ranked = ranked = data.ranked(n_threads)
        self._gains = gains = self._gains_of(data)
        total = max(1.0, float(gains.weights.sum()))
        self._grid = 2.0 ** (math.frexp(total)[1] - COST_BITS - 1)
        # No split can save more than the total loss, so any higher split cost has the same effect.
        split_cost = min(complexity_cost * gains.units, total) // self._grid * self._grid

        # A leaf minimum needs a weightless copy of each row, its ghost: see the architecture.
        def with_ghosts(by_row: NDArray[Any], factor: int) -> NDArray[Any]:
            return np.concatenate([by_row, by_row * factor]) if min_leaf > 1 else by_row

        has_table = len(gains.gain_table) > 0
        groups = group_identical_rows(ranked.ranks)
        unavoidable = gains.unavoidable(groups, data.labels)
        contested = (np.bincount(groups, unavoidable) > 0)[groups]
        # Identical rows are not merged under a leaf minimum, which counts rows, nor with a gain
        # table, which has no line for a merged row.
        merger = Merger.of(groups, data.labels) if min_leaf == 1 and not has_table else Merger()
        del groups
        self._merger = merger
        arguments = {
            "ranks": merger.one_of(ranked.ranks, axis=1),
            "by_level": ranked.by_level,
            "labels": with_ghosts(merger.one_of(data.labels).astype(np.uint32), 1),
            "weights": with_ghosts(merger.total(gains.weights), 0),
            "unavoidable": with_ghosts(merger.total(unavoidable), 0),
            "contested": merger.one_of(contested),
            "gain_table": gains.gain_table,
            "kinds": with_ghosts(gains.kinds, 0),
            "proportional": gains.is_proportional,
            "split_cost": split_cost,
            "min_leaf": min(min_leaf, len(data.labels)),
            "shortcuts": tuple(SHORTCUTS),
        }
        self.spec = ObjectiveSpec("Misclassification", arguments)
        self.objective: _core.Misclassification = self.spec.build()
        self.all_rows = self.spec.sorted_rows(self.objective, n_threads)
        self.row_loss = total / len(data.labels)

    def brancher(self, criterion: str, stop: _core.StopSignal) -> _core.Brancher:
        return (_core.by_gini if criterion == "gini" else _core.by_entropy)(self.objective, stop)

    def cutoff(self, cost: float, max_gap: float) -> float:
        # A slightly smaller gap keeps the reported one within the limit after rounding.
        allowance = (cost + self._gains.base * self._gains.units) * max_gap * (1 - MARGIN)
        return cost - min(allowance, cost) // self._grid * self._grid

    def final_bound(self, bound: float, searched: float, recounted: float) -> float:
        return bound

    def objective_at(self, cost: float) -> float:
        return self._gains.base + cost / self._gains.units

    def objective_of(self, tree: ClassTree) -> float:
        return self._data.training_loss(tree) + self._complexity_cost * len(tree.splits)

    def is_faithful(self, tree: ClassTree, cost: float) -> bool:
        """False if weights or costs are so uneven that rounding hid a part of the tree's loss."""
        seen = self.objective_at(cost - self.objective.split_cost * len(tree.splits))
        return self._data.training_loss(tree) - seen <= MARGIN * self.objective_of(tree)

    def to_tree(self, flat: _core.FlatTree) -> ClassTree:
        return class_tree(*self._merger.cuts_and_rows(flat), self._ranked, self._data)
