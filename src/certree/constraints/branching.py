"""One leaf's best point in any region, by branch and bound over convex parts.

Only this search proves anything. Where it is slow to find a good point, SCIP suggests one.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Literal, TypeAlias

import numpy as np

from certree.constraints.certificates import SHORTFALL
from certree.constraints.conditions import Cap, Floats
from certree.constraints.convex import LEAST_SHARE, above_zero, best_convex
from certree.constraints.deadline import Stopped, check_deadline
from certree.constraints.goals import Found, Goal, coarse
from certree.constraints.lattice import halves_between_sums, rounded_with_its_sum
from certree.constraints.region import ROUNDING, Region
from certree.losses import VALUE_LOSSES

# What is asked of a search: any allowed point, the best that can be found, or that with its proof.
Effort: TypeAlias = Literal["any", "best", "proof"]

# By loss, the number of parts that are solved before SCIP is asked. They take as long as SCIP does.
PARTS_BEFORE_SCIP = {name: 1000 // loss.solve_time for name, loss in VALUE_LOSSES.items()}
# After this many parts the proof is given up, and the gap is reported.
MOST_PARTS = 20_000
# Branching on a row's sum starts after this many divisions, as most leaves need fewer.
_PLAIN_DIVISIONS = 30


def best_of_any(region: Region, effort: Effort, goal: Goal) -> Found:
    """Returns one leaf's best point: its targets, followed by any helper variables."""
    if goal.loss.is_logarithmic:
        region = above_zero(region, goal.centres[0], LEAST_SHARE)
    search = _Search(region, goal, effort)
    try:
        search.run(PARTS_BEFORE_SCIP[goal.loss.name])
        if not search.is_over:
            search.ask_scip()
        if effort == "proof" or search.cost == math.inf:
            search.run(MOST_PARTS)
    except Stopped:
        if search.cost == math.inf:
            raise
    return Found(search.point[np.newaxis], np.array([search.open_bound]))


