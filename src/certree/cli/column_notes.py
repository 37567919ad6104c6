"""What the user is told about the columns of a training file, so as to check their reading."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from certree.cli.reading.amounts import is_number
from certree.cli.reading.dates import looks_like_date
from certree.cli.reading.missing import WORDS, are_among
from certree.cli.reading.typed import Typed
from certree.export.wording import counted, listed, unit_in_words

_HEADINGS = {"number": "numbers", "boolean": "booleans", "date": "dates", "text": "text"}
_COLUMNS_PER_LINE, _MOST_WARNINGS, _FIRST_ROWS = 30, 20, 1000
# After letters, only a decimal mark or grouping sets an amount apart from a code such as C85.
_NUMBER_WITH_AFFIX = re.compile(r"(\W*[0-9]|[^0-9]{1,5}[0-9]+[.,][0-9])[0-9.,]*[^0-9]*")


def describe_types(features: Sequence[Typed], targets: Sequence[Typed]) -> Iterator[str]:
    """Lists the columns by type, and any target with a unit, since rules apply to it as read."""
    groups = {
        name: [one for one in features if one.kind == kind] for kind, name in _HEADINGS.items()
    }
    groups["targets"] = [one for one in targets if one.reading.unit]
    for heading, group in groups.items():
        entries = [(one.column.name, ", ".join(_details(one))) for one in group]
        if len(entries) > _COLUMNS_PER_LINE:
            entries.sort(key=lambda entry: not entry[1])
        if shown := [f"{name} ({details})" if details else name for name, details in entries]:
            yield f"{heading}: {listed(shown, _COLUMNS_PER_LINE)}"


def _details(one: Typed) -> Iterator[str]:
    n_missing = int(pd.isna(one.values).sum())
    if one.kind == "text":
        noun = "ordered level" if one.values.ordered else "level"
        yield counted(len(one.values.categories), noun)
        if one.values.ordered and len(unused := one.values.categories.difference(one.values)):
            yield f"no row has {listed(map(repr, unused), 3)}"
        merged = [pair for pair in one.reading.spellings if pair[0].strip() != pair[1]]
        yield from (f"reading {text!r} as {level!r}" for text, level in merged[:3])
    if one.kind == "date" and n_missing < len(one.values):
        yield f"{one.values.min().date()} to {one.values.max().date()}"
        if one.values.tz:
            yield "in UTC"
    if one.reading.unit:
        yield unit_in_words(one.reading.unit)
    if n_missing:
        # A word such as None may have been meant as a value, so it is named.
        has_words = one.kind != "text" and one.column.grid.separator
        cells = map(str, one.column.cells.iloc[:_FIRST_ROWS] if has_words else ())
        word = next((f" with {cell!r}" for cell in cells if cell.lower() in WORDS), "")
        yield f"{'all' if n_missing == len(one.values) else n_missing} missing{word}"


def doubts_about(features: Sequence[Typed]) -> list[str]:
    """Returns warnings about the columns that may have been misread, which only the user knows."""
    lines = [
        f"warning: {one.column.name!r} {doubt}"
        for one in features
        for doubt in (_about_text if one.kind == "text" else _about_numbers)(one)
    ]
    if (n_more := len(lines) - _MOST_WARNINGS) > 0:
        lines[_MOST_WARNINGS:] = [f"and {counted(n_more, 'more warning')} like these"]
    return lines


def _about_numbers(one: Typed) -> Iterator[str]:
    if one.kind != "number" or one.reading.unit:
        return
    cells = filter(lambda cell: isinstance(cell, str), one.column.cells.iloc[:_FIRST_ROWS])
    if padded := next(filter(re.compile("0+[1-9][0-9]*").fullmatch, cells), None):
        advice = "if they are codes, give --categorical-features"
        yield f"is read as numbers, despite zeros as in {padded!r}; {advice}"
    steps = np.diff(one.values[:_FIRST_ROWS])
    if len(steps) >= 4 and (steps == 1).all():
        yield "counts the rows; if it is an identifier, leave it out with --drop"


def _about_text(one: Typed) -> Iterator[str]:
    column, total = one.column, int(one.values.notna().sum())
    counts = np.where(are_among(column.texts, one.reading.missing), 0, column.counts)
    for parse, what, least in (
        (is_number, "numbers", 1),
        (looks_like_date, "dates", 1),
        (_NUMBER_WITH_AFFIX.fullmatch, "numbers with mixed or unknown units", total // 2 + 1),
    ):
        count = counts[[bool(parse(text)) for text in column.texts]].sum()
        if count >= least and not column.stored:
            yield f"is read as text, although {count} of {total} cells are {what}"
            return
