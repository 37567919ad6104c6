"""What `_core.Brancher` does to the rows of one node, for nodes whose predictions have bounds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree._core import Shape
from certree.greedy.bounded_cuts import BoundedNodes, MeanLoss, ScoredCuts
from certree.greedy.monotone_table import MonotoneTable
from certree.problems.incumbent import Stop
from certree.table.outline import Outline
from certree.table.ranks import Cut

# "clipped" holds the sides' values within the bounds. "strict" allows only cuts whose sides' means
# are within them, as scikit-learn does. "none" only keeps the sides of each cut in order, so its
# costs are too low wherever the refit must pool leaves.
Bounds = Literal["clipped", "strict", "none"]


@dataclass(frozen=True, eq=False)
class BoundedRows:
    table: MonotoneTable
    order: NDArray[np.uint32]  # the rows of each rank column, by rank
    low: float
    high: float

    @property
    def size(self) -> int:
        return len(self.order[0])

    @property
    def features(self) -> int:
        return len(self.order)

    @cached_property
    def figures(self) -> "_Figures":
        table, rows = self.table, self.order[0]
        targets, weights = table.targets[rows], table.weights[rows]
        weight = weights.sum()
        mean = min(max(weights @ targets / weight, targets.min()), targets.max())
        as_leaf = table.loss(targets, np.array([min(max(mean, self.low), self.high)]))
        apart = table.loss(targets, targets.clip(self.low, self.high))
        return _Figures(weight, mean, float(weights @ as_leaf), float(weights @ apart))


class _Figures(NamedTuple):
    weight: float
    mean: float
    loss: float  # as one leaf
    least_loss: float  # if each row had a leaf of its own


class BoundedBrancher:
    margin = 1e-12  # a split must save this share of its node's cost

    def __init__(self, table: MonotoneTable, criterion: str, bounds: Bounds, stop: Stop) -> None:
        self._table, self._bounds, self._stop = table, bounds, stop
        self._impurity = table.impurity(criterion)
        self.all_rows = BoundedRows(table, table.order, *table.allowed_range)

    def join(self, cut: Cut, left: Outline, right: Outline) -> Outline:
        return Outline(cut, (left, right), left.cost + right.cost + self._table.split_cost)

    def outlook(self, rows: BoundedRows, shape: Shape) -> tuple[Outline, float]:
        """The rows as one leaf, and a lower bound on every tree for them within their bounds."""
        leaf = Outline(cost=rows.figures.loss)
        if not shape.depth or rows.size < 2 * self._table.min_leaf:
            return leaf, leaf.cost
        return leaf, min(leaf.cost, rows.figures.least_loss + self._table.split_cost)

    def cuts(
        self, rows: BoundedRows, per_column: int, begin: int, end: int
    ) -> list[tuple[Cut, float]]:
        """A slice of the cuts with their scores, best first. Each column has the best cut of each
        of `per_column` equal parts of its rows."""
        return self._scored(rows, self._impurity, per_column, slice(begin, end))

    def _scored(
        self, rows: BoundedRows, loss: MeanLoss, per_column: int, chosen: slice
    ) -> list[tuple[Cut, float]]:
        weight, mean, *_ = rows.figures
        by_node: Any = np.array([[weight], [mean], [rows.low], [rows.high]])
        node, parts = BoundedNodes(rows.order, np.array([rows.size]), *by_node), []
        may_clip = self._bounds != "strict"
        for found in self._table.scorer.scans(node, loss, np.arange(rows.features), may_clip):
            if self._stop.stopped:
                return []
            groups = found.column * per_column + (found.end - 1) * per_column // rows.size
            parts.append(found.best_by(groups))
        found = ScoredCuts.joined(parts)
        found = found.of((-found.gain).argsort(kind="stable")[chosen])
        ranks = self._table.ranked.ranks[found.column, rows.order[found.column, found.end - 1]]
        cuts = zip(found.column.tolist(), ranks.tolist(), strict=True)
        return list(zip(cuts, (found.gain.clip(0) / weight).tolist(), strict=True))

    def split(self, rows: BoundedRows, cut: Cut) -> tuple[BoundedRows, BoundedRows]:
        table, column = self._table, cut[0]
        is_left = table.ranked.goes_left(rows.order, cut)
        orders = [rows.order[side].reshape(rows.features, -1) for side in (is_left, ~is_left)]
        low, high = np.full((2, 1), rows.low), np.full((2, 1), rows.high)
        if self._bounds != "none" and table.has_direction(column):
            means = np.array([[table.mean_of(order[0])] for order in orders])
            around = np.array([[orders[0][column, -1]], [orders[1][column, 0]]])
            low, high = table.scorer.handed_down(np.array([column]), around, means, low[0], high[0])
        left, right = map(BoundedRows, [table] * 2, orders, low[:, 0], high[:, 0])
        return left, right

    def greedy(self, rows: BoundedRows, shape: Shape) -> Outline:
        """The best pruning of the tree that always takes the best-scored cut. If stopped, the
        unfinished nodes are leaves."""
        return self._prunings(rows, shape.depth, shape)[-1]

    def leaves_on_left(self, left: BoundedRows, right: BoundedRows, shape: Shape) -> int:
        """How many of the shape's leaves go left, if they go where greedy subtrees gain most."""
        on_left, on_right = (self._prunings(side, shape.depth - 1, shape) for side in (left, right))

        def cost_then_imbalance(leaves: int) -> tuple[float, int]:
            others = shape.leaves - leaves
            return on_left[:leaves][-1].cost + on_right[:others][-1].cost, abs(leaves - others)

        fewest = shape.fewest_on_a_side
        return min(range(fewest, shape.leaves - fewest + 1), key=cost_then_imbalance)

    def _prunings(self, rows: BoundedRows, depth: int, limits: Shape) -> list[Outline]:
        """Under a leaf limit, the best pruning of at most one leaf, of two, and so on. Without a
        limit, only the best of all."""
        leaf, floor = self.outlook(rows, Shape(depth))
        if leaf.cost <= floor:
            return [leaf]
        # No split follows the last one, so the loss itself can judge it.
        loss = self._impurity if depth > 1 else self._table.loss
        if not (best := self._scored(rows, loss, 1, slice(1))):
            return [leaf]
        cut, sides = best[0][0], list(self.split(rows, best[0][0]))
        del rows  # so that a deep path does not hold a copy of the rows for each level
        left, right = (self._prunings(sides.pop(0), depth - 1, limits) for _ in range(2))

        def better(tree: Outline, other: Outline) -> Outline:
            return other if other.cost < tree.cost * (1 - self.margin) else tree

        if not limits.limits_leaves:
            return [better(leaf, self.join(cut, left[-1], right[-1]))]
        trees = [leaf]
        for total in range(min(len(left) + len(right), limits.leaves) - 1):
            shares = range(max(0, total - len(right) + 1), min(total + 1, len(left)))
            at = min(shares, key=lambda at: left[at].cost + right[total - at].cost)
            trees.append(better(trees[-1], self.join(cut, left[at], right[total - at])))
        return trees
