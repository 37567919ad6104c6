"""The nearest point of a polytope, by daqp's dual active-set method."""

from dataclasses import replace

import numpy as np

from certree.constraints.conditions import Floats
from certree.constraints.goals import Goal
from certree.constraints.region import ROUNDING, Region
from certree.errors import SolverError

# Exit flags. -6 says that equalities contradict each other.
_OPTIMAL, _INFEASIBLE = 1, {-1, -6}
_TOLERANCE = 1e-12


class Polytope:
    """Under squared error. The equalities alone have a closed form, which often meets the rest."""

    def __init__(self, region: Region) -> None:
        self._region = region
        is_equality = region.low == region.high
        lengths = np.linalg.norm(region.matrix[is_equality], axis=1)
        self._rows = region.matrix[is_equality] / lengths[:, np.newaxis]
        self._totals = region.low[is_equality] / lengths
        self._inverse = np.linalg.pinv(self._rows, rcond=_TOLERANCE)

    def __call__(self, goal: Goal) -> Floats:
        points = goal.centres
        for _ in range(2):  # the second pass removes the rounding of the first
            points = points + (self._totals - points @ self._rows.T) @ self._inverse.T
        if (is_out := ~self._region.contains(points)).any():
            points[is_out] = nearest(self._region, goal.centres[is_out])
        return points


def nearest(region: Region, points: Floats, units: Floats | float = 1.0) -> Floats:
    """Heeds bounds and rows only, and measures each coordinate in its unit. NaN if it is empty."""
    region = _without_fixed_variables(region)
    if region.is_plainly_empty:
        return np.full_like(points, np.nan)
    if not len(region.matrix):
        return region.clip(points)
    found = _solve(region, points, units)
    # The error grows with the length of the step, so a second, short one leaves only rounding.
    if (is_off := ~region.meets_rows(found) & ~np.isnan(found[:, 0])).any():
        again = _solve(region, found[is_off], units)
        found[is_off] = np.where(np.isnan(again), found[is_off], again)
    return found


def _without_fixed_variables(region: Region) -> Region:
    """Takes them out of the rows. A row with one variable left becomes its exact bound."""
    while len(region.matrix) and (is_fixed := region.lower == region.upper).any():
        if not region.matrix[:, is_fixed].any():
            break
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


def _solve(region: Region, points: Floats, units: Floats | float) -> Floats:
    """daqp's tolerances are absolute, so it gets the step from the point, scaled to about 1."""
    import daqp

    rows = region.matrix * units
    lengths = np.linalg.norm(rows, axis=1)
    rows /= lengths[:, np.newaxis]
    totals = points @ region.matrix.T
    lows = np.hstack([(region.lower - points) / units, (region.low - totals) / lengths])
    highs = np.hstack([(region.upper - points) / units, (region.high - totals) / lengths])
    sizes = np.maximum(lows, -highs).max(axis=1)
    noises = ROUNDING * (abs(points) @ abs(region.matrix.T) / lengths).max(axis=1)
    n_variables = points.shape[1]
    identity, zeros = np.eye(n_variables), np.zeros(n_variables)

    steps = np.zeros_like(points)
    for index in np.flatnonzero(sizes > noises / 10):
        size = sizes[index]
        low, high = lows[index] / size, highs[index] / size
        tolerance = max(_TOLERANCE, noises[index] / size / 10)
        step, _, flag, _ = daqp.solve(identity, zeros, rows, high, low, primal_tol=tolerance)
        if flag != _OPTIMAL:
            step = _by_least_squares(np.concatenate([identity, rows]), low, high, 100 * tolerance)
        if flag not in _INFEASIBLE and np.isnan(step).any():
            raise SolverError(f"daqp failed on a leaf, with exit flag {flag}")
        steps[index] = step * size
    steps *= units
    found = region.clip(points + steps)
    # A bound that is reached must read as the bound, not as 1e-17.
    rounding = ROUNDING * (abs(points) + abs(steps / units).max(axis=1, keepdims=True) * units)
    for bound in (region.lower, region.upper):
        found = np.where(abs(found - bound) <= rounding, bound, found)
    return found


def _by_least_squares(rows: Floats, lows: Floats, highs: Floats, tolerance: float) -> Floats:
    """A second opinion: Lawson and Hanson's shortest step within limits, or NaN if there is none.

    daqp squares the angles between rows, so it takes nearly parallel ones for contradictory.
    """
    from scipy.optimize import nnls

    sides, limits = np.concatenate([rows, -rows]), np.concatenate([lows, -highs])
    sides, limits = sides[limits > -np.inf], limits[limits > -np.inf]
    # It sees steps of a length near 1 best, and those between nearly parallel rows are long.
    for shrink in (1e-3, 1e-9):
        system = np.vstack([sides.T, shrink * (limits - tolerance / 100)])
        try:
            is_active = nnls(system, np.eye(len(system))[-1], maxiter=20 * len(sides))[0] > 0
        except RuntimeError as error:
            raise SolverError(f"a least-squares solve failed on a leaf: {error}") from None
        step = np.zeros(rows.shape[1])
        for _ in range(2):  # the second pass removes the rounding of the first
            step += np.linalg.lstsq(sides[is_active], (limits - sides @ step)[is_active])[0]
        if (sides @ step + ROUNDING * (abs(sides) @ abs(step)) >= limits - tolerance).all():
            return step
    return np.full(rows.shape[1], np.nan)
