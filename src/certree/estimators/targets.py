"""Checks of labels, class weights and costs, which complete a training set."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from certree.constraints.rules import names_of
from certree.estimators.inputs import training_features
from certree.estimators.weights import in_range, noting_missing_values, sample_weights
from certree.table.training_set import TrainingSet
from certree.tree import MAX_CLASSES


def training_set(
    estimator: BaseEstimator, X: Any, y: Any, sample_weight: Any, settings: Mapping[str, Any]
) -> TrainingSet:
    """`settings` are the estimator's checked parameters. Rows of weight zero are still in."""
    values, columns = training_features(estimator, X, settings["categorical_features"])
    classes, labels = _encode_labels(y, values)
    weights = sample_weights(sample_weight, len(labels))
    data = TrainingSet(values, columns, classes, labels, weights)
    if settings["class_weight"] is not None:
        by_row = _class_weights(settings["class_weight"], data)[labels]
        weights = by_row if weights is None else by_row * weights
    columns = noting_missing_values(columns, values, weights)
    costs = _costs(estimator.cost_matrix, classes)
    name = next(iter(names_of(y) or ()), None)
    return replace(data, columns=columns, weights=weights, costs=costs, target_name=name)


def _encode_labels(y: Any, values: NDArray[np.float64]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted classes, and each row's place among them."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    if not isinstance(y, np.ndarray) and nw.dependencies.is_into_series(y):
        # scikit-learn would turn nullable booleans and integers into floats.
        y = nw.from_native(y, series_only=True).to_numpy()
    # Its checks take a tenth of a small fit, so labels that plainly pass them are spared.
    if type(y) is np.ndarray and y.shape == (len(values),) and y.dtype.kind in "biu":
        labels = y
    else:
        labels = column_or_1d(y, warn=True)
        check_consistent_length(values, labels)
    # NumPy turns a list that mixes text and NaN into text alone.
    given = np.array(y, dtype=object).ravel() if isinstance(y, list | tuple) else labels
    _refuse_missing_labels(~np.isfinite(labels) if labels.dtype.kind == "f" else pd.isna(given))
    if given.dtype == object:
        kind = pd.api.types.infer_dtype(given)
        if kind in {"mixed", "mixed-integer"}:
            raise ValueError("y mixes text or other types of label; give them all one type")
        if kind in {"boolean", "integer"}:
            labels = np.array(labels.tolist())
    if (n_classes := len(pd.unique(labels))) > MAX_CLASSES:
        raise ValueError(
            f"the target has {n_classes:,} classes, over the limit of {MAX_CLASSES:,}; is it an "
            "identifier or a measurement?"
        )
    # Integers always pass, though with a warning if most are distinct.
    if labels.dtype.kind not in "biu" or 2 * n_classes > len(labels):
        check_classification_targets(labels)
    return np.unique(labels, return_inverse=True)


def _refuse_missing_labels(is_missing: NDArray[np.bool_]) -> None:
    if is_missing.any():
        raise ValueError(
            f"y has a missing label (None or NaN) or infinity in row {is_missing.argmax()}, "
            "counting from 0; every row needs a class"
        )


def _class_weights(class_weight: Any, data: TrainingSet) -> NDArray[np.float64]:
    if class_weight == "balanced":
        totals = data.class_weights
        share = totals.sum() / max(1, np.count_nonzero(totals))
        return np.asarray(share / np.where(totals > 0, totals, np.inf))
    classes = data.classes.tolist()
    # As in scikit-learn, a spare key is harmless once every class has one: a fold may lack a class.
    if (unknown := class_weight.keys() - classes) and set(classes) - class_weight.keys():
        raise ValueError(
            f"class_weight has {unknown.pop()!r}, but the classes are {_listed(classes)}"
        )
    return in_range("class_weight", np.array([class_weight.get(c, 1) for c in classes], float))


def _costs(cost_matrix: Any, classes: NDArray[Any]) -> NDArray[np.float64] | None:
    if cost_matrix is None:
        return None
    costs, in_order = np.array(cost_matrix, dtype=np.float64), classes.tolist()
    order = f"in the order {_listed(in_order)}"
    if len(costs) != len(classes):
        raise ValueError(
            f"cost_matrix is {len(costs)} by {len(costs)}, but it needs a row and a column for "
            f"each of the {len(classes)} classes, {order}"
        )
    for axis in cost_matrix.axes if isinstance(cost_matrix, pd.DataFrame) else []:
        if set(axis) == set(in_order) and list(axis) != in_order:
            raise ValueError(f"cost_matrix must have its rows and columns {order}")
    return in_range("cost_matrix", costs)


def _listed(classes: list[Any]) -> str:
    return ", ".join(map(repr, classes[:10])) + ", ..." * (len(classes) > 10)
