"""Trees of cuts that are built in Python, and their way to arrays."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree._core import Node
from certree.model.tree import LEAF
from certree.table.from_cuts import CutTree

Cut = tuple[int, int]  # a column of ranks, and a rank
Rows = NDArray[np.uint32]


class Outline(NamedTuple):
    """It can stand in for a `Node`, which only one of the core's objectives can join."""

    cost: float
    cut: Cut = (LEAF, 0)
    sides: tuple["Outline", ...] = ()

    @property
    def is_leaf(self) -> bool:
        return not self.sides

    @property
    def left(self) -> "Outline":
        return self.sides[0]

    @property
    def right(self) -> "Outline":
        return self.sides[1]


def flattened(
    root: Outline | Node,
    ranks: NDArray[np.uint32],
    goes_left: Callable[[Rows, Cut], NDArray[np.bool_]],
) -> tuple[CutTree, Rows]:
    """The tree as arrays, and all the rows sorted by leaf. No cut may have an empty side."""
    rows_by_leaf, lines = np.arange(ranks.shape[1], dtype=np.uint32), []

    def add(node: Outline | Node, first: int, size: int) -> int:
        number = len(lines)
        lines.append([LEAF, LEAF, LEAF, 0, 0, first, size])
        if not node.is_leaf:
            rows, own = rows_by_leaf[first : first + size], ranks[node.cut[0]]
            is_left = goes_left(rows, node.cut)
            left, right = rows[is_left], rows[~is_left]
            rows[:] = np.append(left, right)
            around = left[own[left].argmax()], right[own[right].argmin()]
            sides = add(node.left, first, len(left)), add(node.right, first + len(left), len(right))
            lines[number][:5] = node.cut[0], *sides, *around
        return number

    add(root, 0, len(rows_by_leaf))
    return CutTree(*np.array(lines, dtype=np.int32).T), rows_by_leaf
