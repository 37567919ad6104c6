"""A fitted tree as plain arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

LEAF = -1
MAX_DEPTH = 100
MAX_CLASSES = 10_000
# A category of at most this many levels may be divided in any way; a larger one, only into one
# level and the rest.
FEW_LEVELS = 5
NO_LEVEL = -1


@dataclass(frozen=True, eq=False)
class Tree:
    """Node 0 is the root, and a parent comes before its children.

    A row goes left when its value of `feature` is at most `threshold`, is one of `levels`, or is
    missing and `missing_left` is set. A node without a threshold has minus infinity for it. A leaf
    has `LEAF` for its feature and children.
    """

    feature: NDArray[np.int32]
    threshold: NDArray[np.float64]
    levels: NDArray[np.int32]  # FEW_LEVELS - 1 for each node, filled up with NO_LEVEL
    missing_left: NDArray[np.bool_]
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    class_rows: NDArray[np.int64]  # training rows, by node and class
    class_weights: NDArray[np.float64]  # their weight
    node_class: NDArray[np.intp]  # what the node predicts, or would as a leaf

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
    def is_weighted(self) -> bool:
        return bool((self.class_weights != self.class_rows).any())

    @property
    def node_rows(self) -> NDArray[np.int64]:
        return np.asarray(self.class_rows.sum(axis=1))

    @property
    def node_weight(self) -> NDArray[np.float64]:
        return np.asarray(self.class_weights.sum(axis=1))

    @property
    def node_errors(self) -> NDArray[np.int64]:
        right = self.class_rows[np.arange(len(self.feature)), self.node_class]
        return np.asarray(self.node_rows - right)

    @property
    def class_shares(self) -> NDArray[np.float64]:
        return self.class_weights / self.node_weight[:, np.newaxis]

    def named_levels(self, node: int) -> list[int]:
        return [level for level in self.levels[node].tolist() if level != NO_LEVEL]

    def apply(self, values: NDArray[np.float64]) -> NDArray[np.intp]:
        """The leaf that each row reaches."""
        leaves = np.empty(len(values), dtype=np.intp)
        pending = [(0, np.arange(len(values)))]
        while pending:
            node, rows = pending.pop()
            if self.feature[node] == LEAF:
                leaves[rows] = node
            elif len(rows):
                column = values[rows, self.feature[node]]
                goes_left = column <= self.threshold[node]
                for level in self.named_levels(node):
                    goes_left |= column == level
                if self.missing_left[node]:
                    goes_left |= np.isnan(column)
                pending.append((self.left[node], rows[goes_left]))
                pending.append((self.right[node], rows[~goes_left]))
        return leaves

    def feature_importances(self, n_features: int) -> NDArray[np.float64]:
        """Each feature's share of the tree's decrease in Gini impurity."""
        impurity = self.node_weight * (1 - (self.class_shares**2).sum(axis=1))
        splits = self.splits
        decrease = impurity[splits] - impurity[self.left[splits]] - impurity[self.right[splits]]
        by_feature = np.zeros(n_features)
        np.add.at(by_feature, self.feature[splits], np.maximum(decrease, 0))
        total = by_feature.sum()
        return by_feature / total if total > 0 else by_feature
