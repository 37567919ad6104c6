"""Scores the cuts of nodes whose predictions must stay between two bounds.

A cut along a direction must leave its sides' values in order. Their midpoint then becomes the upper
bound of the lower side and the lower bound of the other, so every tree that grows this way is
monotone. That asks more than monotonicity does, so the leaves are refitted afterwards.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree.losses.base import Floats
from certree.model.columns import Columns
from certree.table.ranks import RankedTable

# The loss of a value for rows of a given mean, up to a term that depends on that mean alone.
MeanLoss = Callable[[Floats, Floats], Floats]
Places = NDArray[np.intp]

# The most rows times columns in one scan, which keeps its arrays in the processor's cache.
_SCAN_CELLS = 2**15
# Beside far heavier rows, the weight of a side is lost to rounding.
_LEAST_SHARE = 1e-12
_NO_RANK = -1


class BoundedNodes(NamedTuple):
    """A batch of nodes. Their rows lie end to end in each line of `order`, sorted by rank."""

    order: NDArray[np.uint32]
    sizes: NDArray[np.int64]
    weight: Floats
    mean: Floats
    low: Floats
    high: Floats


class ScoredCuts(NamedTuple):
    """By column, and in a column by place."""

    node: Places
    column: Places
    begin: Places  # the left side, as a range in that column's line of the batch's `order`
    end: Places
    gain: Floats  # the loss that it saves

    def of(self, chosen: NDArray[np.integer] | NDArray[np.bool_]) -> "ScoredCuts":
        return ScoredCuts._make(part[chosen] for part in self)

    @classmethod
    def joined(cls, parts: list["ScoredCuts"]) -> "ScoredCuts":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def best_by(self, groups: Places) -> "ScoredCuts":
        """The first cut of the highest gain in each group. Equal groups must be adjacent."""
        if not len(groups):
            return self
        starts = np.flatnonzero(np.append(True, groups[1:] != groups[:-1]))
        highest = np.maximum.reduceat(self.gain, starts)
        tied = np.flatnonzero(self.gain == highest.repeat(np.diff(starts, append=len(groups))))
        return self.of(tied[tied.searchsorted(starts)])


class CutScorer:
    def __init__(
        self,
        ranked: RankedTable,
        values: Floats,
        columns: Columns,
        targets: Floats,
        weights: Floats,
        min_leaf: int,
    ) -> None:
        """`targets` is flat: the only target, or 1 for the positive class and 0 for the other."""
        self._ranked, self._targets, self._weights = ranked, targets, weights
        self._min_leaf, self._range = min_leaf, (targets.min(), targets.max())
        self._signs = np.zeros(len(ranked.source), dtype=np.int8)
        # By rank column, the rank of the missing values if they are outside its order.
        self._unordered = np.full(len(ranked.source), _NO_RANK)
        for column, direction in columns.directions.items():
            self._signs[is_own := ranked.source == column] = direction
            is_missing = np.isnan(values[:, column])
            if is_missing.any() and not columns.type_of(column).missing_as:
                self._unordered[is_own] = ranked.ranks[is_own, is_missing.argmax()]

    def scans(
        self, nodes: BoundedNodes, loss: MeanLoss, columns: Places, may_clip: bool = True
    ) -> Iterator[ScoredCuts]:
        """Yields the legal cuts of these rank columns, a few columns at a time.

        Without `may_clip`, the sides' means must be within the bounds, as in scikit-learn.
        """
        width = 1 + _SCAN_CELLS // nodes.order.shape[1]
        for first in range(0, len(columns), width):
            yield self._scan(nodes, loss, columns[first : first + width], may_clip)

    def _scan(
        self, nodes: BoundedNodes, loss: MeanLoss, columns: Places, may_clip: bool
    ) -> ScoredCuts:
        rows, stops = nodes.order[columns].astype(np.intp), nodes.sizes.cumsum()
        node_at = np.arange(len(stops)).repeat(nodes.sizes)
        ranks = self._ranked.ranks[columns[:, np.newaxis], rows]
        ends_run = np.ones(rows.shape, dtype=np.bool_)
        ends_run[:, :-1] = ranks[:, :-1] != ranks[:, 1:]
        ends_run[:, stops - 1] = True
        line, last = ends_run.nonzero()
        node, end = node_at[last], last + 1
        begin = (stops - nodes.sizes)[node]
        if (by_level := self._ranked.by_level[columns]).any():
            begin = np.where(by_level[line], np.roll(end, 1) % rows.shape[1], begin)
        fewest = np.minimum(end - begin, nodes.sizes[node] - end + begin)
        is_legal = fewest >= self._min_leaf
        line, node, begin, end = line[is_legal], node[is_legal], begin[is_legal], end[is_legal]

        # Shares of the node's weight and offsets from its mean keep the running sums small.
        shares = self._weights[rows] / nodes.weight[node_at]
        sums = np.zeros((2, len(rows), rows.shape[1] + 1))
        shares.cumsum(axis=1, out=sums[0, :, 1:])
        (shares * (self._targets[rows] - nodes.mean[node_at])).cumsum(axis=1, out=sums[1, :, 1:])
        starts = line * sums.shape[2]
        share, offset = (own.take(starts + end) - own.take(starts + begin) for own in sums)
        share = share.clip(_LEAST_SHARE, 1 - _LEAST_SHARE)

        # The figures of a single node are broadcast, which saves their copies.
        own = node if len(stops) > 1 else slice(None)
        mean, low, high = nodes.mean[own], nodes.low[own], nodes.high[own]
        means = np.stack([mean + offset / share, mean - offset / (1 - share)]).clip(*self._range)
        values = np.minimum(np.maximum(means, low), high)
        with np.errstate(invalid="ignore"):
            saved = loss(means, mean.clip(low, high)) - loss(means, values)
            gain = nodes.weight[own] * (share * saved[0] + (1 - share) * saved[1])

        # Sides that are clipped to one value gain nothing, and would only be split off row by row.
        is_clipped = (values != means).any(axis=0)
        is_legal = np.isfinite(gain) & ~(is_clipped & ((values[0] == values[1]) | (not may_clip)))
        column = columns[line]
        against = np.flatnonzero(self._signs[column] * offset > 0)
        around = (ranks[line[against], end[against] + step] for step in (-1, 0))
        is_legal[against] &= self._signs_of(column[against], *around) == 0
        return ScoredCuts(node, column, begin, end, gain).of(is_legal)

    def _signs_of(
        self, columns: Places, below: NDArray[np.uint32], above: NDArray[np.uint32]
    ) -> NDArray[np.int8]:
        """Of the cuts between these ranks. One that only sets missing values apart has none."""
        unordered = self._unordered[columns]
        return np.where((below == unordered) | (above == unordered), 0, self._signs[columns])

    def handed_down(
        self, columns: Places, rows: NDArray[np.integer], means: Floats, low: Floats, high: Floats
    ) -> tuple[Floats, Floats]:
        """The lower and upper bounds of some cuts' sides. Like them, `rows` and `means` are by side
        and cut. The rows are the last on the left and the first on the right."""
        signs = self._signs_of(columns, *self._ranked.ranks[columns, rows])
        is_upper, middle = np.stack([-signs, signs]), means.clip(low, high).mean(axis=0)
        return np.where(is_upper > 0, middle, low), np.where(is_upper < 0, middle, high)
