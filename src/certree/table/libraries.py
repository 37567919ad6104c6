"""The columns of NumPy, polars and Arrow as pandas series, with nothing lost on the way.

The libraries' own conversions do lose things: they drop masks, turn integers beside a null into
floats, and forget the order and the nulls of a dictionary.
"""

from collections.abc import Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray


def columns_of(table: Any) -> Iterator[pd.Series]:
    """Yields the columns of a frame or of a two-dimensional array."""
    if isinstance(table, pd.DataFrame):
        return (series_of(column) for _, column in table.items())
    if isinstance(table, np.ndarray):
        return map(_from_array, table.T)
    return map(_from_narwhals, nw.from_native(table, eager_only=True).iter_columns())


def series_of(column: Any) -> pd.Series:
    """Converts any library's series to one of a NumPy, nullable, text or categorical type."""
    if not isinstance(column, pd.Series):
        return _from_narwhals(nw.from_native(column, series_only=True))
    if isinstance(column.dtype, pd.ArrowDtype):
        return series_of(column.array.__arrow_array__())  # type: ignore[attr-defined]
    if isinstance(column.dtype, pd.SparseDtype):
        return pd.Series(np.asarray(column))
    return column


def _from_array(column: NDArray[Any]) -> pd.Series:
    data, mask = np.ma.getdata(column), np.ma.getmaskarray(column)
    if not mask.any():
        return pd.Series(data, dtype=object if data.dtype.kind in "OSTUV" else None)
    if data.dtype.kind in "iu":
        return pd.Series(pd.arrays.IntegerArray(data, mask))
    if data.dtype.kind in "fmM":
        return pd.Series(data).mask(mask)
    return pd.Series(np.where(mask, np.array(None), data.astype(object)), dtype=object)


def _from_narwhals(series: nw.Series[Any]) -> pd.Series:
    """Converts by way of NumPy, as `to_pandas` would need pyarrow."""
    dtype = series.dtype
    if dtype == nw.Categorical and series.implementation.is_pyarrow():
        return _from_dictionary(series.to_native())
    if isinstance(dtype, nw.Enum):
        codes = {level: code for code, level in enumerate(dtype.categories)}
        by_row = [codes.get(level, -1) for level in series.to_list()]
        return _categorical(by_row, pd.Series(dtype.categories, dtype=object), is_ordered=True)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        naive = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return pd.Series(pd.to_datetime(naive.to_numpy(), utc=True))
    if dtype.is_integer() and dtype not in {nw.Int128, nw.UInt128}:
        filled, mask = series.fill_null(0).to_numpy(), series.is_null().to_numpy()
        return _from_array(np.ma.array(filled, mask=mask))
    if dtype in (nw.Float32, nw.Float64, nw.Date, nw.Datetime, nw.Boolean, nw.String):
        return _from_array(series.to_numpy())
    return pd.Series(series.to_list(), dtype=object)


def _from_dictionary(chunks: Any) -> pd.Series:
    """Arrow lets each chunk have a dictionary of its own, and a dictionary hold a null."""
    import pyarrow as pa

    entries = pa.chunked_array([one.dictionary for one in chunks.chunks], chunks.type.value_type)
    distinct = entries.unique().drop_null()
    decoded = [one.dictionary.take(one.indices) for one in chunks.chunks]
    codes = _places_among(pa.chunked_array(decoded, entries.type), distinct)
    orders = [_places_among(one.dictionary.drop_null(), distinct) for one in chunks.chunks]
    if chunks.type.ordered and any((np.diff(order) < 0).any() for order in orders):
        raise ValueError("has chunks that order its levels differently; give them one dictionary")
    return _categorical(codes, series_of(pa.chunked_array([distinct])), chunks.type.ordered)


def _places_among(array: Any, distinct: Any) -> NDArray[np.int32]:
    """Returns each entry's index in `distinct`, or -1 for a null."""
    from pyarrow.compute import index_in

    return np.asarray(index_in(array, distinct).fill_null(-1))


def _categorical(codes: Any, levels: pd.Series, is_ordered: bool) -> pd.Series:
    """Builds a categorical series. A level that is NaN becomes a missing value."""
    is_level = levels.notna().to_numpy()
    new_codes = np.append(np.where(is_level, is_level.cumsum() - 1, -1), -1)[codes]
    dtype = pd.CategoricalDtype(pd.Index(levels[is_level].infer_objects()), is_ordered)
    return pd.Series(pd.Categorical.from_codes(new_codes, dtype=dtype))
