"""One leaf's best point in any region: a short search over convex parts, and failing that, SCIP."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from certree.constraints.conditions import Cap, Floats
from certree.constraints.convex import LEAST_SHARE, above_zero, best_convex
from certree.constraints.goals import Goal, coarse
from certree.constraints.region import Region
from certree.errors import SolverError

# About what one solve by SCIP costs.
MOST_PARTS = {"squared_error": 1000, "poisson": 200, "absolute_error": 50}
_NEARLY_WHOLE = 1e-9


def best_of_any(region: Region, goal: Goal) -> Floats:
    """With helper variables after the targets. NaN if there is no point of finite loss."""
    [centre] = goal.centres
    if goal.criterion == "poisson":
        region = above_zero(region, centre, LEAST_SHARE)
    # Least bound first, then the newest. A part waits under its parent's bound until it is solved.
    ages = count(0, -1)
    queue: list[tuple[float, int, Region, Floats | None]] = [(0.0, next(ages), region, None)]
    n_solved = 0
    while queue:
        bound, _, part, point = heapq.heappop(queue)
        if point is not None:
            rounded = np.where(part.whole, np.rint(point), point)
            if abs(rounded - point).max() <= _NEARLY_WHOLE and part.contains(rounded):
                return rounded
            if not (smaller := list(_parts_without(part, point))):
                return point
            for one in reversed(smaller):
                heapq.heappush(queue, (bound, next(ages), one, None))
        elif (n_solved := n_solved + 1) > MOST_PARTS[goal.criterion]:
            return _by_scip(region, goal, bound)
        elif not np.isnan((point := best_convex(part, goal))[0]):
            cost = float(coarse(goal.costs(point[np.newaxis, : len(centre)]).sum(axis=1))[0])
            heapq.heappush(queue, (cost, next(ages), part, point))
    return np.full(len(region.lower), np.nan)


def _parts_without(region: Region, point: Floats) -> Iterator[Region]:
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
        is_chosen = np.arange(len(point)) == fractions.argmax()
        yield region.within(-np.inf, np.where(is_chosen, point, np.inf))
        yield region.within(np.where(is_chosen, point, -np.inf), np.inf)


def _by_scip(region: Region, goal: Goal, least_cost: float) -> Floats:
    """SCIP meets rules only to 1e-6, so it just picks the convex part, which is solved again."""
    from certree.constraints.scip import best_part

    if (part := best_part(region, goal, least_cost)) is None:
        return np.full(len(region.lower), np.nan)
    if np.isnan((point := best_convex(part, goal))[0]):
        raise SolverError("SCIP's answer for a leaf meets the rules only within its tolerance")
    return point
