"""From a file of any format to its rows of data, without blank rows and totals."""

import re
from pathlib import Path

import numpy as np

from certree.cli.reading.amounts import parse_amount
from certree.cli.reading.column import Grid
from certree.cli.reading.content import as_utf8, read_content, refuse_other_formats
from certree.cli.reading.delimited import read_delimited
from certree.cli.reading.missing import is_missing_value, spelling
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.parquet import read_parquet
from certree.cli.reading.workbook import read_workbook
from certree.export.wording import counted

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_PARQUET = {".parquet", ".parq", ".pq"}
_TOTAL = re.compile(r"(?i)((grand |sub-?)?tota(ls?|le|al)|sum(me|a)?|gesamt|average|mean)( ?:)?")
_ENCODING_ADVICE = "name its encoding with --encoding, such as cp1252 for Western Europe"


def read_grid(path: Path, options: ReadOptions, wanted: list[str]) -> Grid:
    """The header is the row that holds the `wanted` names."""
    source, (content, suffix) = str(path), read_content(path)
    if suffix in _WORKBOOKS:
        grid = read_workbook(source, content, options, wanted)
    elif options.sheet:
        raise ValueError(f"{path} is not a workbook, so --sheet does not apply")
    elif suffix in _PARQUET:
        grid = read_parquet(source, content, options.has_header)
    else:
        refuse_other_formats(source, content, suffix)
        content = as_utf8(source, content, options.encoding, _ENCODING_ADVICE)
        grid = read_delimited(source, content, options, wanted)
    if titles := grid.header.titles:
        skipped = counted(len(titles), "title row")
        grid.notes.append(f"skipped {skipped}, starting with {titles[0][:40]!r}")
    if not grid.is_typed:
        _drop_blank_rows(grid, options.blank_rows)
    if not len(grid.frame):
        raise ValueError(f"{source} has no rows below its header")
    if options.total_row != "keep":
        _drop_total_rows(grid, options)
    return grid


def _drop_blank_rows(grid: Grid, choice: str | None) -> None:
    """By default, blank rows among the data stay, to keep rows aligned, and trailing ones go."""
    is_blank = np.ones(len(grid.frame), dtype=np.bool_)
    for _, cells in grid.frame.items():
        if not is_blank.any():
            return
        cells = cells if is_blank.all() else cells[is_blank]
        is_blank[is_blank] = cells.str.strip() == "" if grid.separator else cells.isna()
    is_kept = ~is_blank if choice == "skip" else np.ones_like(is_blank)
    if choice is None and not is_blank.all() and not grid.ends_in_value:
        is_kept = np.logical_or.accumulate(~is_blank[::-1])[::-1]
    n_kept, n_skipped = (is_blank & is_kept).sum() - grid.ends_in_value, (~is_kept).sum()
    if choice is None and n_kept > 0:
        rows = f"{counted(n_kept, 'blank row')} among the data, with every value missing"
        grid.notes.append(f"kept {rows}; --blank-rows skip leaves them out")
    if choice is None and n_skipped:
        rows = f"{counted(n_skipped, 'blank row')} after the data"
        grid.notes.append(f"skipped {rows}; --blank-rows keep reads them as missing values")
    grid.frame = grid.frame if is_kept.all() else grid.frame[is_kept]


def _drop_total_rows(grid: Grid, options: ReadOptions) -> None:
    """Drops total rows at the end, and at the start too unless rows must stay aligned."""
    found = {}
    for end in (-1, 0) if options.blank_rows == "skip" else (-1,):
        while len(grid.frame) > 1 and (label := _total_label(grid, end)):
            found[label, grid.frame.index[end]] = list(map(spelling, grid.frame.iloc[end]))
            grid.frame = grid.frame.iloc[:-1] if end else grid.frame.iloc[1:]
    # The word may be a level like any other, but then the row is complete and does not add up.
    is_plain = (not all(cells) or _adds_up(grid, cells) for cells in found.values())
    is_settled = options.total_row == "skip" or any(is_plain)
    for label, place in found:
        if not is_settled:
            row = f"{grid.source}, row {grid.row_number(place)} is named {label!r}"
            raise ValueError(f"{row}, but does not sum the others; give --total-row skip or keep")
        grid.leave_out(f"the total row {label!r}", "--total-row keep reads it as data")


def _total_label(grid: Grid, row: int) -> str | None:
    """Returns a word such as "Total" if it is the row's first text and no other row has it."""
    for position, cell in enumerate(map(spelling, grid.frame.iloc[row])):
        if _TOTAL.fullmatch(cell):
            column = grid.column(position)
            return cell if column.counts[[t == cell for t in column.texts]].sum() == 1 else None
        if not (is_missing_value(cell) or parse_amount(cell)):
            break
    return None


def _adds_up(grid: Grid, cells: list[str]) -> bool:
    """Whether one of the cells is the sum of its column, within a thousandth."""
    for position, total in enumerate(map(parse_amount, cells)):
        if total and position not in grid.faults:
            column = grid.column(position)
            pairs = [one[:2] if one else (0, 0) for one in column.each(parse_amount)]
            sums = column.counts @ np.array(pairs)
            if (np.isclose(sums, total[:2], rtol=1e-3, atol=0) & (sums != 0)).any():
                return True
    return False
