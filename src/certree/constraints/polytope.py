"""The nearest point of a polytope, by daqp's dual active-set method.

What daqp claims is checked. Where a check fails, the leaf is solved again in exact arithmetic.
"""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from certree.constraints.certificates import (
    SHORTFALL,
    is_proven_empty,
    is_proven_nearest,
    multipliers_for,
)
from certree.constraints.conditions import Floats
from certree.constraints.deadline import interruptibly
from certree.constraints.goals import Goal
from certree.constraints.rational import exactly_nearest
from certree.constraints.region import ROUNDING, Region, times

_OPTIMAL = 1  # daqp's exit flag
_TOLERANCE = 1e-12


class Polytope:
    """Euclidean projection. That onto the equalities has a closed form, and is often feasible."""

    def __init__(self, region: Region) -> None:
        self._region = region
        is_equality = np.atleast_2d(region.low == region.high).all(axis=0)
        lengths = np.linalg.norm(region.matrix[..., is_equality, :], axis=-1)
        self._rows = region.matrix[..., is_equality, :] / lengths[..., np.newaxis]
        self._totals = region.low[..., is_equality] / lengths
        self._inverse = np.linalg.pinv(self._rows, rcond=_TOLERANCE)

    def __call__(self, goal: Goal) -> Floats:
        region, points = self._region, goal.centres
        for _ in range(2):  # the second pass removes the rounding of the first
            points = points + times(self._inverse, self._totals - times(self._rows, points))
        if not len(out := np.flatnonzero(~region.contains(points))):
            return points
        if not region.varies:
            points[out] = nearest(region, goal.centres[out])
            return points
        points[out] = nearest_if_proven(region.of_leaves(out), goal.of_leaves(out))
        for leaf in out[np.isnan(points[out, 0])].tolist():
            points[leaf] = nearest(region.of_leaves(leaf), goal.centres[[leaf]])[0]
        return points


def nearest_if_proven(region: Region, goal: Goal) -> Floats:
    """One try by daqp for each leaf, whose region may be its own. NaN where a check fails."""
    found, is_proven = _solve(region, goal.centres, 1.0)
    return np.where((is_proven & region.contains(found))[:, np.newaxis], found, np.nan)


def nearest(region: Region, points: Floats, units: Floats | None = None) -> Floats:
    """Projects onto the region's bounds and rows alone. Returns NaN if they are proven empty.

    With `units`, each coordinate is measured in its own. That serves as one step of a longer
    method, which judges the result; without them, each point is proven to be the nearest.
    """
    if region.is_plainly_empty:
        return np.full_like(points, np.nan)
    scales = 1.0 if units is None else units
    smaller = _without_fixed_variables(region)
    if smaller.is_plainly_empty:
        found, is_proven = np.full_like(points, np.nan), np.zeros(len(points), dtype=np.bool_)
    elif not len(smaller.matrix):
        return smaller.clip(points)
    else:
        found, is_proven = _solve(smaller, points, scales)
    is_met = smaller.meets_rows(found)
    for leaf in np.flatnonzero(~(is_met & is_proven)):
        point, own = points[leaf], found[leaf]
        if np.isnan(own[0]):
            if is_proven_empty(region, region.clip(point), scales):
                return np.full_like(points, np.nan)
            if not smaller.is_plainly_empty:
                own = _solve(smaller, points[[leaf]], scales, by_daqp=False)[0][0]
        elif not is_met[leaf]:
            # The error grows with the length of the step, so a second, short one leaves only
            # rounding.
            again = _solve(smaller, own[np.newaxis], scales, is_fine=True)[0][0]
            own = own if np.isnan(again[0]) else again
        # A step leaves noise in every coordinate, but a large coefficient must not magnify it.
        smallest = np.where(region.matrix, abs(region.matrix * scales), np.inf).min(axis=1)
        is_good = region.meets_rows(
            own, 10 * ROUNDING * abs((own - point) / scales).max() * smallest
        )
        if is_good and units is None and not is_proven[leaf]:
            is_good = np.asarray(is_proven_nearest(region, point, own, 1.0))
        found[leaf] = own if is_good else exactly_nearest(region, point, scales)
    return found


@lru_cache(1)  # the steps of one method all ask about the same region
def _without_fixed_variables(region: Region) -> Region:
    """Substitutes fixed variables into the rows. A row with one variable left becomes a bound."""
    while len(region.matrix) and (is_fixed := region.lower == region.upper).any():
        if not region.matrix[:, is_fixed].any():
            break
        # A bound from a division may be a hair short of a whole number, so none is rounded.
        region = replace(region, whole=np.zeros_like(region.whole))
        terms = region.matrix * np.where(is_fixed, region.lower, 0)
        known, rounding = terms.sum(axis=1), ROUNDING * abs(terms).sum(axis=1)
        matrix, low, high = region.matrix * ~is_fixed, region.low - known, region.high - known
        n_free = np.count_nonzero(matrix, axis=1)
        # Where the subtraction may have been rounded, the row must keep its tolerance.
        is_bound = (n_free == 1) & (rounding == 0)
        is_met = (n_free == 0) & (low <= rounding) & (-rounding <= high)
        lower, upper = region.lower.copy(), region.upper.copy()
        rows, places = np.nonzero(matrix * is_bound[:, np.newaxis])
        ends = np.array([low[rows], high[rows]]) / matrix[rows, places]
        np.maximum.at(lower, places, ends.min(axis=0))
        np.minimum.at(upper, places, ends.max(axis=0))
        is_kept = ~(is_bound | is_met)
        rest = replace(region, matrix=matrix[is_kept], low=low[is_kept], high=high[is_kept])
        region = rest.within(lower, upper)
    return region


