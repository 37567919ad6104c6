"""The rows that a fitted model predicts for, read as its training file was."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from certree.cli.reading.amounts import is_money, is_number
from certree.cli.reading.column import Grid, Kind
from certree.cli.reading.dates import looks_like_date
from certree.cli.reading.header import find_columns
from certree.cli.reading.levels import match_levels
from certree.cli.reading.missing import is_missing_value
from certree.cli.reading.numbers import truth_of
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.sheet import read_grid
from certree.cli.reading.typed import Typed, read_column, settle
from certree.export.wording import counted, unit_in_words
from certree.model.columns import Columns, ColumnType

_ADVICE = "the model needs one here, so mend it or name it with --missing"
_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)} | {"instant": "date"}


def read_new_rows(
    path: Path, options: ReadOptions, trained: Columns, used: Sequence[int]
) -> tuple[pd.DataFrame, list[str]]:
    """Returns the model's columns `used`, labelled by their indexes, and notes for the user."""
    names = [trained.name_of(place) for place in used]
    by_header = bool(trained.names) and options.has_header
    grid = read_grid(path, options, names if by_header else [])
    if by_header or (trained.labels and set(names) <= set(grid.header.names)):
        positions = find_columns(grid.source, grid.header.names, names)
    else:
        in_order = _in_order(grid, trained, options.has_header)
        positions = [in_order[place] for place in used]

    typed, types = [], [trained.type_of(place) for place in used]
    for position, own in zip(positions, types, strict=True):
        column, kind = grid.column(position), _KINDS.get(own.level_type or own.kind, "text")
        with_codes = replace(options, missing=[*options.missing, *own.reading.missing])
        typed.append(read_column(column, kind, with_codes, _ADVICE, own.reading))
        if kind == "text":
            typed[-1].values = match_levels(column, with_codes, own)
    settle(typed)
    notes = grid.notes
    for one, own in zip(typed, types, strict=True):
        _refuse_other_unit(one, own.reading.unit)
        if one.reading.unit and not own.reading.unit:  # so only the user can tell that it is right
            notes.append(
                f"{one.column.name!r} is read as numbers ({unit_in_words(one.reading.unit)})"
            )
        if one.kind == "text" and (new := _unlisted_levels(one, own)):
            rows = f"{counted(one.values.isin(new).sum(), 'row')}, such as {new[0][:40]!r}"
            notes.append(f"{one.column.name!r} has a level that is new or was rare in {rows}")
    values = {place: one.values for place, one in zip(used, typed, strict=True)}
    return pd.DataFrame(values, pd.RangeIndex(len(grid.frame)), copy=False), notes


def _refuse_other_unit(one: Typed, trained: str | None) -> None:
    """Refuses a change of unit. A bare number takes the model's unit, unless that is percent."""
    if one.kind != "number" or trained is None or (unit := one.reading.unit) == trained:
        return
    sizes = np.nan_to_num(abs(np.asarray(one.values, dtype=np.float64)))
    if unit and (trained or not is_money(unit)):
        was = unit_in_words(trained) if trained else "a plain number"
        complaint = f"is in {unit}, but the column was {was} in training; convert it"
        raise one.column.fault(int(sizes.argmax()), complaint)
    # A workbook stores 10% as 0.1.
    if trained == "%" and sizes.max() > (1 if one.column.stored else 0):
        complaint = "has no percent sign, but the column had one in training; write it with %"
        raise one.column.fault(int(sizes.argmax()), complaint)


def _in_order(grid: Grid, trained: Columns, has_header: bool) -> list[int]:
    positions = [position for position, name in enumerate(grid.header.names) if name]
    if not has_header:
        while len(positions) > trained.count and grid.is_empty(positions[-1]):
            positions.pop()
        if len(positions) != trained.count:
            raise ValueError(
                f"{grid.source} has {counted(len(positions), 'column')}, but with --no-header it "
                f"must have exactly the model's {trained.count}, in the order of training"
            )
    elif len(positions) != trained.count or _is_data(grid.header.names, positions, trained):
        raise ValueError(
            f"the model was fitted without column names, so {grid.source} must have a header of "
            f"exactly {counted(trained.count, 'name')}, with the columns in the order of training; "
            "if it has no header, give --no-header"
        )
    return positions


def _is_data(names: list[str], positions: list[int], trained: Columns) -> bool:
    """Whether the header looks like data. Columns whose levels the model omits are ignored."""
    fits = [
        is_number(text)
        or looks_like_date(text)
        or truth_of(text) is not None
        or is_missing_value(text)
        or text in own.levels
        for place, text in enumerate(names[at] for at in positions)
        if (own := trained.type_of(place)).levels or own.level_type is None
    ]
    return bool(fits) and all(fits)


def _unlisted_levels(one: Typed, trained: ColumnType) -> list[str]:
    known = set(map(trained.key_of, trained.levels))
    return [level for level in one.values.categories if trained.key_of(level) not in known]
