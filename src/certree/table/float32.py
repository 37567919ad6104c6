"""Which thresholds of a model would part its training rows differently in float32."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.model.columns import Columns
from certree.model.tree import Tree

_LARGEST = float(np.finfo(np.float32).max)
_CELLS_AT_ONCE = 2**22


def within_float32(values: NDArray[np.floating[Any]]) -> NDArray[np.floating[Any]]:
    return values.clip(-_LARGEST, _LARGEST)


def noting_fine_thresholds(
    columns: Columns, trees: Sequence[Tree], values: NDArray[np.float64]
) -> Columns:
    """Notes in the columns which thresholds would misroute a training row in float32."""
    crossed: dict[int, set[float]] = defaultdict(set)
    beyond_range: set[int] = set()
    n_rows = 1 + _CELLS_AT_ONCE // columns.count
    for start in range(0, len(values), n_rows):
        exact = values[start : start + n_rows]
        with np.errstate(over="ignore"):
            rounded = exact.astype(np.float32)
        if (is_beyond := np.isinf(rounded)).any():
            rounded = within_float32(rounded)
            beyond_range.update(np.flatnonzero(is_beyond.any(axis=0)).tolist())
        for tree in trees:
            for node in _nodes_crossed(tree, exact, rounded):
                crossed[int(tree.feature[node])].add(float(tree.threshold[node]))

    to_round, fine = {}, {}
    for column in sorted(crossed.keys() | beyond_range):
        if columns.type_of(column).kind == "number":
            thresholds = np.array(sorted(crossed[column]))
            is_mended = _survives_rounding(thresholds, values[:, column])
            if is_mended.any():
                to_round[column] = tuple(thresholds[is_mended].tolist())
            if column in beyond_range or not is_mended.all():
                fine[column] = tuple(thresholds[~is_mended].tolist())
    return replace(columns, thresholds_to_round=to_round, fine_thresholds=fine)


def _survives_rounding(
    thresholds: NDArray[np.float64], values: NDArray[np.float64]
) -> NDArray[np.bool_]:
    """Whether each threshold splits the values the same way once both are rounded. Rounding is
    monotone, so it is enough that the next value above the threshold stays above it."""
    ordered = np.sort(values)
    above = ordered[np.searchsorted(ordered, thresholds, side="right")]
    lower, upper = (within_float32(one).astype(np.float32) for one in (thresholds, above))
    return np.asarray(lower < upper)


def _nodes_crossed(
    tree: Tree, exact: NDArray[np.float64], rounded: NDArray[np.floating[Any]]
) -> set[int]:
    """The splits on a row's true path at which its rounded value would take the other side."""
    leaves = tree.apply(exact)
    rows = np.flatnonzero(leaves != tree.apply(rounded))
    crossed: set[int] = set()
    if not len(rows):
        return crossed
    parent, splits = np.zeros(len(tree.left), dtype=np.intp), tree.splits
    parent[tree.left[splits]] = parent[tree.right[splits]] = splits
    nodes = leaves[rows]
    while len(rows):
        nodes = parent[nodes]
        cells, thresholds = (rows, tree.feature[nodes]), tree.threshold[nodes]
        differs = (exact[cells] <= thresholds) != (rounded[cells] <= thresholds)
        crossed.update(nodes[differs].tolist())
        rows, nodes = rows[nodes > 0], nodes[nodes > 0]
    return crossed
