"""The rows that a fitted model predicts for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from certree.cli.reading.amounts import is_number
from certree.cli.reading.dates import looks_like_date
from certree.cli.reading.header import find_columns
from certree.cli.reading.missing import is_missing_value
from certree.cli.reading.notes import unit_in_words
from certree.cli.reading.numbers import truth_of
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.readings import Kind
from certree.cli.reading.sheet import Sheet, read_sheet
from certree.cli.reading.typed import Typed, as_frame, read_column, settle
from certree.cli.reading.wording import abridged, counted, listed, outline

_ADVICE = "the model needs one here, so mend it or name it with --missing"


@dataclass(frozen=True)
class Wanted:
    name: str
    kind: Kind
    levels: Sequence[str] = ()  # of text, as the model lists them
    is_used: bool = True


@dataclass(frozen=True)
class NewRows:
    features: pd.DataFrame
    notes: list[str]


def read_new_rows(
    path: Path, options: ReadOptions, columns: Sequence[Wanted], *, by_name: bool
) -> NewRows:
    names = [wanted.name for wanted in columns]
    by_header = by_name and options.has_header
    sheet = read_sheet(path, options, names if by_header else [])
    if by_header or (by_name and set(names) <= set(sheet.names)):
        positions = find_columns(sheet.source, sheet.names, names)
    else:
        positions = _in_order(sheet, columns, options.has_header)

    typed = []
    for position, wanted in zip(positions, columns, strict=True):
        column = sheet.column(position, sheet.names[position])
        typed.append(read_column(column, wanted.kind, options, _ADVICE, wanted.levels))
    settle(typed, sheet.separator)

    # The model does not know its units, so only the user can tell that these are the same.
    units = [
        f"{one.column.name} ({unit_in_words(one.unit)})"
        for one in typed
        if one.kind == "number" and one.unit
    ]
    notes = [f"numbers: {listed(units)}"] * bool(units) + sheet.notes
    unseen = [line for pair in zip(typed, columns, strict=True) for line in _unseen(*pair)]
    features = as_frame(typed).set_axis(names, axis="columns")
    if len(names) > 1 and features.iloc[0].isna().all():
        notes.append(
            f"warning: row {typed[0].column.row_numbers[0]} gets a prediction, but has no value in "
            "the model's columns; remove it if it is a part of the header"
        )
    return NewRows(features, notes + abridged(unseen))


def _in_order(sheet: Sheet, columns: Sequence[Wanted], has_header: bool) -> list[int]:
    positions = [position for position, name in enumerate(sheet.names) if name]
    if not has_header:
        while len(positions) > len(columns) and sheet.is_empty(positions[-1]):
            positions.pop()
        if len(positions) != len(columns):
            raise ValueError(
                f"{sheet.source} has {counted(len(positions), 'column')}, but with --no-header it "
                f"must have exactly the model's {len(columns)}, in the order of training"
            )
    elif len(positions) != len(columns) or all(
        _could_be_value(sheet.names[position], wanted)
        for position, wanted in zip(positions, columns, strict=True)
    ):
        raise ValueError(
            f"the model was fitted without column names, so {sheet.source} must have a header of "
            f"exactly {counted(len(columns), 'name')}, with the columns in the order of training; "
            "if it has no header, give --no-header"
        )
    return positions


def _could_be_value(text: str, wanted: Wanted) -> bool:
    is_typed = is_number(text) or looks_like_date(text) or truth_of(text) is not None
    return is_typed or is_missing_value(text) or text in wanted.levels


def _unseen(one: Typed, wanted: Wanted) -> Iterator[str]:
    if one.kind != "text" or not wanted.is_used:
        return
    known = set(wanted.levels)
    unseen = [level for level in one.values.categories if level not in known]
    if not unseen:
        return
    # A spreadsheet drops the zeros in front of a code.
    known_by_outline = {outline(level).lstrip("0"): level for level in wanted.levels}
    alike = {level: known_by_outline.get(outline(level).lstrip("0")) for level in unseen}
    example = max(unseen, key=lambda level: alike[level] is not None)
    rows = counted(int(np.sum(one.values.isin(unseen))), "row")
    yield (
        f"warning: {one.column.name!r} has a level not seen in training, or rare there, in "
        f"{rows}, such as {example[:40]!r}"
        + f", which looks like {alike[example]!r}"
        * bool(alike[example])
    )
