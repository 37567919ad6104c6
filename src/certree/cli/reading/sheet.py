"""From a file of any format to named columns of cells."""

import gzip
import re
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.cli.reading.column import Column
from certree.cli.reading.delimited import read_delimited
from certree.cli.reading.header import (
    HEADER_WITHIN_ROWS,
    Header,
    Row,
    find_columns,
    find_header,
    numbered_names,
)
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.parquet import ParquetTable
from certree.cli.reading.wording import counted, listed
from certree.cli.reading.workbook import read_workbook

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_PARQUET = {".parquet", ".parq", ".pq"}
# Few enough that the garbage collector seldom has to walk over them.
_ROWS_PER_CHUNK = 500
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    source: str  # for messages
    separator: str | None
    names: list[str]  # "" for a column without one
    column: Callable[[int, str], Column]  # at a position, under a name
    notes: list[str]

    def is_empty(self, position: int) -> bool:
        return not any(self.column(position, "").texts)


def read_sheet(path: Path, options: ReadOptions, wanted: Collection[str]) -> Sheet:
    """The header is the row that holds the `wanted` names."""
    source, content, suffix = str(path), path.read_bytes(), path.suffix.lower()
    if suffix == ".gz":
        suffix = Path(path.stem).suffix.lower()
        try:
            content = gzip.decompress(content)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{path} is not a whole gzip file: {error}") from None
    if suffix in _WORKBOOKS:
        return _from_workbook(source, content, options, wanted)
    if options.sheet:
        raise ValueError(f"{path} is not a workbook, so --sheet does not apply")
    if suffix in _PARQUET:
        table = ParquetTable(source, content)
        if not len(table.row_numbers):
            raise ValueError(f"{path} has no rows")
        names = table.names if options.has_header else numbered_names(len(table.names))
        return Sheet(source, None, names, table.column, [])
    rows, separator = read_delimited(source, content, options.separator)
    header, rows = _split_header(source, rows, options, wanted)
    return _from_rows(source, separator, header, rows, options)


def _from_workbook(
    source: str, content: bytes, options: ReadOptions, wanted: Collection[str]
) -> Sheet:
    sheets = read_workbook(source, content, options.sheet)
    if not sheets:
        raise ValueError(f"{source} is empty")
    fitting = list(sheets)
    if len(sheets) > 1:
        fitting = []
        for name, grid in sheets.items():
            with suppress(ValueError):
                header, _ = _split_header(source, iter(grid), options, wanted)
                find_columns(source, header.names, wanted)
                fitting.append(name)
    if len(fitting) != 1:
        raise ValueError(
            f"{source} has {len(fitting) or 'no'} sheets that hold "
            f"{listed([repr(name) for name in wanted], 3) or 'a table'}; choose from "
            f"{listed([repr(name) for name in fitting or sheets])} with --sheet"
        )
    source = f"{source}, sheet {fitting[0]!r}"
    header, rows = _split_header(source, iter(sheets[fitting[0]]), options, wanted)
    sheet = _from_rows(source, None, header, rows, options)
    if len(sheets) > 1:
        sheet.notes.insert(0, f"read the sheet {fitting[0]!r}, the only one with these columns")
    return sheet


def _split_header(
    source: str, rows: Iterator[Row], options: ReadOptions, wanted: Collection[str]
) -> tuple[Header, Iterator[Row]]:
    seen, top = [], []
    for row in rows:
        seen.append(row)
        if not _is_blank(row[1]):
            top.append(row)
        if len(top) == HEADER_WITHIN_ROWS:
            break
    header = find_header(source, top, wanted, options.has_header)
    return header, chain((row for row in seen if row[0] >= header.first_data_row), rows)


def _from_rows(
    source: str, separator: str | None, header: Header, rows: Iterator[Row], options: ReadOptions
) -> Sheet:
    notes = []
    if header.titles:
        titles = counted(len(header.titles), "title row")
        notes.append(f"skipped {titles}, starting with {header.titles[0][:40]!r}")
    rows = _data_rows(source, rows, len(header.names), options, notes)
    chunks: list[Any] = []
    numbers = []
    while chunk := list(islice(rows, _ROWS_PER_CHUNK)):
        cells = [cells for _, cells in chunk]
        if separator:
            chunks.append(np.strings.strip(np.array(cells, dtype=np.dtypes.StringDType())))
        else:
            chunks.append(np.array(cells, dtype=object))
        numbers.append(np.array([number for number, _ in chunk]))
    if not chunks:
        raise ValueError(f"{source} has no rows below its header")
    grid, row_numbers = np.concatenate(chunks), np.concatenate(numbers)
    notes += _total_row_warning(grid, row_numbers[-1])

    def column(position: int, name: str) -> Column:
        return Column(name, source, row_numbers, grid[:, position])

    return Sheet(source, separator, header.names, column, notes)


def _total_row_warning(grid: NDArray[Any], number: int) -> Iterator[str]:
    """The row stays, since the word may be a level like any other."""
    for position, cell in enumerate(grid[-1]):
        is_total = isinstance(cell, str) and _TOTAL.fullmatch(cell)
        if is_total and np.count_nonzero(grid[:, position] == cell) == 1:
            yield f"warning: row {number}, {cell!r}, is read as data; remove it if it sums the rest"


def _data_rows(
    source: str, rows: Iterable[Row], width: int, options: ReadOptions, notes: list[str]
) -> Iterator[Row]:
    """Blank rows among the data keep the rest in line with the file; those after it are litter."""
    blanks: list[Row] = []
    kept, has_data = 0, False
    for number, cells in rows:
        # pandas writes "" for a missing value that is alone in its row.
        if not _is_blank(cells) or (width == 1 and cells == [""] and options.blank_rows != "skip"):
            has_data = True
            if blanks:
                yield from blanks
                kept, blanks = kept + len(blanks), []
            yield number, cells if len(cells) == width else _fitted(source, number, cells, width)
        elif options.blank_rows != "skip" and (width == 1 or len(cells) > 1):
            blanks.append((number, [""] * width))
    if options.blank_rows == "keep" or not has_data:
        yield from blanks
        kept, blanks = kept + len(blanks), []
    if kept and options.blank_rows is None:
        notes.append(
            f"kept {counted(kept, 'blank row')} among the data, with every value missing; "
            "--blank-rows skip leaves them out"
        )
    if blanks:
        notes.append(
            f"skipped {counted(len(blanks), 'blank row')} after the data; --blank-rows keep "
            "reads them as missing values"
        )


def _is_blank(cells: list[Any]) -> bool:
    for cell in cells:  # noqa: SIM110, as a generator per row slows large files
        if not isinstance(cell, str) or cell.strip():
            return False
    return True


def _fitted(source: str, number: int, cells: list[Any], width: int) -> list[Any]:
    if len(cells) < width or not _is_blank(cells[width:]):
        raise ValueError(
            f"{source}, row {number} has {counted(len(cells), 'cell')}, starting with "
            f"{str(cells[0])[:40]!r}, but the table has {counted(width, 'column')}; mend or remove "
            "the row, or give --separator"
        )
    return cells[:width]
