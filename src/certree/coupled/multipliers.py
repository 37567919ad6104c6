"""Finds the prices of the limits that give the best Lagrangian bound.

A tree within the limits costs at least its cost plus, for each limit, a multiplier times the amount
by which it exceeds that limit, which is then negative. The least such sum over all trees is a
lower bound, and the ordinary search finds it. Kelley's cutting planes (1960) pick the multipliers:
they are the best ones against the trees seen so far.
"""

import numpy as np
from scipy.optimize import linprog

from certree.coupled.limits import Floats, Limits

# As a multiple of the largest loss. Requirements that no mixture of trees meets end here.
_HIGHEST_PRICE = 1e3


def price_of_limits(multipliers: Floats, limits: Limits) -> float:
    """A positive multiplier prices a limit's high end, and a negative one its low end."""
    ends = np.where(multipliers < 0, limits.low, limits.high)
    return float(multipliers @ ends)


def best_multipliers(
    costs: Floats, usages: Floats, limits: Limits, largest_loss: float
) -> tuple[Floats, float]:
    """From some trees' costs and usages. No multipliers give a bound above the second result."""
    has_low = np.isfinite(limits.low)
    excess = np.hstack([usages - limits.high, (limits.low - usages)[:, has_low]])
    n_prices = excess.shape[1]
    found = linprog(
        np.append(-1, np.zeros(n_prices)),
        A_ub=np.column_stack([np.ones(len(costs)), -excess]),
        b_ub=costs / largest_loss,
        bounds=[(None, None)] + [(0, _HIGHEST_PRICE)] * n_prices,
    )
    # Any multipliers give a true bound, so a solver that fails only ends the hunt for better ones.
    if not found.success:
        return np.zeros(limits.count), -np.inf
    bound, on_high, on_low = np.split(found.x * largest_loss, [1, 1 + limits.count])
    multipliers = np.maximum(on_high, 0)
    multipliers[has_low] -= np.maximum(on_low, 0)
    return multipliers, float(bound[0])
