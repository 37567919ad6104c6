"""From a frame or an array to the float64 values that trees see."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.errors import CellError
from certree.model.columns import PLAIN_NUMBER, Columns, ColumnType
from certree.table.libraries import columns_of
from certree.table.series import EXACT_INTEGERS, refuse_merged_values, type_of, values_of

_ZERO_PADDED = re.compile(r"[+-]?0[0-9]")
_BOOLEAN = ColumnType("boolean")


def encode_training_table(
    table: Any, labels: list[str] | None, categories: Collection[int]
) -> tuple[NDArray[np.float64], dict[int, ColumnType]]:
    """Returns the values, and the type of each column that is not a plain number."""
    if not categories and (kinds := _plain_kinds(table)):
        values = _as_doubles(table)
        if set(kinds) <= {"b", "f"} or _largest_size(values) < EXACT_INTEGERS:
            types = {index: _BOOLEAN for index, kind in enumerate(kinds) if kind == "b"}
            return _without_infinity(values, labels) if "f" in kinds else values, types
    values, types, columns = np.empty(table.shape, order="F"), {}, columns_of(table)
    for index in range(table.shape[1]):
        with _naming_column(index, labels):
            series = next(columns)
            if _is_text_array(table) and index not in categories:
                series = _as_numbers_if_it_spells_them(series)
            own = type_of(series, index in categories)
            values[:, index] = values_of(series, own)
            if own.kind in {"number", "date"}:
                refuse_merged_values(series, values[:, index], own.kind)
        if own != PLAIN_NUMBER:
            types[index] = own
    return _without_infinity(values, labels), types


def encode_table(
    table: Any, labels: list[str] | None, trained: Columns
) -> NDArray[np.floating[Any]]:
    """Encodes new rows as in training. Plain float32 or float64 values are not copied."""
    kinds = {own.kind for own in trained.types.values()}
    has_codes = any(own.reading.missing_values for own in trained.types.values())
    if kinds <= {"number", "boolean"} and not has_codes and (given := _plain_kinds(table)):
        # Booleans beside numbers would otherwise become objects on the way.
        values = _as_doubles(table) if "b" in given else np.asarray(table)
        if values.dtype != np.float32:
            values = values.astype(np.float64, copy=False)
        return _without_infinity(values, labels)
    values, columns = np.empty(table.shape, order="F"), columns_of(table)
    for index in range(table.shape[1]):
        with _naming_column(index, labels):
            series, own = next(columns), trained.type_of(index)
            if _is_text_array(table) and "number" in {own.kind, own.level_type}:
                series = _with_numbers_parsed(series)
            values[:, index] = values_of(series, own)
            if codes := own.reading.missing_values:
                values[np.isin(values[:, index], codes), index] = np.nan
    return _without_infinity(values, labels)


@contextmanager
def _naming_column(index: int, labels: list[str] | None) -> Iterator[None]:
    name = f"column {labels[index]!r}" if labels else f"column {index}"
    try:
        yield
    except TypeError as error:
        raise TypeError(f"{name} {error}") from None
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name} {error}") from None


def _without_infinity(values: NDArray[Any], labels: list[str] | None) -> NDArray[Any]:
    if (is_infinite := np.isinf(values)).any():
        row, column = np.argwhere(is_infinite)[0]
        raise CellError(
            f"X has infinity in column {repr(labels[column]) if labels else column}, row {row}, "
            "counting from 0; numbers must be finite or missing",
            (labels[column] if labels else f"x{column}", f"X[{column}]"),
        )
    return values


def _plain_kinds(table: Any) -> str | None:
    """NumPy's letter for the kind of each column, if all hold its own booleans or numbers."""
    if isinstance(table, pd.DataFrame):
        dtypes, n_alike = table.dtypes.tolist(), 1
    elif isinstance(table, np.ndarray) and not np.ma.isMaskedArray(table):
        dtypes, n_alike = [table.dtype], table.shape[1]
    else:
        return None
    is_plain = all(
        isinstance(dtype, np.dtype) and dtype.kind in "biuf" and dtype.itemsize <= 8
        for dtype in set(dtypes)
    )
    return "".join([dtype.kind for dtype in dtypes]) * n_alike if is_plain else None


def _as_doubles(table: NDArray[Any] | pd.DataFrame) -> NDArray[np.float64]:
    if isinstance(table, pd.DataFrame):
        return table.to_numpy(np.float64)  # which converts as it gathers the columns
    return np.asarray(table, dtype=np.float64)


def _largest_size(values: NDArray[np.float64]) -> float:
    return float(max(np.fmax.reduce(values, None), -np.fmin.reduce(values, None)))


def _is_text_array(table: Any) -> bool:
    """Whether it is a NumPy array of text, in which any columns of numbers are text as well."""
    return isinstance(table, np.ndarray) and table.dtype.kind in "TU"


def _as_numbers_if_it_spells_them(texts: pd.Series) -> pd.Series:
    """Parses a column of numbers, unless that would merge codes such as "01" and "1"."""
    numbers = _with_numbers_parsed(texts)
    if any(isinstance(cell, str) for cell in numbers):
        return texts
    spellings = texts[numbers.notna()]
    merges_codes = any(map(_ZERO_PADDED.match, spellings)) and (
        numbers.nunique() < spellings.nunique()
    )
    return texts if merges_codes else numbers


def _with_numbers_parsed(texts: pd.Series) -> pd.Series:
    """Parses numbers as decimals, which keep every digit. Other text stays as it is."""

    def parsed(text: Any) -> Any:
        try:
            return None if np.isnan(float(text)) else Decimal(text)
        except (TypeError, ValueError):
            return text

    return pd.Series([parsed(text) for text in texts], dtype=object)
