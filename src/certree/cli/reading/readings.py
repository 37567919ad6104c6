"""A column's values under each convention that fits it, and the choice between them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.cli.reading.column import Column

Kind = Literal["number", "boolean", "date", "text"]


@dataclass(frozen=True)
class Readings:
    column: Column
    by_convention: dict[str, NDArray[Any]]  # by decimal mark, or by order of day and month
    unit: str = ""  # for dates, the time zone
    is_money: bool = False

    def choose(self, likely: str | None, advice: str) -> NDArray[Any]:
        if likely in self.by_convention:
            return self.by_convention[likely]
        values, *others = self.by_convention.values()
        for other in others:
            if (differs := (values != other) & ~pd.isna(values)).any():
                row = int(differs.argmax())
                rivals = f"{_shown(values[row])} or {_shown(other[row])}"
                raise self.column.fault(row, f"could be {rivals}; {advice}")
        return values


def fitting(
    column: Column, by_convention: dict[str, NDArray[Any]], filled: NDArray[np.bool_], misfit: str
) -> dict[str, NDArray[Any]]:
    """From values by distinct cell to values by row, for the conventions that read every cell."""
    unread = {name: pd.isna(values) & filled for name, values in by_convention.items()}
    column.refuse(min(unread.values(), key=lambda cells: column.counts[cells].sum()), misfit)
    return {name: column.by_row(by_convention[name]) for name in unread if not unread[name].any()}


def proven(columns: Iterable[Readings]) -> set[str]:
    """The conventions that are the only one to fit some column."""
    return {next(iter(one.by_convention)) for one in columns if len(one.by_convention) == 1}


def _shown(value: Any) -> str:
    return str(value)[:10] if isinstance(value, np.datetime64) else f"{value:g}"
