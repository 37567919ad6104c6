"""Checks of the tables that users pass in."""

import reprlib
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from certree.errors import warn
from certree.model.columns import PLAIN_NUMBER, READINGS, Columns, counts_columns
from certree.model.disclosure import LEAST_ROWS_TO_DISCLOSE
from certree.model.tree import FEW_LEVELS, MAX_COLUMNS
from certree.table.frames import encode_table, encode_training_table
from certree.table.series import EXACT_INTEGERS

MAX_ROWS = 2**30
MAX_SPARSE_CELLS = 2**29


def training_features(
    estimator: BaseEstimator, X: Any, categorical_features: Any
) -> tuple[NDArray[np.float64], Columns]:
    """Leaves the estimator as it is, so that a failed fit spoils no earlier one."""
    table, given = _as_table(type(estimator), X)
    for count, noun, most in zip(
        table.shape, ("rows", "columns"), (MAX_ROWS, MAX_COLUMNS), strict=True
    ):
        if count > most:
            raise ValueError(f"X has {count:,} {noun}, over the limit of {most:,}")
    categories = _category_places(categorical_features, given)
    values, types = encode_training_table(table, given.names or given.other_labels, categories)
    for index in types.keys() - categories:
        _warn_of_numbers_as_text(given.name_of(index), types[index].levels)
    if isinstance(X, pd.DataFrame) and (readings := X.attrs.get(READINGS)):
        for index, name in enumerate(X.columns):
            types[index] = types.get(index, PLAIN_NUMBER).with_reading(readings[name])
        of_targets = {name: own for name, own in readings.items() if name not in X.columns}
        given = replace(given, target_readings=of_targets)
    return values, replace(given, types=types)


def new_features(kind: type[BaseEstimator], trained: Columns, X: Any) -> NDArray[np.floating[Any]]:
    """`kind` is the estimator that errors name."""
    table, given = _as_table(kind, X)
    labels = given.names or given.other_labels
    if given.count != trained.count or labels != (trained.names or trained.other_labels):
        _check_columns(kind, trained, given)
    return encode_table(table, labels, trained)


def noting_rows(
    columns: Columns, values: NDArray[np.float64], weights: NDArray[np.float64] | None
) -> Columns:
    """Adds what the rows that have weight show: missing values, and how common each level is."""
    if weights is not None and not weights.any():
        raise ValueError("every row has a weight of zero; at least one must be above zero")
    rows = slice(None) if weights is None else weights > 0
    types, is_missing = dict(columns.types), np.isnan(values)[rows]
    for index in np.flatnonzero(is_missing.any(axis=0)).tolist() if is_missing.any() else []:
        types[index] = replace(columns.type_of(index), has_missing=True)
    for index, own in types.items():
        if own.kind == "category":
            places = values[rows, index][~is_missing[:, index]].astype(np.intp)
            counts = np.bincount(places, minlength=len(own.levels))
            types[index] = replace(
                own,
                has_many_levels=bool(np.count_nonzero(counts) + own.has_missing > FEW_LEVELS),
                rare_levels=frozenset(np.flatnonzero(counts < LEAST_ROWS_TO_DISCLOSE).tolist()),
            )
    return replace(columns, types=types)


def _as_table(kind: type[BaseEstimator], X: Any) -> tuple[Any, Columns]:
    """A frame or a two-dimensional array, and its columns without their types."""
    if isinstance(X, np.ndarray) or not nw.dependencies.is_into_dataframe(X):
        array = _as_array(kind, X)
        return array, Columns(array.shape[1])
    frame = X if isinstance(X, pd.DataFrame) else nw.from_native(X, eager_only=True)
    given = frame.columns.tolist() if isinstance(frame, pd.DataFrame) else frame.columns
    if 0 in frame.shape:
        raise ValueError(f"X has no {'rows' if given else 'columns'}")
    labels = [str(label) for label in given]
    if len(set(labels)) < len(labels):
        raise ValueError("X needs unique column names, but two labels read the same; rename one")
    if all(isinstance(label, str) for label in given):
        return X, Columns(len(labels), names=labels)
    return X, Columns(len(labels), other_labels=labels)


def _as_array(kind: type[BaseEstimator], X: Any) -> NDArray[Any]:
    # The checks would show in the time of a small fit, so arrays that plainly pass are spared.
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
        return X
    if issparse(X):
        if (n_cells := X.shape[0] * X.shape[-1]) > MAX_SPARSE_CELLS:
            raise ValueError(
                f"X is sparse, and would take {n_cells:,} cells in full, over the limit of "
                f"{MAX_SPARSE_CELLS:,}; select its columns, or predict in parts"
            )
        X = X.toarray()
    array: NDArray[Any] = check_array(
        X, dtype=None, ensure_all_finite=False, estimator=kind.__name__
    )
    if np.ma.is_masked(X):
        return np.ma.array(array, mask=X.mask)
    # NumPy turns the numbers in a list into text beside text, and rounds them beside floats.
    if isinstance(X, list | tuple) and (
        array.dtype.kind == "U"
        or (array.dtype.kind == "f" and (abs(array) >= EXACT_INTEGERS).any())
    ):
        return np.array(X, dtype=object)
    return array


def _check_columns(kind: type[BaseEstimator], trained: Columns, given: Columns) -> None:
    """Columns are matched by position only where one of the tables has no labels of its own."""
    own, new = (one.names or one.other_labels for one in (trained, given))
    if own and new and own != new and not (trained.names and given.names):
        if set(own) == set(new):
            raise ValueError("X has its columns in another order than during fit")
        unnamed = own if given.names else new if trained.names else None
        if unnamed is None or not counts_columns(unnamed):
            raise ValueError(
                f"X has the columns {reprlib.repr(new)}, but {reprlib.repr(own)} during fit"
            )
    # scikit-learn checks the rest, in its own words. It is given an empty pandas frame with the
    # names, since its releases differ in which other frames they can read.
    fitted, empty = kind(), np.empty((0, given.count))
    fitted.n_features_in_ = trained.count
    if trained.names:
        fitted.feature_names_in_ = np.array(trained.names, dtype=object)
    heading = pd.DataFrame(empty, columns=given.names) if given.names else empty
    validate_data(fitted, heading, skip_check_array=True, reset=False)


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
    if sum(map(_spells_number, levels)) > 0.9 * len(levels):
        warn(
            f"Column {name!r} holds numbers as text, so they count as unordered levels. Convert "
            "them to numbers, or name the column in categorical_features."
        )


def _spells_number(text: Any) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
