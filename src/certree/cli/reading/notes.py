"""What the user is told about the columns of a training file."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from certree.cli.reading.amounts import is_number
from certree.cli.reading.column import Column
from certree.cli.reading.dates import looks_like_date
from certree.cli.reading.missing import WORDS
from certree.cli.reading.typed import Typed
from certree.cli.reading.wording import counted, listed, lookalikes

_HEADINGS = {"number": "numbers", "boolean": "booleans", "date": "dates", "text": "text"}
_COLUMNS_PER_LINE = 30
# In fewer rows, values are often all distinct by chance.
_ROWS_TO_JUDGE = 5
_NEARLY_ALL = 0.9
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|key|idx|index|no|nr|number|row)\.?$|^id[\W_]|^unnamed)|[a-z]I[dD]$"
)
# After letters, only a decimal mark or grouping sets an amount apart from a code such as C85.
_NUMBER_WITH_AFFIX = re.compile(r"(\W*[0-9]|[^0-9]{1,5}[0-9]+[.,][0-9])[0-9.,]*[^0-9]*")


def describe_types(columns: Sequence[Typed]) -> list[str]:
    lines = []
    for kind, heading in _HEADINGS.items():
        entries = [(one.column.name, _details(one)) for one in columns if one.kind == kind]
        if len(entries) > _COLUMNS_PER_LINE:
            entries.sort(key=lambda entry: not entry[1])
        shown = [f"{name} ({details})" if details else name for name, details in entries]
        if shown:
            lines.append(f"{heading}: {listed(shown, _COLUMNS_PER_LINE)}")
    return lines


def describe_targets(targets: Sequence[Typed]) -> list[str]:
    """Rules are about the numbers as read, so a unit matters."""
    units = [f"{one.column.name} ({unit_in_words(one.unit)})" for one in targets if one.unit]
    return [f"targets: {listed(units)}"] * bool(units)


def _details(one: Typed) -> str:
    details, missing = [], int(pd.isna(one.values).sum())
    if one.kind == "text":
        noun = "ordered level" if one.values.ordered else "level"
        details.append(counted(len(one.values.categories), noun))
    if one.kind == "date" and missing < len(one.values):
        details.append(f"{one.values.min().date()} to {one.values.max().date()}")
    if one.unit:
        details.append(unit_in_words(one.unit))
    if missing:
        texts = [] if one.is_plain or one.kind == "text" else one.column.texts
        words = [f" with {text!r}" for text in texts if text.lower() in WORDS]
        details.append(f"{'all' if missing == len(one.values) else missing} missing")
        details[-1] += "".join(words[:1])
    return ", ".join(details)


def unit_in_words(unit: str) -> str:
    return "percentages, 1% as 0.01" if unit == "%" else f"in {unit}"


def warn_about(one: Typed, is_forced: bool) -> Iterator[str]:
    name = one.column.name
    if reason := _like_an_identifier(one):
        yield f"{name!r} looks like an identifier ({reason}); leave it out with --drop"
    if one.kind == "number":
        yield from _about_numbers(one)
    if one.kind == "text":
        if not is_forced:
            yield from _about_values_in_text(one)
        for first, second in lookalikes(one.values.categories):
            yield f"in {name!r}, {first!r} and {second!r} look alike, but count as two levels"
            break


def _like_an_identifier(one: Typed) -> str | None:
    rows = int((~pd.isna(one.values)).sum())
    if rows < _ROWS_TO_JUDGE:
        return None
    if one.kind == "text" and (levels := len(one.values.categories)) >= _NEARLY_ALL * rows:
        return f"{levels} different values in {rows} cells"
    if one.kind != "number" or one.unit:
        return None
    values = one.values[~np.isnan(one.values)]
    if (values != np.rint(values)).any():
        return None
    span = float(values.max()) - float(values.min()) + 1
    # A counter may have been shuffled, or have lost some of its rows.
    counts_rows = span == rows or (span <= 2 * rows and (np.diff(values) > 0).all())
    if (counts_rows or _ID_NAME.search(one.column.name)) and len(pd.unique(values)) == rows:
        return "it counts the rows" if counts_rows else "a different whole number in every row"
    return None


def _about_numbers(one: Typed) -> Iterator[str]:
    column, values = one.column, one.values
    advice = "if they are codes, give --categorical-features"
    if padded := _zero_padded(column, values):
        yield f"{column.name!r} is read as numbers, despite zeros as in {padded!r}; {advice}"
    if (abs(values) >= 2**53).any():
        wholes = {int(text) for text in column.texts if re.fullmatch(r"-?[0-9]{1,308}", text)}
        if len({float(whole) for whole in wholes}) < len(wholes):
            yield f"{column.name!r} has numbers too long to be told apart; {advice}"


def _zero_padded(column: Column, values: np.ndarray) -> str | None:
    cells = column.cells[(values >= 1) & (values == np.rint(values))]
    if cells.dtype.kind == "O":
        cells = cells.astype(np.dtypes.StringDType())
    if cells.dtype.kind != "T":
        return None
    return next(filter(str.isdecimal, cells[np.strings.startswith(cells, "0")]), None)


def _about_values_in_text(one: Typed) -> Iterator[str]:
    column, filled = one.column, ~pd.isna(one.values)
    total = int(filled.sum())
    for parse, what, least in (
        (is_number, "numbers", 1),
        (looks_like_date, "dates", 1),
        (_NUMBER_WITH_AFFIX.fullmatch, "numbers with mixed or unknown units", total // 2 + 1),
    ):
        fits = column.by_row([bool(parse(text)) for text in column.texts]) & filled
        if (count := int(fits.sum())) >= least:
            yield f"{column.name!r} is read as text, although {count} of {total} cells are {what}"
            return
