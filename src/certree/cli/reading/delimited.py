"""From delimited text to a grid of cells."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice

import clevercsv
import pandas as pd
import pyarrow as pa
from pyarrow.csv import ConvertOptions, ParseOptions, read_csv
from pyarrow.csv import ReadOptions as ArrowOptions

from certree.cli.reading.column import Grid
from certree.cli.reading.header import Row, find_header, is_blank, top_rows
from certree.cli.reading.options import ReadOptions
from certree.export.wording import counted

MAX_ROW_BYTES = 16 * 2**20
_BLOCK_BYTES = 2**20  # which stay in the cache; Arrow fails on a row that is longer
_SEPARATORS = ",;\t|"
_TOO_LONG = "over the limit of 16 MB for a cell or a row, or a quote that is left open"


def read_delimited(source: str, content: bytes, options: ReadOptions, wanted: list[str]) -> Grid:
    """Reads UTF-8 content. The header is the row that holds the `wanted` names."""
    csv.field_size_limit(MAX_ROW_BYTES)
    separator = options.separator or _separator_of(content, wanted if options.has_header else ())
    top = top_rows(_rows(source, content, separator))
    header = find_header(source, top, wanted, options.has_header)
    first, width = header.first_data_row, len(header.names)
    for number, cells in [row for row in top if row[0] >= first][:1]:
        if all(re.fullmatch("'.*'", cell) for cell in cells):
            raise ValueError(f"{source}, row {number} is in single quotes; save it with double")

    def data_rows() -> Iterator[Row]:
        """An empty line is a row only in a table of one column."""
        rows = islice(_rows(source, content, separator), first - 1, None)
        return (row for row in rows if width == 1 or len(row[1]) > 1 or not is_blank(row[1]))

    # Arrow needs rows of equal length, so a file with spare separators or spaces is rewritten.
    has_spaced_quote = b'"' in content and f'{separator} "'.encode() in content
    frame = None if has_spaced_quote else _frame(content, separator, first - 1, width, _BLOCK_BYTES)
    # An open quote swallows the rest of the file, and so ends the last cell with a line break.
    if frame is None or frame.iloc[-1:, -1].str.contains("[\r\n]").any():
        even = io.StringIO()
        csv.writer(even).writerows(_fitted(source, row, width) for row in data_rows())
        frame = _frame(even.getvalue().encode(), ",", 0, width, MAX_ROW_BYTES)
    if frame is None:
        raise ValueError(f"{source} has no rows below its header, or has one {_TOO_LONG}")
    # Only error messages need a row's number, so it is found by reading the file again.
    grid = Grid(
        source, header, frame, lambda row: next(islice(data_rows(), row, None))[0], separator
    )
    # pandas writes "" for a missing value that is alone in its row.
    grid.ends_in_value = width == 1 and content[-8:].rstrip().endswith(b'""')
    return grid


def _frame(
    content: bytes, separator: str, n_skipped: int, width: int, block: int
) -> pd.DataFrame | None:
    names = list(map(str, range(width)))
    reading = ArrowOptions(column_names=names, skip_rows_after_names=n_skipped)
    reading.block_size = block
    parsing = ParseOptions(
        delimiter=separator, newlines_in_values=b'"' in content, ignore_empty_lines=width > 1
    )
    as_text = ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string()))
    try:
        table = read_csv(pa.BufferReader(content), reading, parsing, as_text)
    except pa.ArrowInvalid:
        return None
    return pd.DataFrame(table.to_pandas(types_mapper=pd.ArrowDtype))


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def _separator_of(content: bytes, wanted: Collection[str]) -> str:
    """Picks among the separators in the header. Long cells are cut, as they stall the sniffer."""
    top = top_rows(enumerate([line.rstrip("\r\n")] for line in _lines(content)))
    lines = [
        re.sub(rf'([^"{_SEPARATORS}]{{100}})[^"{_SEPARATORS}]+', r"\1", one) for _, [one] in top
    ]
    name = re.compile(rf"(?i)(?<!\w){re.escape(next(iter(wanted), ''))}(?!\w)")
    headers = "".join(filter(name.search, lines)) or "".join(lines)
    candidates = [one for one in _SEPARATORS if one in headers] or [","]
    sample = "\n".join(line[:5000] for line in lines)
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=candidates)
    return (dialect and dialect.delimiter) or candidates[0]


def _rows(source: str, content: bytes, separator: str) -> Iterator[Row]:
    # The added empty line comes out as a last row, unless an open quote swallows it.
    reader = csv.reader(chain(_lines(content), ["\n"]), delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        cells = next(reader)
        for following in reader:
            yield number, cells
            number, cells = number + 1, following
    except csv.Error:
        raise ValueError(f"{source} has a row {_TOO_LONG}, near row {number}") from None
    if cells:
        raise ValueError(f"{source}, row {number}: a quote is opened and never closed")


def _fitted(source: str, row: Row, width: int) -> list[str]:
    number, cells = row
    if is_blank(cells[width:] if len(cells) >= width else cells):
        return (cells + [""] * width)[:width]
    advice = "; if it starts with R's row names, save it without" if len(cells) == width + 1 else ""
    raise ValueError(
        f"{source}, row {number} has {counted(len(cells), 'cell')}, starting with "
        f"{cells[0][:40]!r}, but the table has {width}; mend it, or give --separator{advice}"
    )
