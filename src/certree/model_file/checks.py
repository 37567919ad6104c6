"""Whether the nodes in a file form a tree that fits its columns."""

import numpy as np
from numpy.typing import NDArray

from certree.columns import Columns, ColumnType
from certree.tree import LEAF, NO_LEVEL, Tree


def check_tree(tree: Tree, rows: NDArray[np.int64], columns: Columns) -> None:
    """`rows` has a line of counts for each node."""
    nodes, splits = np.arange(len(tree.feature)), tree.splits
    _refuse(splits[tree.feature[splits] >= columns.count], "node {} uses an unknown column")
    has_children = (tree.left != LEAF) | (tree.right != LEAF)
    _refuse(nodes[(tree.feature == LEAF) & has_children], "node {} has children but no column")

    parents, children = splits.repeat(2), np.column_stack([tree.left, tree.right])[splits].ravel()
    is_first = np.zeros(len(children), dtype=np.bool_)
    is_first[np.unique(children, return_index=True)[1]] = True
    for at in np.flatnonzero(~is_first | (children <= parents) | (children >= len(nodes)))[:1]:
        raise ValueError(f"node {parents[at]} cannot have node {children[at]} as a child")
    has_parent = np.bincount(children, minlength=len(nodes)) > 0
    _refuse(nodes[~has_parent][1:], "no earlier node leads to node {}")

    differs = rows[splits] != rows[tree.left[splits]] + rows[tree.right[splits]]
    _refuse(splits[differs.any(axis=1)], "the rows of node {} and its children do not add up")
    has_threshold, has_levels = np.isfinite(tree.threshold), (tree.levels != NO_LEVEL).any(axis=1)
    _refuse(nodes[has_threshold & has_levels], "node {} has both a threshold and levels")
    sends_left = has_threshold | has_levels | tree.missing_left
    _refuse(splits[~sends_left[splits]], "node {} sends nothing left")
    for column in np.unique(tree.feature[splits]).tolist():
        own = nodes[tree.feature == column]
        fits = _fits(columns.type_of(column), tree.threshold[own], tree.levels[own])
        _refuse(own[~fits], "the rule of node {} does not fit the type of its column")


def _refuse(nodes: NDArray[np.intp], complaint: str) -> None:
    if len(nodes):
        raise ValueError(complaint.format(nodes[0]))


def _fits(
    column: ColumnType, thresholds: NDArray[np.float64], levels: NDArray[np.int32]
) -> NDArray[np.bool_]:
    has_none = np.isinf(thresholds)
    if column.kind == "category":
        return np.asarray(has_none & (levels < len(column.levels)).all(axis=1))
    is_allowed = {
        "number": ~has_none,
        "boolean": (thresholds >= 0) & (thresholds < 1),
        "date": abs(thresholds) < 2**63,
        "ordered": np.isin(thresholds, range(len(column.levels) - 1)),
    }[column.kind]
    return np.asarray((has_none | is_allowed) & (levels == NO_LEVEL).all(axis=1))
