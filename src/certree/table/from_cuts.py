"""Converts a tree of cuts between ranks to a tree of tests on the columns' values."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree.model.columns import Columns
from certree.model.tree import FEW_LEVELS, LEAF, NO_LEVEL, Tree
from certree.table.ranks import RankedTable
from certree.table.thresholds import thresholds_between, thresholds_between_dates


class CutTree(NamedTuple):
    """A tree as arrays by node, with each parent before its children."""

    rank_column: NDArray[np.int32]
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    row_below: NDArray[np.int32]  # the row with the highest rank on the left
    row_above: NDArray[np.int32]  # the row with the lowest on the right
    first_row: NDArray[np.int32]  # where the node's rows start, among rows sorted by leaf
    n_rows: NDArray[np.int32]

    def splits_from_the_bottom(self) -> list[NDArray[np.int32]]:
        """Returns the splits grouped by depth, deepest first."""
        by_depth, nodes = [], np.zeros(1, dtype=np.int32)
        while len(splits := nodes[self.left[nodes] != LEAF]):
            by_depth.append(splits)
            nodes = np.concatenate([self.left[splits], self.right[splits]])
        return by_depth[::-1]


def tree_from_cuts(
    cuts: CutTree,
    rows_by_leaf: NDArray[np.uint32],
    node_weight: NDArray[np.float64],
    ranked: RankedTable,
    values: NDArray[np.float64],
    columns: Columns,
) -> Tree:
    """The nodes keep their numbers, but a split by level may swap its two children."""
    is_split = cuts.rank_column != LEAF
    tree = Tree(
        feature=np.where(is_split, ranked.source[cuts.rank_column], LEAF),
        threshold=np.full(len(is_split), -np.inf),
        levels=np.full((len(is_split), FEW_LEVELS - 1), NO_LEVEL, dtype=np.int32),
        # Values that no training row of a node had go to its heavier side.
        missing_left=is_split & (node_weight[cuts.left] > node_weight[cuts.right]),
        left=cuts.left.copy(),
        right=cuts.right.copy(),
    )

    def sides(node: int) -> list[NDArray[np.float64]]:
        return [
            values[rows_by_leaf[cuts.first_row[child] :][: cuts.n_rows[child]], tree.feature[node]]
            for child in (cuts.left[node], cuts.right[node])
        ]

    splits = np.flatnonzero(is_split)
    kinds = [columns.type_of(column).kind for column in tree.feature[splits].tolist()]
    for kind in set(kinds) - {"category"}:
        nodes = splits[[own == kind for own in kinds]]
        below, above = (
            values[rows[nodes], tree.feature[nodes]] for rows in (cuts.row_below, cuts.row_above)
        )
        present = ~np.isnan(below) & ~np.isnan(above)
        tree.threshold[nodes[present]] = _thresholds(kind, below[present], above[present])

    for node in splits.tolist() if columns.types else []:
        column = columns.type_of(tree.feature[node])
        if column.kind == "category":
            names_right = tree.missing_left[node] and not ranked.by_level[cuts.rank_column[node]]
            _name_side(tree, node, sides(node)[int(names_right)], bool(names_right))
        elif column.has_missing:
            _route_missing(tree, node, [np.isnan(side) for side in sides(node)])
    return tree


def _thresholds(
    kind: str, below: NDArray[np.float64], above: NDArray[np.float64]
) -> NDArray[np.floating[Any]]:
    if kind == "ordered":
        return (below + above) // 2
    return (thresholds_between_dates if kind == "date" else thresholds_between)(below, above)


def _name_side(tree: Tree, node: int, values: NDArray[np.float64], is_right: bool) -> None:
    """Makes the node's test a list of one side's levels, and makes that side the left one."""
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