class _Search:
    """Invariant: every allowed point that is better than `point` lies in a part in the queue."""

    def __init__(self, region: Region, goal: Goal, effort: Effort) -> None:
        self._region, self._goal, self._effort = region, goal, effort
        self.point, self.cost = np.full(len(region.lower), np.nan), math.inf
        self._cutoff = math.inf
        # Dividing on a whole helper that has no bound may go on without changing any target.
        is_endless = region.whole & (region.upper - region.lower == np.inf)
        self._n_divided = _PLAIN_DIVISIONS if is_endless[goal.centres.shape[1] :].any() else 0
        self._next_repair = float(_PLAIN_DIVISIONS)
        # The best point, and its cost, were there only the bounds and the rows.
        self._relaxed: tuple[Floats, float] | None = None
        # Least bound first, then the newest. Until it is solved, a part has its parent's bound.
        self._ages = count(0, -1)
        self._queue: list[tuple[float, int, Region, Floats | None]] = []
        self._queue.append((0.0, next(self._ages), region, None))

    @property
    def open_bound(self) -> float:
        """The least cost that is not ruled out; infinite once nothing can beat `point`."""
        return self._queue[0][0] if self._queue and self._queue[0][0] < self._cutoff else math.inf

    @property
    def is_over(self) -> bool:
        return self.open_bound == math.inf or (self._effort == "any" and self.cost < math.inf)

    def run(self, n_parts: int) -> None:
        while not self.is_over:
            check_deadline()
            # The part stays in the queue until it is dealt with, so a stop leaves a true bound.
            bound, _, part, point = self._queue[0]
            if point is None:
                if (n_parts := n_parts - 1) < 0:
                    return
                successors = self._solved(part)
            else:
                successors = [(bound, one, None) for one in self._divided(part, point)]
            heapq.heappop(self._queue)
            for bound, part, point in reversed(successors):
                heapq.heappush(self._queue, (bound, next(self._ages), part, point))

    def ask_scip(self) -> None:
        """Asks SCIP for a good point. Its tolerances are relative to the distance that it searches,
        so it is asked again whenever its point shrinks the gap to under a quarter."""
        from certree.constraints.scip import promising_part

        assert self._relaxed is not None
        relaxed, least = self._relaxed
        while not self.is_over:
            cost = self.cost
            likely = cost if cost < math.inf else self.open_bound
            is_any_enough = self._effort == "any"
            part = promising_part(self._region, self._goal, relaxed, least, likely, is_any_enough)
            if part is None:
                return
            # SCIP meets rules only to 1e-6, so its discrete choices are kept and solved again.
            within = _Search(part, self._goal, self._effort)
            within.run(PARTS_BEFORE_SCIP[self._goal.loss.name])
            if within.cost < math.inf:
                self._offer(within.point)
            if not self.cost - least < (cost - least) / 4:
                return

    def _solved(self, part: Region) -> list[tuple[float, Region, Floats | None]]:
        if np.isnan((point := best_convex(part, self._goal))[0]):
            return []
        cost = self._cost_of(point)
        self._relaxed = self._relaxed or (point, cost)
        return [(cost, part, point)]

    def _divided(self, part: Region, point: Floats) -> list[Region]:
        """Branches on the part. Returns [] if it has no point better than the best one known."""
        rounded = np.where(part.whole, np.rint(point), point)
        # Rounding seldom gives an allowed point, so at first only a slight one is tried.
        by_sums = self._n_divided >= _PLAIN_DIVISIONS
        if (by_sums or abs(rounded - point).max() < 1e-3) and part.contains(rounded):
            self._offer(rounded)
        elif self._next_repair <= self._n_divided:
            self._repair(part, point)
        self._n_divided += 1
        if self._cutoff < math.inf and self._cost_of(point) >= self._cutoff:
            return []
        if not (smaller := list(_parts_without(part, point, by_sums))):
            self._offer(point)
        return smaller

    def _repair(self, part: Region, point: Floats) -> None:
        """Rounds the point and solves for the rest. Being costly, it is tried ever less often."""
        if (values := rounded_with_its_sum(part, point)) is not None:
            self._next_repair = 1.2 * self._n_divided
            fixed = part.fixing(np.flatnonzero(part.whole), values[part.whole])
            if part.contains(repaired := best_convex(fixed, self._goal)):
                self._offer(repaired)

    def _cost_of(self, point: Floats) -> float:
        targets = point[np.newaxis, : self._goal.centres.shape[1]]
        return float(coarse(self._goal.costs(targets).sum(axis=1))[0])

    def _offer(self, point: Floats) -> None:
        if (cost := self._cost_of(point)) < self.cost:
            # A part's bound is only as exact as its point, so the cutoff allows for that rounding.
            rounding = ROUNDING / 2 * float(np.linalg.norm(self._goal.centres))
            if self._goal.loss.is_squared_distance:
                rounding *= 2 * math.sqrt(cost)
            self.point, self.cost = point, cost
            self._cutoff = cost * (1 - SHORTFALL) - rounding


def _parts_without(region: Region, point: Floats, by_sums: bool) -> Iterator[Region]:
    """Divides the region on a condition that the point breaks, if it breaks any."""
    for index, choice in enumerate(region.choices):
        if not any(alternative.contains(point) for alternative in choice):
            yield from (region.choosing(index, alternative) for alternative in choice)
            return
    for index, cap in enumerate(region.caps):
        if np.count_nonzero(values := point[list(cap.variables)]) > cap.most:
            if cap.most == 0:
                yield region.fixing(list(cap.variables), 0)
                return
            largest = cap.variables[coarse(abs(values)).argmax()]
            rest = Cap(tuple(v for v in cap.variables if v != largest), cap.most - 1)
            yield replace(region, caps=(*region.caps[:index], rest, *region.caps[index + 1 :]))
            yield region.fixing([largest], 0)
            return
    if (fractions := abs(point - np.rint(point)) * region.whole).any():
        if by_sums and (halves := halves_between_sums(region, point)):
            yield from halves
            return
        is_chosen = np.arange(len(point)) == fractions.argmax()
        yield region.within(-np.inf, np.where(is_chosen, point, np.inf))
        yield region.within(np.where(is_chosen, point, -np.inf), np.inf)
        return
    # The point may be whole only by the solver's rounding. A fixed variable has none.
    is_free = region.whole & (region.lower < region.upper)
    if is_free.any() and not region.meets_rows(point):
        is_chosen = np.arange(len(point)) == is_free.argmax()
        yield region.fixing(np.flatnonzero(is_chosen), point[is_chosen])
        yield region.within(-np.inf, np.where(is_chosen, point - 1, np.inf))
        yield region.within(np.where(is_chosen, point + 1, -np.inf), np.inf)
