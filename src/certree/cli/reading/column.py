"""A file's cells, and one column of them with its distinct spellings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from certree.cli.reading.header import Header
from certree.cli.reading.missing import AMONG_VALUES, are_among, spelling
from certree.errors import CellError
from certree.table.libraries import series_of

Kind = Literal["number", "boolean", "date", "text"]
_Parsed = TypeVar("_Parsed")

_ENOUGH_SPELLINGS = 2_000
_STORED_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "number"),
    **dict.fromkeys(["date", "datetime", "datetime64"], "date"),
    "boolean": "boolean",
}


@dataclass
class Grid:
    """The rows below the header. The frame's index is what `row_number` takes."""

    source: str  # for messages
    header: Header
    frame: pd.DataFrame
    row_number: Callable[[int], int]  # as a spreadsheet shows it
    separator: str | None = None  # of delimited text
    is_typed: bool = False  # whether even its text is stored as text on purpose
    ends_in_value: bool = False  # whether its last row is data, though it is blank
    faults: dict[int, str] = field(default_factory=dict)  # by column that cannot be read
    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # in brief, for the report

    def column(self, position: int) -> "Column":
        name, cells = self.header.names[position], self.frame.iloc[:, position]
        if fault := self.faults.get(position):
            raise ValueError(f"{self.source}, column {name!r} {fault}; or --drop it")
        if self.separator:
            return Column(name, self, cells)
        cells = series_of(cells).set_axis(cells.index)
        stored = _STORED_KINDS.get(pd.api.types.infer_dtype(cells, skipna=True))
        is_text = self.is_typed and cells.notna().any()
        return Column(name, self, cells, stored or ("text" if is_text else None))

    def locator(self) -> Callable[[int], str]:
        """From a position in the frame to that row's place in the file. It holds no cell."""
        source, row_number, index = self.source, self.row_number, self.frame.index
        return lambda position: f"{source}, row {row_number(index[position])}"

    def leave_out(self, what: str, remark: str) -> None:
        self.left_out.append(what)
        self.notes.append(f"left out {what}; {remark}")

    def is_empty(self, position: int) -> bool:
        return position not in self.faults and not any(self.column(position).texts)


@dataclass
class Column:
    """`distinct`, `texts` and `counts` have an entry per distinct cell, in order of appearance."""

    name: str
    grid: Grid
    cells: pd.Series
    stored: Kind | None = None  # the type that the file gives to all its cells
    _parsed: dict[object, list[Any]] = field(default_factory=dict, init=False)

    @cached_property
    def _factorized(self) -> tuple[NDArray[np.intp], Any]:
        return pd.factorize(self.cells, use_na_sentinel=False)

    @cached_property
    def distinct(self) -> NDArray[Any]:
        return np.asarray(self._factorized[1].astype(object))

    @cached_property
    def texts(self) -> list[str]:
        return list(map(spelling, self.distinct))

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self._factorized[0])

    def is_filled(self, further_missing: Sequence[str]) -> NDArray[np.bool_]:
        """Marks the distinct cells that hold a value, in a column of numbers, dates or booleans."""
        return ~are_among(self.texts, [*AMONG_VALUES, *further_missing])

    def sample(self) -> Self:
        """Returns the column's first rows if they have many distinct cells, and else all of it."""
        head = replace(self, cells=self.cells.iloc[: 2 * _ENOUGH_SPELLINGS])
        return head if len(head.counts) > _ENOUGH_SPELLINGS else self

    def spellings_at(self, is_chosen: NDArray[np.bool_]) -> list[str]:
        """Returns the text of some distinct cells, without computing `texts` for all of them."""
        return list(map(spelling, self._factorized[1][is_chosen]))

    def each(self, parse: Callable[[str], _Parsed]) -> list[_Parsed]:
        """Parses each distinct cell, with a cache, as inferring and reading a type both do so."""
        return self._parsed.get(parse) or self._parsed.setdefault(parse, [*map(parse, self.texts)])

    def by_row(self, by_distinct: ArrayLike) -> NDArray[Any]:
        return np.asarray(by_distinct)[self._factorized[0]]

    def refuse(self, faulty: Sequence[bool] | NDArray[np.bool_], complaint: str) -> None:
        """Raises at the first row whose distinct cell is faulty, if there is one."""
        if np.any(faulty):
            raise self.fault(int(self.by_row(faulty).argmax()), complaint)

    def fault(self, row: int, complaint: str) -> ValueError:
        place = f"{self.grid.source}, row {self.grid.row_number(self.cells.index[row])}"
        cell = spelling(self.cells.iloc[row])[:40]
        return CellError(f"{place}, column {self.name!r}: {cell!r} {complaint}", (self.name,))
