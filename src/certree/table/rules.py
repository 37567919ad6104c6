"""From a tree of cuts between ranks to a tree of rules about values."""

from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree.table.ranks import RankedTable
from certree.table.thresholds import thresholds_between, thresholds_between_dates
from certree.table.training_set import TrainingSet
from certree.tree import FEW_LEVELS, LEAF, NO_LEVEL, Tree


class CutTree(NamedTuple):
    """By node, each parent before its children and a left subtree before the right one."""

    rank_column: NDArray[np.int32]
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    row_below: NDArray[np.int32]  # the row with the highest rank on the left
    row_above: NDArray[np.int32]  # the row with the lowest on the right
    first_row: NDArray[np.int32]  # where the node's rows start, among rows sorted by leaf
    n_rows: NDArray[np.int32]


def tree_of_rules(
    cuts: CutTree, rows_by_leaf: NDArray[np.uint32], ranked: RankedTable, data: TrainingSet
) -> Tree:
    is_split = cuts.rank_column != LEAF
    class_rows = _class_totals(cuts, rows_by_leaf, data, None)
    weights = (
        class_rows
        if data.weights is None
        else _class_totals(cuts, rows_by_leaf, data, data.weights)
    )
    node_weight = weights.sum(axis=1)
    tree = Tree(
        feature=np.where(is_split, ranked.source[cuts.rank_column], LEAF),
        threshold=np.full(len(is_split), -np.inf),
        levels=np.full((len(is_split), FEW_LEVELS - 1), NO_LEVEL, dtype=np.int32),
        # Values that no training row of a node had go to its heavier side.
        missing_left=is_split & (node_weight[cuts.left] > node_weight[cuts.right]),
        left=cuts.left.copy(),
        right=cuts.right.copy(),
        class_rows=class_rows.astype(np.int64),
        class_weights=weights,
        node_class=data.cheapest_classes(weights),
    )

    def sides(node: int) -> list[NDArray[np.float64]]:
        return [
            data.values[
                rows_by_leaf[cuts.first_row[child] :][: cuts.n_rows[child]], tree.feature[node]
            ]
            for child in (cuts.left[node], cuts.right[node])
        ]

    splits = np.flatnonzero(is_split)
    kinds = np.array(
        [data.columns.type_of(column).kind for column in tree.feature[splits].tolist()]
    )
    for kind in set(kinds.tolist()) - {"category"}:
        nodes = splits[kinds == kind]
        below, above = (
            data.values[rows[nodes], tree.feature[nodes]]
            for rows in (cuts.row_below, cuts.row_above)
        )
        present = ~np.isnan(below) & ~np.isnan(above)
        tree.threshold[nodes[present]] = _thresholds(kind, below[present], above[present])

    for node in splits.tolist() if data.columns.types else []:
        column = data.columns.type_of(tree.feature[node])
        if column.kind == "category":
            names_right = tree.missing_left[node] and not ranked.by_level[cuts.rank_column[node]]
            _name_side(tree, node, sides(node)[int(names_right)], bool(names_right))
        elif column.has_missing:
            _route_missing(tree, node, [np.isnan(side) for side in sides(node)])
    return _left_subtrees_first(tree)


def _class_totals(
    cuts: CutTree,
    rows_by_leaf: NDArray[np.uint32],
    data: TrainingSet,
    weights: NDArray[np.float64] | None,
) -> NDArray[np.float64]:
    n_nodes, n_classes = len(cuts.left), len(data.classes)
    leaves = np.flatnonzero(cuts.left == LEAF)
    leaf_of_row = np.empty(len(rows_by_leaf), dtype=np.intp)
    leaf_of_row[rows_by_leaf] = np.repeat(leaves, cuts.n_rows[leaves])
    totals = np.bincount(leaf_of_row * n_classes + data.labels, weights, n_nodes * n_classes)
    by_node = totals.astype(np.float64).reshape(n_nodes, n_classes)

    by_depth = [np.zeros(1, dtype=np.int32)]
    while len(splits := by_depth[-1][cuts.left[by_depth[-1]] != LEAF]):
        by_depth[-1] = splits
        by_depth.append(np.concatenate([cuts.left[splits], cuts.right[splits]]))
    for splits in reversed(by_depth[:-1]):
        by_node[splits] = by_node[cuts.left[splits]] + by_node[cuts.right[splits]]
    return by_node


def _thresholds(
    kind: str, below: NDArray[np.float64], above: NDArray[np.float64]
) -> NDArray[np.floating[Any]]:
    if kind == "ordered":
        return (below + above) // 2
    return (thresholds_between_dates if kind == "date" else thresholds_between)(below, above)


def _name_side(tree: Tree, node: int, values: NDArray[np.float64], is_right: bool) -> None:
    """Makes the rule a list of one side's levels, and that side the left one."""
    levels = np.unique(values[~np.isnan(values)])
    tree.levels[node, : len(levels)] = levels
    tree.missing_left[node] = np.isnan(values).any()
    if is_right:
        tree.left[node], tree.right[node] = tree.right[node], tree.left[node]


def _route_missing(tree: Tree, node: int, missing_by_side: list[NDArray[np.bool_]]) -> None:
    for is_right, is_missing in enumerate(missing_by_side):
        if is_missing.all():
            _name_side(tree, node, np.array([np.nan]), bool(is_right))
        elif is_missing.any():
            tree.missing_left[node] = not is_right


def _left_subtrees_first(tree: Tree) -> Tree:
    """Numbers the nodes again, if sides have changed places."""
    if (tree.left <= tree.right).all():
        return tree
    left, right = tree.left.tolist(), tree.right.tolist()
    order, pending = [], [0]
    while pending:
        order.append(node := pending.pop())
        if left[node] != LEAF:
            pending += [right[node], left[node]]
    parts = {part.name: getattr(tree, part.name)[order] for part in fields(tree)}
    # The last entry maps LEAF to itself.
    place = np.append(np.argsort(order), LEAF).astype(np.int32)
    return Tree(**parts | {"left": place[parts["left"]], "right": place[parts["right"]]})
