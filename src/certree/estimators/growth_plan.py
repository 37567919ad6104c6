"""Checks a constrained regression's rules, and turns its parameters into a plan."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from certree.constraints.rules import Constraints, bind
from certree.estimators.parameters import count_of
from certree.estimators.regression_inputs import regression_set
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
    data = regression_set(estimator, X, y, sample_weight, settings)
    values, columns, targets, weights = data.values, data.columns, data.targets, data.weights
    rules = bind(constraints, targets.shape[1], data.target_names)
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


def _features_tried(max_features: Any, n_features: int) -> int:
    if max_features in {"sqrt", "log2"}:
        max_features = int((math.sqrt if max_features == "sqrt" else math.log2)(n_features))
    elif isinstance(max_features, float):
        max_features = int(max_features * n_features)
    return n_features if max_features is None else max(1, min(int(max_features), n_features))
