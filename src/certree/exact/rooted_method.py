"""The exact search among the trees whose root cuts one of a few rank columns."""

from collections.abc import Collection
from typing import Any

from certree import _core
from certree.exact.interval_method import IntervalMethod
from certree.exact.warm_start import below_its_top
from certree.problems.native_problem import NativeProblem
from certree.table.ranks import Cut

_MOST_CUTS = 2**31 - 1


def root_cuts(
    brancher: _core.Brancher, rows: _core.Subset, columns: Collection[int], per_column: int
) -> list[tuple[Cut, float]]:
    """With their scores, best first."""
    return [one for one in brancher.cuts(rows, per_column, 0, _MOST_CUTS) if one[0][0] in columns]


def rooted_greedy(
    problem: NativeProblem[Any], shape: _core.Shape, columns: Collection[int]
) -> _core.Node | None:
    """The best-scored cut of those columns, even if it gains nothing, over greedy subtrees."""
    brancher, rows = problem.brancher("entropy", _core.StopSignal()), problem.all_rows
    if not shape.depth or not (cuts := root_cuts(brancher, rows, columns, 1)):
        return None
    cut = cuts[0][0]
    sides, shapes = brancher.split(rows, cut), [_core.Shape(shape.depth - 1)] * 2
    if shape.limits_leaves:
        on_left = brancher.leaves_on_left(*sides, shape)
        shapes = [_core.Shape(shape.depth - 1, own) for own in (on_left, shape.leaves - on_left)]
    return problem.objective.join(cut, *map(brancher.greedy, sides, shapes))


class RootedMethod(IntervalMethod):
    """Its `open_root` holds the proof to those columns. All else keeps the first tree's root."""

    _keeps_root = True
    _warm_start = staticmethod(below_its_top)

    def __init__(self, first_tree: _core.Node, *search: Any, **options: Any) -> None:
        super().__init__(*search, **options)
        self._first_tree, self._head_start = first_tree, None
