"""A fitted tree as plain arrays."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from certree import _core
from certree.model.level_lists import LevelLists

LEAF = -1
MAX_DEPTH = 100
MAX_CLASSES = 10_000
MAX_TREES = 100_000
MAX_COLUMNS = 2**24
# A category of at most this many levels may be divided in any way; a larger one, only as
# `category_splits` says.
FEW_LEVELS = 5
NO_LEVEL = -1
# The core's routing compares a value with this many levels at most in one step.
_LEVELS_PER_STEP = 8


@dataclass(frozen=True, eq=False)
class Tree:
    """Node 0 is the root, and a parent comes before its children.

    A row goes left when its value of `feature` is at most `threshold`, is one of `levels`, or is
    missing and `missing_left` is set. A node without a threshold has minus infinity for it. A leaf
    has `LEAF` for its feature and children.
    """

    feature: NDArray[np.int32]
    threshold: NDArray[np.float64]
    levels: LevelLists
    missing_left: NDArray[np.bool_]
    left: NDArray[np.int32]
    right: NDArray[np.int32]

    @property
    def splits(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.feature != LEAF)

    @property
    def leaves(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.feature == LEAF)

    @property
    def parents(self) -> NDArray[np.intp]:
        """By node. The root is its own."""
        parents, splits = np.zeros(len(self.left), dtype=np.intp), self.splits
        parents[self.left[splits]] = parents[self.right[splits]] = splits
        return parents

    @property
    def missing_child(self) -> NDArray[np.int32]:
        """By node, the child that takes its missing values."""
        return np.where(self.missing_left, self.left, self.right)

    @property
    def n_leaves(self) -> int:
        return len(self.splits) + 1

    @property
    def splits_by_depth(self) -> list[NDArray[np.int32]]:
        by_depth, nodes = [], np.zeros(1, dtype=np.int32)
        while len(splits := nodes[self.feature[nodes] != LEAF]):
            by_depth.append(splits)
            nodes = np.concatenate([self.left[splits], self.right[splits]])
        return by_depth

    @property
    def depth(self) -> int:
        return len(self.splits_by_depth)

    @property
    def leaves_below(self) -> list[int]:
        counts, left, right = [1] * len(self.left), self.left.tolist(), self.right.tolist()
        for node in self.splits[::-1].tolist():
            counts[node] = counts[left[node]] + counts[right[node]]
        return counts

    def means_of_leaves(
        self, values: NDArray[np.float64], weight: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """By node, as the arguments are: the weighted mean of the values of the leaves below it."""
        means = values.copy()
        for splits in reversed(self.splits_by_depth):
            sides = np.stack([self.left[splits], self.right[splits]])
            own = means[sides]
            mean = (own * (weight[sides] / weight[splits])).sum(axis=0)
            means[splits] = mean.clip(own.min(axis=0), own.max(axis=0))  # which undoes rounding
        return means

    def extremes_of_leaves(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """By node, as `values` is: the least and the most of the leaves below it."""
        least, most = values.copy(), values.copy()
        for splits in reversed(self.splits_by_depth):
            left, right = self.left[splits], self.right[splits]
            least[splits] = np.minimum(least[left], least[right])
            most[splits] = np.maximum(most[left], most[right])
        return least, most

    def named_levels(self, node: int) -> list[int]:
        return self.levels.at(node)

    def apply(self, values: NDArray[np.floating[Any]]) -> NDArray[np.int64]:
        """The leaf that each row reaches."""
        leaves = np.empty(len(values), dtype=np.int64)
        # Without levels, the work further down would only slow the prediction of a few rows.
        if not len(places := self.levels.places):
            levels = np.full((len(self.feature), 1), NO_LEVEL, dtype=np.int32)
            tests = self.feature, self.threshold, levels, self.missing_left
            _core.find_leaves(values, *tests, self.left, self.right, leaves)
            return leaves

        # The core takes as many levels for every node, so a long list becomes a chain of steps.
        # Each sends its own levels to the left child, and other rows on to the next step.
        sizes = self.levels.sizes
        width = min(int(sizes.max()), _LEVELS_PER_STEP)
        n_steps = np.maximum(1, -(-sizes // width))
        node = np.arange(len(sizes)).repeat(n_steps)
        first = (n_steps.cumsum() - n_steps).astype(np.int32)
        levels = np.full((len(node), width), NO_LEVEL, dtype=np.int32)
        shifts = first * np.int64(width) - self.levels.starts[:-1]
        levels.flat[np.arange(len(places)) + shifts.repeat(sizes)] = places
        right = np.arange(1, len(node) + 1, dtype=np.int32)
        right[first + n_steps - 1] = first[self.right]
        tests = self.feature[node], self.threshold[node], levels, self.missing_left[node]
        _core.find_leaves(values, *tests, first[self.left[node]], right, leaves)
        return node[leaves]

    def in_reading_order(self) -> Self:
        """Numbered with left subtrees first, and without the nodes that no row can reach."""
        splits = self.splits
        if (self.left[splits] == splits + 1).all() and len(self.left) == 2 * len(splits) + 1:
            return self
        left, right = self.left.tolist(), self.right.tolist()
        order, pending = [], [0]
        while pending:
            order.append(node := pending.pop())
            if left[node] != LEAF:
                pending += [right[node], left[node]]
        chosen = np.array(order)
        names = [part.name for part in fields(self) if part.metadata.get("by_node", True)]
        parts = {name: getattr(self, name)[chosen] for name in names}
        place = np.full(len(left) + 1, LEAF, dtype=np.int32)  # the last entry maps LEAF to itself
        place[chosen] = np.arange(len(chosen))
        children = {side: place[parts[side]] for side in ("left", "right")}
        return replace(self, **parts | children)

    def pruned(self, is_leaf: NDArray[np.bool_]) -> Self:
        """With the marked nodes as leaves."""
        places = self.levels.places[~is_leaf[self.levels.nodes]]
        return replace(
            self,
            feature=np.where(is_leaf, LEAF, self.feature),
            threshold=np.where(is_leaf, -np.inf, self.threshold),
            levels=LevelLists.of_sizes(np.where(is_leaf, 0, self.levels.sizes), places),
            missing_left=self.missing_left & ~is_leaf,
            left=np.where(is_leaf, LEAF, self.left),
            right=np.where(is_leaf, LEAF, self.right),
        ).in_reading_order()

    def _decrease_by_feature(
        self, impurity: NDArray[np.float64], n_features: int
    ) -> NDArray[np.float64]:
        splits = self.splits
        decrease = impurity[splits] - impurity[self.left[splits]] - impurity[self.right[splits]]
        used, by_feature = self.feature[splits], np.zeros(n_features)
        np.add.at(by_feature, used, np.maximum(decrease, 0))
        # Only the used features are written to, so the others take no memory in a wide table.
        if (total := by_feature.sum()) > 0:
            by_feature[used] /= total
        return by_feature


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """An entry for each class that has rows in a node, sorted by node and then by class.

    Every node has an entry. A deep tree of 10,000 classes has few of them in most nodes, and a
    table of all nodes and classes would take gigabytes.
    """

    n_nodes: int
    n_classes: int
    node: NDArray[np.intp]
    label: NDArray[np.intp]  # the class's place among the classes
    rows: NDArray[np.int64]
    weight: NDArray[np.float64]

    def __getitem__(self, nodes: NDArray[np.integer[Any]]) -> "ClassCounts":
        """The counts of the given nodes, which are numbered anew from 0."""
        starts = self.node.searchsorted(nodes)
        sizes = self.node.searchsorted(nodes, side="right") - starts
        node = np.arange(len(nodes)).repeat(sizes)
        entries = np.arange(len(node)) + (starts - sizes.cumsum() + sizes)[node]
        parts = self.label[entries], self.rows[entries], self.weight[entries]
        return ClassCounts(len(nodes), self.n_classes, node, *parts)

    @property
    def shares(self) -> NDArray[np.float64]:
        """Each entry's share of its node's weight."""
        return self.weight / self.sum_by_node(self.weight)[self.node]

    def sum_by_node(self, by_entry: NDArray[Any]) -> NDArray[np.float64]:
        return np.asarray(np.bincount(self.node, by_entry, self.n_nodes), dtype=np.float64)

    def table_of(self, by_entry: NDArray[Any]) -> NDArray[Any]:
        """By node and class, with zero where there is no entry."""
        table = np.zeros((self.n_nodes, self.n_classes), dtype=by_entry.dtype)
        table[self.node, self.label] = by_entry
        return table

    def shares_in(self, nodes: NDArray[np.integer[Any]]) -> NDArray[np.float64]:
        """By given node and class. It makes no table that is larger than the answer."""
        if len(nodes) >= self.n_nodes:
            return self.table_of(self.shares).take(nodes, axis=0)
        counts = self[nodes]
        return counts.table_of(counts.shares)


@dataclass(frozen=True, eq=False)
class ClassTree(Tree):
    counts: ClassCounts
    node_class: NDArray[np.intp]  # what the node predicts, or would as a leaf

    @property
    def n_figures(self) -> int:
        return len(self.counts.node)

    @property
    def is_weighted(self) -> bool:
        return bool((self.counts.weight != self.counts.rows).any())

    @property
    def node_rows(self) -> NDArray[np.int64]:
        return self.counts.sum_by_node(self.counts.rows).astype(np.int64)

    @property
    def node_weight(self) -> NDArray[np.float64]:
        return self.counts.sum_by_node(self.counts.weight)

    @property
    def node_errors(self) -> NDArray[np.int64]:
        return self.counts.sum_by_node(self.counts.rows * ~self._is_predicted).astype(np.int64)

    @property
    def node_accuracy(self) -> NDArray[np.float64]:
        """The predicted class's share of each node's weight."""
        return self.counts.sum_by_node(self.counts.shares * self._is_predicted)

    @property
    def class_shares(self) -> NDArray[np.float64]:
        """By node and class. For a deep tree of many classes this table is very large."""
        return self.counts.table_of(self.counts.shares)

    def probabilities(
        self, nodes: NDArray[np.integer[Any]], smoothing: float
    ) -> NDArray[np.float64]:
        """By given node and class: the shares once the node has `smoothing` more rows, of mean
        weight and at the root's shares."""
        if not smoothing:
            return self.counts.shares_in(nodes)
        if len(nodes) > self.counts.n_nodes:
            return self.probabilities(np.arange(self.counts.n_nodes), smoothing).take(nodes, axis=0)
        weight = self.node_weight
        size = weight[nodes, np.newaxis] / weight[0] * self.node_rows[0]  # in rows of mean weight
        table = self.counts.shares_in(nodes)
        table *= size / (size + smoothing)
        table += smoothing / (size + smoothing) * self.counts.shares_in(np.array([0]))
        return table

    @property
    def _is_predicted(self) -> NDArray[np.bool_]:
        return np.asarray(self.counts.label == self.node_class[self.counts.node])

    def feature_importances(self, n_features: int) -> NDArray[np.float64]:
        """Each feature's share of the tree's decrease in Gini impurity."""
        impurity = self.node_weight * (1 - self.counts.sum_by_node(self.counts.shares**2))
        return self._decrease_by_feature(impurity, n_features)


@dataclass(frozen=True, eq=False)
class ValueTree(Tree):
    node_rows: NDArray[np.int64]  # training rows
    node_weight: NDArray[np.float64]
    node_value: NDArray[np.float64]  # by node and target: what it predicts, or would as a leaf
    node_loss: NDArray[np.float64]  # of that prediction: the mean over its rows and the targets

    @property
    def n_figures(self) -> int:
        return self.node_value.size

    @property
    def loss(self) -> float:
        return float(self._loss_parts[self.feature == LEAF].sum())

    def feature_importances(self, n_features: int) -> NDArray[np.float64]:
        """Each feature's share of the tree's decrease in loss."""
        return self._decrease_by_feature(self._loss_parts, n_features)

    @property
    def _loss_parts(self) -> NDArray[np.float64]:
        return np.asarray(self.node_weight / self.node_weight[0] * self.node_loss)
