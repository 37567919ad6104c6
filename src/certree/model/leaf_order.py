"""The order that the columns' directions put on the leaves of a tree.

A leaf's *box* is the set of all inputs that reach it, with missing values and unseen levels. Two
leaves are neighbours if one step along a column that has a direction leads from one box into the
other. Their boxes then overlap in every other column. A tree is monotone if and only if all its
neighbours are in order, since any longer move is a chain of such steps.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree.model.columns import Columns
from certree.model.isotonic import Floats, Pairs, isotonic_regression
from certree.model.tree import LEAF, Tree

Nodes = NDArray[np.intp]

_LARGEST = float(np.finfo(np.float64).max)
# The most pairs of nodes that are looked at together, which bounds the memory.
_BATCH = 2**16


class _Steps(NamedTuple):
    """Each step crosses one split, from a value of its column to the next."""

    nodes: Pairs  # the side whose values must be no higher, and the other side
    values: Floats  # the column's value on each of those sides
    columns: NDArray[np.int32]


class LeafOrder:
    def __init__(self, tree: Tree, columns: Columns) -> None:
        self._tree, self._boxes = tree, _Boxes(tree)
        self._steps = _steps_of(tree, columns, self._boxes)

    def pooled(self, values: Floats, weights: Floats) -> Floats:
        """The leaves' isotonic regression. All three arrays are by node, and splits keep theirs.

        Deep trees have millions of neighbours, of which few matter. So only those that a fit
        breaks are added to it. A fit that is best under some pairs and breaks none is the best.
        """
        fitted, pairs = values, np.zeros((2, 0), dtype=np.intp)
        weights = weights / weights.max()
        while (broken := self.broken_by(fitted)).size:
            pairs = np.hstack([pairs, broken])
            fitted = isotonic_regression(values, weights, pairs)
        return fitted

    def broken_by(self, values: Floats) -> Pairs:
        """The neighbours that these values, which are by node, put out of order."""
        tree = self._tree
        least, most = tree.extremes_of_leaves(values)
        # Both sides of each step are followed down together. A third line has the step's number.
        found = [np.zeros((2, 0), dtype=np.intp)]
        pending = [np.vstack([self._steps.nodes, np.arange(len(self._steps.columns))])]
        while pending:
            pairs = pending.pop()
            if pairs.shape[1] > _BATCH:
                pending += np.array_split(pairs, 2, axis=1)
                continue
            pairs = pairs[:, most[pairs[0]] > least[pairs[1]]]
            are_leaves = (tree.feature[pairs[:2]] == LEAF).all(axis=0)
            found.append(pairs[:2, are_leaves])
            if not are_leaves.all():
                pending.append(self._descend(self._descend(pairs[:, ~are_leaves], 0), 1))
        return np.hstack(found)

    def _descend(self, pairs: Nodes, side: int) -> Nodes:
        """Replaces the splits on one side by those of their children that still meet the other."""
        tree, steps = self._tree, self._steps
        is_split = tree.feature[pairs[side]] != LEAF
        parts, pairs = [pairs[:, ~is_split]], pairs[:, is_split]
        splits, others, numbers = pairs[side], pairs[1 - side], pairs[2]
        is_along = tree.feature[splits] == steps.columns[numbers]
        goes_left = _goes_left(tree, splits, steps.values[side, numbers])
        for children, has_step in (tree.left[splits], goes_left), (tree.right[splits], ~goes_left):
            overlaps = self._boxes.overlap(children, others, tree.feature[splits])
            is_kept = np.where(is_along, has_step, overlaps)
            parts.append(pairs[:, is_kept])
            parts[-1][side] = children[is_kept]
        return np.hstack(parts)


class _Boxes:
    """By node and used column: the numbers with `low < x <= high`, and whether NaN comes too."""

    def __init__(self, tree: Tree) -> None:
        self._used = np.unique(tree.feature[tree.splits])
        shape = len(tree.feature), len(self._used)
        self._low, self._high = np.full(shape, -np.inf), np.full(shape, np.inf)
        self._has_missing = np.ones(shape, dtype=np.bool_)
        by_depth = tree.splits_by_depth
        for splits in by_depth:
            left, right, at = tree.left[splits], tree.right[splits], self._at(tree.feature[splits])
            for part in self._low, self._high, self._has_missing:
                part[left] = part[right] = part[splits]
            self._high[left, at] = np.minimum(self._high[left, at], tree.threshold[splits])
            self._low[right, at] = np.maximum(self._low[right, at], tree.threshold[splits])
            self._has_missing[left, at] &= tree.missing_left[splits]
            self._has_missing[right, at] &= ~tree.missing_left[splits]
        # No split names an unseen level, so the numbers above stand for all the unnamed levels.
        self._levels = dict(_named_levels(tree, by_depth))

    def _at(self, columns: NDArray[np.int32]) -> Nodes:
        return self._used.searchsorted(columns)

    def contain(
        self, nodes: Nodes, columns: NDArray[np.int32], values: Floats
    ) -> NDArray[np.bool_]:
        cells = nodes, self._at(columns)
        is_within = (self._low[cells] < values) & (values <= self._high[cells])
        return np.where(np.isnan(values), self._has_missing[cells], is_within)

    def overlap(
        self, nodes: NDArray[np.int32], others: Nodes, columns: NDArray[np.int32]
    ) -> NDArray[np.bool_]:
        """Whether each node's box shares a value of its column with its partner's box."""
        at = self._at(columns)
        low = np.maximum(self._low[nodes, at], self._low[others, at])
        meets = low < np.minimum(self._high[nodes, at], self._high[others, at])
        meets |= self._has_missing[nodes, at] & self._has_missing[others, at]
        for column, bits in self._levels.items():
            own = np.flatnonzero((columns == column) & ~meets)
            meets[own] = (bits[nodes[own]] & bits[others[own]]).any(axis=1)
        return np.asarray(meets)


def _named_levels(
    tree: Tree, splits_by_depth: list[NDArray[np.int32]]
) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """For each column that is split by level: by node, a bit for each named level in its box."""
    named_at = tree.levels.nodes
    for column in np.unique(tree.feature[named_at]).tolist():
        is_own = tree.feature[named_at] == column
        levels, places = np.unique(tree.levels.places[is_own], return_inverse=True)
        every = np.packbits(np.ones(len(levels), dtype=np.bool_))
        named = np.zeros((len(tree.feature), len(every)), dtype=np.uint8)
        np.bitwise_or.at(named, (named_at[is_own], places // 8), (128 >> places % 8).astype("u1"))
        bits = np.tile(every, (len(tree.feature), 1))
        for splits in splits_by_depth:
            is_on_column = (tree.feature[splits] == column)[:, np.newaxis]
            bits[tree.left[splits]] = bits[splits] & np.where(is_on_column, named[splits], every)
            bits[tree.right[splits]] = bits[splits] & ~named[splits]
        yield column, bits


def _goes_left(tree: Tree, splits: Nodes, values: Floats) -> NDArray[np.bool_]:
    return np.where(np.isnan(values), tree.missing_left[splits], values <= tree.threshold[splits])


def _steps_of(tree: Tree, columns: Columns, boxes: _Boxes) -> _Steps:
    """A split has the step over its threshold, and may have that between a missing value and the
    end of the column at which it ranks."""
    ends = {"lowest": (np.nan, -_LARGEST), "highest": (_LARGEST, np.nan)}
    split_parts, value_parts = [np.zeros(0, dtype=np.intp)], [np.zeros((2, 0))]
    for column, direction in columns.directions.items():
        splits = np.flatnonzero(tree.feature == column)
        rises = [np.stack([tree.threshold[splits], np.nextafter(tree.threshold[splits], np.inf)])]
        if end := columns.type_of(column).missing_as:
            rises.append(np.tile(ends[end], (len(splits), 1)).T)
        split_parts += [splits] * len(rises)
        value_parts += [rise[::direction] for rise in rises]
    splits, values = np.concatenate(split_parts), np.hstack(value_parts)
    nodes = np.where(_goes_left(tree, splits, values), tree.left[splits], tree.right[splits])
    own = tree.feature[splits]
    crosses = (nodes[0] != nodes[1]) & boxes.contain(splits, own, values).all(axis=0)
    return _Steps(nodes[:, crosses].astype(np.intp), values[:, crosses], own[crosses])
