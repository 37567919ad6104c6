"""Which levels of the training table, and which figures of a validation, may be saved with a model.

A level that few rows share may be a person's name. Leaving it out changes no prediction unless a
split names it, since all the levels that no split names go the way of a new one.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from certree.model.columns import Columns, ColumnType
from certree.model.observed_requirements import size_by_group
from certree.model.requirements import RATIOS, Confusion, measure_by_group
from certree.model.tree import Tree

# A level that fewer training rows share is rare.
LEAST_ROWS_TO_DISCLOSE = 5

_Tree = TypeVar("_Tree", bound=Tree)


def without_private_levels(columns: Columns, trees: Sequence[_Tree]) -> tuple[Columns, list[_Tree]]:
    """The same model, with no level of a column that it does not use, and no rare level that it
    does not need."""
    used: set[int] = set()
    named: dict[int, set[int]] = defaultdict(set)
    for tree in trees:
        used.update(np.unique(tree.feature).tolist())
        pairs = np.unique([tree.feature[tree.levels.nodes], tree.levels.places], axis=1)
        for column, level in pairs.T.tolist():
            named[column].add(level)
    kept = {
        column: _places_to_keep(own, named[column]) if column in used else []
        for column, own in columns.types.items()
    }
    types = {
        column: replace(
            own, levels=tuple(own.levels[at] for at in kept[column]), rare_levels=frozenset()
        ).with_reading(own.reading)
        for column, own in columns.types.items()
    }
    moved = {column: kept[column] for column in used if named[column]}
    return replace(columns, types=types), [_renumbered(tree, moved) for tree in trees]


def _places_to_keep(column: ColumnType, named: set[int]) -> list[int]:
    """Empty text tells nothing, and ONNX must know of it to tell it from a missing value."""
    return [
        place
        for place, level in enumerate(column.levels)
        if place in named or place not in column.rare_levels or level == ""
    ]


def _renumbered(tree: _Tree, kept: dict[int, list[int]]) -> _Tree:
    named, named_in = tree.levels.places.copy(), tree.feature[tree.levels.nodes]
    for column, places in kept.items():
        named[named_in == column] = np.searchsorted(places, named[named_in == column])
    return replace(tree, levels=replace(tree.levels, places=named))


def private_leaves(rows: NDArray[Any]) -> NDArray[np.bool_]:
    """Marks the leaves of a validation whose figures would tell of single rows.

    The total less the other leaves gives the sum of these. So if they have too few rows even
    together, the next smallest leaf joins them.
    """
    is_private = (rows > 0) & (rows < LEAST_ROWS_TO_DISCLOSE)
    others = np.flatnonzero(rows >= LEAST_ROWS_TO_DISCLOSE)
    if 0 < rows[is_private].sum() < LEAST_ROWS_TO_DISCLOSE and len(others):
        is_private[others[rows[others].argmin()]] = True
    return is_private


def is_private_gap(measure: str, weights: Confusion, rows: Confusion) -> bool:
    """Whether either end of a gap is a rate of too few rows, which the gap would give away."""
    is_measured = size_by_group(measure, weights) > 0
    rates = measure_by_group(measure, weights[is_measured])
    sizes = (rows * RATIOS[measure][1]).sum(axis=(1, 2))
    # A precision of no flagged rows is 0, which tells what all the group's rows were predicted.
    sizes = np.where(sizes > 0, sizes, rows.sum(axis=(1, 2)))[is_measured]
    ends = (sizes[rates == end].sum() for end in (rates.min(), rates.max()))
    return bool(min(ends) < LEAST_ROWS_TO_DISCLOSE)
