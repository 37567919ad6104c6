"""Checks of a regression's targets and rules, which complete its training set."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length

from certree.constraints.bound_rules import Features
from certree.constraints.rules import Constraints, bind, names_of, naming_rules
from certree.estimators.by_row import by_row_of, exposure_of, for_leaves
from certree.estimators.directions import check_monotone_values, with_directions
from certree.estimators.inputs import noting_rows, training_features
from certree.estimators.target_columns import labels_of_frame, target_columns
from certree.estimators.weights import in_range, sample_weights
from certree.losses import VALUE_LOSSES
from certree.model.columns import counts_columns
from certree.model.outputs import Outputs
from certree.problems.ruled_set import RuledSet
from certree.solve.checks import refuse_any
from certree.solve.options import Settings


def regression_set(
    estimator: BaseEstimator, X: Any, y: Any, sample_weight: Any, settings: Settings
) -> RuledSet:
    """Rows of weight zero are still in it."""
    constraints, loss = settings.constraints, VALUE_LOSSES[settings.loss]
    if not isinstance(constraints, Constraints):
        constraints = Constraints(() if constraints is None else constraints)
    with naming_rules(constraints.rules):
        values, columns = training_features(estimator, X, settings.categorical_features)
    targets, names = numeric_targets(y, loss.refuses_negative)
    check_consistent_length(values, targets)
    weights = sample_weights(sample_weight, len(targets))
    columns = with_directions(noting_rows(columns, values, weights), settings)
    weights = np.ones(len(targets)) if weights is None else weights
    features = Features(columns, exposure_of(columns, settings.exposure), loss.refuses_negative)
    rules = bind(constraints, targets.shape[1], names, features)
    if "loss" in settings.own and loss.objective == "poisson":
        refused = {
            "several targets": targets.shape[1] > 1,
            "constraints": rules.texts,
            "monotonic_cst": columns.directions,
        }
        refuse_any(f'loss="{loss.name}" cannot be used with', refused)
    check_monotone_values(columns, rules, settings)
    other_labels = None if names else labels_of_frame(y)
    data = RuledSet(
        values,
        columns,
        targets,
        weights,
        rules,
        other_labels,
        loss=loss,
        category_splits=settings.category_splits,
    )
    if rules.row_columns:
        data = for_leaves(data, settings.time_limit)
    means = np.average(data.targets, axis=0, weights=data.weights)
    rules.check_satisfiable(means, settings.criterion, settings.time_limit)
    return data


def outputs_of(data: RuledSet) -> Outputs:
    rules, has_weight = data.rules, data.weights > 0
    targets = data.original.targets[has_weight]
    known = rules.known(data.values[has_weight]) if rules.row_columns else {}
    counts = rules.rows_breaking(targets, known)
    return Outputs(
        count=rules.n_targets,
        names=None if rules.names is None else list(rules.names),
        other_labels=data.other_labels,
        scale=float(abs(data.targets[has_weight]).max()),
        rules=list(rules.texts),
        n_variables=rules.n_variables,
        rows_breaking=None if counts is None else counts.tolist(),
        by_row=by_row_of(rules, bool((data.original.weights[has_weight] != 1).any())),
    )


def targets_as_fitted(y: Any, outputs: Outputs) -> NDArray[np.float64]:
    """By row and target, in the model's order. Frames of targets are matched by label."""
    targets, names = numeric_targets(y)
    own, names = outputs.names or outputs.other_labels, names or labels_of_frame(y)
    if own and names and len(own) > 1:
        if set(names) == set(own):
            targets = targets[:, [names.index(name) for name in own]]
        elif not (counts_columns(own) or counts_columns(names)):
            raise ValueError(f"y has the targets {names}, but {own} during fit")
    if targets.shape[1] != outputs.count:
        raise ValueError(f"y has {targets.shape[1]:,} targets, but {outputs.count:,} during fit")
    return targets


def numeric_targets(
    y: Any, are_counts: bool = False, noun: str = "target"
) -> tuple[NDArray[np.float64], list[str] | None]:
    """By row and target, and their names."""
    columns, names = target_columns(y), names_of(y)
    targets = np.full((len(columns[0]), len(columns)), np.nan)
    for place, column in enumerate(columns):
        if column.dtype.kind not in "mM":
            numbers = pd.to_numeric(column, errors="coerce")
            targets[:, place] = numbers.to_numpy(np.float64, na_value=np.nan)

    def refuse(is_bad: NDArray[np.bool_], complaint: str) -> None:
        if is_bad.any():
            row, place = np.argwhere(is_bad)[0]
            name = (
                repr(names[place])
                if names
                else f"y[{place}]"
                if noun == "target"
                else f"in column {place}"
            )
            value = str(columns[place].iloc[row])[:40]
            raise ValueError(
                f"the {noun} {name} is {value} in row {row}, counting from 0; {complaint}"
            )

    refuse(~np.isfinite(targets), "every row needs a number, and NaN or infinity is none")
    refuse(are_counts & (targets < 0), "the Poisson deviance allows no negative target")
    in_range(noun, abs(targets))
    return targets, names
