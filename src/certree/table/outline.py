"""Trees of cuts that are built in Python, and their way to arrays."""

from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from certree.model.tree import LEAF
from certree.table.from_cuts import CutTree
from certree.table.ranks import Cut, RankedTable


class Branch(Protocol):
    """An `Outline`, or a `Node` of the core."""

    @property
    def is_leaf(self) -> bool: ...
    @property
    def cut(self) -> Cut: ...
    @property
    def left(self) -> Self: ...
    @property
    def right(self) -> Self: ...


class Outline(NamedTuple):
    """It can stand in for a `Node`, which only one of the core's objectives can join."""

    cut: Cut = (LEAF, 0)
    sides: tuple["Outline", ...] = ()
    cost: float = 0.0
    is_positive: bool = False  # of a leaf whose class a search has chosen

    @property
    def is_leaf(self) -> bool:
        return not self.sides

    @property
    def left(self) -> "Outline":
        return self.sides[0]

    @property
    def right(self) -> "Outline":
        return self.sides[1]


def divided(rows: NDArray[Any], cut: Cut, ranked: RankedTable) -> tuple[int, int, int]:
    """Moves the rows of the left side to the front. Returns their number, and of each side the row
    that is nearest to the cut."""
    is_left, ranks = ranked.goes_left(rows, cut), ranked.ranks[cut[0]]
    left, right = rows[is_left], rows[~is_left]
    rows[:] = np.append(left, right)
    return len(left), left[ranks[left].argmax()], right[ranks[right].argmin()]


def flattened(root: Branch, ranked: RankedTable) -> tuple[CutTree, NDArray[np.uint32]]:
    """The tree as arrays, with left sides first, and all the rows sorted by leaf. No cut may have
    an empty side."""
    rows_by_leaf = np.arange(ranked.ranks.shape[1], dtype=np.uint32)
    lines: list[list[int]] = []

    def add(node: Branch, first: int, size: int) -> int:
        number = len(lines)
        lines.append([LEAF, LEAF, LEAF, 0, 0, first, size])
        if not node.is_leaf:
            n_left, *around = divided(rows_by_leaf[first : first + size], node.cut, ranked)
            sides = add(node.left, first, n_left), add(node.right, first + n_left, size - n_left)
            lines[number][:5] = node.cut[0], *sides, *around
        return number

    add(root, 0, len(rows_by_leaf))
    return CutTree(*np.array(lines, dtype=np.int32).T), rows_by_leaf
