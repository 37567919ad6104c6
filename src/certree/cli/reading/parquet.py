"""From a Parquet file to a grid whose columns keep their types."""

import re
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from certree.cli.reading.column import Grid
from certree.cli.reading.content import MAX_BYTES, MAX_CELLS
from certree.cli.reading.header import Header, numbered_names

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(source: str, content: bytes, has_header: bool) -> Grid:
    try:
        # In nanoseconds, the old INT96 dates would wrap around after the year 2262.
        options = {"page_checksum_verification": True, "coerce_int96_timestamp_unit": "us"}
        file = pq.ParquetFile(pa.BufferReader(content), **options)
        groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
        n_cells = file.metadata.num_rows * file.metadata.num_columns
        if n_cells > MAX_CELLS or sum(group.total_byte_size for group in groups) > MAX_BYTES:
            raise ValueError(f"{source} expands past the limit of {MAX_CELLS:,} cells or of 4 GB")
        table = file.read(use_threads=False)
        table.validate(full=True)
        names, described = table.column_names, table.schema.pandas_metadata or {}
    except (pa.ArrowException, OSError, UnicodeError) as error:
        reason = " ".join(str(error).split())
        raise ValueError(f"{source} is damaged or not Parquet: {reason}") from None
    chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
    without_dictionary = {one.path_in_schema for one in chunks if not one.has_dictionary_page}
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
        return pa.array([None if cell is None else _as_text(cell) for cell in array.to_pylist()])
    return array


def _as_text(cell: Any) -> str:
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)
