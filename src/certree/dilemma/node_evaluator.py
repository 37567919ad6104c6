"""Runs the native core on the nodes of one search, with a cache of rows and a count of work."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from certree import _core
from certree.table.ranks import Cut

# Work is counted in the table cells that the exact kernel would scan in the same time.
_WORK_PER_SCORED_CELL = 4
_WORK_PER_CALL = 10_000
# The cache of rows takes eight bytes a cell, and a few hundred bytes more for each node.
_KEPT_CELLS = 2**24
_CELLS_PER_NODE = 128

_Answer = TypeVar("_Answer")


@dataclass(slots=True, eq=False)
class NodePath:
    """The cuts that select a node's rows. The rows of all the nodes would not fit in memory."""

    parent: "NodePath | None"
    cut: Cut
    side: int  # 0 for the left, and 1 for the right
    size: int  # the number of rows


class _PerThread(threading.local):
    def __init__(
        self, new_brancher: Callable[[], Any], new_solver: Callable[[], _core.Solver] | None
    ) -> None:
        self.brancher: _core.Brancher = new_brancher()
        self.solver = new_solver() if new_solver else None


class NodeEvaluator:
    """Its caller holds `lock`, which it lets go of while the core works. Each thread has a brancher
    and a solver of its own."""

    def __init__(
        self,
        new_brancher: Callable[[], Any],
        all_rows: Any,
        join: Callable[[Cut, Any, Any], Any],
        scores_loss: bool,
        exact_depth: int = 0,
        new_solver: Callable[[], _core.Solver] | None = None,
    ) -> None:
        """A brancher is the core's, or one with the same methods for its own rows and trees."""
        self.lock = threading.Lock()
        self._own = _PerThread(new_brancher, new_solver)
        self._all_rows: _core.Subset = all_rows
        self.join: Callable[[Cut, _core.Node, _core.Node], _core.Node] = join
        self.margin = self._own.brancher.margin
        self.exact_depth = exact_depth  # the most levels that the solver is given
        self.scores_loss = scores_loss  # whether the greedy stump is the best stump
        self.n_columns: int = self._all_rows.features
        self.root = NodePath(None, (0, 0), 0, self._all_rows.size)
        self.work = 0
        self._cache: OrderedDict[NodePath, _core.Subset] = OrderedDict()
        self._free_cells = max(_KEPT_CELLS, 3 * self._cells(self.root))

    def leaf_and_bound(self, path: NodePath, shape: _core.Shape) -> tuple[_core.Node, float]:
        """Returns the rows as one leaf, and a lower bound on the cost of any tree for them."""
        return self._own.brancher.outlook(self._rows(path), shape)

    def cuts(
        self, path: NodePath, per_column: int, begin: int, end: int
    ) -> list[tuple[Cut, float]]:
        """Returns a slice of the cuts with their scores, best first."""
        self._count(path, _WORK_PER_SCORED_CELL)
        return self._unlocked(self._own.brancher.cuts, self._rows(path), per_column, begin, end)

    def split(self, path: NodePath, cut: Cut) -> list[NodePath]:
        sides = []
        for side, rows in enumerate(self._split(path, cut)):
            sides.append(NodePath(path, cut, side, rows.size))
            self._remember(sides[-1], rows)
        return sides

    def greedy(self, path: NodePath, shape: _core.Shape) -> _core.Node:
        self._count(path, _WORK_PER_SCORED_CELL * shape.depth)
        return self._unlocked(self._own.brancher.greedy, self._rows(path), shape)

    def leaves_on_left(self, path: NodePath, sides: list[NodePath], shape: _core.Shape) -> int:
        self._count(path, _WORK_PER_SCORED_CELL * shape.depth)
        left, right = map(self._rows, sides)
        return self._unlocked(self._own.brancher.leaves_on_left, left, right, shape)

    def solve(
        self, path: NodePath, shape: _core.Shape, roots: Collection[int], cutoff: float
    ) -> _core.Solution:
        """Finds the best tree that costs less than the cutoff and first splits one of `roots`."""
        solver = self._own.solver
        assert solver
        # A lower bound of infinity keeps the solver from trying a column at the root.
        bounds = [math.inf] * self.n_columns
        for root in roots:
            bounds[root] = 0.0
        scans = solver.scans
        solution = self._unlocked(solver.solve, self._rows(path), shape, cutoff, bounds)
        self._count(path, 1)
        self.work += (solver.scans - scans) * path.size
        return solution

    def _unlocked(self, work: Callable[..., _Answer], *arguments: Any) -> _Answer:
        self.lock.release()
        try:
            return work(*arguments)
        finally:
            self.lock.acquire()

    def _rows(self, path: NodePath) -> _core.Subset:
        if path.parent is None:
            return self._all_rows
        if (rows := self._cache.get(path)) is not None:
            self._cache.move_to_end(path)
            return rows
        rows = self._split(path.parent, path.cut)[path.side]
        self._remember(path, rows)
        return rows

    def _split(self, path: NodePath, cut: Cut) -> tuple[_core.Subset, _core.Subset]:
        self._count(path, 1)
        return self._unlocked(self._own.brancher.split, self._rows(path), cut)

    def _remember(self, path: NodePath, rows: _core.Subset) -> None:
        if path in self._cache:  # Another thread was sooner.
            return
        self._cache[path] = rows
        self._free_cells -= self._cells(path)
        while self._free_cells < 0:
            self._free_cells += self._cells(self._cache.popitem(last=False)[0])

    def _cells(self, path: NodePath) -> int:
        return path.size * self.n_columns + _CELLS_PER_NODE

    def _count(self, path: NodePath, work_per_cell: int) -> None:
        self.work += _WORK_PER_CALL + path.size * self.n_columns * work_per_cell
