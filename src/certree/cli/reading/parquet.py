"""From a Parquet file to grids whose columns keep their types, a batch of rows at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from certree.cli.reading.column import Grid
from certree.cli.reading.content import MAX_BYTES, MAX_CELLS, Content
from certree.cli.reading.header import Header, numbered_names

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_BATCH_CELLS = 2**21
_OPTIONS = {
    "page_checksum_verification": True,
    # In nanoseconds, the old INT96 dates would wrap around after the year 2262.
    "coerce_int96_timestamp_unit": "us",
    # Without these two, Arrow would hold a whole group of rows, which may be the whole file.
    "pre_buffer": False,
    "buffer_size": 2**16,
}


@dataclass(frozen=True)
class ParquetTable:
    """Yields the batches each time it is iterated. If `is_whole`, there is one."""

    content: Content
    has_header: bool
    is_whole: bool

    def __iter__(self) -> Iterator[Grid]:
        source, n_rows = self.content.source, 0
        try:
            with self.content.open() as stream:
                file = pq.ParquetFile(stream, **_OPTIONS)
                groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
                chunks = (group.column(at) for group in groups for at in range(group.num_columns))
                without_dictionary = {c.path_in_schema for c in chunks if not c.has_dictionary_page}
                for table in self._tables(file, groups):
                    table.validate(full=True)
                    grid = _grid_of(source, table, without_dictionary, self.has_header)
                    grid.frame.index = pd.RangeIndex(n_rows, n_rows := n_rows + len(table))
                    yield grid
        except (pa.ArrowException, OSError, UnicodeError) as error:
            reason = " ".join(str(error).split())
            raise ValueError(f"{source} is damaged or not Parquet: {reason}") from None

    def _tables(self, file: pq.ParquetFile, groups: list[Any]) -> Iterator[pa.Table]:
        width = file.metadata.num_columns
        if not self.is_whole:
            batches = file.iter_batches(max(1, _BATCH_CELLS // max(1, width)), use_threads=False)
            return (pa.Table.from_batches([batch]) for batch in batches)
        n_bytes = sum(group.total_byte_size for group in groups)
        if file.metadata.num_rows * width > MAX_CELLS or n_bytes > MAX_BYTES:
            raise ValueError(
                f"{self.content.source} expands past the limit of {MAX_CELLS:,} cells or of 4 GB"
            )
        return iter([file.read(use_threads=False)])


def _grid_of(source: str, table: pa.Table, without_dictionary: set[str], has_header: bool) -> Grid:
    names, described = table.column_names, table.schema.pandas_metadata or {}
    # Arrow restores only the categories that are text, but pandas has noted the others.
    categories = {
        one["field_name"]: one["metadata"]["ordered"]
        for one in described.get("columns", ())
        if one["pandas_type"] == "categorical"
    }
    columns, faults = {}, {}
    for place, (name, array) in enumerate(zip(names, table.columns, strict=True)):
        if getattr(array.type, "ordered", False) and name in without_dictionary:
            faults[place] = "is ordered, but was saved without its order; save it with dictionaries"
        elif pa.types.is_nested(getattr(array.type, "storage_type", array.type)):
            faults[place] = f"holds {array.type}, which a tree cannot split"
        elif categories.get(name) is False and not pa.types.is_dictionary(array.type):
            array = array.dictionary_encode()
        columns[place] = pd.arrays.ArrowExtensionArray(_splittable(array))
    names = ["" if _UNNAMED_INDEX.fullmatch(name) else name.strip() for name in names]
    header = Header(names if has_header else numbered_names(len(names)), 1, [])
    frame = pd.DataFrame(columns, copy=False)
    return Grid(source, header, frame, lambda row: row + 1, is_typed=True, faults=faults)


def _splittable(array: Any) -> Any:
    """As in a workbook, durations are seconds, and times of day are text."""
    if pa.types.is_duration(array.type):
        return pa.array(pd.Series(array.to_numpy()).dt.total_seconds())
    if pa.types.is_time(array.type) or pa.types.is_binary(array.type):
        texts = [None if cell is None else _as_text(cell) for cell in array.to_pylist()]
        return pa.array(texts, pa.string())
    return array


def _as_text(cell: Any) -> str:
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)
