"""The cheapest classes for a tree's leaves that keep it within the limits."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array

from certree.coupled.limits import Floats, Limits

# This is only a way to good trees, so a hard case is not pursued.
_MOST_NODES = 200


def cheapest_classes(
    costs: Floats,
    usages: Floats,
    limits: Limits,
    broken_by: Callable[[Floats], NDArray[np.intp]],
) -> list[bool] | None:
    """By leaf, `costs` and `usages` have what predicting the positive class adds. `broken_by` gives
    the pairs of a lower and an upper leaf that some classes put out of order.

    The solver has tolerances, so the caller must check the requirements.
    """
    rules = [LinearConstraint(usages.T, limits.low, limits.high)]
    costs = costs / (abs(costs).max() or 1)
    while True:
        found = milp(
            costs,
            constraints=rules,
            integrality=1,
            bounds=Bounds(0, 1),
            options={"node_limit": _MOST_NODES},
        )
        if found.x is None:
            return None
        classes = found.x.round()
        if not (pairs := broken_by(classes)).size:
            return list(classes.astype(bool).tolist())
        n_pairs = pairs.shape[1]
        entries = np.repeat([1, -1], n_pairs), (np.tile(np.arange(n_pairs), 2), pairs.ravel())
        rules.append(LinearConstraint(coo_array(entries, (n_pairs, len(costs))), ub=0))
