"""Finds each node's best cut where columns have directions."""

import numpy as np
from numpy.typing import NDArray

from certree.constraints.deadline import check_deadline
from certree.greedy.bounded_cuts import BoundedNodes, CutScorer, ScoredCuts
from certree.greedy.cuts import BEGIN, COLUMN, END, LEFT_BEGIN, LEFT_END, NO_COLUMN, Cuts, Cutter
from certree.greedy.leaves import Leaves, Nodes, places_in
from certree.greedy.plan import Plan
from certree.losses.base import Floats


class MonotoneCutter(Cutter):
    """It keeps the bounds of each leaf under the place where that leaf's rows begin."""

    def __init__(
        self,
        plan: Plan,
        order: NDArray[np.uint32],
        weights: Floats,
        leaves: Leaves,
        random: np.random.Generator,
    ) -> None:
        super().__init__(plan, order, weights, leaves, random)
        self._targets = plan.targets[:, 0]
        self._scorer = CutScorer(
            plan.ranked, plan.values, plan.columns, self._targets, weights, plan.min_leaf
        )
        bounds = plan.rules.allowed_range if self._heeds_rules else (-np.inf, np.inf)
        self._low, self._high = (np.full(order.shape[1], bound) for bound in bounds)

    def divide(self, cuts: Cuts) -> None:
        begins, columns = cuts[:, BEGIN], cuts[:, COLUMN]
        # A cut by level has no direction, and may have no row above it.
        around = [cuts[:, LEFT_END] - 1, np.minimum(cuts[:, LEFT_END], cuts[:, END] - 1)]
        rows_around = self._order[columns, np.stack(around)]
        super().divide(cuts)
        middles = begins + cuts[:, LEFT_END] - cuts[:, LEFT_BEGIN]
        starts = np.stack([begins, middles])
        sizes = (np.stack([middles, cuts[:, END]]) - starts).ravel()
        rows, firsts = self._order[0, places_in(starts.ravel(), sizes)], sizes.cumsum() - sizes
        sums = np.add.reduceat(self._weights[rows] * self._targets[rows], firsts)
        means = (sums / np.add.reduceat(self._weights[rows], firsts)).reshape(2, -1)
        self._low[starts], self._high[starts] = self._scorer.handed_down(
            columns, rows_around, means, self._low[begins], self._high[begins]
        )

    def _search_among(
        self,
        allowed: NDArray[np.bool_],
        begins: NDArray[np.int64],
        ends: NDArray[np.int64],
        nodes: Nodes,
    ) -> tuple[Cuts, Floats]:
        sizes = ends - begins
        places = places_in(begins, sizes)
        bounds = self._low[begins], self._high[begins]
        batch = BoundedNodes(
            self._order[:, places], sizes, nodes.weight, nodes.centre[:, 0], *bounds
        )
        columns, parts = np.flatnonzero(allowed.any(axis=0)), []
        for found in self._scorer.scans(batch, self._plan.loss.impurities, columns):
            check_deadline()
            parts.append(found.best_by(found.column * len(begins) + found.node))
        cuts, saved = np.full((len(begins), 5), NO_COLUMN), np.zeros(len(begins))
        if parts:
            found = ScoredCuts.joined(parts)
            found = found.of(allowed[found.node, found.column])
            found = found.of(found.node.argsort(kind="stable"))
            node, column, begin, end, gain = found.best_by(found.node)
            left_side = places[begin], places[end - 1] + 1
            cuts[node] = np.column_stack([begins[node], ends[node], column, *left_side])
            saved[node] = gain
        return cuts, saved
