"""Training rows, with what it costs to get them wrong."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from certree.losses import CLASS_LOSSES, VALUE_LOSSES
from certree.losses.base import ClassLoss, ClassOutput, ValueLoss
from certree.model.columns import Columns
from certree.model.tree import LEAF, ClassCounts, ClassTree, ValueTree
from certree.table.level_orders import level_orders
from certree.table.ranks import Orders, RankedTable, rank_table

# Costs this close count as tied, as sums of weights carry rounding errors.
_TIE_WIDTH = 1e-13
# The most nodes times classes in one product with the cost matrix, which bounds its memory.
_BATCH_CELLS = 2**20


@dataclass(frozen=True)
class Given:
    """A regression's targets and weights as the user gave them."""

    targets: NDArray[np.float64]
    weights: NDArray[np.float64]


@dataclass(frozen=True)
class RegressionSet:
    """The targets are those that the leaves are fitted to. With an exposure e they are the rates
    y / e, and each weight is multiplied by e to the degree of the loss, which leaves every row's
    weighted loss as it was."""

    values: NDArray[np.float64]
    columns: Columns
    targets: NDArray[np.float64]  # by row and target
    weights: NDArray[np.float64]
    loss: ValueLoss = field(default=VALUE_LOSSES["squared_error"], kw_only=True)
    category_splits: str = field(default="grouped", kw_only=True)
    ranks: RankedTable | None = field(default=None, kw_only=True)  # as for classes
    given: Given | None = field(default=None, kw_only=True)  # if they differ from those above
    # The sum of the weights over that of the given ones. It turns a mean loss into the user's.
    loss_scale: float = field(default=1.0, kw_only=True)

    @property
    def original(self) -> Given:
        return self.given or Given(self.targets, self.weights)

    @property
    def y(self) -> NDArray[np.float64]:
        targets = self.original.targets
        return targets[:, 0] if targets.shape[1] == 1 else targets

    @property
    def allowed_range(self) -> tuple[float, float]:
        """The bounds on the prediction of the first target."""
        return -np.inf, np.inf

    def as_given(self, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        return self.y[rows]

    def subset(self, rows: NDArray[Any]) -> Self:
        """The given rows but for those of weight zero."""
        rows = rows[self.weights[rows] > 0]
        parts = {name: getattr(self, name)[rows] for name in ("values", "targets", "weights")}
        given = self.given and Given(self.given.targets[rows], self.given.weights[rows])
        scale = float(parts["weights"].sum() / given.weights.sum()) if given else 1.0
        return replace(self, **parts, ranks=None, given=given, loss_scale=scale)

    def without_weightless_rows(self) -> Self:
        return self if self.weights.all() else self.subset(np.arange(len(self.weights)))

    def level_orders(self) -> Orders:
        """From these rows alone, none of which may have a weight of zero."""
        if self.category_splits == "single":
            return {}
        return level_orders(
            self.values, self.columns, self.targets, self.weights, self.original.weights
        )

    def ranked(self, n_threads: int = 1) -> RankedTable:
        return self.ranks or rank_table(self.values, self.columns, self.level_orders(), n_threads)

    def training_loss(self, tree: ValueTree) -> float:
        """Of a tree that was fitted to these rows."""
        return tree.loss * self.loss_scale

    @property
    def leaf_loss(self) -> float:
        mean = np.average(self.targets, axis=0, weights=self.weights)
        return mean_of(self.loss.row_losses(self.targets, mean), self.weights) * self.loss_scale


def mean_of(losses: NDArray[np.float64], weights: NDArray[np.float64]) -> float:
    """Over the rows, by weight, and over the targets."""
    return float(np.average(losses.mean(axis=1), weights=weights / weights.max()))


@dataclass(frozen=True)
class TrainingSet:
    values: NDArray[np.float64]
    columns: Columns
    classes: NDArray[Any]
    labels: NDArray[np.intp]  # places in `classes`
    weights: NDArray[np.float64] | None = None  # None if all are 1
    costs: NDArray[np.float64] | None = None  # by true and predicted class; None for 0 and 1
    target_name: str | None = None
    loss: ClassLoss = CLASS_LOSSES["misclassification"]
    category_splits: str = "grouped"
    weight_by_class: NDArray[np.float64] | None = None  # a factor that `weights` already holds
    positive: int | None = None  # that class's place in `classes`; None unless there are two
    ranks: RankedTable | None = None  # what searches are to cut, if not all the columns' own ranks
    loss_scale = 1.0  # as for a regression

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
        return replace(
            self, values=self.values[rows], labels=self.labels[rows], weights=weights, ranks=None
        )

    def without_weightless_rows(self) -> Self:
        if self.weights is None or self.weights.all():
            return self
        return self.subset(np.arange(len(self.labels)))

    def level_orders(self) -> Orders:
        """From these rows alone, none of which may have a weight of zero."""
        if self.category_splits == "single":
            return {}
        weights = given = np.ones(len(self.labels)) if self.weights is None else self.weights
        if self.weight_by_class is not None:
            given = weights / self.weight_by_class[self.labels]
        return level_orders(self.values, self.columns, self.labels, weights, given)

    def ranked(self, n_threads: int = 1) -> RankedTable:
        return self.ranks or rank_table(self.values, self.columns, self.level_orders(), n_threads)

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

    def cheaper_of_two(self, shares: NDArray[np.float64]) -> NDArray[np.intp]:
        """The class of least cost for each line of two shares, and the first in a tie. One side
        of the test rises with each share, so monotone shares give monotone classes."""
        first, second = self.stakes
        return (shares[:, 1] * second * (1 - _TIE_WIDTH) > shares[:, 0] * first).astype(np.intp)

    @property
    def stakes(self) -> tuple[float, float]:
        """For each of two classes, how much more a mistake on it costs than the right answer."""
        if (costs := self.costs) is None:
            return 1.0, 1.0
        return float(costs[0, 1] - costs[0, 0]), float(costs[1, 0] - costs[1, 1])

    def training_loss(self, tree: ClassTree) -> float:
        """Of a tree that was fitted to these rows, from the counts of the classes in its leaves."""
        counts = tree.counts
        in_leaf = tree.feature[counts.node] == LEAF
        nodes, labels = counts.node[in_leaf], counts.label[in_leaf]
        output = ClassOutput(tree.node_class[nodes], partial(tree.probabilities, nodes, 0))
        return self._mean_loss(labels, output, counts.weight[in_leaf])

    @property
    def leaf_loss(self) -> float:
        rows = np.bincount(self.labels)
        labels = rows.nonzero()[0]
        root, weights = np.zeros_like(labels), self.class_weights[labels]
        counts = ClassCounts(1, len(self.classes), root, labels, rows[labels], weights)
        output = ClassOutput(self.cheapest_classes(counts)[root], partial(counts.shares_in, root))
        return self._mean_loss(labels, output, weights)

    def _mean_loss(
        self, labels: NDArray[np.intp], output: ClassOutput, weights: NDArray[np.float64]
    ) -> float:
        return float(np.average(self.loss.row_losses(labels, output, self.costs), weights=weights))
