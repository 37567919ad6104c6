"""The training table as the coupled search sees it, and the way from an outline to a tree."""

import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from certree.coupled.outline import cuts_of
from certree.losses.base import Floats
from certree.model.tree import LEAF, Tree
from certree.problems.ruled_set import Data
from certree.table.class_tree import class_tree
from certree.table.from_cuts import CutTree, tree_from_cuts
from certree.table.level_orders import NO_POOL
from certree.table.monotone import made_monotone
from certree.table.outline import Branch, divided, flattened
from certree.table.ranks import Cut, RankedTable, group_identical_rows
from certree.table.training_set import TrainingSet
from certree.table.value_tree import value_tree

Rows = NDArray[np.intp]
_NO_RANK = -1
MOST_OTHER_CHOICES = 4  # as in the core


class SearchTable:
    def __init__(self, data: Data, min_leaf: int, n_threads: int) -> None:
        self.ranked, self.min_leaf, self.n_threads = data.ranked(n_threads), min_leaf, n_threads
        self.data = replace(data, ranks=self.ranked)
        self.weights = np.ones(len(data.values)) if data.weights is None else data.weights

    def freed(self) -> Self:
        """Without directions. The ranks stay as they are, and so does `missing_as`."""
        free = copy.copy(self)
        free.data = replace(self.data, columns=self.data.columns.without_directions())
        vars(free).pop("column_orders", None)
        return free

    @cached_property
    def merged_rows(self) -> NDArray[np.int64]:
        """Rows that agree in every feature share a number, unless a leaf minimum counts them."""
        if self.min_leaf > 1:
            return np.arange(len(self.weights))
        return group_identical_rows(self.ranked.ranks)

    def leaf_sums(self, n_rows: int, **fields: Floats) -> Floats:
        """The core's `LeafSums` of each merged row and ghost. The fields not given are 0."""
        widths = {"weight": 1, "targets": 1, "squares": 1, "cost": 2, "relaxed": 2}
        widths["other_choices"] = MOST_OTHER_CHOICES
        parts = [fields.get(name, np.zeros((n_rows, width))) for name, width in widths.items()]
        sums = np.column_stack(parts)
        if self.min_leaf > 1:
            sums = np.vstack([sums, np.zeros_like(sums)])
        return np.column_stack([np.ones(len(sums)), sums])

    @cached_property
    def merged_ranks(self) -> RankedTable:
        return self.ranks_of(np.unique(self.merged_rows, return_index=True)[1])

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

    def tree_of(self, outline: Branch, *, has_fixed_tests: bool = False) -> Any:
        """With the best monotone values. Its classes are not those of the outline.

        A test is usually fitted to its node's own rows. With `has_fixed_tests`, a cut becomes the
        same test in any node, as the search for monotone trees takes it to.
        """
        cuts, rows = flattened(outline, self.ranked)
        tests = None
        if has_fixed_tests and not outline.is_leaf:
            tests = self._fixed_tests(cuts, cuts_of(outline))
        finish: Any = class_tree if isinstance(self.data, TrainingSet) else value_tree
        return made_monotone(finish(cuts, rows, self.ranked, self.data, tests=tests), self.data)

    def _fixed_tests(self, cuts: CutTree, cuts_in_order: list[Cut]) -> Tree:
        """Makes each test as if its node had all the rows. A value that no row has then goes where
        the column's typical row does, and so can add no way to break monotonicity."""
        n_rows, splits = len(self.weights), np.flatnonzero(cuts.left != LEAF)
        cuts = CutTree(*(part.copy() for part in cuts))._replace(
            first_row=cuts.first_row.astype(np.int64)
        )
        copies = np.tile(np.arange(n_rows, dtype=np.uint32), (len(splits), 1))
        is_heavier = np.zeros(len(cuts.left))
        for count, (node, cut, rows) in enumerate(zip(splits, cuts_in_order, copies, strict=True)):
            n_left, cuts.row_below[node], cuts.row_above[node] = divided(rows, cut, self.ranked)
            children = [cuts.left[node], cuts.right[node]]
            cuts.first_row[children] = count * n_rows, count * n_rows + n_left
            cuts.n_rows[children] = n_left, n_rows - n_left
            is_typical = self._typical_row(self.ranked.source[cut[0]]) in rows[:n_left]
            is_heavier[children] = is_typical, not is_typical
        values, columns = self.data.values, self.data.columns
        return tree_from_cuts(cuts, copies.ravel(), is_heavier, self.ranked, values, columns)

    def _typical_row(self, source: int) -> int:
        """A row of a category's heaviest level, or with another column's median."""
        ranks = self.ranked.ranks[self.ranked.source.searchsorted(source)]
        weights = np.bincount(ranks, self.weights)
        is_category = self.data.columns.type_of(source).kind == "category"
        rank = weights.argmax() if is_category else weights.cumsum().searchsorted(weights.sum() / 2)
        return int((ranks == rank).argmax())
