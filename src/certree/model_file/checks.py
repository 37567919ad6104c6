"""Whether the nodes in a file form a tree that fits its columns, with figures that add up."""

import numpy as np
from numpy.typing import NDArray

from certree.model.columns import PLAIN_NUMBER, Columns, ColumnType
from certree.model.tree import LEAF, MAX_DEPTH, NO_LEVEL, ClassTree, Tree, ValueTree

# Sums and squares of figures up to these sizes stay finite. No fit gives larger ones.
_LARGEST_TOTAL, _LARGEST_VALUE = 1e300, 1e150
_UNEVEN_ROWS = "the rows of node {} and its children do not add up"


def check_class_tree(tree: ClassTree, columns: Columns) -> None:
    _check_splits(tree, columns)
    counts, nodes = tree.counts, np.arange(len(tree.feature))
    is_known = (tree.node_class >= 0) & (tree.node_class < counts.n_classes)
    _refuse(nodes[~is_known], "node {} predicts an unknown class")
    is_known = (counts.label >= 0) & (counts.label < counts.n_classes)
    _refuse(counts.node[~is_known], "node {} counts an unknown class")
    keys = counts.node * counts.n_classes + counts.label
    _refuse(counts.node[1:][np.diff(keys) <= 0], "the classes of node {} are not in order")
    _refuse(nodes[np.bincount(counts.node, minlength=len(nodes)) == 0], "node {} has no rows")
    _check_sizes(counts.node, counts.rows, counts.weight)

    # For each split and class, the rows of the children less the split's own must come to zero.
    splits = tree.splits
    own, left, right = (counts[side] for side in (splits, tree.left[splits], tree.right[splits]))
    keys = np.concatenate([part.node * part.n_classes + part.label for part in (own, left, right)])
    keys, places = np.unique(keys, return_inverse=True)
    differs = np.bincount(places, np.concatenate([-own.rows, left.rows, right.rows])) != 0
    _refuse(splits[keys[differs] // counts.n_classes], _UNEVEN_ROWS)
    if tree.depth > MAX_DEPTH:
        raise ValueError(f"the tree is over {MAX_DEPTH} levels deep")


def check_value_tree(tree: ValueTree, columns: Columns) -> None:
    _check_splits(tree, columns)
    nodes, splits, rows = np.arange(len(tree.feature)), tree.splits, tree.node_rows
    _check_sizes(nodes, rows, tree.node_weight)
    is_uneven = rows[splits] != rows[tree.left[splits]] + rows[tree.right[splits]]
    _refuse(splits[is_uneven], _UNEVEN_ROWS)
    is_allowed = (tree.node_loss >= 0) & (tree.node_loss <= _LARGEST_TOTAL)
    _refuse(nodes[~is_allowed], "the loss of node {} is out of range")
    largest = abs(tree.node_value).max(axis=1)
    _refuse(nodes[~(largest <= _LARGEST_VALUE)], "the prediction of node {} is out of range")


def check_missing_counts(tree: ClassTree | ValueTree, counts: dict[int, int]) -> None:
    """`counts` is a predictor's `mostly_missing`."""
    nodes = np.array(list(counts), dtype=np.intp)
    _refuse(nodes[~np.isin(nodes, tree.splits)], "node {} counts missing values, but is no split")
    is_over = np.array(list(counts.values())) > tree.node_rows[tree.missing_child[nodes]]
    _refuse(nodes[is_over], "node {} counts more missing values than its branch has rows")


def _check_sizes(
    nodes: NDArray[np.intp], rows: NDArray[np.int64], weight: NDArray[np.float64]
) -> None:
    _refuse(nodes[(rows < 1) | (rows >= 2**31)], "the rows of node {} are out of range")
    is_allowed = (weight > 0) & (weight <= _LARGEST_TOTAL)
    _refuse(nodes[~is_allowed], "the weight of node {} is out of range")


def _check_splits(tree: Tree, columns: Columns) -> None:
    nodes, splits = np.arange(len(tree.feature)), tree.splits
    is_known = (tree.feature >= LEAF) & (tree.feature < columns.count)
    _refuse(nodes[~is_known], "node {} uses an unknown column")
    has_children = (tree.left != LEAF) | (tree.right != LEAF)
    _refuse(nodes[(tree.feature == LEAF) & has_children], "node {} has children but no column")

    parents, children = splits.repeat(2), np.column_stack([tree.left, tree.right])[splits].ravel()
    is_misplaced = (children <= parents) | (children >= len(nodes))
    for at in np.flatnonzero(is_misplaced)[:1]:
        raise ValueError(f"node {parents[at]} cannot have node {children[at]} as a child")
    n_parents = np.bincount(children, minlength=len(nodes))
    _refuse(nodes[n_parents > 1], "more than one split has node {} as a child")
    _refuse(nodes[n_parents == 0][1:], "no earlier node leads to node {}")

    _refuse(nodes[~(tree.threshold < np.inf)], "the threshold of node {} is not a finite number")
    _refuse(tree.levels.nodes[tree.levels.places < 0], "node {} has a bad level")
    has_threshold, has_levels = np.isfinite(tree.threshold), tree.levels.sizes > 0
    _refuse(nodes[has_threshold & has_levels], "node {} has both a threshold and levels")
    sends_left = has_threshold | has_levels | tree.missing_left
    _refuse(splits[~sends_left[splits]], "node {} sends nothing left")
    is_off = np.isin(tree.feature, columns.zero_one) & has_threshold & (tree.threshold != 0)
    _refuse(nodes[is_off], "the threshold of node {} is not 0, but its column held only 0 and 1")

    highest = np.full(len(nodes), NO_LEVEL, dtype=np.int32)
    np.maximum.at(highest, tree.levels.nodes, tree.levels.places)
    # The splits on plain numbers are checked together, as there may be millions of such columns.
    is_typed = np.isin(tree.feature[splits], list(columns.types))
    typed = splits[is_typed][tree.feature[splits[is_typed]].argsort(kind="stable")]
    used, starts = np.unique(tree.feature[typed], return_index=True)
    kinds = [PLAIN_NUMBER, *map(columns.type_of, used.tolist())]
    for kind, own in zip(kinds, [splits[~is_typed], *np.split(typed, starts)[1:]], strict=True):
        fits = _fits(kind, tree.threshold[own], highest[own])
        _refuse(own[~fits], "the split of node {} does not fit the type of its column")


def _refuse(nodes: NDArray[np.intp], complaint: str) -> None:
    if len(nodes):
        raise ValueError(complaint.format(nodes[0]))


def _fits(
    column: ColumnType, thresholds: NDArray[np.float64], highest_levels: NDArray[np.int32]
) -> NDArray[np.bool_]:
    has_none = np.isinf(thresholds)
    if column.kind == "category":
        return np.asarray(has_none & (highest_levels < len(column.levels)))
    is_allowed = {
        "number": ~has_none,
        "boolean": (thresholds >= 0) & (thresholds < 1),
        "date": abs(thresholds) < 2**63,
        "ordered": (thresholds == np.floor(thresholds).clip(0))
        & (thresholds < len(column.levels) - 1),
    }[column.kind]
    return np.asarray((has_none | is_allowed) & (highest_levels == NO_LEVEL))
