"""What nodes would predict as leaves, and at what loss."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree.constraints.conditions import Floats
from certree.constraints.deadline import check_deadline
from certree.constraints.goals import Means, Rows
from certree.greedy.plan import Plan

# The rows times targets at which a batch of leaves under absolute error is full.
_BATCH_CELLS = 2**19


class Nodes(NamedTuple):
    """A batch of nodes, with one entry for each. Losses are weighted sums of impurities."""

    weight: Floats
    is_pure: NDArray[np.bool_]
    centre: Floats  # the best prediction, were there no rules
    floor: Floats  # its loss
    excess: Floats  # the least that the rules add to that, per weight
    slopes: Floats  # of the excess, as the centre moves
    optimum: Floats  # the best allowed prediction
    value: Floats  # that, or the medoid
    loss: Floats

    def of(self, chosen: NDArray[np.intp] | int) -> "Nodes":
        return Nodes._make(part[chosen] for part in self)


def places_in(begins: NDArray[np.int64], sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """All the places of some ranges, end to end."""
    return np.asarray(np.arange(sizes.sum()) + (begins - (sizes.cumsum() - sizes)).repeat(sizes))


class Leaves:
    def __init__(self, plan: Plan, weights: Floats) -> None:
        self._plan, self._weights = plan, weights
        self.feasible = plan.rules.feasible_set(plan.criterion)

    def solve(
        self, centres: Floats, rows_of: Callable[[int], NDArray[np.uint32]]
    ) -> tuple[Floats, Floats, Floats]:
        """Returns the `optimum`, `excess` and `slopes` of `Nodes` for leaves with these centres."""
        check_deadline()
        if not self._plan.loss.is_bregman:
            points, excess = centres + 0.0, np.zeros(len(centres))
            outside = np.flatnonzero(~self.feasible.plainly_contains(centres))
            for leaves, goal in self._goals_of(outside, rows_of):
                points[leaves] = self.feasible.best(goal)
                excess[leaves] = goal.costs(points[leaves]).sum(axis=1)
            return points, excess, np.zeros_like(centres)
        points = self.feasible.best(means := Means(self._plan.criterion, centres))
        return points, means.costs(points).sum(axis=1), means.loss.gradient(centres, points)

    def describe(self, rows: NDArray[np.uint32], sizes: NDArray[np.int64]) -> Nodes:
        """Evaluates nodes as leaves. `rows` lists their rows node by node; `sizes` counts them."""
        value_loss, starts = self._plan.loss, sizes.cumsum() - sizes
        targets, weights = self._plan.targets[rows], self._weights[rows]
        weight = np.add.reduceat(weights, starts)
        lowest, highest = np.minimum.reduceat(targets, starts), np.maximum.reduceat(targets, starts)
        is_pure = (lowest == highest).all(axis=1)

        def rows_of(node: int) -> NDArray[np.uint32]:
            return rows[starts[node] :][: sizes[node]]

        def loss_at(points: Floats) -> Floats:
            by_row = value_loss.impurities(targets, points.repeat(sizes, axis=0)).sum(axis=1)
            return np.maximum(np.add.reduceat(by_row * weights, starts), 0)

        sums = np.add.reduceat(targets * weights[:, np.newaxis], starts)
        # Clipping undoes rounding, so that the mean of equal values is exactly that value.
        centre = (sums / weight[:, np.newaxis]).clip(lowest, highest)
        if not value_loss.is_bregman:
            for nodes, goal in self._goals_of(np.flatnonzero(~is_pure), rows_of):
                centre[nodes] = goal.centres
        optimum, excess, slopes = self.solve(centre, rows_of)
        floor = loss_at(centre)
        value, loss = optimum.copy(), floor + weight * excess
        if self._plan.medoids is not None:
            self._take_medoids(rows, sizes, centre, value)
            loss = loss_at(value)
        return Nodes(weight, is_pure, centre, floor, excess, slopes, optimum, value, loss)

    def _take_medoids(
        self, rows: NDArray[np.uint32], sizes: NDArray[np.int64], centre: Floats, value: Floats
    ) -> None:
        """Sets `value` to the target of each node's first allowed row of least loss, if any."""
        plan, starts = self._plan, sizes.cumsum() - sizes
        targets = plan.targets[rows]
        if plan.loss.is_bregman:
            costs = plan.loss.impurities(centre.repeat(sizes, axis=0), targets)
        else:
            goal = Rows.of(plan.targets, self._weights, rows, sizes)
            costs = goal.of_leaves(np.arange(len(sizes)).repeat(sizes)).costs(targets)
        assert plan.medoids is not None
        totals = np.where(plan.medoids[rows], costs.sum(axis=1), np.inf)
        least = np.minimum.reduceat(totals, starts)
        # Ties get a tolerance, as the two rows of a leaf of two differ only by rounding.
        is_tied = totals <= (least * (1 + 1e-9)).repeat(sizes)
        medoids = np.minimum.reduceat(np.where(is_tied, rows, len(plan.targets)), starts)
        value[least < np.inf] = plan.targets[medoids[least < np.inf]] + 0.0

    def _goals_of(
        self, leaves: NDArray[np.intp], rows_of: Callable[[int], NDArray[np.uint32]]
    ) -> Iterator[tuple[NDArray[np.intp], Rows]]:
        """Yields the leaves in batches, each with its goal under absolute error."""
        targets, batch, n_cells = self._plan.targets, [], 0
        for end, leaf in enumerate(leaves.tolist(), 1):
            batch.append(rows_of(leaf))
            n_cells += len(batch[-1]) * targets.shape[1]
            if n_cells >= _BATCH_CELLS or end == len(leaves):
                check_deadline()
                rows, sizes = np.concatenate(batch), np.array(list(map(len, batch)))
                yield leaves[end - len(batch) : end], Rows.of(targets, self._weights, rows, sizes)
                batch, n_cells = [], 0
