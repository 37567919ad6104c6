"""The leaves that each row can reach in a box (Algorithm 2), and sample reduction."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from certree.reduced_space.box import Box
from certree.reduced_space.table import Flags, Rows, Table


@dataclass(frozen=True)
class Sample:
    """The rows of a box. One in neither `rows` nor `lost` is right in every tree of the box."""

    rows: Rows  # those whose loss is not settled
    reach: Flags  # by leaf and place in `rows`
    lost: Rows  # those that are wrong in every tree of the box

    @classmethod
    def whole(cls, table: Table, box: Box) -> Self:
        rows = np.arange(table.n_rows)
        anywhere = cls(rows, np.ones((table.n_leaves, len(rows)), dtype=bool), rows[:0])
        return anywhere._through(table, box, range(table.n_branches))

    def narrowed(self, table: Table, parent: Box, box: Box) -> Self:
        """Inherits the parent's reach, and looks again only at the nodes that differ."""
        differs = ((box.first != parent.first) | (box.last != parent.last)).any(axis=1)
        nodes = np.flatnonzero(differs | (box.must_split != parent.must_split))
        return self._through(table, box, nodes.tolist())

    def reduced(self, table: Table, box: Box) -> Self:
        may_miss = ~box.labels | (box.labels.sum(axis=1, keepdims=True) > 1)
        can_hit, can_miss = (self._meets(table, kind) for kind in (box.labels, may_miss))
        is_open = can_hit & can_miss
        lost = np.concatenate([self.lost, self.rows[~can_hit]])
        return type(self)(self.rows[is_open], self.reach[:, is_open], lost)

    def unavoidable_errors(self, table: Table, box: Box) -> int:
        """The closed-form bound: each row takes the best leaf that it can reach."""
        return len(self.lost) + int(np.count_nonzero(~self._meets(table, box.labels)))

    def packed(self, table: Table) -> NDArray[np.uint8]:
        """Packs the sample into one bit per row and leaf, since many boxes wait in the queue."""
        lines = np.zeros((table.n_leaves + 1, table.n_rows), dtype=bool)
        lines[:-1, self.rows] = self.reach
        lines[-1, self.lost] = True
        return np.packbits(lines, axis=1)

    @classmethod
    def unpacked(cls, table: Table, packed: NDArray[np.uint8]) -> Self:
        lines = np.unpackbits(packed, axis=1, count=table.n_rows).view(bool)
        rows = np.flatnonzero(lines[:-1].any(axis=0))
        return cls(rows, lines[:-1, rows], np.flatnonzero(lines[-1]))

    def _meets(self, table: Table, by_leaf_and_class: Flags) -> Flags:
        return np.asarray((self.reach & by_leaf_and_class[:, table.labels[self.rows]]).any(axis=0))

    def _through(self, table: Table, box: Box, nodes: Iterable[int]) -> Self:
        reach = self.reach.copy()
        for node in nodes:
            features = np.flatnonzero(box.features[node])[:, np.newaxis]
            ranks, under = table.ranks[features, self.rows], table.leaves_under(node)
            middle = under.start + len(under) // 2
            reach[under.start : middle] &= (ranks < box.last[node, features]).any(axis=0)
            if box.must_split[node]:
                reach[middle : under.stop] &= (ranks >= box.first[node, features]).any(axis=0)
        return type(self)(self.rows, reach, self.lost)
