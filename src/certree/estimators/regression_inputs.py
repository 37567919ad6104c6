"""Checks of a regression's targets and rules, which complete its training set."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length

from certree.constraints.bound_rules import BoundRules
from certree.constraints.rules import Constraints, bind, names_of
from certree.estimators.inputs import training_features
from certree.estimators.weights import in_range, noting_missing_values, sample_weights
from certree.outputs import Outputs
from certree.table.training_set import RegressionSet


@dataclass(frozen=True)
class RuledSet(RegressionSet):
    rules: BoundRules


def regression_set(
    estimator: BaseEstimator, X: Any, y: Any, sample_weight: Any, settings: Mapping[str, Any]
) -> RuledSet:
    """`settings` are the estimator's checked parameters. Rows of weight zero are still in it."""
    constraints, criterion = settings.get("constraints"), settings.get("criterion", "squared_error")
    if not isinstance(constraints, Constraints):
        constraints = Constraints(() if constraints is None else constraints)
    targets, names = _targets(y, criterion == "poisson")
    values, columns = training_features(estimator, X, settings["categorical_features"])
    check_consistent_length(values, targets)
    weights = sample_weights(sample_weight, len(targets))
    columns = noting_missing_values(columns, values, weights)
    weights = np.ones(len(targets)) if weights is None else weights
    rules = bind(constraints, targets.shape[1], names)
    means = np.average(targets, axis=0, weights=weights)
    rules.check_satisfiable(means, criterion, settings.get("time_limit"))
    return RuledSet(values, columns, targets, weights, rules)


def outputs_of(rules: BoundRules, targets: NDArray[np.float64]) -> Outputs:
    counts = rules.rows_breaking(targets)
    return Outputs(
        count=rules.n_targets,
        names=None if rules.names is None else list(rules.names),
        scale=float(abs(targets).max()),
        rules=list(rules.texts),
        n_variables=rules.n_variables,
        rows_breaking=None if counts is None else counts.tolist(),
    )


def _targets(y: Any, are_counts: bool) -> tuple[NDArray[np.float64], list[str] | None]:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    names = names_of(y)
    if nw.dependencies.is_into_dataframe(y) or nw.dependencies.is_into_series(y):
        y = y.to_numpy()
    table = check_array(y, dtype=None, ensure_2d=False, ensure_all_finite=False, input_name="y")
    if table.ndim == 0:
        raise ValueError("y must have a value for each row")
    table = table.reshape(len(table), -1)
    targets = np.empty(table.shape)
    for place, column in enumerate(table.T):
        is_numeric = column.dtype.kind not in "mM"
        targets[:, place] = pd.to_numeric(column, errors="coerce") if is_numeric else np.nan

    def refuse(is_bad: NDArray[np.bool_], complaint: str) -> None:
        if is_bad.any():
            row, place = np.argwhere(is_bad)[0]
            name = repr(names[place]) if names else f"y[{place}]"
            value = str(table[row, place])[:40]
            raise ValueError(
                f"the target {name} is {value} in row {row}, counting from 0; {complaint}"
            )

    refuse(~np.isfinite(targets), "every row needs a number, and NaN or infinity is none")
    refuse(are_counts & (targets < 0), "the Poisson criterion allows no negative target")
    in_range("target", abs(targets))
    return targets, names
