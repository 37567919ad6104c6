"""Converts a tree of cuts between ranks to a tree of tests on the columns' values."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree.model.columns import Columns
from certree.model.level_lists import LevelLists
from certree.model.tree import LEAF, Tree
from certree.table.level_orders import NO_POOL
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
        levels=LevelLists(np.zeros(len(is_split) + 1, dtype=np.int64), np.zeros(0, dtype=np.int32)),
        # Values that no training row of a node had go to its heavier side.
        missing_left=is_split & (node_weight[cuts.left] > node_weight[cuts.right]),
        left=cuts.left.copy(),
        right=cuts.right.copy(),
    )

    def sides(node: int, by_row: NDArray[Any]) -> list[NDArray[Any]]:
        return [
            by_row[rows_by_leaf[cuts.first_row[child] :][: cuts.n_rows[child]]]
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

    def names_right(node: int) -> bool:
        """All the levels that a split does not name go to its other side. That is the rest beside
        one level, or else the side with the pooled levels, or else the heavier side."""
        rank_column = cuts.rank_column[node]
        if ranked.by_level[rank_column]:
            return False
        if (pool := ranked.pool_rank[rank_column]) != NO_POOL:
            on_left, on_right = (pool in side for side in sides(node, ranked.ranks[rank_column]))
            if on_left or on_right:
                return on_left
        return bool(tree.missing_left[node])

    n_named, named = tree.levels.sizes, [tree.levels.places]
    for node in splits.tolist() if columns.types else []:
        column, by_row = columns.type_of(tree.feature[node]), values[:, tree.feature[node]]
        if column.kind == "category":
            is_right = names_right(node)
            side = sides(node, by_row)[int(is_right)]
            named.append(np.unique(side[~np.isnan(side)]).astype(np.int32))
            n_named[node] = len(named[-1])
            _put_on_left(tree, node, is_right, has_missing=bool(np.isnan(side).any()))
            continue
        if column.missing_as:
            tree.missing_left[node] = column.missing_as == "lowest"
        if column.has_missing:
            _route_missing(tree, node, [np.isnan(side) for side in sides(node, by_row)])
    return replace(tree, levels=LevelLists.of_sizes(n_named, np.concatenate(named)))


def _thresholds(
    kind: str, below: NDArray[np.float64], above: NDArray[np.float64]
) -> NDArray[np.floating[Any]]:
    if kind == "ordered":
        return (below + above) // 2
    return (thresholds_between_dates if kind == "date" else thresholds_between)(below, above)


def _put_on_left(tree: Tree, node: int, is_right: bool, has_missing: bool) -> None:
    """Makes the side that the node's test names the left one."""
    tree.missing_left[node] = has_missing
    if is_right:
        tree.left[node], tree.right[node] = tree.right[node], tree.left[node]


def _route_missing(tree: Tree, node: int, missing_by_side: list[NDArray[np.bool_]]) -> None:
    for is_right, is_missing in enumerate(missing_by_side):
        if is_missing.all():
            _put_on_left(tree, node, bool(is_right), has_missing=True)
        elif is_missing.any():
            tree.missing_left[node] = not is_right
