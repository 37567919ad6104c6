"""A tree of cuts between ranks, without figures, as the searches hand it on."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from certree import _core
from certree.model.tree import LEAF
from certree.table.ranks import RankedTable

Cut = tuple[int, int]  # a rank column and a rank


class Split(NamedTuple):
    cut: Cut
    left: "Outline"
    right: "Outline"


# A leaf is 1 if it predicts the positive class, and otherwise 0.
Outline: TypeAlias = Split | int


def from_native(node: _core.Node) -> Outline:
    return 0 if node.is_leaf else Split(node.cut, from_native(node.left), from_native(node.right))


def from_nodes(nodes: Iterator[Cut]) -> Outline:
    """As `_core.search_coupled` lists them."""
    column, rank = next(nodes)
    return rank if column == LEAF else Split((column, rank), from_nodes(nodes), from_nodes(nodes))


def cuts_of(outline: Outline) -> list[Cut]:
    if isinstance(outline, int):
        return []
    return [outline.cut, *cuts_of(outline.left), *cuts_of(outline.right)]


def classes_of(outline: Outline) -> list[int]:
    if isinstance(outline, int):
        return [outline]
    return classes_of(outline.left) + classes_of(outline.right)


def with_classes(outline: Outline, classes: Iterator[int]) -> Outline:
    """Takes a class for each leaf, from left to right, and joins sibling leaves of one class."""
    if isinstance(outline, int):
        return next(classes)
    left, right = with_classes(outline.left, classes), with_classes(outline.right, classes)
    return left if isinstance(left, int) and left == right else Split(outline.cut, left, right)


def goes_left(ranked: RankedTable, cut: Cut, rows: NDArray[np.intp] | slice) -> NDArray[np.bool_]:
    column, rank = cut
    ranks = ranked.ranks[column, rows]
    return np.asarray(ranks == rank if ranked.by_level[column] else ranks <= rank)


def leaf_of_rows(outline: Outline, ranked: RankedTable) -> NDArray[np.intp]:
    """The leaves are numbered from left to right."""
    leaves = np.empty(ranked.ranks.shape[1], dtype=np.intp)
    pending, n_leaves = [(outline, np.arange(len(leaves)))], 0
    while pending:
        node, rows = pending.pop()
        if isinstance(node, int):
            leaves[rows], n_leaves = n_leaves, n_leaves + 1
        else:
            is_left = goes_left(ranked, node.cut, rows)
            pending += [(node.right, rows[~is_left]), (node.left, rows[is_left])]
    return leaves
