"""Grows one tree. Nodes are handled in batches, so that Python works per level, not per node."""

import heapq
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from certree.constraints.conditions import Floats
from certree.greedy.cuts import BEGIN, COLUMN, END, LEFT_BEGIN, LEFT_END, NO_COLUMN, Cutter
from certree.greedy.leaves import Leaves, Nodes, places_in
from certree.greedy.monotone_cutter import MonotoneCutter
from certree.greedy.plan import Plan
from certree.model.tree import LEAF, ValueTree
from certree.problems.ruled_set import RuledSet
from certree.table.from_cuts import CutTree, tree_from_cuts
from certree.table.monotone import made_monotone, without_level_splits

# The most nodes times columns in one cut search, which bounds its memory.
_BATCH_CELLS = 2**18
# Two leaves whose predictions and losses agree to this relative precision count as equal.
_SAME = 1e-11


class Growth:
    """Grows a tree. If `run` is interrupted once the root exists, `tree` gives the tree so far."""

    def __init__(self, plan: Plan, weights: Floats, random: np.random.Generator) -> None:
        """Rows of weight zero are left out."""
        self._plan = plan
        # A power of two scales without rounding, and keeps squared sums from overflowing.
        self._weight_unit = 2.0 ** np.frexp(weights.max())[1]
        self._weights = weights = weights / self._weight_unit
        self._order = plan.order[(weights > 0)[plan.order]].reshape(len(plan.order), -1)
        self._leaves = Leaves(plan, weights)
        cutter = MonotoneCutter if plan.columns.directions else Cutter
        self._cutter = cutter(plan, self._order, weights, self._leaves, random)

        capacity = 2 * self._order.shape[1]
        self.n_nodes = 0
        self._cuts = np.empty((capacity, 5), dtype=np.int64)
        self._depth = np.empty(capacity, dtype=np.int64)
        # By node: its left child (the right one is next), and the rows on each side of its cut.
        self._links = np.empty((capacity, 3), dtype=np.int32)
        self._weight, self._loss, self._saving = np.empty((3, capacity))
        self._value = np.empty((capacity, plan.targets.shape[1]))

    @property
    def n_cuts_solved(self) -> int:
        return self._cutter.n_solved

    @property
    def predictions(self) -> Floats:
        """The prediction of each node that has been added so far."""
        return self._value[: self.n_nodes]

    def run(self, report: Callable[[int], None] = lambda n_leaves: None) -> None:
        ready = self._find_cuts(*self._add_nodes(np.array([[0, self._order.shape[1]]]), 0))
        if (most := self._plan.max_leaves) is None:
            while len(ready):
                ready = self._split(ready)
                report(self.n_nodes // 2 + 1)
            return
        queue: list[tuple[float, int]] = []
        while self.n_nodes // 2 + 1 < most:
            for node in ready.tolist():
                heapq.heappush(queue, (-self._saving[node], node))
            if not queue:
                return
            ready = self._split(np.array([heapq.heappop(queue)[1]]))
            report(self.n_nodes // 2 + 1)

    def _split(self, parents: NDArray[np.intp]) -> NDArray[np.intp]:
        """Splits the parents at their best cuts, and returns the children that can be split."""
        cuts, order = self._cuts[parents], self._order
        below = order[cuts[:, COLUMN], cuts[:, LEFT_END] - 1]
        # A cut by level has no threshold, and may have no row above it.
        above = order[cuts[:, COLUMN], np.minimum(cuts[:, LEFT_END], cuts[:, END] - 1)]
        self._cutter.divide(cuts)
        middles = cuts[:, BEGIN] + cuts[:, LEFT_END] - cuts[:, LEFT_BEGIN]
        ranges = np.column_stack([cuts[:, BEGIN], middles, middles, cuts[:, END]]).reshape(-1, 2)
        children, nodes = self._add_nodes(ranges, self._depth[parents].repeat(2) + 1)
        self._links[parents] = np.column_stack([children[::2], below, above])
        return self._find_cuts(children, nodes)

    def _add_nodes(
        self, ranges: NDArray[np.int64], depths: NDArray[np.int64] | int
    ) -> tuple[NDArray[np.intp], Nodes]:
        begins, sizes = ranges[:, 0], ranges[:, 1] - ranges[:, 0]
        nodes = self._leaves.describe(self._order[0, places_in(begins, sizes)], sizes)
        new = self.n_nodes + np.arange(len(ranges))
        self._cuts[new, BEGIN], self._cuts[new, END] = ranges.T
        self._depth[new], self._links[new] = depths, LEAF
        self._weight[new], self._loss[new], self._value[new] = nodes.weight, nodes.loss, nodes.value
        self.n_nodes += len(new)
        return new, nodes

    def _find_cuts(self, numbers: NDArray[np.intp], nodes: Nodes) -> NDArray[np.intp]:
        """Stores the best cut of each node, and returns the nodes that have a legal one."""
        plan, begins, ends = self._plan, self._cuts[numbers, BEGIN], self._cuts[numbers, END]
        is_large = ends - begins >= max(plan.min_split, 2 * plan.min_leaf)
        chosen = np.flatnonzero(is_large & (self._depth[numbers] < plan.max_depth) & ~nodes.is_pure)
        size = 1 + _BATCH_CELLS // len(self._order)
        for start in range(0, len(chosen), size):
            batch = chosen[start : start + size]
            found = self._cutter.best_cuts(begins[batch], ends[batch], nodes.of(batch))
            self._cuts[numbers[batch], COLUMN:] = found[0][:, COLUMN:]
            self._saving[numbers[batch]] = found[1]
        return numbers[chosen].compress(self._cuts[numbers[chosen], COLUMN] != NO_COLUMN)

    def cut_of(self, node: int) -> tuple[tuple[int, int], int] | None:
        """Returns ((rank column, highest rank on the left), left child), or None for a leaf. The
        right child is the node after the left one."""
        left, below, _ = self._links[node].tolist()
        column = int(self._cuts[node, COLUMN])
        return (
            None if left == LEAF else ((column, int(self._plan.ranked.ranks[column, below])), left)
        )

    def tree(self) -> ValueTree:
        self._drop_needless_splits()
        plan, count = self._plan, self.n_nodes
        (left, below, above), cuts = self._links[:count].T, self._cuts[:count].astype(np.int32)
        is_split, sizes, weight = left != LEAF, cuts[:, END] - cuts[:, BEGIN], self._weight[:count]
        column, right = (np.where(is_split, part, LEAF) for part in (cuts[:, COLUMN], left + 1))
        cut_tree = CutTree(column, left, right, below, above, cuts[:, BEGIN], sizes)
        splits = tree_from_cuts(
            cut_tree, self._order[0], weight, plan.ranked, plan.values, plan.columns
        )
        per_target = plan.loss.loss_per_impurity / plan.targets.shape[1]
        tree = ValueTree(
            **vars(splits),
            node_rows=sizes.astype(np.int64),
            node_weight=weight * self._weight_unit,
            node_value=self._value[:count].copy(),
            node_loss=self._loss[:count] / weight * per_target,
        ).in_reading_order()
        if not plan.columns.directions:
            return tree
        parts = plan.values, plan.columns, plan.targets, self._weights, plan.rules
        data = RuledSet(*parts, loss=plan.loss).without_weightless_rows()
        return without_level_splits(made_monotone(tree, data), data)

    def _drop_needless_splits(self) -> None:
        """A split that saves nothing is made in case later ones do. This undoes it if none did."""
        lefts, value, loss = self._links[: self.n_nodes, 0], self._value, self._loss
        while True:
            splits = np.flatnonzero(lefts != LEAF)
            left, right = lefts[splits], lefts[splits] + 1
            sizes = np.maximum(abs(value[left]), abs(value[right])).max(axis=1)
            saves_nothing = loss[left] + loss[right] >= (1 - _SAME) * loss[splits]
            is_same = abs(value[left] - value[right]).max(axis=1) <= _SAME * sizes * saves_nothing
            is_needless = is_same & (lefts[left] == LEAF) & (lefts[right] == LEAF)
            if not is_needless.any():
                return
            splits, left, right = splits[is_needless], left[is_needless], right[is_needless]
            value[splits], loss[splits] = value[left], loss[left] + loss[right]
            lefts[splits] = LEAF
