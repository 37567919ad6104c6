"""The branches that look like a test of a value, though most of their rows have none."""

import numpy as np
from numpy.typing import NDArray

from certree.model.columns import Columns
from certree.model.tree import ClassTree, ValueTree


def mostly_missing(
    columns: Columns,
    tree: ClassTree | ValueTree,
    values: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
) -> dict[int, int]:
    """By split: its training rows that lack its column, if they are most of their branch."""
    splits = tree.splits
    # A split that only asks whether the value is missing already says so.
    splits = splits[np.isfinite(tree.threshold[splits]) | (tree.levels.sizes[splits] > 0)]
    used = [
        at for at in np.unique(tree.feature[splits]).tolist() if columns.type_of(at).has_missing
    ]
    if not used:
        return {}
    levels, branch_rows = tree.splits_by_depth, tree.node_rows[tree.missing_child]
    leaves, has_weight = tree.apply(values), weights is None or weights > 0
    found: dict[int, int] = {}
    for column in used:
        lacks = np.isnan(values[:, column]) & has_weight
        counts = np.bincount(leaves[lacks], minlength=len(tree.left))
        for nodes in reversed(levels):
            counts[nodes] = counts[tree.left[nodes]] + counts[tree.right[nodes]]
        own = splits[(tree.feature[splits] == column) & (2 * counts[splits] > branch_rows[splits])]
        found |= dict(zip(own.tolist(), counts[own].tolist(), strict=True))
    return dict(sorted(found.items()))
