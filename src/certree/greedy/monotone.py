"""The monotone greedy tree, as the first tree of a search."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from certree._core import Shape, StopSignal
from certree.greedy.bounded_brancher import BoundedBrancher, Bounds
from certree.greedy.monotone_table import Finished, MonotoneTable
from certree.model.tree import MAX_DEPTH
from certree.problems.incumbent import Stop
from certree.problems.native_problem import shape_of
from certree.table.training_set import RegressionSet, TrainingSet


def monotone_greedy_tree(
    data: TrainingSet | RegressionSet,
    max_depth: int | None,
    max_leaf_nodes: int | None = None,
    min_leaf: int = 1,
    complexity_cost: float = 0.0,
    stop: Stop | None = None,
) -> Any:
    """A monotone `ClassTree` or `ValueTree` within the limits. `data` has no rows of weight zero.

    Unless it is stopped, its objective is no higher than that of scikit-learn's monotone tree, up
    to how that breaks ties between cuts.
    """
    table = MonotoneTable(data, complexity_cost, min_leaf)
    shape = shape_of(max_depth or MAX_DEPTH, max_leaf_nodes, min_leaf, len(data.values))
    trees = greedy_trees(table, shape, "entropy", stop or StopSignal())
    return min(trees, key=attrgetter("cost")).tree


def greedy_trees(
    table: MonotoneTable, shape: Shape, criterion: str, stop: Stop
) -> Iterator[Finished]:
    """No one way to hand down bounds is always best. The first of these is scikit-learn's."""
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