def _solve(
    region: Region,
    points: Floats,
    units: Floats | float,
    by_daqp: bool = True,
    is_fine: bool = False,
) -> tuple[Floats, NDArray[np.bool_]]:
    """Returns the nearest points, or NaN, and whether daqp's multipliers prove them nearest.

    Its tolerances are absolute, so it gets the step from the point, scaled to about 1. It has
    one tolerance for all rows: the rounding of the coarsest or, with `is_fine`, of the finest that
    is not yet met.
    """
    import daqp

    rows = region.matrix * units
    lengths = np.linalg.norm(rows, axis=-1)
    rows /= lengths[..., np.newaxis]
    totals = times(region.matrix, points)
    lows = np.hstack([(region.lower - points) / units, (region.low - totals) / lengths])
    highs = np.hstack([(region.upper - points) / units, (region.high - totals) / lengths])
    sizes = np.maximum(lows, -highs).max(axis=1)
    roundings = ROUNDING * times(abs(region.matrix), abs(points)) / lengths
    noises = roundings.max(axis=1)
    if is_fine:
        is_unmet = np.maximum(lows, -highs)[:, -region.n_rows :] > roundings
        noises = np.where(is_unmet, roundings, noises[:, np.newaxis]).min(axis=1)
    n_variables = points.shape[1]
    identity, zeros = np.eye(n_variables), np.zeros(n_variables)

    steps, multipliers = np.zeros_like(points), np.zeros_like(lows)
    for index in np.flatnonzero(sizes > noises / 10):
        size, own = sizes[index], rows[index] if rows.ndim > 2 else rows
        low, high = lows[index] / size, highs[index] / size
        tolerance = max(_TOLERANCE, noises[index] / size / 10)
        if by_daqp:
            solve = partial(daqp.solve, identity, zeros, own, high, low, primal_tol=tolerance)
            step, _, flag, details = interruptibly(solve, sum(rows.shape))
            steps[index] = step * size if flag == _OPTIMAL else np.nan
            multipliers[index] = details["lam"] if flag == _OPTIMAL else 0
        else:
            sides = np.concatenate([identity, own])
            steps[index] = size * _by_least_squares(sides, low, high, 100 * tolerance)
    # The limits, times their multipliers, add up to a half-space that holds every allowed step.
    limits = np.where(multipliers > 0, highs, np.where(multipliers < 0, lows, 0))
    normals = multipliers[:, :n_variables] + times(
        rows.swapaxes(-1, -2), multipliers[:, n_variables:]
    )
    depths, squares = -(multipliers * limits).sum(axis=1), (steps * steps).sum(axis=1)
    enough = (1 - SHORTFALL) * np.sqrt(squares * (normals * normals).sum(axis=1))
    is_proven = (depths > enough) | (squares == 0)

    longest = abs(steps).max(axis=1, keepdims=True)
    found = region.clip(points + steps * units)
    # A bound that is reached must read as the bound, not as 1e-17.
    rounding = ROUNDING * (abs(points) / 10 + longest * units)
    for bound in (region.lower, region.upper):
        found = np.where(abs(found - bound) <= rounding, bound, found)
    return found, is_proven


def _by_least_squares(rows: Floats, lows: Floats, highs: Floats, tolerance: float) -> Floats:
    """The fallback: Lawson and Hanson's least-distance method. Returns the step, or NaN.

    daqp squares the angles between rows, so it takes nearly parallel ones for contradictory.
    """
    sides, limits = np.concatenate([rows, -rows]), np.concatenate([lows, -highs])
    sides, limits = sides[limits > -np.inf], limits[limits > -np.inf]
    # The method is most accurate for steps near length 1, so long ones are shrunk to that.
    for shrink in (1e-3, 1e-9):
        system = np.vstack([sides.T, shrink * (limits - tolerance / 100)])
        is_active = multipliers_for(system, np.eye(len(system))[-1]) > 0
        step = np.zeros(rows.shape[1])
        for _ in range(2):  # the second pass removes the rounding of the first
            step += np.linalg.lstsq(sides[is_active], (limits - sides @ step)[is_active])[0]
        if (sides @ step + ROUNDING * (abs(sides) @ abs(step)) >= limits - tolerance).all():
            return step
    return np.full(rows.shape[1], np.nan)
