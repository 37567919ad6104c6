"""Scores a fitted model on rows whose targets are known."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.estimators.by_row import among
from certree.estimators.evaluation.classes import label_places, validate_classes
from certree.estimators.evaluation.groups import members_of
from certree.estimators.evaluation.policy import validate_policy
from certree.estimators.evaluation.requirements import with_requirements
from certree.estimators.evaluation.survival import validate_survival
from certree.estimators.evaluation.values import validate_values
from certree.estimators.policy_inputs import rewards_as_fitted
from certree.estimators.regression_inputs import targets_as_fitted
from certree.estimators.survival_inputs import outcomes_of
from certree.estimators.weights import sample_weights
from certree.model.fit_record import FitRecord
from certree.model.predictor import Classes, Policy, Predictor, Survival, Values
from certree.model.requirements import parse_requirements
from certree.model.validation import Validation

_CLASS_WEIGHTS = (
    "The model was fitted with class weights, which shift its probabilities away from the rates "
    "that are observed. The leaves' training rates here count rows, without any weights."
)
_SAME_ROWS = (
    "Every leaf has exactly as many rows as in training. If these are the training rows, the "
    "figures flatter the model."
)
# By the kind of model: how its targets are read, and how it is scored.
_KINDS: dict[type, tuple[Callable[[Any, Any], NDArray[Any]], Callable[..., Validation]]] = {
    Classes: (label_places, validate_classes),
    Values: (lambda own, y: targets_as_fitted(y, own.outputs), validate_values),
    Policy: (lambda own, y: rewards_as_fitted(y, own.labels), validate_policy),
    Survival: (lambda _, y: np.column_stack(outcomes_of(y)[0]), validate_survival),
}


def validate(
    predictor: Predictor,
    record: FitRecord,
    values: NDArray[np.floating[Any]],
    y: Any,
    sample_weight: Any,
    sensitive_features: Any,
) -> Validation:
    """`values` are the encoded features."""
    if y is None:
        raise ValueError("evaluate needs each row's target, but y is None")
    read, figures_of = _KINDS[type(predictor)]
    truth: NDArray[Any] = read(predictor, y)
    if len(truth) != len(values):
        raise ValueError(f"y has {len(truth):,} rows, but X has {len(values):,}")
    kept: NDArray[np.bool_] | slice = slice(None)
    if (weights := sample_weights(sample_weight, len(truth))) is not None:
        if not weights.any():
            raise ValueError("every row has a weight of zero; at least one must be above zero")
        kept = kept if weights.all() else weights > 0
        weights = weights[kept] / weights.max()

    tree, has_class_weights = predictor.tree, record.parameters.get("class_weight") is not None
    # Like is compared with like: weights with weights, and rows with rows.
    has_exposure = predictor.exposure is not None or isinstance(predictor, Survival)
    by_rows = weights is None or has_class_weights or has_exposure
    sizes = tree.node_rows if by_rows else tree.node_weight
    members = members_of(sensitive_features, len(truth), kept)
    own: NDArray[Any] = truth[kept]
    shared = own, weights, members, sizes[tree.leaves].astype(np.float64)
    # A figure of no rows, or of too few, comes out as NaN, which is a blank.
    with np.errstate(all="ignore"):
        if isinstance(predictor, Classes):
            nodes = tree.apply(values)[kept]
            found = figures_of(predictor, nodes, *shared)
            if required := parse_requirements(record.parameters.get("requirements")):
                is_flagged = predictor.tree.node_class[nodes] == predictor.positive
                is_positive = own == predictor.positive
                found = with_requirements(
                    found, required, is_positive, is_flagged, weights, members
                )
        else:
            with nullcontext() if isinstance(kept, slice) else among(np.flatnonzero(kept)):
                found = figures_of(predictor, values[kept], *shared)

    notes = [*found.notes, _CLASS_WEIGHTS] if has_class_weights else [*found.notes]
    if tree.n_leaves > 1 and np.array_equal(found.leaf_rows, tree.node_rows[tree.leaves]):
        notes.append(_SAME_ROWS)
    return replace(found, notes=notes)
