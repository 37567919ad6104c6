"""Finds one leaf's best point under a region's bounds and rows alone, for each shape of loss."""

import numpy as np

from certree.constraints.absolute import by_cutting_planes, by_simplex
from certree.constraints.certificates import is_proven_nearest
from certree.constraints.conditions import Floats
from certree.constraints.goals import Goal, Means, Rows
from certree.constraints.polytope import nearest
from certree.constraints.rational import exactly_nearest
from certree.constraints.region import ROUNDING, Region
from certree.errors import SolverError

# A Poisson prediction that the rules hold below this share of its mean counts as forced to zero.
LEAST_SHARE = 1e-8
_MOST_STEPS = 200
_MOST_PROXIMAL_STEPS = 30
# A step's unit is this many times longer in the variables in which the loss has no curvature.
_SLACKNESS = 100.0
# In exact arithmetic the unit can be so long that their pull on the targets is below rounding.
_EXACT_SLACKNESS = 2.0**150


def best_convex(region: Region, goal: Goal) -> Floats:
    """Returns the targets and then the helper variables, or NaN if no point has a finite loss."""
    n_helpers = len(region.lower) - goal.centres.shape[1]
    centre = np.pad(goal.centres[0], (0, n_helpers)) if n_helpers else goal.centres[0]
    if not len(region.matrix):
        return region.clip(centre) if not region.is_plainly_empty else centre * np.nan
    if isinstance(goal, Rows):
        return _least_absolute_error(region, goal, centre)
    if goal.loss.is_logarithmic:
        return _least_deviance(region, goal, centre)
    if not n_helpers:
        return np.asarray(nearest(region, goal.centres)[0])
    return _least_distance_with_helpers(region, goal, centre)


def with_helper_units(region: Region, units: Floats, slackness: float = _SLACKNESS) -> Floats:
    """Appends a unit for each helper variable: `slackness` times the move that changes its rows
    about as much as a unit move of the targets does."""
    if len(units) == len(region.lower):
        return units
    targets = np.linalg.norm(region.matrix[:, : len(units)] * units, axis=1)[:, np.newaxis]
    helpers = abs(region.matrix[:, len(units) :])
    is_shared = (targets > 0) & (helpers > 0)
    logs = np.log(np.where(is_shared, targets, 1) / np.where(is_shared, helpers, 1))
    means = logs.sum(axis=0) / np.maximum(is_shared.sum(axis=0), 1)
    # A helper that shares no row with a target gets the geometric mean of the others.
    means = np.where(is_shared.any(axis=0), means, logs.sum() / max(is_shared.sum(), 1))
    return np.concatenate([units, slackness * np.exp(means)])


def _nearest(region: Region, point: Floats, units: Floats) -> Floats:
    return np.asarray(nearest(region, point[np.newaxis], units)[0])


def _least_distance_with_helpers(region: Region, goal: Means, centre: Floats) -> Floats:
    """The proximal point method: each step pulls the helpers weakly towards their last values.

    Short steps do not show that the end is near, so the result counts only once it is proven.
    """
    [means], n_targets = goal.centres, goal.centres.shape[1]
    units = with_helper_units(region, np.ones(n_targets))
    point = _nearest(region, centre, units)
    if np.isnan(point[0]):
        return point
    for _ in range(_MOST_PROXIMAL_STEPS):
        aim = np.concatenate([means, point[n_targets:]])
        last, point = point, _nearest(region, aim, units)
        if np.isnan(point[0]):
            break
        negligible = 1e-13 * abs(point[:n_targets] - means).max() + ROUNDING / 10 * abs(means).max()
        if abs((point - last) / units).max() <= negligible:
            break
    if not np.isnan(point[0]) and is_proven_nearest(region, means, point, units):
        return point
    units[n_targets:] *= _EXACT_SLACKNESS
    return exactly_nearest(region, aim, units)


def _least_deviance(region: Region, goal: Means, centre: Floats) -> Floats:
    """Minimises the sum of p - y log(p) by Newton's method. The gradient is 1 - y / p and the
    curvature y / p^2, so each step is a projection in units of p / sqrt(y)."""
    [means] = goal.centres
    targets, is_seen = slice(len(means)), means > 0
    roots = np.sqrt(np.where(is_seen, means, 1))
    flat_unit = _SLACKNESS * np.sqrt(means.max() or 1)
    units = with_helper_units(region, np.ones(len(means)))
    # Newton steps near zero are short, so the start is as far from zero as the rules allow.
    for share in (0.1, 1e-3, LEAST_SHARE):
        point = _nearest(above_zero(region, means, share), centre, units)
        if not np.isnan(point[0]):
            break
    else:
        return point

    for _ in range(_MOST_STEPS):
        predicted = point[targets]
        slopes = 1 - means / np.where(is_seen, predicted, 1)
        # A mean near zero gives almost no curvature, so the unit of its step is capped as well.
        longest = flat_unit * max(1, predicted.max() / (means.max() or np.inf))
        units = np.where(is_seen, np.minimum(predicted / roots, longest), flat_unit)
        units = with_helper_units(region, units)
        aim = point.copy()
        aim[targets] -= slopes * units[targets] ** 2
        reached = _nearest(region, aim, units)
        step, length = (reached - point)[targets], 1.0
        if (abs(step) <= 1e-7 * np.where(is_seen, predicted, means.max() or 1)).all():
            return reached  # the error is now about the square of that
        if np.isnan(reached[0]):
            break
        # A step that changes no prediction by over a third always lowers the loss.
        cost = goal.costs(predicted).sum()
        while (abs(length * step) > predicted / 3)[is_seen].any() and not (
            goal.costs(predicted + length * step).sum() <= cost + length * (slopes @ step) / 4
        ):
            length /= 2
        point = reached if length == 1 else point + length * (reached - point)
    # A prediction near zero may never converge, though the loss has.
    if abs(slopes @ step) <= 1e-10 * means.sum():
        return point
    raise SolverError("Newton's method did not converge on a Poisson leaf")


def above_zero(region: Region, means: Floats, share: float) -> Region:
    """Returns the region with each target bounded below by `share` times its mean."""
    lower = region.lower.copy()
    lower[: len(means)] = share * means
    return region.within(lower, np.inf)


def _least_absolute_error(region: Region, goal: Rows, centre: Floats) -> Floats:
    n_targets = goal.centres.shape[1]
    if n_targets == len(centre) and not np.isnan((point := by_simplex(region, goal)[0])[0]):
        return np.asarray(point)
    units = with_helper_units(region, np.ones(n_targets))
    start = _nearest(region, centre, units)
    distance = abs(start - centre)[:n_targets].sum()
    if not distance > 0:
        return start
    # HiGHS is accurate to 1e-7 of the distance, so a last projection makes its answer feasible.
    units[n_targets:] /= _SLACKNESS
    return _nearest(region, by_cutting_planes(region, goal, start, units * distance), units)
