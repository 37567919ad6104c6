"""A column's values under each convention that fits it, and the choice between them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from certree.cli.reading.column import Column
from certree.cli.reading.missing import AMONG_VALUES


@dataclass(frozen=True)
class CandidateParses:
    column: Column
    by_convention: dict[str, NDArray[Any]]  # by decimal mark, or by order of day and month
    unit: str = ""  # for dates, the time zone

    def choose(self, likely: str | None, advice: str) -> tuple[NDArray[Any], str | None]:
        """Returns the values and their convention, which is None if all give the same values."""
        if len(self.by_convention) == 1:
            [likely] = self.by_convention
        if likely in self.by_convention:
            return self.by_convention[likely], likely
        values, *others = self.by_convention.values()
        for other in others:
            if other is not values and (differs := (values != other) & ~pd.isna(values)).any():
                row = int(differs.argmax())
                rivals = f"{_shown(values[row])} or {_shown(other[row])}"
                raise self.column.fault(row, f"could be {rivals}; {advice}")
        return values, None


def fitting(
    column: Column, by_convention: dict[str, NDArray[Any]], filled: NDArray[np.bool_], misfit: str
) -> dict[str, NDArray[Any]]:
    """From values by distinct cell to values by row, for the conventions that read every cell."""
    unread = {name: pd.isna(values) & filled for name, values in by_convention.items()}
    column.refuse(min(unread.values(), key=lambda cells: column.counts[cells].sum()), misfit)
    return {name: column.by_row(by_convention[name]) for name in unread if not unread[name].any()}


def proven(columns: Iterable[CandidateParses]) -> set[str]:
    """The conventions that are the only one to fit some column."""
    return {next(iter(one.by_convention)) for one in columns if len(one.by_convention) == 1}


def cast_whole(texts: Any, kind: pa.DataType, further_missing: Iterable[str]) -> Any:
    """The fast path for delimited text: Arrow converts all of a column's cells, or this is None.

    A failure takes as long as a success, so the first cells are tried alone.
    """
    spellings = pa.array([one.strip().lower() for one in (*AMONG_VALUES, *further_missing)])

    def converted(cells: Any) -> Any:
        with suppress(pa.ArrowInvalid):
            cells[:200].cast(kind)
            return cells.cast(kind).to_numpy()
        cells = pc.ascii_trim_whitespace(cells)
        with suppress(pa.ArrowInvalid):
            is_missing = pc.is_in(pc.ascii_lower(cells), spellings)
            return pc.if_else(is_missing, None, cells).cast(kind).to_numpy()

    return None if converted(texts[:200]) is None else converted(texts)


def _shown(value: Any) -> str:
    return str(value)[:10] if isinstance(value, np.datetime64) else f"{value:g}"
