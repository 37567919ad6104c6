"""A fitted tree as plain arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

LEAF = -1
MAX_DEPTH = 100


@dataclass(frozen=True, eq=False)
class Tree:
    """Node 0 is the root, and a parent comes before its children.

    A row goes left when `row[feature] <= threshold`. A leaf has `LEAF` for its feature and
    children, and a threshold of 0.
    """

    feature: NDArray[np.int32]
    threshold: NDArray[np.float64]
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    class_rows: NDArray[np.int64]  # training rows, by node and class

    @property
    def splits(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.feature != LEAF)

    @property
    def n_leaves(self) -> int:
        return len(self.splits) + 1

    @property
    def depth(self) -> int:
        depths = np.zeros(len(self.feature), dtype=np.intp)
        for node in self.splits:
            depths[self.left[node]] = depths[self.right[node]] = depths[node] + 1
        return int(depths.max())

    @property
    def node_rows(self) -> NDArray[np.int64]:
        return np.asarray(self.class_rows.sum(axis=1))

    @property
    def node_class(self) -> NDArray[np.intp]:
        """Each node's commonest class; the first, where several tie."""
        return np.asarray(self.class_rows.argmax(axis=1))

    @property
    def node_errors(self) -> NDArray[np.int64]:
        return np.asarray(self.node_rows - self.class_rows.max(axis=1))

    @property
    def class_shares(self) -> NDArray[np.float64]:
        return self.class_rows / self.node_rows[:, np.newaxis]

    @property
    def training_errors(self) -> int:
        return int(self.node_errors[self.feature == LEAF].sum())

    def apply(self, values: NDArray[np.float64]) -> NDArray[np.intp]:
        """The leaf that each row reaches."""
        leaves = np.empty(len(values), dtype=np.intp)
        pending = [(0, np.arange(len(values)))]
        while pending:
            node, rows = pending.pop()
            if self.feature[node] == LEAF:
                leaves[rows] = node
            elif len(rows):
                goes_left = values[rows, self.feature[node]] <= self.threshold[node]
                pending.append((self.left[node], rows[goes_left]))
                pending.append((self.right[node], rows[~goes_left]))
        return leaves

    def feature_importances(self, n_features: int) -> NDArray[np.float64]:
        """Each feature's share of the tree's decrease in Gini impurity."""
        impurity = self.node_rows * (1 - (self.class_shares**2).sum(axis=1))
        splits = self.splits
        decrease = impurity[splits] - impurity[self.left[splits]] - impurity[self.right[splits]]
        by_feature = np.zeros(n_features)
        np.add.at(by_feature, self.feature[splits], np.maximum(decrease, 0))
        total = by_feature.sum()
        return by_feature / total if total > 0 else by_feature
