"""The rows that a fitted model predicts for, read as its training file was."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd

from certree.cli.reading.amounts import is_money, is_number
from certree.cli.reading.column import Grid, Kind
from certree.cli.reading.dates import looks_like_date
from certree.cli.reading.header import find_columns
from certree.cli.reading.levels import match_levels
from certree.cli.reading.missing import has_signs, is_missing_value
from certree.cli.reading.numbers import has_ambiguous_comma, truth_of
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.parses import CandidateParses
from certree.cli.reading.sheet import Sheet
from certree.cli.reading.telling_rows import after, telling_rows
from certree.cli.reading.typed import Typed, read_column, settle
from certree.export.wording import counted, unit_in_words
from certree.model.columns import Columns, ColumnType

_ADVICE = "the model needs one here, so mend it or name it with --missing"
_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)} | {"instant": "date"}


class Batch(NamedTuple):
    values: pd.DataFrame  # the model's columns `used`, labelled by their indexes
    kept: list[pd.Series]  # the cells of the columns `kept`
    locate: Callable[[int], str]


def read_new_rows(
    path: Path, options: ReadOptions, trained: Columns, used: Sequence[int]
) -> tuple[Batch, list[str]]:
    """Returns all the rows, and notes for the user."""
    rows = NewRows(path, options, trained, used, is_whole=True)
    [batch] = rows
    return batch, rows.notes


class NewRows:
    """Yields batches of rows. A row is read the same in any batch."""

    def __init__(
        self,
        path: Path,
        options: ReadOptions,
        trained: Columns,
        used: Sequence[int],
        kept: Sequence[str] = (),
        *,
        is_whole: bool = False,
    ) -> None:
        names = [trained.name_of(place) for place in used]
        by_header = bool(trained.names) and options.has_header
        self._sheet = sheet = Sheet(path, options, names if by_header else [], is_whole=is_whole)
        source, header = sheet.top.source, sheet.top.header.names
        if by_header or (trained.labels and set(names) <= set(header)):
            positions = find_columns(source, header, names)
        else:
            in_order = _in_order(sheet, trained, options.has_header)
            positions = [in_order[place] for place in used]
        self._readers = {
            place: _ColumnReader(position, trained.type_of(place), options)
            for place, position in zip(used, positions, strict=True)
        }
        self._kept = {
            header[at]: at for name in kept for at in find_columns(source, header, [name])
        }

    @property
    def kept_names(self) -> list[str]:
        return list(self._kept)

    @property
    def notes(self) -> list[str]:
        """For the user, once all the batches have been read."""
        by_column = (reader.notes() for reader in self._readers.values())
        return [*self._sheet.top.notes, *chain.from_iterable(by_column)]

    def __iter__(self) -> Iterator[Batch]:
        readers = self._readers.values()
        telling = None
        if not self._sheet.is_one_batch:
            telling = telling_rows(self._sheet, [reader.evidence for reader in readers])
        for grid in self._sheet:
            n_rows, widened = len(grid.frame), after(telling, grid)
            typed = [reader.read(widened) for reader in readers]
            settle(typed)
            values = {
                place: reader.finish(one, n_rows)
                for (place, reader), one in zip(self._readers.items(), typed, strict=True)
            }
            kept = [grid.frame.iloc[:, position] for position in self._kept.values()]
            yield Batch(
                pd.DataFrame(values, pd.RangeIndex(n_rows), copy=False), kept, grid.locator()
            )


class _ColumnReader:
    """Reads one of the model's columns from each batch, and gathers the notes about it."""

    def __init__(self, position: int, trained: ColumnType, options: ReadOptions) -> None:
        self._position, self._trained = position, trained
        self._kind = _KINDS.get(trained.level_type or trained.kind, "text")
        self._options = replace(options, missing=[*options.missing, *trained.reading.missing])
        self._name = ""
        self._unit: str | None = None
        self._n_unlisted, self._first_unlisted = 0, ""

    def read(self, grid: Grid) -> Typed:
        column = grid.column(self._position)
        one = read_column(column, self._kind, self._options, _ADVICE, self._trained.reading)
        if self._kind == "text":
            one.values = match_levels(column, self._options, self._trained)
        return one

    def evidence(self, grid: Grid) -> object:
        """All that these rows show which can change how another row is read. Whatever `read` and
        `settle` decide from a column as a whole must be a part of it."""
        column = grid.column(self._position)
        if self._kind == "text":
            return column.stored, has_signs(column.texts)
        try:
            parses = self.read(grid).values
        except ValueError:
            return "refused"  # So the faulty row is read, and reported, with the first batch.
        if not isinstance(parses, CandidateParses):
            return column.stored
        has_comma = self._kind == "number" and has_ambiguous_comma(parses)
        return column.stored, set(parses.by_convention), parses.unit, has_comma

    def finish(self, one: Typed, n_rows: int) -> Any:
        """Checks a settled column, and returns the values of its last `n_rows`."""
        _refuse_other_unit(one, self._trained.reading.unit)
        values = one.values[-n_rows:]
        self._name, self._unit = one.column.name, one.reading.unit
        if one.kind == "text" and (new := _unlisted_levels(one, self._trained)):
            is_new = values.isin(new)
            if is_new.any() and not self._n_unlisted:
                self._first_unlisted = values[is_new.argmax()]
            self._n_unlisted += int(is_new.sum())
        return values

    def notes(self) -> Iterator[str]:
        if (
            self._unit and not self._trained.reading.unit
        ):  # Only the user can tell that it is right.
            yield f"{self._name!r} is read as numbers ({unit_in_words(self._unit)})"
        if self._n_unlisted:
            rows = f"{counted(self._n_unlisted, 'row')}, such as {self._first_unlisted[:40]!r}"
            yield f"{self._name!r} has a level that is new or was rare in {rows}"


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


def _in_order(sheet: Sheet, trained: Columns, has_header: bool) -> list[int]:
    grid = sheet.top
    positions = [position for position, name in enumerate(grid.header.names) if name]
    if not has_header:
        while len(positions) > trained.count and all(one.is_empty(positions[-1]) for one in sheet):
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
