"""A file's bytes within the limits, its format, and its text."""

import codecs
import gzip
import io
import re
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TextIO

import chardet

MAX_BYTES = 4 * 2**30
MAX_CELLS = 2**30
# A compressed file may expand to this size, or else to this many times its own.
_FREE_EXPANSION, _MAX_EXPANSION = 256 * 2**20, 200
_MAX_RULES_BYTES = 10 * 2**20
PIECE_BYTES = 2**16  # A larger piece would need fresh memory, which costs more than reading it.
_MOST_BYTES_HELD, _ENOUGH_TO_GUESS = 64 * 2**20, 16 * 2**20
_GUESSES = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5hkscs"]
_GUESSES += [f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))]  # those of Windows
# By name: a pattern for the end of the file's name, and one for the start of its content.
_OTHER_FORMATS = {
    "an ARFF file": ("arff", rb"(?i)(\s*%[^\n]*\n)*+\s*@relation\s"),
    "an SPSS file": ("z?sav|por", rb"\$FL[23]@"),
    "a Stata file": ("dta", rb"<stata_dta>"),
    "a SAS file": ("sas7bdat|xpt", rb"HEADER RECORD\*{7}"),
    "an R data file": ("rds|rda|rdata", rb"RD[AX][23]\n"),
    "an Arrow or Feather file": ("arrow|feather|ipc", rb"ARROW1\0"),
    "a JSON file": ("json|jsonl|ndjson", rb'\s*\[?\s*\{\s*"'),
    "a SQLite database": ("sqlite3?", rb"SQLite format 3\0"),
    "an HDF5, MATLAB or NumPy file": ("h5|hdf5|mat|np[yz]", rb"\x89HDF\r|\x93NUMPY"),
    "a pickle": ("pkl|pickle", rb"\x80[\x04\x05]\x95"),
    "a PDF document": ("pdf", rb"%PDF-"),
    "an archive": ("zip|7z|rar|tar|tgz|bz2|xz|zst", rb"BZh[1-9]1AY|\xfd7zXZ"),
}


class Content:
    """A file's bytes, decompressed if it is gzipped, which can be read any number of times.

    Those of a pipe or of a gzipped file are copied: to memory if they are few, and else to a
    temporary file. Without a `limit`, only such a copy has one.
    """

    def __init__(self, path: Path, limit: int | None = MAX_BYTES) -> None:
        if limit and path.is_file() and path.stat().st_size > limit:
            raise ValueError(f"{path} is over the limit of {limit // 2**20:,} MB")
        is_gzipped = path.suffix.lower() == ".gz"
        self.source = str(path)  # for messages
        self.suffix = Path(path.stem if is_gzipped else path).suffix.lower()  # of its format
        self._place: Path | bytes = path
        if is_gzipped or not path.is_file():
            self._place = self._copy(_unpacked(path, is_gzipped, limit or MAX_BYTES))

    def _copy(self, blocks: Iterator[bytes]) -> Path | bytes:
        held = bytearray()
        for block in blocks:
            held += block
            if len(held) > _MOST_BYTES_HELD:
                copy = tempfile.NamedTemporaryFile(prefix="certree-")  # noqa: SIM115
                weakref.finalize(self, copy.close)
                copy.write(held)
                copy.writelines(blocks)
                copy.flush()
                return Path(copy.name)
        return bytes(held)

    def open(self) -> BinaryIO:
        return io.BytesIO(self._place) if isinstance(self._place, bytes) else self._place.open("rb")

    def open_text(self, encoding: str) -> TextIO:
        """Skips a byte order mark, and leaves the line ends as they are."""
        text = io.TextIOWrapper(self.open(), encoding, newline="")
        if text.read(1) != "\ufeff":
            text.seek(0)
        return text

    def read(self, n_bytes: int = -1) -> bytes:
        with self.open() as file:
            return file.read(n_bytes)

    def blocks(self) -> Iterator[bytes]:
        """Each ends with a line, unless that is very long."""
        with self.open() as file:
            while block := file.read(PIECE_BYTES):
                yield block + file.readline(PIECE_BYTES)


def _unpacked(path: Path, is_gzipped: bool, limit: int) -> Iterator[bytes]:
    if path.is_file():
        limit = min(limit, expansion_limit(path.stat().st_size))
    n_bytes = 0
    try:
        with gzip.open(path) if is_gzipped else path.open("rb") as file:
            while block := file.read(PIECE_BYTES):
                if (n_bytes := n_bytes + len(block)) > limit:
                    raise ValueError(f"{path} expands past the limit of {limit // 2**20:,} MB")
                yield block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}") from None


def expansion_limit(n_bytes: int) -> int:
    return min(MAX_BYTES, max(_FREE_EXPANSION, _MAX_EXPANSION * n_bytes))


def refuse_other_formats(content: Content) -> None:
    head = content.read(2**16)
    for name, (ending, start) in _OTHER_FORMATS.items():
        if re.fullmatch(ending, content.suffix[1:]) or re.match(start, head):
            raise ValueError(
                f"{content.source} is {name}, which certree does not read; save it as CSV"
            )


def checked_encoding(content: Content, given: str | None, advice: str) -> str:
    """Returns an encoding that reads all of the content. Short texts fit several code pages, so a
    guessed one is accepted only if it is Unicode, or gives the same text as Windows-1252."""
    source, encoding = content.source, given
    if given is None:
        if not (sample := _beyond_ascii(content)):
            return "utf-8"
        found = chardet.detect(sample, include_encodings=_GUESSES, max_bytes=len(sample) + 1)
        encoding = found["encoding"]
    not_text = ValueError(
        f"{source} is not a text file, or holds NUL characters; save it as CSV in UTF-8, or "
        "end its name in .gz, .xlsx or .parquet if it is one of those"
    )
    if encoding is None:
        raise not_text
    is_doubtful, is_western = given is None and "utf" not in encoding.lower(), True
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)  # This refuses a codec that is not for text.
        decoder = codecs.getincrementaldecoder(encoding)()
        for block in content.blocks():
            if "\0" in (text := decoder.decode(block)):
                raise not_text
            is_western = is_western and is_doubtful and text == block.decode("cp1252", "replace")
        decoder.decode(b"", final=True)
    except (LookupError, UnicodeError) as error:
        cause = str(error)
        if isinstance(error, UnicodeDecodeError):  # Its position is only that within a block.
            cause = f"{error.reason} in {error.object[max(0, error.start - 20) : error.end + 20]!r}"
        raise ValueError(f"{source} cannot be read as {encoding} ({cause}); {advice}") from None
    if is_doubtful and not is_western:
        raise ValueError(f"{source} is not Unicode, and looks like {encoding}; {advice}")
    return encoding


def _beyond_ascii(content: Content) -> bytes:
    """The first blocks that are not plain ASCII, as only those tell encodings apart."""
    sample = b""
    for block in content.blocks():
        if not block.isascii() or b"\0" in block:
            sample += block
        if len(sample) >= _ENOUGH_TO_GUESS:
            break
    return sample


def read_rules(path: Path) -> list[str]:
    """Reads one rule from each line, skipping blank lines and those that start with #."""
    content = Content(path, _MAX_RULES_BYTES)
    with content.open_text(checked_encoding(content, None, "save the rules in UTF-8")) as text:
        lines = [line.strip() for line in text.read().splitlines()]
    if not (rules := [line for line in lines if line and not line.startswith("#")]):
        raise ValueError(f"{path} holds no rules")
    return rules
