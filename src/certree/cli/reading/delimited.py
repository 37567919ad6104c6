"""From the bytes of a delimited text file to rows."""

import csv
import io
from collections.abc import Iterator
from itertools import chain, islice

import chardet
import clevercsv

from certree.cli.reading.header import HEADER_WITHIN_ROWS, Row

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_SEPARATORS = [",", ";", "\t", "|"]


def decode(content: bytes) -> str | None:
    """None if it is not text."""
    guess = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
    try:
        decoded = content.decode(guess["encoding"]) if guess["encoding"] else None
    except UnicodeError:
        return None
    return None if decoded is None or "\0" in decoded else decoded


def read_delimited(source: str, content: bytes, separator: str | None) -> tuple[Iterator[Row], str]:
    """The rows, and the separator that they were split at."""
    if (decoded := decode(content)) is None:
        raise ValueError(
            f"{source} is not a text file, or holds NUL characters; save it as CSV in UTF-8, or "
            "end its name in .gz, .xlsx or .parquet if it is one of those"
        )
    text = io.StringIO(decoded, newline=None)
    if separator is None:
        sample = "".join(islice(filter(str.strip, text), HEADER_WITHIN_ROWS))
        dialect = clevercsv.Sniffer().sniff(sample, delimiters=_SEPARATORS)
        separator = (dialect and dialect.delimiter) or ","
        text.seek(0)
    return _rows(source, text, separator), separator


def _rows(source: str, text: io.StringIO, separator: str) -> Iterator[Row]:
    # The added empty line comes out as a last row, unless an open quote swallows it.
    reader = csv.reader(chain(text, ["\n"]), delimiter=separator, skipinitialspace=True)
    number = 0
    try:
        cells = next(reader)
        number = 1
        for following in reader:
            yield number, cells
            number, cells = number + 1, following
    except csv.Error as error:
        raise ValueError(f"{source}, row {number + 1}: {error}; is a quote left open?") from None
    if cells:
        raise ValueError(f"{source}, row {number}: a quote is opened and never closed")
