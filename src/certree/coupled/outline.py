"""The cuts, classes and rows of the outlines that the searches hand on."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from certree.model.tree import LEAF
from certree.table.outline import Branch, Outline
from certree.table.ranks import Cut, RankedTable


def from_nodes(nodes: Iterator[Cut]) -> Outline:
    """As `_core.search_coupled` lists them."""
    column, rank = next(nodes)
    if column == LEAF:
        return Outline(is_positive=bool(rank))
    return Outline((column, rank), (from_nodes(nodes), from_nodes(nodes)))


def cuts_of(node: Branch) -> list[Cut]:
    return [] if node.is_leaf else [node.cut, *cuts_of(node.left), *cuts_of(node.right)]


def classes_of(node: Outline) -> list[bool]:
    return [node.is_positive] if node.is_leaf else classes_of(node.left) + classes_of(node.right)


def with_classes(node: Branch, classes: Iterator[bool]) -> Outline:
    """Takes a class for each leaf, from left to right, and joins sibling leaves of one class."""
    if node.is_leaf:
        return Outline(is_positive=next(classes))
    left, right = with_classes(node.left, classes), with_classes(node.right, classes)
    return left if left.is_leaf and left == right else Outline(node.cut, (left, right))


def leaf_of_rows(root: Branch, ranked: RankedTable) -> NDArray[np.intp]:
    """The leaves are numbered from left to right."""
    leaves = np.empty(ranked.ranks.shape[1], dtype=np.intp)
    pending, n_leaves = [(root, np.arange(len(leaves)))], 0
    while pending:
        node, rows = pending.pop()
        if node.is_leaf:
            leaves[rows], n_leaves = n_leaves, n_leaves + 1
        else:
            is_left = ranked.goes_left(rows, node.cut)
            pending += [(node.right, rows[~is_left]), (node.left, rows[is_left])]
    return leaves
