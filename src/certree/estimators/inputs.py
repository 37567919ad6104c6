"""Checks of the tables that users pass in."""

import warnings
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from certree.columns import Columns
from certree.table.frames import encode_table, encode_training_table
from certree.tree import FEW_LEVELS


def training_features(
    estimator: BaseEstimator, X: Any, categorical_features: Any
) -> tuple[NDArray[np.float64], Columns]:
    """Leaves the estimator as it is, so that a failed fit spoils no earlier one."""
    table, labels = _as_table(estimator, X)
    blank = type(estimator)()
    if labels:
        validate_data(blank, table, skip_check_array=True)
    if hasattr(blank, "feature_names_in_"):
        columns = Columns(table.shape[1], names=labels)
    else:
        columns = Columns(table.shape[1], other_labels=labels)
    categories = _category_places(categorical_features, columns)
    values, types = encode_training_table(table, labels, categories)
    for index in types.keys() - categories:
        _warn_of_numbers_as_text(columns.name_of(index), types[index].levels)
    return values, replace(columns, types=types)


def new_features(estimator: BaseEstimator, X: Any, columns: Columns) -> NDArray[np.floating[Any]]:
    table, labels = _as_table(estimator, X)
    trained = columns.other_labels
    if labels and trained and labels != trained and set(labels) == set(trained):
        raise ValueError("X has its columns in another order than during fit")
    validate_data(estimator, table, skip_check_array=True, reset=False)
    return encode_table(table, labels, columns)


def _as_table(estimator: BaseEstimator, X: Any) -> tuple[Any, list[str] | None]:
    """A frame and its column labels as text, or a two-dimensional array."""
    if isinstance(X, np.ndarray) or not nw.dependencies.is_into_dataframe(X):
        array = check_array(X, dtype=None, ensure_all_finite=False, estimator=estimator)
        if array.dtype.kind == "U" and isinstance(X, list | tuple):
            return np.array(X, dtype=object), None  # or the numbers beside text would become text
        return array, None
    frame = nw.from_native(X, eager_only=True)
    if 0 in frame.shape:
        raise ValueError(f"X has no {'rows' if frame.columns else 'columns'}")
    return X, [str(name) for name in frame.columns]


def _category_places(chosen: Any, columns: Columns) -> set[int]:
    if chosen == "from_dtype":
        return set()
    if chosen and all(isinstance(entry, bool) for entry in chosen):
        if len(chosen) != columns.count:
            raise ValueError(
                f"categorical_features has {len(chosen)} flags, but X has {columns.count} columns"
            )
        return set(np.flatnonzero(chosen).tolist())
    places = set()
    for entry in chosen:
        if isinstance(entry, str) and columns.names and entry in columns.names:
            places.add(columns.names.index(entry))
        elif type(entry) is int and 0 <= entry < columns.count:
            places.add(entry)
        else:
            raise ValueError(f"categorical_features has {entry!r}, but X has no such column")
    return places


def _warn_of_numbers_as_text(name: str, levels: tuple[object, ...]) -> None:
    if len(levels) <= FEW_LEVELS or not isinstance(levels[0], str):
        return
    if pd.to_numeric(pd.Series(levels), errors="coerce").notna().mean() > 0.9:
        warnings.warn(
            f"Column {name!r} holds numbers as text, so they count as unordered levels. Convert "
            "them to numbers, or name the column in categorical_features.",
            stacklevel=5,
        )
