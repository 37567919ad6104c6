"""Opens the frontier of a tree that must start with certain columns, or is one of a series."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from certree import _core
from certree.exact.frontiers import CutFrontier, Frontier, FrontierContext, open_frontier
from certree.exact.jobs import Part


class Inherited(NamedTuple):
    history: _core.History
    earlier: list[int]  # the number that each rank column had in that search


@dataclass
class RootOpener:
    columns: Sequence[int]  # the rank columns that the root may cut; any if there are none
    inherited: Inherited | None = None
    keeps_history: bool = False
    _opened: CutFrontier | None = None

    def __call__(
        self,
        context: FrontierContext,
        part: Part,
        shape: _core.Shape,
        tree: _core.Node,
        floor: float,
    ) -> Frontier:
        # The search of two levels is quicker than any that goes cut by cut, but it ends as soon as
        # no split beats a leaf.
        if shape.depth <= 2 and not self.columns:
            return open_frontier(context, part, shape, tree, floor)
        floors = [math.inf] * part.rows.features
        for column in self.columns or range(len(floors)):
            floors[column] = floor
        frontier = CutFrontier(context, part, shape, tree, floors, math.inf)
        if self.inherited:
            frontier.intervals.inherit(*self.inherited)
        if self.keeps_history:
            frontier.intervals.keep_history()
            self._opened = frontier
        return frontier

    def history(self) -> _core.History | None:
        """None if the search ended before it came to its root's cuts."""
        return self._opened.intervals.history() if self._opened else None
