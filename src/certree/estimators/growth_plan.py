"""Checks a regression's targets and rules, and turns its parameters into a plan."""

import math
from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length

from certree.constraints.rules import Constraints, bind, names_of
from certree.estimators.inputs import training_features
from certree.estimators.parameters import count_of
from certree.estimators.weights import in_range, noting_missing_values, sample_weights
from certree.greedy.plan import Plan
from certree.table.ranks import rank_table, rows_by_rank

MAX_MIP_CELLS = 50_000


def growth_plan(
    estimator: BaseEstimator, X: Any, y: Any, sample_weight: Any, settings: Mapping[str, Any]
) -> Plan:
    """`settings` are the estimator's checked parameters."""
    constraints, criterion = settings["constraints"], settings["criterion"]
    if not isinstance(constraints, Constraints):
        constraints = Constraints(() if constraints is None else constraints)
    targets, names = _targets(y, criterion == "poisson")
    rules = bind(constraints, targets.shape[1], names)
    values, columns = training_features(estimator, X, settings["categorical_features"])
    check_consistent_length(values, targets)
    weights = sample_weights(sample_weight, len(targets))
    columns = noting_missing_values(columns, values, weights)
    if weights is None:
        weights = np.ones(len(targets))
    elif not (has_weight := weights > 0).all():
        values, targets, weights = values[has_weight], targets[has_weight], weights[has_weight]
    if settings["split_search"] == "mip" and values.size > MAX_MIP_CELLS:
        raise ValueError(
            f'split_search="mip" takes at most {MAX_MIP_CELLS:,} rows times columns, not '
            f'{values.size:,}; "exact" finds the same splits far sooner'
        )
    rules.check_satisfiable(np.average(targets, axis=0, weights=weights), criterion)

    ranked, n_rows = rank_table(values, columns), len(targets)
    return Plan(
        values=values,
        columns=columns,
        ranked=ranked,
        order=rows_by_rank(ranked.ranks),
        targets=targets,
        weights=weights,
        rules=rules,
        medoids=rules.obeyed_by(targets, abs(targets).max())
        if settings["leaf"] == "medoid"
        else None,
        criterion=criterion,
        split_search=settings["split_search"],
        max_depth=min(settings["max_depth"] or n_rows, n_rows),
        max_leaves=settings["max_leaf_nodes"],
        min_split=min(count_of(settings["min_samples_split"], n_rows), n_rows + 1),
        min_leaf=min(count_of(settings["min_samples_leaf"], n_rows), n_rows),
        n_features_tried=_features_tried(settings["max_features"], columns.count),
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


def _features_tried(max_features: Any, n_features: int) -> int:
    if max_features in {"sqrt", "log2"}:
        max_features = int((math.sqrt if max_features == "sqrt" else math.log2)(n_features))
    elif isinstance(max_features, float):
        max_features = int(max_features * n_features)
    return n_features if max_features is None else max(1, min(int(max_features), n_features))
