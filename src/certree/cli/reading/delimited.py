"""From delimited text to grids of cells, a batch of rows at a time."""

import codecs
import csv
import io
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice
from typing import TextIO

import clevercsv
import pandas as pd
import pyarrow as pa
from pyarrow.csv import ConvertOptions, ParseOptions, read_csv
from pyarrow.csv import ReadOptions as ArrowOptions

from certree.cli.reading.column import Grid
from certree.cli.reading.content import PIECE_BYTES
from certree.cli.reading.header import Row, find_header, is_blank, top_rows
from certree.cli.reading.options import ReadOptions
from certree.export.wording import counted

MAX_ROW_BYTES = 16 * 2**20
_BATCH_BYTES, _MOST_LINES_TO_CLOSE = 8 * 2**20, 100
_BLOCK_BYTES = 2**20  # which stay in the cache; Arrow fails on a row that is longer
_SEPARATORS = ",;\t|"
_TOO_LONG = "over the limit of 16 MB for a cell or a row, or a quote that is left open"


class _OpenQuoteError(ValueError):
    pass


class DelimitedText:
    """Yields the batches each time it is iterated. The header is the row with the `wanted` names.

    Where a batch ends has no effect on any cell.
    """

    def __init__(
        self, source: str, open_text: Callable[[], TextIO], options: ReadOptions, wanted: list[str]
    ) -> None:
        csv.field_size_limit(MAX_ROW_BYTES)
        self._source, self._open = source, open_text
        with open_text() as text:
            separator = options.separator or _separator_of(
                text, wanted if options.has_header else ()
            )
        with open_text() as text:
            top = top_rows(_rows(source, text, separator, skips_spaces=True))
        self._header = find_header(source, top, wanted, options.has_header)
        self._separator, self._width = separator, len(self._header.names)
        for number, cells in [row for row in top if row[0] >= self._header.first_data_row][:1]:
            if all(re.fullmatch("'.*'", cell) for cell in cells):
                raise ValueError(f"{source}, row {number} is in single quotes; save it with double")
        with open_text() as text:
            self._has_spaced_quote = _has_spaced_quote(text, separator)

    def __iter__(self) -> Iterator[Grid]:
        n_rows, pending, tail = 0, bytearray(), b""
        with self._open() as text:
            above = csv.reader(text, delimiter=self._separator, skipinitialspace=True)
            deque(islice(above, self._header.first_data_row - 1), maxlen=0)
            while lines := self._next_lines(text):
                pending, tail = pending + lines if pending else lines, (tail + lines[-8:])[-8:]
                try:
                    frame = self._parsed(pending)
                except _OpenQuoteError:  # The next lines may close it.
                    continue
                except ValueError:
                    raise self._first_fault() from None
                frame.index = pd.RangeIndex(n_rows, n_rows := n_rows + len(frame))
                grid = Grid(self._source, self._header, frame, self._row_number, self._separator)
                # pandas writes "" for a missing value that is alone in its row.
                grid.ends_in_value = self._width == 1 and tail.rstrip().endswith(b'""')
                pending = bytearray()
                yield grid
        if pending:
            raise self._first_fault()

    def _next_lines(self, text: TextIO) -> bytearray:
        """Ends with a line. While the quotes are odd it takes more, as a cell may span lines."""
        lines = bytearray()
        while len(lines) < _BATCH_BYTES and (piece := text.read(min(PIECE_BYTES, _BATCH_BYTES))):
            lines += piece.encode()
        n_quotes = lines.count(b'"') if b'"' in lines else 0
        for _ in range(_MOST_LINES_TO_CLOSE):
            lines += (line := text.readline(MAX_ROW_BYTES)).encode()
            if len(line) == MAX_ROW_BYTES:
                raise self._first_fault()
            if (n_quotes := n_quotes + line.count('"')) % 2 == 0:
                break
        return lines

    def _parsed(self, lines: bytearray) -> pd.DataFrame:
        frame = None
        if not self._has_spaced_quote:
            frame = _frame(lines, self._separator, self._width, _BLOCK_BYTES)
        # Arrow needs rows of equal length, so lines with spare separators or spaces are rewritten.
        # An open quote swallows the other lines, and so ends the last cell with a line break.
        if frame is None or frame.iloc[-1:, -1].str.contains("[\r\n]").any():
            rows = self._data_rows(io.StringIO(lines.decode(), newline=""), 0)
            even = io.StringIO()
            csv.writer(even).writerows(_fitted(self._source, row, self._width) for row in rows)
            # Arrow takes no text at all for an error, and an empty line for no rows.
            frame = _frame(even.getvalue().encode() or b"\n", ",", self._width, MAX_ROW_BYTES)
        if frame is None:
            raise ValueError(f"{self._source} has a row {_TOO_LONG}")
        return frame

    def _data_rows(self, lines: Iterable[str], n_above: int) -> Iterator[Row]:
        """An empty line is a row only in a table of one column."""
        skips_spaces = self._has_spaced_quote or self._separator == " "
        rows = islice(_rows(self._source, lines, self._separator, skips_spaces), n_above, None)
        return (row for row in rows if self._width == 1 or len(row[1]) > 1 or not is_blank(row[1]))

    def _row_number(self, place: int) -> int:
        """Only error messages need a row's number, so it is found by reading the file again."""
        with self._open() as text:
            rows = self._data_rows(text, self._header.first_data_row - 1)
            return next(islice(rows, place, None))[0]

    def _first_fault(self) -> ValueError:
        """A batch does not know the numbers of its rows, so this too reads from the start."""
        with self._open() as text:
            try:
                for row in self._data_rows(text, self._header.first_data_row - 1):
                    _fitted(self._source, row, self._width)
            except ValueError as error:
                return error
        return ValueError(f"{self._source} has a row {_TOO_LONG}")


