"""Projections onto the common sets, without a solver and for many leaves at once.

Each takes a region that is not plainly empty, and returns NaN for a leaf that has no allowed point.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from certree.constraints.conditions import Floats
from certree.constraints.goals import Goal, coarse
from certree.constraints.region import Region

_MOST_TABLE_CELLS = 200_000


def onto_box(region: Region, goal: Goal) -> Floats:
    """Projects onto bounds, whole numbers and one cap, target by target, under any convex loss."""
    points = region.clip(goal.centres)
    if region.whole.any():
        down, up = np.floor(points), np.ceil(points)
        rounded = np.where(goal.costs(down) <= goal.costs(up), down, up)
        points = np.where(region.whole, rounded, points)
    for cap in region.caps:
        places = list(cap.variables)
        # The cap keeps the targets that save most by not being zero; infinity if zero is forbidden.
        at_zero = goal.costs(np.zeros_like(points))
        is_forced = (region.lower > 0) | (region.upper < 0) | np.isinf(at_zero)
        savings = np.where(is_forced, np.inf, np.nan_to_num(at_zero) - goal.costs(points))
        is_kept = _largest(coarse(savings[:, places]), cap.most)
        points[:, places] *= is_kept
        points[is_forced[:, places].sum(axis=1) > cap.most] = np.nan
    return points


def has_direct_sum(region: Region) -> bool:
    """Whether `onto_sum` applies."""
    if len(region.matrix) != 1 or len(region.caps) > 1:
        return False
    [row] = region.matrix
    if region.whole.any() and not (region.whole.all() and (abs(row) == 1).all()):
        return False
    is_symmetric = (row == 1).all() and not region.lower.any() and len(set(region.upper)) == 1
    return all(is_symmetric and len(cap.variables) == len(row) for cap in region.caps)


def onto_sum(region: Region, goal: Goal) -> Floats:
    """Projects onto bounds and one matrix row under squared error, if `has_direct_sum` holds."""
    means = goal.centres
    if region.whole.any():
        region = replace(region, low=np.ceil(region.low), high=np.floor(region.high))
    for cap in region.caps:
        # Targets are alike and not negative, so a larger mean never gets the smaller prediction.
        region = region.fixing(list(range(cap.most, len(region.lower))), 0)
    if region.is_plainly_empty:
        return np.full_like(means, np.nan)
    if not region.caps:
        return _onto_row(region, means)
    order = (-means).argsort(axis=1, kind="stable")
    points = np.empty_like(means)
    np.put_along_axis(points, order, _onto_row(region, np.take_along_axis(means, order, 1)), 1)
    return points


def _onto_row(region: Region, means: Floats) -> Floats:
    [row], is_whole = region.matrix, region.whole.any()
    # The loss is convex in the row's total, so the best total is the unconstrained one, clipped.
    free_points = region.clip(np.rint(means) if is_whole else means)
    points = _with_totals(
        region, means, totals := (free_points @ row).clip(region.low, region.high)
    )
    if not is_whole:
        return points
    # Largest remainder: round the continuous optimum down, then raise the targets with the largest
    # remainders, whose unit steps are the cheapest, until the total is met.
    floors = np.floor(points * row)
    lacking = (totals - floors.sum(axis=1))[:, np.newaxis]
    return np.asarray((floors + _largest(points * row - floors, lacking)) * row)


def _with_totals(region: Region, means: Floats, totals: Floats) -> Floats:
    """Bitran and Hax's pegging: shift the free targets along the row, then fix at their bounds
    those that overshoot on the side that overshoots more."""
    [row] = region.matrix
    points = region.clip(means)
    is_free = (points @ row != totals)[:, np.newaxis] & (row != 0) & (region.lower < region.upper)
    while is_free.any():
        gaps = totals - np.where(is_free, means, points) @ row
        shifts = gaps / np.maximum(is_free @ row**2, 1)  # no coefficient is below 1 in size
        wanted = means + shifts[:, np.newaxis] * row
        points = np.where(is_free, region.clip(wanted), points)
        pushes = np.where(is_free, (points - wanted) * row, 0)
        sides = np.sign(pushes.sum(axis=1, keepdims=True))
        is_free &= (sides != 0) & (pushes * sides <= 0)
    return points


def _largest(values: Floats, count: Floats | int) -> NDArray[np.bool_]:
    """Marks the `count` largest values in each row. Ties go to the first."""
    return np.asarray((-values).argsort(axis=1, kind="stable").argsort(axis=1) < count)


def has_small_table(region: Region) -> bool:
    """Whether `by_table` applies."""
    if len(region.matrix) != 1 or len(region.caps) > 1 or not region.whole.all():
        return False
    counts = 1 + sum(cap.most for cap in region.caps)
    is_sum = (region.matrix == 1).all() and (region.lower >= 0).all()
    return bool(is_sum and counts * (region.high[0] + 1) ** 2 <= _MOST_TABLE_CELLS)


def by_table(region: Region, goal: Goal) -> Floats:
    """Solves one leaf of counts with a small total and one cap, under any loss. It is a dynamic
    program over the targets, of the least cost by number of non-zeros and total."""
    amounts = np.arange(int(region.high[0]) + 1)
    grid = np.broadcast_to(amounts[:, np.newaxis].astype(float), (len(amounts), len(region.lower)))
    costs = np.where(grid == region.clip(grid), goal.costs(grid), np.inf)
    capped, most = (set(region.caps[0].variables), region.caps[0].most) if region.caps else ({}, 0)
    # The last line and column stay infinite, and stand for a count or a total below zero.
    least = np.full((most + 2, len(amounts) + 1), np.inf)
    least[:-1, 0] = 0
    totals_before = np.maximum(amounts[:, np.newaxis] - amounts, -1)
    choices = []
    for target, own in enumerate(costs.T):
        counts_before = np.arange(most + 1)[:, None, None] - ((amounts > 0) & (target in capped))
        options = least[counts_before, totals_before] + own
        choices.append(options.argmin(axis=2))
        least[:-1, :-1] = options.min(axis=2)

    allowed = np.where(amounts >= region.low[0], least[most, :-1], np.inf)
    point = np.full((1, len(choices)), np.nan)
    total = int(allowed.argmin())
    for target in reversed(range(len(choices))) if allowed[total] < np.inf else ():
        point[0, target] = amount = choices[target][most, total]
        total, most = total - amount, most - int(amount > 0 and target in capped)
    return point
