"""Training rows, with what it costs to get them wrong."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from certree.model.columns import Columns
from certree.model.tree import ClassCounts, ClassTree, ValueTree

# Costs this close count as tied, as sums of weights carry rounding errors.
_TIE_WIDTH = 1e-13
# The most nodes times classes in one product with the cost matrix, which bounds its memory.
_BATCH_CELLS = 2**20


@dataclass(frozen=True)
class RegressionSet:
    values: NDArray[np.float64]
    columns: Columns
    targets: NDArray[np.float64]  # by row and target
    weights: NDArray[np.float64]

    @property
    def y(self) -> NDArray[np.float64]:
        return self.targets[:, 0] if self.targets.shape[1] == 1 else self.targets

    def as_given(self, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        return self.y[rows]

    def subset(self, rows: NDArray[Any]) -> Self:
        """The given rows but for those of weight zero."""
        rows = rows[self.weights[rows] > 0]
        parts = {name: getattr(self, name)[rows] for name in ("values", "targets", "weights")}
        return replace(self, **parts)

    def without_weightless_rows(self) -> Self:
        return self if self.weights.all() else self.subset(np.arange(len(self.weights)))

    def loss_of(self, predicted: NDArray[np.float64]) -> float:
        """The weighted mean squared error over the rows and targets."""
        by_row = ((self.targets - predicted) ** 2).mean(axis=1)
        return float(np.average(by_row, weights=self.weights / self.weights.max()))

    def loss_of_tree(self, tree: ValueTree) -> float:
        return self.loss_of(tree.node_value[tree.apply(self.values)])

    @property
    def leaf_loss(self) -> float:
        return self.loss_of(np.average(self.targets, axis=0, weights=self.weights))


@dataclass(frozen=True)
class TrainingSet:
    values: NDArray[np.float64]
    columns: Columns
    classes: NDArray[Any]
    labels: NDArray[np.intp]  # places in `classes`
    weights: NDArray[np.float64] | None = None  # None if all are 1
    costs: NDArray[np.float64] | None = None  # by true and predicted class; None for 0 and 1
    target_name: str | None = None

    @property
    def y(self) -> NDArray[np.intp]:
        return self.labels

    def as_given(self, rows: NDArray[np.intp]) -> NDArray[Any]:
        return self.classes[self.labels[rows]]

    def subset(self, rows: NDArray[Any]) -> Self:
        """The given rows but for those of weight zero. Every class stays."""
        if self.weights is not None:
            rows = rows[self.weights[rows] > 0]
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, values=self.values[rows], labels=self.labels[rows], weights=weights)

    def without_weightless_rows(self) -> Self:
        if self.weights is None or self.weights.all():
            return self
        return self.subset(np.arange(len(self.labels)))

    @property
    def class_weights(self) -> NDArray[np.float64]:
        return np.bincount(self.labels, self.weights, len(self.classes)).astype(np.float64)

    def cheapest_classes(self, counts: ClassCounts) -> NDArray[np.intp]:
        """Returns the class of least cost for each node. Ties go to the first class."""
        nodes = np.arange(counts.n_nodes)
        if self.costs is None:
            heaviest = np.maximum.reduceat(counts.weight, counts.node.searchsorted(nodes))
            is_tied = counts.weight >= (heaviest * (1 - _TIE_WIDTH))[counts.node]
            return counts.label[is_tied][counts.node[is_tied].searchsorted(nodes)]
        cheapest, size = np.empty_like(nodes), 1 + _BATCH_CELLS // counts.n_classes
        for start in range(0, len(nodes), size):
            batch = counts[nodes[start : start + size]]
            costs = batch.table_of(batch.weight) @ self.costs
            is_tied = costs <= costs.min(axis=1, keepdims=True) * (1 + _TIE_WIDTH)
            cheapest[start : start + size] = is_tied.argmax(axis=1)
        return cheapest

    def loss_of(self, predicted: NDArray[np.intp] | np.intp) -> float:
        """The weighted mean cost of these predictions for the rows."""
        costs = (
            self.labels != predicted if self.costs is None else self.costs[self.labels, predicted]
        )
        return float(np.average(costs, weights=self.weights))

    def loss_of_tree(self, tree: ClassTree) -> float:
        return self.loss_of(tree.node_class[tree.apply(self.values)])

    @property
    def leaf_loss(self) -> float:
        costs = -self.class_weights if self.costs is None else self.class_weights @ self.costs
        return self.loss_of(costs.argmin())
