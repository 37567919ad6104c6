"""The columns of `y`, from whichever library holds them."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy.sparse import issparse

from certree.table.libraries import columns_of, series_of


def target_columns(y: Any) -> list[pd.Series]:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    if not isinstance(y, np.ndarray):
        if nw.dependencies.is_into_dataframe(y):
            if columns := list(columns_of(y)):
                return columns
            raise ValueError("y has no columns")
        if nw.dependencies.is_into_series(y):
            return [series_of(y)]
        if issparse(y):
            y = y.toarray()
        if hasattr(y, "to_pylist"):  # an Arrow array, whose nulls NumPy may not see
            y = y.to_pylist()
        # NumPy would turn a list that mixes text with NaN or numbers into text alone.
        array = np.asarray(y)
        y = np.array(y, dtype=object) if array.dtype.kind == "U" else array
    if y.dtype.names:
        raise ValueError("y is a structured array; give a plain array, or a frame of targets")
    if y.dtype.kind == "c":
        raise ValueError("Complex data not supported, but y holds complex numbers")
    if y.ndim not in {1, 2} or 0 in y.shape[1:]:
        raise ValueError(f"y must have a value for each row, but has the shape {y.shape}")
    return list(columns_of(y[:, np.newaxis] if y.ndim == 1 else y))


def labels_of_frame(y: Any) -> list[str] | None:
    """As text, whatever their type."""
    return list(map(str, y.columns)) if isinstance(y, pd.DataFrame) else None
