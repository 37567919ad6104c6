"""From a file of any format to its rows of data, without blank rows and totals."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.cli.reading.amounts import parse_amount
from certree.cli.reading.column import Grid
from certree.cli.reading.content import MAX_BYTES, Content, checked_encoding, refuse_other_formats
from certree.cli.reading.delimited import DelimitedText
from certree.cli.reading.missing import is_missing_value, spelling
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.parquet import ParquetTable
from certree.cli.reading.workbook import read_workbook
from certree.export.wording import counted

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_PARQUET = {".parquet", ".parq", ".pq"}
_TOTAL = re.compile(r"(?i)((grand |sub-?)?tota(ls?|le|al)|sum(me|a)?|gesamt|average|mean)( ?:)?")
_ENCODING_ADVICE = "name its encoding with --encoding, such as cp1252 for Western Europe"


def read_grid(path: Path, options: ReadOptions, wanted: list[str]) -> Grid:
    """Reads all the rows at once. The header is the row that holds the `wanted` names."""
    [grid] = Sheet(path, options, wanted, is_whole=True)
    return grid


class Sheet:
    """Yields a file's rows in batches, each time it is iterated. If `is_whole`, there is one.

    Which rows are data is settled over the whole file, before the first batch is given out.
    """

    def __init__(
        self, path: Path, options: ReadOptions, wanted: list[str], *, is_whole: bool
    ) -> None:
        self._batches = _batches_of(path, options, wanted, is_whole)
        self._start, self._stop = 0, np.inf  # of the rows' indexes
        self._skips_blanks = options.blank_rows == "skip"
        self._last: Grid | None = None  # the last batch, once it has been seen
        if not (first := list(islice(self._batches, 2))):
            raise ValueError(f"{path} has no rows below its header")
        self.top = first[0]  # Every batch shares its header and its notes.
        self.is_one_batch = len(first) == 1
        if self.is_one_batch:  # Then it is read, and rid of its blank rows, only once.
            self._batches = first
            self._batches, self._skips_blanks = list(self), False
        if titles := self.top.header.titles:
            skipped = counted(len(titles), "title row")
            self.top.notes.append(f"skipped {skipped}, starting with {titles[0][:40]!r}")
        if options.blank_rows is None and not self.top.is_typed:
            self._drop_trailing_blank_rows()
        if next(iter(self), None) is None:
            raise ValueError(f"{self.top.source} has no rows below its header")
        if options.total_row != "keep":
            self._drop_total_rows(options)

    def __iter__(self) -> Iterator[Grid]:
        last = None
        for grid in self._batches:
            is_data = (grid.frame.index >= self._start) & (grid.frame.index < self._stop)
            if self._skips_blanks and not grid.is_typed:
                is_data &= ~_are_blank(grid)
            if is_data.any():
                frame = grid.frame if is_data.all() else grid.frame[is_data]
                last = replace(grid, frame=frame, notes=self.top.notes, left_out=self.top.left_out)
                yield last
        self._last = last

    def _drop_trailing_blank_rows(self) -> None:
        """Blank rows among the data stay, to keep rows aligned."""
        n_rows = n_blank = n_to_last_filled = 0
        ends_in_value = False
        for grid in self:
            is_blank = _are_blank(grid)
            if not is_blank.all():
                n_to_last_filled = n_rows + int(np.flatnonzero(~is_blank)[-1]) + 1
            n_rows, n_blank = n_rows + len(is_blank), n_blank + int(is_blank.sum())
            ends_in_value = grid.ends_in_value
        n_skipped = n_rows - n_to_last_filled if n_to_last_filled and not ends_in_value else 0
        if (n_kept := n_blank - n_skipped - ends_in_value) > 0:
            rows = f"{counted(n_kept, 'blank row')} among the data, with every value missing"
            self.top.notes.append(f"kept {rows}; --blank-rows skip leaves them out")
        if n_skipped:
            rows = f"{counted(n_skipped, 'blank row')} after the data"
            self.top.notes.append(f"skipped {rows}; --blank-rows keep reads them as missing values")
            self._stop, self._last = n_to_last_filled, None

    def _end_row(self, end: int) -> pd.DataFrame:
        """The first row for 0, and the last for -1."""
        grid = (self._last or deque(self, maxlen=1)[0]) if end else next(iter(self))
        # A list of places would make Arrow join all the pieces of every column first.
        return grid.frame.tail(1) if end else grid.frame.head(1)

    def _drop_total_rows(self, options: ReadOptions) -> None:
        """Drops total rows at the end, and at the start too unless rows must stay aligned."""
        found = {}
        for end in (-1, 0) if options.blank_rows == "skip" else (-1,):
            while True:
                row = self._end_row(end)
                place, cells = int(row.index[0]), list(map(spelling, row.iloc[0]))
                label = self._total_label(cells)
                if not label or place == self._end_row(-1 - end).index[0]:
                    break
                found[label, place] = cells
                if end:
                    self._stop, self._last = place, None
                else:
                    self._start = place + 1
        # The word may be a level like any other, but then the row is complete and does not add up.
        is_plain = (not all(cells) or self._adds_up(cells) for cells in found.values())
        is_settled = options.total_row == "skip" or any(is_plain)
        for label, place in found:
            if not is_settled:
                named = f"{self.top.source}, row {self.top.row_number(place)} is named {label!r}"
                advice = "give --total-row skip or keep"
                raise ValueError(f"{named}, but does not sum the others; {advice}")
            self.top.leave_out(f"the total row {label!r}", "--total-row keep reads it as data")

    def _total_label(self, cells: list[str]) -> str | None:
        """Returns a word such as "Total" if it is the row's first text and no other row has it."""
        for position, cell in enumerate(cells):
            if _TOTAL.fullmatch(cell):
                columns = (grid.column(position) for grid in self)
                n_rows = sum(one.counts[[t == cell for t in one.texts]].sum() for one in columns)
                return cell if n_rows == 1 else None
            if not (is_missing_value(cell) or parse_amount(cell)):
                break
        return None

    def _adds_up(self, cells: list[str]) -> bool:
        """Whether one of the cells is the sum of its column, within a thousandth."""
        for position, total in enumerate(map(parse_amount, cells)):
            if total and position not in self.top.faults:
                sums = np.zeros(2)  # under each decimal mark
                for column in (grid.column(position) for grid in self):
                    pairs = [one[:2] if one else (0, 0) for one in column.each(parse_amount)]
                    sums += column.counts @ np.array(pairs)
                if (np.isclose(sums, total[:2], rtol=1e-3, atol=0) & (sums != 0)).any():
                    return True
        return False


