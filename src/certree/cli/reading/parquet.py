"""From the bytes of a Parquet file to columns."""

import re
from typing import Any

import numpy as np
import pandas as pd

from certree.cli.reading.column import Cells, Column
from certree.errors import needs_extra

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


class ParquetTable:
    """Converts a column only on demand, so that one of lists or bytes can be dropped."""

    def __init__(self, source: str, content: bytes) -> None:
        with needs_extra("parquet", f"{source} is Parquet, which"):
            import pyarrow as pa
            import pyarrow.parquet as pq
        try:
            self._table = pq.ParquetFile(pa.BufferReader(content)).read()
            self._table.validate(full=True)
            names = self._table.column_names
        except (pa.ArrowException, OSError, UnicodeError) as error:
            reason = " ".join(str(error).split())
            raise ValueError(f"{source} is damaged or not Parquet: {reason}") from None
        self._source = source
        self.names = ["" if _UNNAMED_INDEX.fullmatch(name) else name.strip() for name in names]
        self.row_numbers = np.arange(1, self._table.num_rows + 1)

    def column(self, position: int, name: str) -> Column:
        import pyarrow as pa

        array, declared = self._table.column(position), None
        try:
            if pa.types.is_dictionary(array.type):
                levels = _texts(array.combine_chunks().dictionary).tolist()
                declared = pd.CategoricalDtype(list(dict.fromkeys(levels)), array.type.ordered)
            return Column(name, self._source, self.row_numbers, _cells(array), declared)
        except pa.ArrowException:
            raise ValueError(
                f"{self._source}, column {name!r} holds {array.type}, which a tree cannot split; "
                "leave it out with --drop"
            ) from None


def _cells(array: Any) -> Cells:
    from pyarrow import types

    if types.is_floating(array.type):
        return np.asarray(array.to_numpy(), dtype=np.float64)
    if types.is_integer(array.type) and not array.null_count:
        return np.asarray(array.to_numpy())
    if types.is_decimal(array.type):
        return np.asarray(array.cast("string").cast("float64").to_numpy())
    if types.is_duration(array.type):
        return np.asarray(array.to_numpy() / np.timedelta64(1, "s"))
    if types.is_boolean(array.type):
        return np.strings.capitalize(_texts(array))  # as in a workbook, and in pandas' CSV
    return _texts(array)


def _texts(array: Any) -> Cells:
    texts = array.cast("large_string").fill_null("").to_numpy(zero_copy_only=False)
    return np.strings.strip(texts.astype(np.dtypes.StringDType()))
