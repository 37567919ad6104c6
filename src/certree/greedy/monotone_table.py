"""A training set of two classes or one target, as the searches under bounds see it.

Either is one number a row, so a node is a weight and a mean. Costs are in units of the objective.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.greedy.bounded_cuts import CutScorer, MeanLoss
from certree.losses.base import ClassOutput, Floats
from certree.losses.log_loss import LEAST_SHARE
from certree.problems.finished_trees import Finished, FinishedTrees
from certree.table.class_tree import class_tree
from certree.table.monotone import made_monotone, without_level_splits
from certree.table.outline import Branch, flattened
from certree.table.ranks import rows_by_rank
from certree.table.training_set import RegressionSet, TrainingSet
from certree.table.value_tree import value_tree


class MonotoneTable(FinishedTrees):
    def __init__(
        self, data: TrainingSet | RegressionSet, complexity_cost: float, min_leaf: int
    ) -> None:
        """`data` has no rows of weight zero."""
        super().__init__(data, complexity_cost)
        self.min_leaf, self.ranked = min_leaf, data.ranked()
        self.order = rows_by_rank(self.ranked.ranks)
        weights = np.ones(len(data.values)) if data.weights is None else data.weights
        self.weights = weights / weights.sum() * data.loss_scale
        self.loss: MeanLoss
        if isinstance(data, TrainingSet):
            self.targets = (data.labels == data.positive).astype(np.float64)
            self.loss, self.allowed_range = _class_loss(data), (0.0, 1.0)
        else:
            self.targets = data.targets[:, 0]
            self.loss, self.allowed_range = data.loss.row_losses, data.allowed_range
        self.scorer = CutScorer(
            self.ranked, data.values, data.columns, self.targets, self.weights, min_leaf
        )

    def impurity(self, criterion: str) -> MeanLoss:
        """Of two classes, Gini impurity is twice the squared error of the shares."""
        is_entropy = criterion == "entropy" and isinstance(self.data, TrainingSet)
        return _cross_entropy if is_entropy else _squared_error

    def has_direction(self, rank_column: int) -> bool:
        return self.ranked.source[rank_column] in self.data.columns.directions

    def mean_of(self, rows: NDArray[np.uint32]) -> float:
        weights = self.weights[rows]
        return float(weights @ self.targets[rows] / weights.sum())

    def finished(self, root: Branch) -> Finished:
        """With the best monotone leaves, and without the splits that those make useless."""
        data: Any = self.data
        build: Any = class_tree if isinstance(data, TrainingSet) else value_tree
        tree = build(*flattened(root, self.ranked), self.ranked, data)
        return self.judge(without_level_splits(made_monotone(tree, data), data))


def _squared_error(means: Floats, values: Floats) -> Floats:
    return (means - values) ** 2


def _cross_entropy(means: Floats, values: Floats) -> Floats:
    values = values.clip(LEAST_SHARE, 1 - LEAST_SHARE)
    return np.asarray((means - 1) * np.log(1 - values) - means * np.log(values))


def _class_loss(data: TrainingSet) -> MeanLoss:
    """The mean loss of rows with a given share of the positive class, at a predicted share."""
    if (positive := data.positive) is None:  # there is only one class
        return _squared_error

    def loss(means: Floats, values: Floats) -> Floats:
        shares = np.column_stack([1 - values.ravel(), values.ravel()][:: 1 if positive else -1])
        output = ClassOutput(data.cheaper_of_two(shares), lambda: shares)
        if_positive, if_not = (
            data.loss.row_losses(np.full(len(shares), label), output, data.costs)
            for label in (positive, 1 - positive)
        )
        return means * if_positive.reshape(values.shape) + (1 - means) * if_not.reshape(
            values.shape
        )

    return loss
