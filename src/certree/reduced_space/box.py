"""A box on the tree's own variables: features (a), thresholds (b), labels (c) and splits (d)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from certree.reduced_space.table import Cut, Cuts, Flags, Table, children_of

_Item = TypeVar("_Item", bound=np.generic)


@dataclass(frozen=True)
class Box:
    """A set of trees. A node's range of `b` is stored as an interval of ranks for each feature.

    So a range with no data value inside holds one cut, and an empty range rules a feature out.
    """

    first: NDArray[np.int32]  # by node and feature
    last: NDArray[np.int32]
    must_split: Flags  # by node; true of its parent too
    labels: Flags  # by leaf and class

    @classmethod
    def of_all_trees(cls, table: Table) -> Self:
        last = np.tile(table.ranks.max(axis=1), (table.n_branches, 1))
        labels = np.ones((table.n_leaves, table.n_classes), dtype=bool)
        return cls(np.ones_like(last), last, np.zeros(table.n_branches, dtype=bool), labels)

    @cached_property
    def features(self) -> Flags:
        """By node and feature, whether it may split there."""
        return self.first <= self.last

    @cached_property
    def may_split(self) -> list[bool]:
        return [bool(line.any()) for line in self.features]

    @property
    def fewest_splits(self) -> int:
        return int(self.must_split.sum())

    @property
    def has_one_shape(self) -> bool:
        """Whether all its trees have the same cuts, and so differ only in their labels."""
        n_cuts = np.maximum(self.last - self.first + 1, 0).sum(axis=1)
        return bool((n_cuts == self.must_split).all())

    def middle(self) -> Cuts:
        """Returns the tree with only the required splits, each in the middle of its range."""
        nodes = np.flatnonzero(self.must_split)
        features = self.features[nodes].argmax(axis=1)
        ranks = (self.first[nodes, features] + self.last[nodes, features]) // 2
        return dict(zip(nodes.tolist(), map(Cut, features.tolist(), ranks.tolist()), strict=True))

    def holds(self, cuts: Cuts, labels: dict[int, int]) -> bool:
        return (
            all(self.first[t, j] <= rank <= self.last[t, j] for t, (j, rank) in cuts.items())
            and all(self.labels[leaf, label] for leaf, label in labels.items())
            and all(node in cuts for node, must in enumerate(self.must_split) if must)
        )

    def halves_on_split(self, node: int) -> tuple[Self, Self]:
        last, labels = self.last.copy(), self.labels.copy()
        below = [node]
        while below[0] < len(last):
            last[below] = 0
            below = [child for parent in below for child in children_of(parent)]
        # No row gets to these leaves, so their labels are not worth branching on.
        labels[np.array(below[:-1]) - len(last), 1:] = False
        labels[np.array(below[:-1]) - len(last), 0] = True
        must_split = _with(self.must_split, node, True)
        return replace(self, last=last, labels=labels), replace(self, must_split=must_split)

    def halves_on_feature(self, node: int, feature: int) -> tuple[Self, Self]:
        is_it = np.arange(self.last.shape[1]) == feature
        with_it, without = (_with(self.last, (node, out), 0) for out in (~is_it, is_it))
        return replace(self, last=with_it), replace(self, last=without)

    def halves_on_threshold(self, node: int, ranks: NDArray[np.int32]) -> tuple[Self, Self]:
        """Splits the node's thresholds. The lower half ends at `ranks`, one for each feature."""
        last = _with(self.last, node, np.minimum(self.last[node], ranks))
        first = _with(self.first, node, np.maximum(self.first[node], ranks + 1))
        return replace(self, last=last), replace(self, first=first)

    def halves_on_label(self, leaf: int, label: int) -> tuple[Self, Self]:
        is_it = np.arange(self.labels.shape[1]) == label
        with_it, without = (_with(self.labels, (leaf, out), False) for out in (~is_it, is_it))
        return replace(self, labels=with_it), replace(self, labels=without)


def _with(array: NDArray[_Item], place: Any, value: ArrayLike) -> NDArray[_Item]:
    changed = array.copy()
    changed[place] = value
    return changed
