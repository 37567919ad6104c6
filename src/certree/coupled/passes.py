"""Runs the core's coupled search in passes, each of which looks a little further than the last.

A pass lists all that could cost less than its cutoff, and its time grows steeply with that cutoff.
A pass that finds nothing raises the lower bound to it, and one that finds a tree has the best.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from certree import _core
from certree.coupled.goal import Goal
from certree.coupled.outline import cuts_of, from_nodes
from certree.coupled.table import SearchTable
from certree.table.outline import Branch, Outline
from certree.table.ranks import Cut

# The first pass goes this share of the way from the lower bound to the best tree.
_FIRST_REACH = 1 / 32
# Under directions alone, a pass that goes less than this share of the objective is hardly quicker.
_LEAST_MONOTONE_REACH = 0.004
# The scans that each kind of pass gets in the first round, and by what factor that grows.
_FIRST_WORK, _GROWTH = 2**16, 3
_DEEPEST_FREE_PART = 3
# About what a listed subtree takes, with its two sides, and what each limit adds to that.
_SUBTREE_BYTES, _BYTES_PER_LIMIT = 800, 32


class Pass(NamedTuple):
    outline: Outline | None
    bound: float  # on all the trees of the shape


@dataclass(eq=False)
class _Series:
    """Passes over some of the trees. Only the series that has them all gives bounds."""

    shape: _core.Shape
    free_depth: int  # above these bottom levels, only the cuts of earlier trees are tried
    floor: float
    reach: float


@dataclass
class Passes:
    table: SearchTable
    memory: int  # in bytes
    shortlist: set[Cut]
    count: int = 0

    def note(self, outline: Branch) -> None:
        self.shortlist.update(cuts_of(outline))

    def run(
        self,
        goal: Goal,
        shape: _core.Shape,
        floor: float,
        cutoff: Callable[[], float],
        least_saving: float,
        stop: _core.StopSignal,
    ) -> Iterator[Pass]:
        """The series take turns, as none can tell beforehand how long it will need."""
        relaxed, rows = goal.for_core()
        objective, store = relaxed.problem.objective, _core.SubsetStore(self.memory // 2)
        size = _SUBTREE_BYTES + _BYTES_PER_LIMIT * len(rows["limits"])
        # Each level holds the lists of two sides at a time.
        most_subtrees = self.memory // 2 // (size * 2 * min(max(shape.depth, 1), 8))

        def search(
            series: _Series, below: float, signal: _core.StopSignal
        ) -> tuple[list[Cut], float, bool]:
            self.count += 1
            return _core.search_coupled(
                objective=objective,
                solver=objective.solver(signal, store),
                all_rows=relaxed.problem.all_rows,
                units=relaxed.units,
                columns=self.table.column_orders,
                shape=series.shape,
                split_cost=goal.split_cost,
                offset=relaxed.offset,
                cutoff=below,
                least_saving=least_saving,
                shortlist=self.shortlist,
                free_depth=series.free_depth,
                most_subtrees=most_subtrees,
                stop=signal,
                **rows,
            )

        reach = (cutoff() - floor) * _FIRST_REACH
        if not len(rows["limits"]):
            reach = max(reach, floor * _LEAST_MONOTONE_REACH)
        whole = _Series(shape, shape.depth, floor, reach)
        open_series = [_Series(*part, floor, reach) for part in _parts_of(shape)] + [whole]
        work = _FIRST_WORK
        while open_series and not stop.stopped:
            for series in list(open_series):
                signal = _core.StopSignal(work if len(open_series) > 1 else None, stop)
                while series in open_series and not signal.stopped:
                    highest = cutoff() + goal.noise
                    below = min(max(series.floor, whole.floor) + series.reach, highest)
                    nodes, cost, is_complete = search(series, below, signal)
                    if is_complete:
                        series.floor, series.reach = cost, 2 * series.reach
                    is_over = bool(nodes) or below == highest
                    # A pass that ends early by itself has run out of memory.
                    if is_over if is_complete else not signal.stopped:
                        open_series.remove(series)
                    yield Pass(from_nodes(iter(nodes)) if nodes else None, whole.floor - goal.noise)
                    if series is whole and is_complete and is_over:
                        return
            work *= _GROWTH


def _parts_of(shape: _core.Shape) -> Iterator[tuple[_core.Shape, int]]:
    """Sets of trees that are quicker to search, and likely to hold a good one."""
    if shape.depth > 2:
        yield _core.Shape(2, shape.leaves), 2
    for free_depth in range(1, min(shape.depth, _DEEPEST_FREE_PART + 1)):
        yield shape, free_depth
