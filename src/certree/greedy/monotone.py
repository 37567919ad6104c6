"""Monotone greedy trees, as the first trees of a search."""

from collections.abc import Iterator

from certree._core import Shape
from certree.greedy.bounded_brancher import BoundedBrancher, Bounds
from certree.greedy.monotone_table import MonotoneTable
from certree.problems.finished_trees import Finished
from certree.problems.incumbent import Stop


def greedy_trees(
    table: MonotoneTable, shape: Shape, criterion: str, stop: Stop
) -> Iterator[Finished]:
    """No one way to hand down bounds is always best. The first of these is scikit-learn's, so
    the best is no worse than its tree, up to how that breaks ties between cuts."""
    ways: list[tuple[str, Bounds]] = [
        ("gini", "strict"),
        (criterion, "clipped"),
        (criterion, "none"),
    ]
    for scored_by, bounds in ways:
        brancher = BoundedBrancher(table, scored_by, bounds, stop)
        yield table.finished(brancher.greedy(brancher.all_rows, shape))
        if stop.stopped:
            return
