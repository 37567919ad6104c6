"""Which levels of the training table may leave the process with a model.

A level that few rows share may be a person's name. Leaving it out changes no prediction unless a
split names it, since all the levels that no split names go the way of a new one.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from certree.model.columns import Columns, ColumnType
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
