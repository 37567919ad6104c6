"""A loss of the classes' shares in the native core's terms, and the way back to the user's."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree import _core
from certree.losses.base import Floats, ShareLoss
from certree.model.tree import ClassTree
from certree.problems.duplicates import Merger
from certree.problems.gains import whole_gains
from certree.problems.native_problem import MARGIN
from certree.problems.objective_spec import ObjectiveSpec
from certree.problems.rounded_costs import RoundedCosts
from certree.table.class_tree import class_tree
from certree.table.ranks import group_identical_rows
from certree.table.training_set import TrainingSet

# Past this many classes, the rows times the classes are limited, as time and memory grow with both.
MANY_CLASSES, MAX_CELLS = 2048, 2**26
# The fewest rows on which the screen pays. Tests set it so that the screen always runs.
ROWS_TO_SCREEN = 32
# What the last bits of shares near 1 can change in a loss.
_LAST_BITS = 1e-15


class ShareProblem(RoundedCosts):
    """The objective "from_sums". Weights are rounded down to whole numbers, which can only lower a
    loss, so the search's bounds are true."""

    scan_cost, brief_work, scores_loss = 4.0, 1e7, False

    def __init__(
        self, data: TrainingSet, complexity_cost: float, min_leaf: int = 1, n_threads: int = 1
    ) -> None:
        loss, n_rows, n_classes = data.loss, len(data.labels), len(data.classes)
        assert isinstance(loss, ShareLoss)
        if n_classes > MANY_CLASSES and (n_cells := n_rows * n_classes) > MAX_CELLS:
            raise ValueError(
                f'with over {MANY_CLASSES:,} classes, loss="{loss.name}" takes at most '
                f'{MAX_CELLS:,} rows times classes, not {n_cells:,}; use "misclassification"'
            )
        self._data = data
        self._complexity_cost = complexity_cost
        self._ranked = ranked = data.ranked(n_threads)
        whole = whole_gains(replace(data, costs=None))  # costs decide only what a leaf predicts
        weights, self._units = whole.weights, whole.units / loss.scale(n_classes)

        def with_ghosts(by_row: NDArray[Any], factor: int) -> NDArray[Any]:
            return np.concatenate([by_row, by_row * factor]) if min_leaf > 1 else by_row

        groups = group_identical_rows(ranked.ranks)
        unavoidable = _losses_within(groups, data.labels, weights, loss)
        self._merger = merger = Merger.of(groups, data.labels) if min_leaf == 1 else Merger()
        arguments = {
            "ranks": merger.one_of(ranked.ranks, axis=1),
            "by_level": ranked.by_level,
            "labels": with_ghosts(merger.one_of(data.labels).astype(np.uint32), 1),
            "classes": n_classes,
            "weights": with_ghosts(merger.total(weights), 0),
            "unavoidable": with_ghosts(merger.total(unavoidable), 0),
            "split_cost": min(complexity_cost * self._units, 1e300),
            "min_leaf": min(min_leaf, n_rows),
            "rows_to_screen": ROWS_TO_SCREEN,
        }
        self.spec = ObjectiveSpec(loss.formula, arguments)
        self.objective: _core.FromSums = self.spec.build()
        self.all_rows = self.spec.sorted_rows(self.objective, n_threads)
        self.row_loss = max(1.0, float(weights.sum())) / n_rows

    def brancher(self, criterion: str, stop: _core.StopSignal) -> _core.Brancher:
        return (_core.by_gini if criterion == "gini" else _core.by_entropy)(self.objective, stop)

    def objective_of(self, tree: ClassTree) -> float:
        return self._data.training_loss(tree) + self._complexity_cost * len(tree.splits)

    def to_tree(self, flat: _core.FlatTree) -> ClassTree:
        return class_tree(*self._merger.cuts_and_rows(flat), self._ranked, self._data)

    def _margin(self, objective: float) -> float:
        return MARGIN * objective + _LAST_BITS


def _losses_within(
    groups: NDArray[np.int64], labels: NDArray[np.intp], weights: Floats, loss: ShareLoss
) -> Floats:
    """Each row's part of the loss if its group had a leaf of its own."""
    pairs = pd.factorize(groups * (labels.max() + 1) + labels)[0]
    own = np.bincount(pairs, weights).astype(np.float64)[pairs]
    others = np.bincount(groups, weights)[groups] - own
    # A weight that was rounded to 0 loses nothing, whatever it is divided by.
    return weights * loss.part_of_leaf(np.maximum(own, 1), others)
