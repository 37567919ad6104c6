"""Notes, predictions, and where they go."""

import csv
import io
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from certree.export.wording import inert

_SIGNED_NUMBER = re.compile(r"[+-][0-9]+(\.[0-9]+)?")


def note(message: str) -> None:
    print(f"certree: {inert(message)}", file=sys.stderr)


def labels_csv(labels: Iterable[object]) -> str:
    return "prediction\n" + _csv([_never_a_formula(label)] for label in labels)


def values_csv(names: Iterable[str], rows: Iterable[Iterable[float]]) -> str:
    """Every number in full, so that the file obeys the rules as the predictions do."""
    lines = (",".join(repr(value).removesuffix(".0") for value in row) + "\n" for row in rows)
    return _csv([map(_never_a_formula, names)]) + "".join(lines)


def _csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    # With every text quoted, no choice of separator in a spreadsheet can start a cell inside one.
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def _never_a_formula(label: object) -> object:
    if not isinstance(label, str) or _SIGNED_NUMBER.fullmatch(label):
        return label
    return f"'{label}" if label.lstrip().startswith(("=", "+", "-", "@")) else label


def check_destination(out: Path | None, *inputs: Path, flag: str = "--out") -> None:
    """Finds out before the work, not after it, that its result could not be kept."""
    if out is None:
        return
    if out.is_dir():
        raise ValueError(f"{flag} {out} is a folder; name a file")
    if not out.parent.is_dir():
        raise ValueError(f"{flag} {out}: the folder {out.parent} does not exist")
    if not os.access(out if out.exists() else out.parent, os.W_OK):
        raise ValueError(f"{flag} {out}: no permission to write there")
    if out.is_file() and any(source.exists() and out.samefile(source) for source in inputs):
        raise ValueError(f"{flag} {out} would overwrite an input; name another file")