def _batches_of(
    path: Path, options: ReadOptions, wanted: list[str], is_whole: bool
) -> Iterable[Grid]:
    # A workbook is always read whole.
    content = Content(path, MAX_BYTES if is_whole or path.suffix.lower() in _WORKBOOKS else None)
    if content.suffix in _WORKBOOKS:
        return [read_workbook(content.source, content.read(), options, wanted)]
    if options.sheet:
        raise ValueError(f"{path} is not a workbook, so --sheet does not apply")
    if content.suffix in _PARQUET:
        return ParquetTable(content, options.has_header, is_whole)
    refuse_other_formats(content)
    encoding = checked_encoding(content, options.encoding, _ENCODING_ADVICE)
    text = DelimitedText(content.source, partial(content.open_text, encoding), options, wanted)
    if not is_whole:
        return text
    grids = list(text)
    return [replace(last, frame=pd.concat([one.frame for one in grids])) for last in grids[-1:]]


def _are_blank(grid: Grid) -> NDArray[np.bool_]:
    is_blank = np.ones(len(grid.frame), dtype=np.bool_)
    for _, cells in grid.frame.items():
        if not is_blank.any():
            break
        cells = cells if is_blank.all() else cells[is_blank]
        is_blank[is_blank] = (cells == "") | cells.str.isspace() if grid.separator else cells.isna()
    return is_blank
