"""Checks of the tables and labels that users pass in."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from certree.model_file import Columns


def training_features(estimator: BaseEstimator, X: Any) -> tuple[NDArray[np.float64], Columns]:
    """Leaves the estimator as it is, so that a failed fit spoils no earlier one."""
    labels = _frame_labels(X)
    blank = type(estimator)()
    values = validate_data(blank, X, dtype=np.float64, ensure_all_finite=False)
    _require_finite(values, labels)
    if hasattr(blank, "feature_names_in_"):
        return values, Columns(values.shape[1], names=labels)
    return values, Columns(values.shape[1], other_labels=labels)


def new_features(estimator: BaseEstimator, X: Any, columns: Columns) -> NDArray[np.float64]:
    labels, trained = _frame_labels(X), columns.other_labels
    if labels and trained and labels != trained and set(labels) == set(trained):
        raise ValueError("X has its columns in another order than during fit")
    values: NDArray[np.float64] = validate_data(
        estimator, X, dtype=np.float64, ensure_all_finite=False, reset=False
    )
    _require_finite(values, labels)
    return values


def encode_labels(y: Any, values: NDArray[np.float64]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted classes, and each row's place among them."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    if nw.dependencies.is_into_series(y):
        # scikit-learn would turn nullable booleans and integers into floats.
        y = nw.from_native(y, series_only=True).to_numpy()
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
    check_classification_targets(labels)
    return np.unique(labels, return_inverse=True)


def _refuse_missing_labels(is_missing: NDArray[np.bool_]) -> None:
    if is_missing.any():
        raise ValueError(
            f"y has a missing label (None or NaN) or infinity in row {is_missing.argmax()}, "
            "counting from 0; every row needs a class"
        )


def _frame_labels(X: Any) -> list[str] | None:
    """A frame's column labels as text. Refuses columns that only look like numbers once cast."""
    if not nw.dependencies.is_into_dataframe(X):
        return None
    schema = nw.from_native(X, eager_only=True).schema
    if not schema:
        raise ValueError("X has no columns")
    for name, dtype in schema.items():
        if dtype.is_temporal() or isinstance(dtype, nw.String | nw.Categorical | nw.Enum):
            raise ValueError(
                f"column {name!r} has type {type(dtype).__name__}, but features must be numbers "
                "or booleans; encode it or drop it"
            )
    return [str(name) for name in schema]


def _require_finite(values: NDArray[np.float64], labels: list[str] | None) -> None:
    is_finite = np.isfinite(values)
    if is_finite.all():
        return
    row, column = np.unravel_index(is_finite.argmin(), values.shape)
    fault = "a missing value (NaN)" if np.isnan(values[row, column]) else "infinity"
    raise ValueError(
        f"X has {fault} in column {repr(labels[column]) if labels else column}, row {row}, "
        "counting from 0; features must be finite numbers"
    )
