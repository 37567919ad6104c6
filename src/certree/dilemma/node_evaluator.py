"""What the states of one search share: the native core, the rows of recent nodes, and a count of
the work done."""

import math
from collections import OrderedDict
from collections.abc import Collection
from typing import NamedTuple

from certree import _core

Cut = tuple[int, int]  # a column of ranks, and a rank

# Work is counted in the table cells that the exact kernel would scan in the same time.
_WORK_PER_SCORED_CELL = 4
_WORK_PER_CALL = 10_000
# The rows of nodes take eight bytes a cell, and a few hundred bytes each besides.
_KEPT_CELLS = 2**24
_CELLS_PER_NODE = 128


class Place:
    """A node's rows, as the way to them. The rows themselves would not all fit in memory."""

    __slots__ = "cut", "parent", "side", "size"

    def __init__(self, parent: "Place | None", cut: Cut, side: int, size: int) -> None:
        self.parent, self.cut, self.side, self.size = parent, cut, side, size


class Tools(NamedTuple):
    objective: _core.ObjectiveBase
    brancher: _core.Brancher
    solver: _core.Solver
    exact_depth: int  # the most levels that the solver is given
    scores_loss: bool  # whether the best-scored stump is the best one


class NodeEvaluator:
    def __init__(self, tools: Tools, all_rows: _core.Subset) -> None:
        self._brancher, self._solver, self._all_rows = tools.brancher, tools.solver, all_rows
        self.join, self.exact_depth = tools.objective.join, tools.exact_depth
        self.margin, self.scores_loss = tools.brancher.margin, tools.scores_loss
        self.n_columns = all_rows.features
        self.root = Place(None, (0, 0), 0, all_rows.size)
        self.work = 0
        self._kept: OrderedDict[Place, _core.Subset] = OrderedDict()
        self._room = max(_KEPT_CELLS, 3 * self._cells(self.root))

    def outlook(self, place: Place, shape: _core.Shape) -> tuple[_core.Node, float]:
        """The rows as one leaf, and a bound on every tree for them."""
        return self._brancher.outlook(self._rows(place), shape)

    def cuts(self, place: Place, per_column: int, begin: int, end: int) -> list[tuple[Cut, float]]:
        """A slice of the scored cuts, best first."""
        self._count(place, _WORK_PER_SCORED_CELL)
        return self._brancher.cuts(self._rows(place), per_column, begin, end)

    def split(self, place: Place, cut: Cut) -> list[Place]:
        sides = []
        for side, rows in enumerate(self._split(place, cut)):
            sides.append(Place(place, cut, side, rows.size))
            self._keep(sides[-1], rows)
        return sides

    def greedy(self, place: Place, shape: _core.Shape) -> _core.Node:
        self._count(place, _WORK_PER_SCORED_CELL * shape.depth)
        return self._brancher.greedy(self._rows(place), shape)

    def leaves_on_left(self, place: Place, sides: list[Place], shape: _core.Shape) -> int:
        self._count(place, _WORK_PER_SCORED_CELL * shape.depth)
        return self._brancher.leaves_on_left(self._rows(sides[0]), self._rows(sides[1]), shape)

    def solve(
        self, place: Place, shape: _core.Shape, roots: Collection[int], cutoff: float
    ) -> _core.Solution:
        """For the best tree below the cutoff that starts with one of these columns."""
        known = [math.inf] * self.n_columns  # which rules a column out
        for root in roots:
            known[root] = 0.0
        scans = self._solver.scans
        solution = self._solver.solve(self._rows(place), shape, cutoff, known)
        self._count(place, 1)
        self.work += (self._solver.scans - scans) * place.size
        return solution

    def _rows(self, place: Place) -> _core.Subset:
        if place.parent is None:
            return self._all_rows
        if (rows := self._kept.get(place)) is not None:
            self._kept.move_to_end(place)
            return rows
        rows = self._split(place.parent, place.cut)[place.side]
        self._keep(place, rows)
        return rows

    def _split(self, place: Place, cut: Cut) -> tuple[_core.Subset, _core.Subset]:
        self._count(place, 1)
        return self._brancher.split(self._rows(place), cut)

    def _keep(self, place: Place, rows: _core.Subset) -> None:
        self._kept[place] = rows
        self._room -= self._cells(place)
        while self._room < 0:
            self._room += self._cells(self._kept.popitem(last=False)[0])

    def _cells(self, place: Place) -> int:
        return place.size * self.n_columns + _CELLS_PER_NODE

    def _count(self, place: Place, work_per_cell: int) -> None:
        self.work += _WORK_PER_CALL + place.size * self.n_columns * work_per_cell
