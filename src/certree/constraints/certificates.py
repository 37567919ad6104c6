"""Checks what a solver claims about a polytope, by weak duality.

A sum of limits, each times a multiplier of 0 or more, holds at every allowed point. So a check is
true whoever found the multipliers, and whatever their tolerances. Terms must cancel to within
their own rounding, which makes the checks independent of the scale of any variable.
"""

from functools import partial

import numpy as np

from certree.constraints.conditions import Floats
from certree.constraints.deadline import Stopped, interruptibly
from certree.constraints.region import ROUNDING, Region

# A distance counts as least if a proven bound falls short of it by no more than this share.
SHORTFALL = 1e-10
# In the search for multipliers, a helper's residual weighs this many times a target's.
_HELPER_WEIGHT = 1e7


def one_sided(region: Region) -> tuple[Floats, Floats]:
    """Returns the region's bounds and rows in the form `sides @ point >= limits`."""
    rows = np.concatenate([np.eye(len(region.lower)), region.matrix])
    limits = np.concatenate([region.lower, region.low, -region.upper, -region.high])
    is_finite = limits > -np.inf
    return np.concatenate([rows, -rows])[is_finite], limits[is_finite]


def is_proven_empty(region: Region, near: Floats, units: Floats | float) -> bool:
    """Looks for a Farkas certificate: a non-negative sum of the inequalities that reads 0 > 0."""
    sides, limits = one_sided(region)
    lengths = np.linalg.norm(sides * units, axis=1)
    gaps = limits - sides @ near - ROUNDING / 10 * (abs(sides) @ abs(near) + abs(limits))
    sides, gaps = sides * units / lengths[:, np.newaxis], gaps / lengths
    if not gaps.max() > 0:
        return False
    system = np.vstack([sides.T, gaps / gaps.max()])
    multipliers = multipliers_for(system, np.eye(len(system))[-1])
    # The sum's right side must be far above the rounding error of the terms that cancel.
    contradicts = multipliers @ gaps > 1e4 * ROUNDING * multipliers @ abs(gaps)
    return bool(contradicts and _cancels(sides, multipliers))


def is_proven_nearest(region: Region, centre: Floats, point: Floats, units: Floats | float) -> bool:
    """Whether no allowed point is nearer to `centre`. Further coordinates are free helpers."""
    n_targets = len(centre)
    step = point[:n_targets] - centre
    distance = np.linalg.norm(step)
    enough = distance * (1 - SHORTFALL) - ROUNDING / 4 * np.linalg.norm(centre)
    if enough <= 0:
        return True
    sides, limits = one_sided(region)
    lengths = np.linalg.norm(sides * units, axis=1)
    slack = sides @ point - limits
    is_reached = slack <= 10 * ROUNDING * (abs(sides) @ abs(point)) + SHORTFALL * distance * lengths
    if not is_reached.any():
        return False
    sides = (sides * units / lengths[:, np.newaxis])[is_reached]
    of_targets, of_helpers = sides[:, :n_targets], sides[:, n_targets:]
    system = np.hstack([of_targets, _HELPER_WEIGHT * of_helpers]).T
    multipliers = multipliers_for(system, np.pad(step / distance, (0, len(point) - n_targets)))
    # With the helpers gone, the sum is a half-space of targets that holds every allowed point.
    normal = multipliers @ of_targets
    depth = normal @ step - multipliers @ (slack / lengths)[is_reached]
    return bool(depth > enough * np.linalg.norm(normal) and _cancels(of_helpers, multipliers))


def multipliers_for(system: Floats, wanted: Floats) -> Floats:
    """Returns the multipliers m >= 0 that minimise |system @ m - wanted|."""
    from scipy.optimize import nnls

    solve = partial(nnls, system, wanted, maxiter=20 * system.shape[1])
    try:
        found = interruptibly(solve, len(system))[0]
    except Stopped:
        raise
    except RuntimeError:
        return np.zeros(system.shape[1])  # which proves nothing
    # A multiplier that is only rounding noise is dropped, as nothing would cancel its term.
    return np.where(found > ROUNDING * found.max(), found, 0)


def _cancels(sides: Floats, multipliers: Floats) -> bool:
    return bool((abs(multipliers @ sides) <= ROUNDING * (multipliers @ abs(sides))).all())
