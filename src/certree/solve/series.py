"""What one search hands to the next, among searches of one table with fewer and fewer columns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree import _core
from certree.exact.root_opener import Inherited, RootOpener
from certree.table.ranks import RankedTable


class Bounds(NamedTuple):
    """On every cut of a root."""

    history: _core.History
    source: NDArray[np.int32]  # of each rank column of that search


@dataclass
class Series:
    """`earlier` is of a search with the same rows and settings, and at least these columns."""

    earlier: Bounds | None = None
    ceiling: float = math.inf  # a tree of this objective or more need not be found
    _own: tuple[RootOpener, NDArray[np.int32]] | None = None

    def opener(self, ranked: RankedTable, root_columns: Sequence[int]) -> RootOpener:
        opener = RootOpener(root_columns, keeps_history=True)
        # A table without a cut has only a stand-in for a column.
        if self.earlier and ranked.ranks.any():
            kept = np.flatnonzero(np.isin(self.earlier.source, ranked.source))
            opener.inherited = Inherited(self.earlier.history, kept.tolist())
        self._own = opener, ranked.source
        return opener

    def bounds(self) -> Bounds | None:
        """For a later search, once this one has ended."""
        if self._own and (history := self._own[0].history()):
            return Bounds(history, self._own[1])
        return self.earlier
