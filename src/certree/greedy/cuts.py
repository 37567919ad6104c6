"""Finds each node's best cut. The core scans the cuts, and asks here for the projections it needs.

A cut is a row of five numbers: its node's range in the sorted columns, its column, and the range of
its left side in that column.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from certree import _core
from certree.constraints.conditions import Floats
from certree.greedy.leaves import Leaves, Nodes
from certree.greedy.plan import Plan

BEGIN, END, COLUMN, LEFT_BEGIN, LEFT_END = range(5)
NO_COLUMN = -1
# Two cuts tie if their losses differ by less than this fraction of their node's loss.
_TIE_WIDTH = 1e-10
# SCIP's choice stands unless the best cut is better by more than this share.
_MIP_TIE_WIDTH = 1e-9

Cuts = NDArray[np.int64]


class Cutter:
    def __init__(
        self,
        plan: Plan,
        order: NDArray[np.uint32],
        weights: Floats,
        leaves: Leaves,
        random: np.random.Generator,
    ) -> None:
        self._plan, self._order, self._weights = plan, order, weights
        self._leaves, self._random = leaves, random
        self._heeds_rules = plan.split_search != "repair" and bool(plan.rules.texts)
        self.n_solved = 0
        self._search = _core.CutSearch(
            ranks=plan.ranked.ranks,
            by_level=plan.ranked.by_level,
            targets=plan.targets,
            weights=weights,
            order=order,
            criterion=_core.Criterion[plan.loss.cut_statistic],
            excess=self._kind_of_excess(),
            min_leaf=plan.min_leaf,
        )

    def _kind_of_excess(self) -> _core.Excess:
        if not self._heeds_rules:
            return _core.Excess.zero
        if self._plan.loss.is_bregman and self._leaves.feasible.is_convex:
            return _core.Excess.convex
        if self._plan.loss.is_squared_distance:
            return _core.Excess.distance
        return _core.Excess.unknown

    def divide(self, cuts: Cuts) -> None:
        """Moves the rows of each left side to the front of its node."""
        self._search.divide(cuts)

    def best_cuts(
        self, begins: NDArray[np.int64], ends: NDArray[np.int64], nodes: Nodes
    ) -> tuple[Cuts, Floats]:
        """Returns each node's best cut and the loss it saves; `NO_COLUMN` if none is legal."""
        n_features, n_tried = self._plan.columns.count, self._plan.n_features_tried
        turns = np.zeros((len(begins), n_features), dtype=np.intp)
        if n_tried < n_features:
            turns = self._random.permuted(turns + np.arange(n_features) // n_tried, axis=1)
        cuts, saved = np.full((len(begins), 5), NO_COLUMN), np.zeros(len(begins))
        # A node draws further features for as long as those it has tried allow no cut.
        for turn in range(turns.max() + 1):
            if not len(rest := np.flatnonzero(cuts[:, COLUMN] == NO_COLUMN)):
                break
            allowed = (turns[rest] == turn)[:, self._plan.ranked.source]
            own = nodes.of(rest)
            cuts[rest], saved[rest] = self._search_among(allowed, begins[rest], ends[rest], own)
        return cuts, saved

    def _search_among(
        self,
        allowed: NDArray[np.bool_],
        begins: NDArray[np.int64],
        ends: NDArray[np.int64],
        nodes: Nodes,
    ) -> tuple[Cuts, Floats]:
        search = self._search
        whole = nodes.floor + nodes.weight * nodes.excess if self._heeds_rules else nodes.floor
        margins = _TIE_WIDTH * whole + self._plan.loss.cut_rounding(nodes.weight, nodes.centre)
        search.start(begins, ends, nodes.centre, margins, allowed.astype(np.uint8))
        search.tell(nodes.excess, nodes.slopes)
        # SCIP is offered every cut, so they are listed before the search prunes any.
        is_mip = self._plan.split_search == "mip"
        candidates = list(map(search.candidates, range(len(begins)))) if is_mip else []
        while len((question := search.ask())[0]):
            cuts, centres = question
            _, excess, slopes = self._leaves.solve(centres, partial(self._side, cuts))
            search.tell(excess, slopes)
            self.n_solved += len(cuts)
        cuts, after = search.best()
        cuts, after = cuts.copy(), after[:, 0].copy()
        for node, (own, floors) in enumerate(candidates):
            if len(own) and (found := self._by_mip(own, floors[:, 0], nodes.of(node))):
                # SCIP's tolerances can hide a better cut, so its choice must match the best.
                cut, loss = found
                if loss <= after[node] + _MIP_TIE_WIDTH * whole[node]:
                    cuts[node], after[node] = cut, loss
        return cuts, whole - after

    def _side(self, cuts: Cuts, side: int) -> NDArray[np.uint32]:
        """Returns the rows of one side. Cut i has the left side 2i and the right side 2i + 1."""
        begin, end, column, left_begin, left_end = cuts[side // 2]
        rows: NDArray[np.uint32] = self._order[column]
        if side % 2 == 0:
            return rows[left_begin:left_end]
        return np.concatenate([rows[begin:left_begin], rows[left_end:end]])

    def _by_mip(self, cuts: Cuts, floors: Floats, node: Nodes) -> tuple[Cuts, float] | None:
        """Returns the cut that SCIP picks and its recomputed loss, or None if it picks none."""
        from certree.constraints.scip import suggestion
        from certree.greedy.mip import split_program

        program = partial(
            split_program,
            self._leaves.feasible,
            [(cut[COLUMN], *cut[LEFT_BEGIN:] - cut[BEGIN]) for cut in cuts],
            floors,
            self._order[:, cuts[0, BEGIN] : cuts[0, END]],
            self._plan.targets,
            self._weights,
            node,
        )
        if (best := suggestion(program)) is None:
            return None
        left, right = (self._side(cuts[[best]], side) for side in range(2))
        sides = self._leaves.describe(np.append(left, right), np.array([len(left), len(right)]))
        return cuts[best], float((sides.floor + sides.weight * sides.excess).sum())
