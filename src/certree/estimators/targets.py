"""Checks of labels, class weights and costs, which complete a training set."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from certree.constraints.rules import names_of
from certree.estimators.directions import check_monotone_classes, with_directions
from certree.estimators.inputs import noting_rows, training_features
from certree.estimators.target_columns import target_columns
from certree.estimators.weights import in_range, sample_weights
from certree.export.wording import listed
from certree.losses import CLASS_LOSSES
from certree.model.tree import MAX_CLASSES
from certree.solve.options import Settings
from certree.table.training_set import TrainingSet


def training_set(
    estimator: BaseEstimator, X: Any, y: Any, sample_weight: Any, settings: Settings
) -> TrainingSet:
    """Rows of weight zero are still in."""
    values, columns = training_features(estimator, X, settings.categorical_features)
    classes, labels = _encode_labels(y, values)
    weights = sample_weights(sample_weight, len(labels))
    loss, splits = CLASS_LOSSES[settings.loss], settings.category_splits
    data = TrainingSet(values, columns, classes, labels, weights, loss=loss, category_splits=splits)
    if settings.class_weight is not None:
        by_class = _class_weights(settings.class_weight, data)
        data = replace(data, weight_by_class=by_class)
        weights = by_class[labels] if weights is None else by_class[labels] * weights
    columns = with_directions(noting_rows(columns, values, weights), settings)
    costs = _costs(estimator.cost_matrix, classes)
    name = next(iter(names_of(y) or ()), None)
    data = replace(data, columns=columns, weights=weights, costs=costs, target_name=name)
    check_monotone_classes(data)
    return data


def class_labels(y: Any) -> NDArray[Any]:
    """A flat array of text, booleans, integers or floats, with none missing."""
    # The checks take a tenth of a small fit, so labels that plainly pass them are spared.
    is_plain = type(y) in {np.ndarray, pd.Series} and isinstance(y.dtype, np.dtype)
    if is_plain and y.ndim == 1 and y.dtype.kind in "biu":
        return y.to_numpy() if isinstance(y, pd.Series) else y
    column, *others = target_columns(y)
    if others or len(y.shape if hasattr(y, "shape") else np.asarray(y).shape) > 1:
        column_or_1d(np.empty((len(column), 1 + len(others))), warn=True)
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object if column.hasnans else column.cat.categories.dtype)
    _refuse_missing_labels(column.isna().to_numpy())
    labels = column.to_numpy()
    kind = pd.api.types.infer_dtype(labels)
    if kind == "string":
        # Labels come back as they were given, and NumPy would hold a list as fixed-width text.
        given = y.dtype.kind if isinstance(y, np.ndarray) else type(y)
        return labels.astype(str) if given in {"U", list, tuple} else labels
    if kind in {"mixed", "mixed-integer"}:
        raise ValueError("y mixes text or other types of label; give them all one type")
    if labels.dtype == object and kind in {"boolean", "integer", "floating", "mixed-integer-float"}:
        labels = np.array(labels.tolist())
        if labels.tolist() != column.tolist():
            raise ValueError("y has labels that no one type of number can hold; give them as text")
    if labels.dtype.kind not in "biuf" or labels.dtype.itemsize > 8:
        raise ValueError(
            f"Unknown label type: y holds {type(labels[0]).__name__} values, but labels must be "
            "text, booleans, or whole numbers of up to 64 bits"
        )
    _refuse_missing_labels(np.isinf(labels))
    return labels


def _encode_labels(y: Any, values: NDArray[np.float64]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted classes, and each row's place among them."""
    labels = class_labels(y)
    if len(labels) != len(values):
        check_consistent_length(values, labels)
    classes = np.unique(labels)
    if (n_classes := len(classes)) > MAX_CLASSES:
        raise ValueError(
            f"the target has {n_classes:,} classes, over the limit of {MAX_CLASSES:,}; is it an "
            "identifier or a measurement?"
        )
    # Integers always pass, though with a warning if most are distinct.
    if labels.dtype.kind not in "biu" or 2 * n_classes > len(labels):
        check_classification_targets(labels)
    return classes, classes.searchsorted(labels)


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


def costs_among(cost_matrix: Any, classes: NDArray[Any]) -> Any:
    """A frame that is labelled by class may have further classes, as a fold may lack some."""
    if not isinstance(cost_matrix, pd.DataFrame):
        return cost_matrix
    in_order = classes.tolist()
    for axis in cost_matrix.axes:
        own = axis[axis.isin(in_order)].tolist()
        if len(own) == len(in_order) and own != in_order:
            raise ValueError(
                f"cost_matrix must have its rows and columns in the order {_listed(in_order)}"
            )
    is_row, is_column = (axis.isin(in_order) for axis in cost_matrix.axes)
    if not is_row.sum() == is_column.sum() == len(in_order):
        return cost_matrix
    return cost_matrix.loc[is_row, is_column]


def _costs(cost_matrix: Any, classes: NDArray[Any]) -> NDArray[np.float64] | None:
    if cost_matrix is None:
        return None
    costs = np.array(costs_among(cost_matrix, classes), dtype=np.float64)
    if len(costs) != len(classes):
        raise ValueError(
            f"cost_matrix is {len(costs)} by {len(costs)}, but it needs a row and a column for "
            f"each of the {len(classes)} classes, in the order {_listed(classes.tolist())}; a "
            "frame that is labelled by class may have more"
        )
    return in_range("cost_matrix", costs)


def _listed(classes: list[Any]) -> str:
    return listed(map(repr, classes))
