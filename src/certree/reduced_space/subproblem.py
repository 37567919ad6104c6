"""The best tree of a box for a few rows, found by trying every cut that parts them differently."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree.problems.incumbent import Stop
from certree.reduced_space.box import Box
from certree.reduced_space.table import Cut, Cuts, Flags, Rows, Table, children_of, level_of

# This many pairs of cuts are counted at once: few enough for the cache and a prompt stop.
_PAIRS_AT_ONCE = 2**17


class Stopped(Exception):
    """The search was stopped. Its best tree so far is no lower bound, so nothing is returned."""


class Best(NamedTuple):
    cost: float
    cuts: Cuts
    labels: dict[int, int]  # by the leaves in use


@dataclass(frozen=True)
class Subproblem:
    table: Table
    box: Box
    error_cost: int
    split_cost: int
    stop: Stop

    def best(self, rows: Rows, node: int = 0) -> Best:
        if self.stop.stopped:
            raise Stopped
        height = self.table.depth - level_of(node)
        if height == 0 or not self.box.may_split[node]:
            return self._leaf(rows, node)
        best = Best(math.inf, {}, {}) if self.box.must_split[node] else self._leaf(rows, node)
        features, ranks, lefts = self._cuts(rows, node)
        on_left, on_right = children_of(node)

        places = range(len(lefts))
        if height <= 2:
            costs = self._costs(rows, on_left, lefts) + self._costs(rows, on_right, ~lefts)
            places = places[costs.argmin() :][:1]
        for place in places:
            if best.cost <= self.split_cost:
                break
            left = self.best(rows[lefts[place]], on_left)
            if left.cost + self.split_cost >= best.cost:
                continue
            right = self.best(rows[~lefts[place]], on_right)
            if (cost := left.cost + right.cost + self.split_cost) < best.cost:
                cut = {node: Cut(int(features[place]), int(ranks[place]))}
                best = Best(cost, cut | left.cuts | right.cuts, left.labels | right.labels)
        return best

    def _leaf(self, rows: Rows, node: int) -> Best:
        leaf = self.table.leaves_under(node)[-1]
        counts = np.bincount(self.table.labels[rows], minlength=self.table.n_classes)
        label = int(np.where(self.box.labels[leaf], counts, -1).argmax())
        return Best((len(rows) - int(counts[label])) * self.error_cost, {}, {leaf: label})

    def _cuts(self, rows: Rows, node: int) -> tuple[Rows, NDArray[np.int32], Flags]:
        """Returns the distinct cuts' features and ranks, and which rows each one sends left."""
        features = self.box.features[node].nonzero()[0][:, np.newaxis]
        first, last = self.box.first[node, features], self.box.last[node, features]
        of_rows = self.table.ranks[features, rows]
        ranks = np.concatenate([first, np.minimum(np.maximum(of_rows + 1, first), last)], axis=1)
        ranks.sort(axis=1)
        is_new = np.ones(ranks.shape, dtype=bool)
        is_new[:, 1:] = ranks[:, 1:] != ranks[:, :-1]
        lines, ranks = is_new.nonzero()[0], ranks[is_new]
        return features[lines, 0], ranks, of_rows[lines] < ranks[:, np.newaxis]

    def _costs(self, rows: Rows, node: int, parts: Flags) -> NDArray[np.int64]:
        """Returns the least cost of each subset of the rows, at a leaf or at a parent of leaves."""
        labels, under = self.table.labels[rows], self.table.leaves_under(node)
        classes = np.bincount(labels).nonzero()[0]
        # By class, part and word: the part's rows of that class.
        members = _bits(labels == classes[:, np.newaxis])[:, np.newaxis] & _bits(parts)
        counts = np.bitwise_count(members).sum(axis=2, dtype=np.int16)
        sizes = counts.sum(axis=0, dtype=np.int64)
        allowed = self.box.labels[under.start : under.stop, classes]

        as_leaf = (sizes - counts[allowed[-1]].max(axis=0, initial=0)) * self.error_cost
        if len(under) == 1 or not self.box.may_split[node]:
            return np.asarray(as_leaf)
        lefts = _bits(self._cuts(rows, node)[2])
        step = max(1, _PAIRS_AT_ONCE // len(lefts))
        hits = np.concatenate(
            [
                self._stump_hits(
                    members[:, at : at + step], counts[:, at : at + step], lefts, allowed
                )
                for at in range(0, len(parts), step)
            ]
        )
        as_stump = (sizes - hits) * self.error_cost + self.split_cost
        return np.asarray(as_stump if self.box.must_split[node] else np.minimum(as_leaf, as_stump))

    def _stump_hits(
        self,
        members: NDArray[np.uint64],
        counts: NDArray[np.int16],
        lefts: NDArray[np.uint64],
        allowed: Flags,
    ) -> NDArray[np.int16]:
        """For each part, the most rows that one of the cuts gets right."""
        hits_left, hits_right = np.zeros((2, members.shape[1], len(lefts)), dtype=np.int16)
        for own, count, may_left, may_right in zip(members, counts, *allowed, strict=True):
            if self.stop.stopped:
                raise Stopped
            if not (may_left or may_right):
                continue
            on_left = np.zeros_like(hits_left)
            for word in own.any(axis=0).nonzero()[0]:
                on_left += np.bitwise_count(own[:, word, np.newaxis] & lefts[:, word])
            if may_left:
                np.maximum(hits_left, on_left, out=hits_left)
            if may_right:
                np.maximum(hits_right, count[:, np.newaxis] - on_left, out=hits_right)
        return np.asarray((hits_left + hits_right).max(axis=1))


def _bits(lines: Flags) -> NDArray[np.uint64]:
    """Packs each row of flags into 64-bit words."""
    padded = np.zeros((len(lines), -(-lines.shape[1] // 64) * 64), dtype=bool)
    padded[:, : lines.shape[1]] = lines
    return np.asfortranarray(np.packbits(padded, axis=1).view(np.uint64))
