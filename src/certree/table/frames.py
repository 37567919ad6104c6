"""From a frame or an array to the float64 values that trees see."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.columns import PLAIN_NUMBER, Columns, ColumnType
from certree.table.series import type_of, values_of


def encode_training_table(
    table: Any, labels: list[str] | None, categories: Collection[int]
) -> tuple[NDArray[np.float64], dict[int, ColumnType]]:
    """The values, and the type of each column but the plain numbers."""
    types = {}
    if categories or not _is_plainly_numeric(table):
        for index, series in enumerate(_series_of(table)):
            with _naming_column(index, labels):
                column_type = type_of(series, index in categories)
            if column_type != PLAIN_NUMBER:
                types[index] = column_type
    values = encode_table(table, labels, Columns(table.shape[1], types=types))
    return values.astype(np.float64, copy=False), types


def encode_table(
    table: Any, labels: list[str] | None, columns: Columns
) -> NDArray[np.floating[Any]]:
    """Plain float32 or float64 values are not copied."""
    kinds = {column_type.kind for column_type in columns.types.values()}
    if _is_plainly_numeric(table) and kinds <= {"number", "boolean"}:
        values = np.asarray(table)
        if values.dtype != np.float32:
            values = values.astype(np.float64, copy=False)
    else:
        values = np.empty(table.shape, order="F")
        for index, series in enumerate(_series_of(table)):
            with _naming_column(index, labels):
                values[:, index] = values_of(series, columns.type_of(index))
    if (is_infinite := np.isinf(values)).any():
        row, column = np.argwhere(is_infinite)[0]
        raise ValueError(
            f"X has infinity in column {repr(labels[column]) if labels else column}, row {row}, "
            "counting from 0; numbers must be finite or missing"
        )
    return values


def _is_plainly_numeric(table: Any) -> bool:
    if not isinstance(table, np.ndarray | pd.DataFrame):
        return False
    dtypes = [table.dtype] if isinstance(table, np.ndarray) else table.dtypes
    return all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes)


@contextmanager
def _naming_column(index: int, labels: list[str] | None) -> Iterator[None]:
    name = f"column {labels[index]!r}" if labels else f"column {index}"
    try:
        yield
    except TypeError as error:
        raise TypeError(f"{name} {error}") from None
    except ValueError as error:
        raise ValueError(f"{name} {error}") from None


def _series_of(table: Any) -> Iterator[pd.Series]:
    if isinstance(table, pd.DataFrame):
        return (series for _, series in table.items())
    if isinstance(table, np.ndarray):
        return map(_from_array, table.T)
    return map(_from_other_frame, nw.from_native(table, eager_only=True).iter_columns())


def _from_array(column: NDArray[Any]) -> pd.Series:
    # An array has one type for all its columns, so beside text it holds numbers as text.
    if column.dtype.kind == "U":
        with suppress(ValueError):
            return pd.Series(column.astype(np.float64))
    return pd.Series(column)


def _from_other_frame(series: nw.Series[Any]) -> pd.Series:
    """By way of NumPy, as `to_pandas` would need pyarrow."""
    if isinstance(series.dtype, nw.Enum):
        return pd.Series(pd.Categorical(series.to_numpy(), series.dtype.categories, ordered=True))
    if isinstance(series.dtype, nw.Datetime) and series.dtype.time_zone:
        naive = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return pd.Series(pd.to_datetime(naive.to_numpy(), utc=True))
    return pd.Series(series.to_list() if series.dtype.is_nested() else series.to_numpy())
