"""What the published methods see of a training set."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Flags = NDArray[np.bool_]


class Cut(NamedTuple):
    """Rows of a lower rank go left."""

    feature: int
    rank: int


Cuts = dict[int, Cut]  # by the nodes that split


@dataclass(frozen=True)
class Table:
    ranks: NDArray[np.int32]  # by feature and row; from 0, without gaps
    labels: NDArray[np.intp]
    n_classes: int
    depth: int
    error_cost: int
    split_cost: int

    @property
    def n_rows(self) -> int:
        return len(self.labels)

    @property
    def n_leaves(self) -> int:
        return 1 << self.depth

    @property
    def n_branches(self) -> int:
        """The number of nodes that can split. Leaf i is node `n_branches + i`."""
        return self.n_leaves - 1

    def leaves_under(self, node: int) -> range:
        width = self.n_leaves >> level_of(node)
        first = (node + 1) * width - self.n_leaves
        return range(first, first + width)

    def leaf_of_rows(self, cuts: Cuts) -> Rows:
        leaves = np.full(self.n_rows, self.n_leaves - 1)
        # A row starts in the last leaf, and each left turn moves it by half the node's leaves.
        for node, cut in sorted(cuts.items()):
            under = self.leaves_under(node)
            turns = (leaves == under[-1]) & (self.ranks[cut.feature] < cut.rank)
            leaves -= turns * (len(under) // 2)
        return leaves

    def classes_by_leaf(self, cuts: Cuts) -> NDArray[np.intp]:
        pairs = self.leaf_of_rows(cuts) * self.n_classes + self.labels
        counts = np.bincount(pairs, minlength=self.n_leaves * self.n_classes)
        return counts.reshape(self.n_leaves, self.n_classes)


def level_of(node: int) -> int:
    return (node + 1).bit_length() - 1


def children_of(node: int) -> tuple[int, int]:
    return 2 * node + 1, 2 * node + 2
