"""Reads a file's columns together, since one can settle what another leaves open."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from certree.cli.reading.column import Column
from certree.cli.reading.dates import read_dates, settle_dates
from certree.cli.reading.kinds import find_kind
from certree.cli.reading.levels import read_levels
from certree.cli.reading.numbers import plain_numbers, read_booleans, read_numbers, settle_numbers
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.readings import Kind, Readings


@dataclass
class Typed:
    column: Column
    kind: Kind
    values: Any  # by row; until they are settled, numbers and dates are `Readings`
    unit: str = ""
    is_plain: bool = False  # converted whole, without a look at each distinct cell


def read_column(
    column: Column, kind: Kind | None, options: ReadOptions, advice: str, known: Sequence[str] = ()
) -> Typed:
    """With no `kind`, the cells decide. `advice` ends the refusal of a cell of another kind."""
    if kind in {None, "number"} and (plain := plain_numbers(column, options)):
        return Typed(column, "number", plain, is_plain=True)
    kind = kind or find_kind(column, options)
    if kind == "text":
        return Typed(column, kind, read_levels(column, options, known))
    if kind == "boolean":
        return Typed(column, kind, read_booleans(column, options, advice))
    readings: Readings = (read_dates if kind == "date" else read_numbers)(column, options, advice)
    return Typed(column, kind, readings, readings.unit)


def settle(columns: Sequence[Typed], separator: str | None) -> None:
    numbers = [one for one in columns if one.kind == "number"]
    dates = [one for one in columns if one.kind == "date"]
    settled = [
        *settle_numbers([one.values for one in numbers], separator),
        *settle_dates([one.values for one in dates]),
    ]
    for one, values in zip(numbers + dates, settled, strict=True):
        one.values = values


def as_frame(columns: Sequence[Typed]) -> pd.DataFrame:
    return pd.DataFrame({one.column.name: one.values for one in columns})
