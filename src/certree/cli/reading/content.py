"""A file's bytes within the limits, its format, and its text."""

import gzip
import io
import re
import zlib
from pathlib import Path

import chardet

MAX_BYTES = 4 * 2**30
MAX_CELLS = 2**30
# A compressed file may expand to this size, or else to this many times its own.
_FREE_EXPANSION, _MAX_EXPANSION = 256 * 2**20, 200
_MAX_RULES_BYTES = 10 * 2**20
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


def read_content(path: Path, limit: int = MAX_BYTES) -> tuple[bytes, str]:
    """Returns the file's bytes, decompressed if it is gzipped, and the suffix of its format."""
    if path.is_file() and path.stat().st_size > limit:
        raise ValueError(f"{path} is over the limit of {limit // 2**20:,} MB")
    is_gzipped = path.suffix.lower() == ".gz"
    if path.is_file():
        if not is_gzipped:
            return path.read_bytes(), path.suffix.lower()
        limit = min(limit, expansion_limit(path.stat().st_size))
    content = io.BytesIO()
    try:
        with gzip.open(path) if is_gzipped else path.open("rb") as file:
            while content.write(file.read(2**20)):
                if content.tell() > limit:
                    raise ValueError(f"{path} expands past the limit of {limit // 2**20:,} MB")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}") from None
    return content.getvalue(), Path(path.stem if is_gzipped else path).suffix.lower()


def expansion_limit(n_bytes: int) -> int:
    return min(MAX_BYTES, max(_FREE_EXPANSION, _MAX_EXPANSION * n_bytes))


def refuse_other_formats(source: str, content: bytes, suffix: str) -> None:
    for name, (ending, start) in _OTHER_FORMATS.items():
        if re.fullmatch(ending, suffix[1:]) or re.match(start, content[: 2**16]):
            raise ValueError(f"{source} is {name}, which certree does not read; save it as CSV")


def as_utf8(source: str, content: bytes, encoding: str | None, advice: str) -> bytes:
    """Converts the content to UTF-8. Short texts fit several code pages, so a guessed encoding is
    accepted only if it is Unicode, or gives the same text as Windows-1252."""
    guess = None
    if encoding is None and content.isascii() and b"\0" not in content:
        return content  # which is UTF-8 as it stands
    if encoding is None:
        encoding = guess = chardet.detect(
            content, include_encodings=_GUESSES, max_bytes=len(content) + 1
        )["encoding"]
    try:
        text = content.decode(encoding) if encoding else "\0"
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"{source} cannot be read as {encoding} ({error}); {advice}") from None
    if "\0" in text:
        raise ValueError(
            f"{source} is not a text file, or holds NUL characters; save it as CSV in UTF-8, or "
            "end its name in .gz, .xlsx or .parquet if it is one of those"
        )
    if guess and "utf" not in guess.lower() and text != content.decode("cp1252", "replace"):
        raise ValueError(f"{source} is not Unicode, and looks like {guess}; {advice}")
    return content if guess == "utf-8" else text.removeprefix("\ufeff").encode()


def read_rules(path: Path) -> list[str]:
    """Reads one rule from each line, skipping blank lines and those that start with #."""
    content, _ = read_content(path, _MAX_RULES_BYTES)
    text = as_utf8(str(path), content, None, "save the rules in UTF-8").decode()
    lines = [line.strip() for line in text.splitlines()]
    if not (rules := [line for line in lines if line and not line.startswith("#")]):
        raise ValueError(f"{path} holds no rules")
    return rules
