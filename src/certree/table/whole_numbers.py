"""Thresholds for the columns that hold only whole numbers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from certree.model.columns import Columns
from certree.model.tree import Tree

_Tree = TypeVar("_Tree", bound=Tree)


def with_whole_thresholds(
    columns: Columns,
    trees: Sequence[_Tree],
    values: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
) -> tuple[Columns, list[_Tree]]:
    """Rounds those columns' thresholds down, so that `age <= 30.5` becomes `age <= 30`, and notes
    which of them hold only 0 and 1. Every whole number stays on its side."""
    rows = slice(None) if weights is None else weights > 0
    used = np.unique(np.concatenate([tree.feature[tree.splits] for tree in trees])).tolist()
    whole, zero_one = [], []
    for column in used:
        if columns.type_of(column).kind != "number":
            continue
        own = values[rows, column]
        # A comparison with NaN is false, so missing values pass both tests.
        if not (np.floor(own) < own).any():
            whole.append(column)
            if not ((own < 0) | (own > 1)).any():
                zero_one.append(column)
    if not whole:
        return columns, list(trees)

    def rounded(tree: _Tree) -> _Tree:
        is_whole = np.isin(tree.feature, whole)
        return replace(tree, threshold=np.where(is_whole, np.floor(tree.threshold), tree.threshold))

    return replace(columns, zero_one=tuple(zero_one)), list(map(rounded, trees))
