"""From a delimited text file to a header and columns of text."""

import csv
import difflib
import gzip
import io
import unicodedata
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import clevercsv
import numpy as np
from numpy.typing import NDArray

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_SEPARATORS = [",", ";", "\t", "|"]
_HEADER_WITHIN_ROWS = 50
_ROWS_PER_CHUNK = 10_000

Cells = NDArray[Any]
_Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Sheet:
    path: Path
    separator: str
    names: list[str]  # spelt as they were asked for, if they were; "" for a column without one
    cells: Cells  # by row and column, without the spaces around them
    row_numbers: NDArray[np.int64]  # as a spreadsheet shows them

    def column(self, name: str) -> Cells:
        return self.cells[:, self.names.index(name)]

    def locate(self, name: str, index: int) -> str:
        return f"{self.path}, row {self.row_numbers[index]}, column {name!r}"


def read_sheet(path: Path, header_names: Collection[str], separator: str | None) -> Sheet:
    """The header is the first row that holds all of `header_names`. Blank rows are skipped."""
    text = io.StringIO(_read_text(path) + "\n\n\n", newline=None)
    if separator is None:
        sample = "".join(islice(text, _HEADER_WITHIN_ROWS))
        dialect = clevercsv.Sniffer().sniff(sample, delimiters=_SEPARATORS)
        separator = (dialect and dialect.delimiter) or ","
        text.seek(0)

    rows = _rows(path, text, separator)
    names = _find_header(path, rows, header_names)
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise ValueError(f"{path} has {count} columns named {name!r}; rename all but one")

    chunks, row_numbers = [], []
    while chunk := list(islice(rows, _ROWS_PER_CHUNK)):
        cells = [_fit_to_header(path, row, len(names)) for row in chunk]
        chunks.append(np.strings.strip(np.array(cells, dtype=np.dtypes.StringDType())))
        row_numbers.append(np.array([number for number, _ in chunk]))
    if not chunks:
        raise ValueError(f"{path} has no rows below its header")
    return Sheet(path, separator, names, np.concatenate(chunks), np.concatenate(row_numbers))


def _read_text(path: Path) -> str:
    content = path.read_bytes()
    if path.suffix.lower() == ".gz":
        try:
            content = gzip.decompress(content)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{path} is not a whole gzip file: {error}") from None
    decoded = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()
    if decoded is None or "\0" in str(decoded):
        raise ValueError(f"{path} is not a text file; save it as CSV in UTF-8")
    return str(decoded)


def _rows(path: Path, text: io.StringIO, separator: str) -> Iterator[_Row]:
    """The text must end in a blank line, which only an open quote can swallow."""
    number, cells = 0, [""]
    try:
        for cells in csv.reader(text, delimiter=separator, skipinitialspace=True):
            number += 1
            if any(map(str.strip, cells)):
                yield number, cells
    except csv.Error as error:
        raise ValueError(f"{path}, row {number + 1}: {error}; is a quote left open?") from None
    if cells:
        raise ValueError(f"{path}, row {number}: a quote is opened and never closed")


def _find_header(path: Path, rows: Iterator[_Row], wanted: Collection[str]) -> list[str]:
    candidates = []
    for _, cells in islice(rows, _HEADER_WITHIN_ROWS):
        names = [cell.strip() for cell in cells]
        while not names[-1]:
            names.pop()
        # A name that is not there as typed may be there in another case.
        absent = {folded(name): name for name in wanted if name not in names}
        names = [name if name in wanted else absent.get(folded(name), name) for name in names]
        if set(wanted) <= set(names):
            return names
        candidates.append(names)
    if not candidates:
        raise ValueError(f"{path} is empty")
    likeliest = max(candidates, key=lambda names: (len(set(wanted) & set(names)), len(names)))
    raise _no_such_column(path, next(name for name in wanted if name not in likeliest), likeliest)


def folded(name: str) -> str:
    """Without the differences of case and character width."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _fit_to_header(path: Path, row: _Row, width: int) -> list[str]:
    number, cells = row
    if len(cells) == width:
        return cells
    if len(cells) < width or any(map(str.strip, cells[width:])):
        raise ValueError(
            f"{path}, row {number} has {len(cells)} cell{'s' * (len(cells) > 1)}, starting with "
            f"{cells[0][:40]!r}, but the header has {width}; mend or remove the row, or give "
            "--separator"
        )
    return cells[:width]


def _no_such_column(path: Path, name: str, names: list[str]) -> ValueError:
    by_folded = {folded(other): other for other in names}
    if close := difflib.get_close_matches(folded(name), by_folded, n=1, cutoff=0.75):
        hint = f"did you mean {by_folded[close[0]]!r}?"
    else:
        shown = ", ".join(repr(other[:40]) for other in names[:12])
        hint = f"its header reads {shown}{', ...' * (len(names) > 12)}"
    return ValueError(f"{path} has no column named {name!r}; {hint}")
