"""Reads a file's columns together, since one may show the decimal mark or date order of another."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from certree.cli.reading import dates, numbers
from certree.cli.reading.amounts import parse_amount
from certree.cli.reading.column import Column, Kind
from certree.cli.reading.missing import WORDS
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.parses import CandidateParses, proven
from certree.model.columns import Reading
from certree.table.series import EXACT_INTEGERS, microseconds

_NEARLY_ALL, _FEW_SPELLINGS = 0.9, 3


@dataclass
class Typed:
    column: Column
    kind: Kind | None
    values: Any  # by row; until they are settled, numbers and dates are `CandidateParses`
    reading: Reading


def read_column(
    column: Column, kind: Kind | None, options: ReadOptions, advice: str, known: Reading | None
) -> Typed:
    """Parses a column. With no `kind`, the file's type or the cells decide. Text is left unread.

    `advice` ends the refusal of a cell of another kind. `known` is how a model's column was read.
    """
    one = Typed(column, kind or column.stored, None, known or Reading())
    one.reading = replace(one.reading, missing=tuple(options.missing))
    if one.kind == column.stored and one.kind in {"number", "date"}:
        return replace(one, values=_as_stored(column))
    for own, read_whole in (("number", numbers.plain_numbers), ("date", dates.plain_dates)):
        if column.grid.separator and kind in {None, own} and (plain := read_whole(column, options)):
            return replace(one, kind=own, values=plain)  # type: ignore[arg-type]
    one.kind = one.kind or find_kind(column.sample(), options)
    if one.kind == "boolean":
        one.values = numbers.read_booleans(column, options, advice)
        codes = numbers.missing_numbers([t for t in column.texts if t in options.missing], None)
        one.reading = replace(one.reading, missing_values=tuple(codes))
    elif one.kind == "number":
        one.values = numbers.read_numbers(column, options, advice)
    elif one.kind == "date":
        one.values = dates.read_dates(column, options, advice, known)
    return one


def find_kind(column: Column, options: ReadOptions) -> Kind:
    """Infers a column's kind. A few stray cells do not make it text; they are reported later."""
    filled = column.is_filled(options.missing)
    if not (texts := [text.lower() for text in compress(column.texts, filled)]):
        return "number" if WORDS.isdisjoint(column.each(str.lower)) else "text"
    if None not in map(numbers.truth_of, texts) and not numbers.BOOLEANS.keys().isdisjoint(texts):
        return "boolean"

    def mostly(fits: Any) -> bool:
        share, n_strays = column.counts[filled] @ fits[filled], (filled & ~fits).sum()
        least = 0.5 if n_strays <= _FEW_SPELLINGS else _NEARLY_ALL
        return bool(share >= least * column.counts[filled].sum())

    amounts = column.each(parse_amount)
    unit = numbers.commonest_unit(column, amounts, filled.tolist())
    measures = np.array([bool(one and one.is_measure and one.unit == unit) for one in amounts])
    others = np.array([bool(one and not one.is_measure) for one in amounts])
    # A word that follows only one number, as in "1 low" and "2 high", is no unit.
    if mostly(measures if measures.sum() > 1 else others):
        return "number"
    is_date = mostly(np.array(column.each(dates.looks_like_date)))
    return "date" if is_date and not dates.are_times_of_day(texts) else "text"


def _as_stored(column: Column) -> CandidateParses:
    if column.stored == "number":
        values = column.cells.to_numpy(np.float64, na_value=np.nan)
        if np.isinf(values).any():
            raise column.fault(int(np.isinf(values).argmax()), "is infinity, but must be finite")
        return CandidateParses(column, dict.fromkeys(".,", values))
    moments = column.cells.to_numpy(
        "datetime64[ns]" if "[ns" in str(column.cells.dtype) else "datetime64[us]"
    )
    zone = "UTC" if isinstance(column.cells.dtype, pd.DatetimeTZDtype) else ""
    return CandidateParses(column, dict.fromkeys(["dmy", "mdy"], moments), zone)


def settle(columns: Sequence[Typed]) -> None:
    """Chooses each column's decimal mark or order of dates, and records it in its reading."""
    marks = numbers.marks_shown([one.values for one in columns if one.kind == "number"])
    orders = proven(one.values for one in columns if one.kind == "date")
    for one in columns:
        if one.kind == "number":
            _settle_numbers(one, marks)
        elif one.kind == "date":
            _settle_dates(one, min(orders) if len(orders) == 1 else one.reading.date_order)


def _settle_numbers(one: Typed, marks: set[str]) -> None:
    parses, column = one.values, one.column
    advice = "name the decimal mark with --decimal . or --decimal ,"
    values, mark = parses.choose(numbers.likely_mark(parses, marks, one.reading.decimal), advice)
    named = numbers.missing_numbers(one.reading.missing, mark)
    codes = tuple(sorted({*one.reading.missing_values, *named}))
    one.values = np.where(np.isin(values, codes), np.nan, values) if codes else values
    if (is_long := abs(one.values) >= EXACT_INTEGERS).any():
        # Large integers keep every digit: they may be codes, or values that float64 would merge.
        exact = [int(t) if re.fullmatch(r"-?[0-9]{1,300}", t) else None for t in column.texts]
        wholes = column.by_row(np.array(exact, dtype=object))
        one.values = np.where(is_long & pd.notna(wholes), wholes, one.values.astype(object))
    # A number that is stored as such does not show its unit.
    unit = None if column.stored else parses.unit
    one.reading = replace(one.reading, missing_values=codes, unit=unit, decimal=mark)


def _settle_dates(one: Typed, likely: str | None) -> None:
    parses = one.values
    moments, order = parses.choose(likely, "give --date-order dmy, mdy or ymd")
    codes = dates.missing_dates(one.reading.missing, order)
    moments = np.where(np.isin(moments, codes), np.datetime64("NaT"), moments)
    one.values = pd.DatetimeIndex(moments, tz=parses.unit or None)
    as_values = tuple(microseconds(pd.Series(codes)).tolist())
    one.reading = replace(one.reading, missing_values=as_values, date_order=order)
