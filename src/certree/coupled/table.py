"""The training table as the coupled search sees it, and the way from an outline to a tree."""

import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from certree.coupled.outline import Cut, Outline, goes_left
from certree.model.tree import LEAF, Tree
from certree.problems.ruled_set import Data
from certree.table.class_tree import class_tree
from certree.table.from_cuts import CutTree, tree_from_cuts
from certree.table.level_orders import NO_POOL
from certree.table.monotone import made_monotone
from certree.table.ranks import RankedTable, group_identical_rows
from certree.table.training_set import TrainingSet
from certree.table.value_tree import value_tree

Rows = NDArray[np.intp]
_NO_RANK = -1


class SearchTable:
    def __init__(self, data: Data, n_threads: int) -> None:
        self.data, self.n_threads = data, n_threads
        self.ranked = data.ranked(n_threads)
        self.weights = np.ones(len(data.values)) if data.weights is None else data.weights

    def freed(self) -> Self:
        """Without directions. The ranks stay as they are, and so does `missing_as`."""
        columns, free = self.data.columns, copy.copy(self)
        types = {place: replace(own, direction=0) for place, own in columns.types.items()}
        free.data = replace(self.data, columns=replace(columns, types=types))
        vars(free).pop("column_orders", None)
        return free

    @cached_property
    def identical_rows(self) -> NDArray[np.int64]:
        return group_identical_rows(self.ranked.ranks)

    def ranks_of(self, rows: Rows) -> RankedTable:
        return replace(self.ranked, ranks=np.ascontiguousarray(self.ranked.ranks[:, rows]))

    @cached_property
    def column_orders(self) -> NDArray[np.int64]:
        """By rank column, the fields of the core's `ColumnOrder`."""
        ranked, lines = self.ranked, []
        for place, (ranks, source) in enumerate(zip(ranked.ranks, ranked.source, strict=True)):
            own = self.data.columns.type_of(source)
            missing, unseen, is_category = _NO_RANK, _NO_RANK, own.kind == "category"
            if is_category:
                pool = ranked.pool_rank[place]
                unseen = ranks[self._typical_row(source)] if pool == NO_POOL else pool
            elif own.has_missing and not own.missing_as:
                missing = ranks[np.isnan(self.data.values[:, source]).argmax()]
            n_present = int(ranks.max()) + (missing == _NO_RANK)
            lines.append([source, own.direction, missing, n_present, is_category, unseen])
        return np.array(lines, dtype=np.int64)

    def tree_of(self, outline: Outline, *, has_fixed_tests: bool = False) -> Any:
        """With the best monotone values. Its classes are not those of the outline.

        A test is usually fitted to its node's own rows. With `has_fixed_tests`, a cut becomes the
        same test in any node, as the search for monotone trees takes it to.
        """
        nodes: list[list[int]] = []
        leaves: list[Rows] = []

        def add(node: Outline, rows: Rows, first: int) -> int:
            number = len(nodes)
            nodes.append([LEAF, LEAF, LEAF, 0, 0, first, len(rows)])
            if isinstance(node, int):
                leaves.append(rows)
                return number
            left, right, *nearest = self._sides(node.cut, rows)
            children = add(node.left, left, first), add(node.right, right, first + len(left))
            nodes[number][:5] = node.cut[0], *children, *nearest
            cuts_by_node[number] = node.cut
            return number

        cuts_by_node: dict[int, Cut] = {}
        add(outline, np.arange(len(self.weights)), 0)
        cuts = CutTree(*np.array(nodes, dtype=np.int32).T)
        tests = self._fixed_tests(cuts, cuts_by_node) if has_fixed_tests and cuts_by_node else None
        finish: Any = class_tree if isinstance(self.data, TrainingSet) else value_tree
        rows = np.concatenate(leaves).astype(np.uint32)
        return made_monotone(finish(cuts, rows, self.ranked, self.data, tests=tests), self.data)

    def _sides(self, cut: Cut, rows: Rows) -> tuple[Rows, Rows, int, int]:
        """The rows on each side, and of each side the row that is nearest to the cut."""
        is_left, ranks = goes_left(self.ranked, cut, rows), self.ranked.ranks[cut[0]]
        left, right = rows[is_left], rows[~is_left]
        return left, right, int(left[ranks[left].argmax()]), int(right[ranks[right].argmin()])

    def _fixed_tests(self, cuts: CutTree, cuts_by_node: dict[int, Cut]) -> Tree:
        """Makes each test as if its node had all the rows. A value that no row has then goes where
        the column's typical row does, and so can add no way to break monotonicity."""
        cuts = CutTree(*(part.astype(np.int64) for part in cuts))
        everyone, sides, is_heavier = np.arange(len(self.weights)), [], np.zeros(len(cuts.left))
        for count, (node, cut) in enumerate(cuts_by_node.items()):
            left, right, cuts.row_below[node], cuts.row_above[node] = self._sides(cut, everyone)
            children, first = [cuts.left[node], cuts.right[node]], count * len(everyone)
            cuts.first_row[children] = first, first + len(left)
            cuts.n_rows[children] = len(left), len(right)
            is_typical = self._typical_row(self.ranked.source[cut[0]]) in left
            is_heavier[children] = is_typical, not is_typical
            sides += [left, right]
        cuts = cuts._replace(left=cuts.left.astype(np.int32), right=cuts.right.astype(np.int32))
        rows, data = np.concatenate(sides).astype(np.uint32), self.data
        return tree_from_cuts(cuts, rows, is_heavier, self.ranked, data.values, data.columns)

    def _typical_row(self, source: int) -> int:
        """A row of a category's heaviest level, or with another column's median."""
        ranks = self.ranked.ranks[self.ranked.source.searchsorted(source)]
        weights = np.bincount(ranks, self.weights)
        is_category = self.data.columns.type_of(source).kind == "category"
        rank = weights.argmax() if is_category else weights.cumsum().searchsorted(weights.sum() / 2)
        return int((ranks == rank).argmax())
