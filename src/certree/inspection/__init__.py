"""The other good trees, and what each choice costs.

Each function takes an `OptimalTreeClassifier` or an `OptimalTreeRegressor`, which it clones, or one
of their CV forms once fitted. The other arguments are those of its `fit`. Its `time_limit` covers
the whole call, and the searches share its `n_jobs` or `scheduler`. At the time limit or Ctrl-C a
function returns what it has, and each item has its own status and bound.
"""

from typing import Any

import numpy as np
import pandas as pd

from certree.inspection.comparison import Comparison
from certree.inspection.other_trees import other_trees
from certree.inspection.prices import prices
from certree.inspection.resampling import Stability, differs, resampled
from certree.inspection.solves import Solves
from certree.problems.native_problem import MARGIN
from certree.solve import checks

__all__ = ["Comparison", "Stability", "alternatives", "column_prices", "compare", "stability"]

_GOOD = 0.02
_CHECKS = {
    "n": checks.whole(1, 100),
    "within": checks.AMOUNT.or_none("for no limit"),
    "n_resamples": checks.whole(0, 10_000),
    "random_state": checks.SEED,
}


def alternatives(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    sensitive_features: Any = None,
    n: int = 5,
    within: float | None = None,
) -> list[Any]:
    """Up to `n` fitted estimators, best first, that all take the whole of `X`.

    Each is the best tree that lacks at least one column of every tree before it, and its
    `result_` is about those trees. `within=0.02` stops at 2% above the best objective.
    """
    _check(n=n, within=within)
    solves = Solves(estimator, X, y, sample_weight, sensitive_features)
    return list(map(solves.model_of, other_trees(solves, n, within, solves.ends_at)))


def column_prices(
    estimator: Any, X: Any, y: Any, *, sample_weight: Any = None, sensitive_features: Any = None
) -> pd.DataFrame:
    """A line for each column of the best tree, dearest first.

    It has the best `objective` without that column, its `lower_bound` and `status`, its `price`
    over the best tree, and the new columns that it is `replaced_by`. The status is "infeasible"
    where no tree can do without it, and the objective is NaN where none was found in time.
    """
    solves = Solves(estimator, X, y, sample_weight, sensitive_features)
    return prices(solves, solves.ends_at)


def stability(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    sensitive_features: Any = None,
    n_resamples: int = 20,
    random_state: Any = None,
) -> Stability:
    """Finds the best tree of each of some bootstrap resamples, and compares them with its own."""
    _check(n_resamples=n_resamples, random_state=random_state)
    solves = Solves(estimator, X, y, sample_weight, sensitive_features)
    return resampled(solves, n_resamples, random_state, solves.ends_at)


def compare(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    sensitive_features: Any = None,
    n: int = 5,
    within: float | None = None,
    n_resamples: int = 20,
    random_state: Any = None,
) -> Comparison:
    """All three, from one set of searches, with a text and a page."""
    _check(n=n, within=within, n_resamples=n_resamples, random_state=random_state)
    solves = Solves(estimator, X, y, sample_weight, sensitive_features)
    solves.best(solves.share_of_time(1 / 2))
    priced = prices(solves, solves.share_of_time(1 / 2))
    found = other_trees(solves, n, within, solves.share_of_time(2 / 3 if n_resamples else 1))
    shifts = resampled(solves, n_resamples, random_state, solves.ends_at)

    best, rows = found[0], solves.rows
    trees = [one.outcome.tree for one in found if one.outcome]
    lines = {
        "objective": [one.objective for one in found],
        "lower_bound": [one.lower_bound for one in found],
        "status": [one.status for one in found],
        "cost": [one.objective - best.objective for one in found],
        "columns": [solves.names(one.columns) for one in found],
        "differs": [
            np.average(differs(trees[0], one, rows), weights=rows.weights) for one in trees
        ],
    }
    within = _GOOD if within is None else within
    is_needed = priced["lower_bound"] > best.objective * (1 + within) * (1 + MARGIN)
    models, needed = list(map(solves.model_of, found)), priced.index[is_needed].tolist()
    return Comparison(
        models, pd.DataFrame(lines), priced, within, needed, shifts, solves.interrupted
    )


def _check(**arguments: Any) -> None:
    for name, value in arguments.items():
        _CHECKS[name].require(name, value)
