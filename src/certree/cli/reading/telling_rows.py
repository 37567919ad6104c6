"""The few rows of a file that settle how all the others are read.

One late cell can show that 1,100 has a decimal comma, or that 01/02/2024 is in February. A batch
that is read together with those rows is read as it would be within the whole file.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import pandas as pd

from certree.cli.reading.column import Grid

Evidence = Callable[[Grid], object]


def telling_rows(batches: Iterable[Grid], by_column: Sequence[Evidence]) -> pd.DataFrame | None:
    """Returns rows to whose evidence no batch adds anything."""
    rows, is_settled = None, False
    while not is_settled:
        is_settled = True
        for number, grid in enumerate(batches):
            rows = grid.frame.take([0]) if rows is None else rows
            pending = list(by_column)
            while pending:
                place = _first_telling(rows, grid, pending[-1])
                if place is None or grid.frame.index[place] in rows.index:
                    pending.pop()
                    continue
                rows = pd.concat([rows, grid.frame.take([place])])
                # Beside this row, the earlier batches may show more than they did.
                is_settled = is_settled and number == 0
    return rows


def after(rows: pd.DataFrame | None, grid: Grid) -> Grid:
    return grid if rows is None else replace(grid, frame=pd.concat([rows, grid.frame]))


def _first_telling(rows: pd.DataFrame, grid: Grid, evidence: Evidence) -> int | None:
    """Finds a row of the batch that changes the evidence, given those before it."""
    known = evidence(replace(grid, frame=rows))

    def tells(n_rows: int) -> bool:
        return evidence(after(rows, replace(grid, frame=grid.frame.iloc[:n_rows]))) != known

    if not tells(len(grid.frame)):
        return None
    end = 1  # It is mostly among the first rows, and those are quick to read.
    while not tells(end):
        end *= 2
    return bisect_left(range(min(end, len(grid.frame)) + 1), True, end // 2 + 1, key=tells) - 1