def _has_spaced_quote(text: TextIO, separator: str) -> bool:
    """Whether spaces come before a cell's opening quote. They are then no part of any cell."""
    pattern = re.compile(f'[{re.escape(separator)}\r\n] +"')
    end = ""
    while block := text.read(PIECE_BYTES):
        if '"' in block and ' "' in end + block and pattern.search(end + block):
            return True
        end = block[-100:]
    return False


def _frame(data: bytes | bytearray, separator: str, width: int, block: int) -> pd.DataFrame | None:
    names = list(map(str, range(width)))
    reading = ArrowOptions(column_names=names, block_size=block)
    parsing = ParseOptions(
        delimiter=separator, newlines_in_values=b'"' in data, ignore_empty_lines=width > 1
    )
    as_text = ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string()))
    # Arrow drops a byte order mark at the start, but here one would be a part of the first cell.
    data = codecs.BOM_UTF8 + data if data.startswith(codecs.BOM_UTF8) else data
    try:
        table = read_csv(pa.BufferReader(data), reading, parsing, as_text)
    except pa.ArrowInvalid:
        return None
    return pd.DataFrame(table.to_pandas(types_mapper=pd.ArrowDtype))


def _separator_of(text: TextIO, wanted: Collection[str]) -> str:
    """Picks among the separators in the header. Long cells are cut, as they stall the sniffer."""
    top = top_rows(enumerate([line.rstrip("\r\n")] for line in text))
    lines = [
        re.sub(rf'([^"{_SEPARATORS}]{{100}})[^"{_SEPARATORS}]+', r"\1", one) for _, [one] in top
    ]
    name = re.compile(rf"(?i)(?<!\w){re.escape(next(iter(wanted), ''))}(?!\w)")
    headers = "".join(filter(name.search, lines)) or "".join(lines)
    candidates = [one for one in _SEPARATORS if one in headers] or [","]
    sample = "\n".join(line[:5000] for line in lines)
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=candidates)
    return (dialect and dialect.delimiter) or candidates[0]


def _rows(source: str, lines: Iterable[str], separator: str, skips_spaces: bool) -> Iterator[Row]:
    # The added empty line comes out as a last row, unless an open quote swallows it.
    reader = csv.reader(chain(lines, ["\n"]), delimiter=separator, skipinitialspace=skips_spaces)
    number = 1
    try:
        cells = next(reader)
        for following in reader:
            yield number, cells
            number, cells = number + 1, following
    except csv.Error:
        raise ValueError(f"{source} has a row {_TOO_LONG}, near row {number}") from None
    if cells:
        raise _OpenQuoteError(f"{source}, row {number}: a quote is opened and never closed")


def _fitted(source: str, row: Row, width: int) -> list[str]:
    number, cells = row
    if is_blank(cells[width:] if len(cells) >= width else cells):
        return (cells + [""] * width)[:width]
    advice = "; if it starts with R's row names, save it without" if len(cells) == width + 1 else ""
    raise ValueError(
        f"{source}, row {number} has {counted(len(cells), 'cell')}, starting with "
        f"{cells[0][:40]!r}, but the table has {width}; mend it, or give --separator{advice}"
    )
