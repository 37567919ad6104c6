"""Columns of numbers and of booleans."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.cli.reading.amounts import Amount, parse_amount
from certree.cli.reading.column import Cells, Column
from certree.cli.reading.missing import missing_values
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.readings import Readings, fitting, proven

BOOLEANS = {"false": 0.0, "true": 1.0}
_TRUTHS = BOOLEANS | {"0": 0.0, "1": 1.0, "0.0": 0.0, "1.0": 1.0, "0,0": 0.0, "1,0": 1.0}
_COMMONEST_MISSING = ["", "NA", "?"]
_COULD_BE_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")


def plain_numbers(column: Column, options: ReadOptions) -> Readings | None:
    """The quick way, for a column that NumPy can convert and that leaves nothing open."""
    cells, marks = column.cells, ".,"
    if cells.dtype.kind in "fiu":
        values = cells.astype(np.float64)
    elif cells.dtype.kind == "T" and (converted := _convert(cells)):
        values, marks = converted
    else:
        return None
    if np.isinf(values).any() or (options.decimal or "") not in marks:
        return None
    return Readings(column, {mark: _without_sentinels(values, options, mark) for mark in marks})


def _convert(cells: Cells) -> tuple[NDArray[np.float64], str] | None:
    """The values, and the decimal marks that fit."""
    mark, values = ".", _floats(cells)
    if values is None:
        for spelling in _COMMONEST_MISSING:
            cells = np.where(cells == spelling, "nan", cells)
        values = _floats(cells)
    if values is None and not _holding(cells, ".").any():
        mark, cells = ",", np.strings.replace(cells, ",", ".")
        values = _floats(cells)
    if values is None or _holding(cells, "_").any():  # NumPy would take 1_000
        return None
    marked = np.flatnonzero(_holding(cells, "."))
    if not len(marked):
        return values, ".,"
    return (
        None if all(_COULD_BE_GROUPED.fullmatch(cells[row]) for row in marked) else (values, mark)
    )


def _floats(cells: Cells) -> NDArray[np.float64] | None:
    with suppress(ValueError), np.errstate(over="ignore"):
        return cells.astype(np.float64)
    return None


def _holding(cells: Cells, character: str) -> NDArray[np.bool_]:
    return np.strings.find(cells, character) >= 0


def read_numbers(column: Column, options: ReadOptions, advice: str) -> Readings:
    filled = ~missing_values(column, options.missing)
    amounts = [
        _amount(cell, amount) if is_filled else Amount(math.nan, math.nan)
        for cell, amount, is_filled in zip(
            column.distinct, column.each(parse_amount), filled, strict=True
        )
    ]
    column.refuse([amount is None for amount in amounts], f"is not a number; {advice}")
    known = [amount for amount in amounts if amount]
    unit, is_money = _one_unit(column, known, filled, advice)
    values = {mark: np.array([amount.value(mark) for amount in known]) for mark in ".,"}
    column.refuse(np.isinf(values["."]) | np.isinf(values[","]), "is infinity, but must be finite")
    if options.decimal:
        values = {options.decimal: values[options.decimal]}
    which = "given" if options.decimal else "of the other numbers"
    by_mark = fitting(column, values, filled, f"lacks the decimal mark {which}; see --decimal")
    by_mark = {mark: _without_sentinels(by_mark[mark], options, mark) for mark in by_mark}
    return Readings(column, by_mark, unit, is_money)


def _amount(cell: str | float, parsed: Amount | None) -> Amount | None:
    if not isinstance(cell, str):
        return Amount(cell, cell)
    truth = BOOLEANS.get(cell.lower())
    return parsed if truth is None else Amount(truth, truth)


def commonest_unit(column: Column, amounts: Sequence[Amount | None], among: Sequence[bool]) -> str:
    rows = Counter({"": 0})
    for amount, count, counts in zip(amounts, column.counts.tolist(), among, strict=True):
        if amount and counts:
            rows[amount.unit] += count
    return rows.most_common(1)[0][0]


def _one_unit(
    column: Column, amounts: list[Amount], filled: NDArray[np.bool_], advice: str
) -> tuple[str, bool]:
    """Zero needs no unit, and an amount of money may go without its sign."""
    is_money = any(amount.is_money for amount in amounts)
    telling = [
        bool(amount.unit) or (is_filled and not is_money and 0 not in amount[:2])
        for amount, is_filled in zip(amounts, filled.tolist(), strict=True)
    ]
    unit = commonest_unit(column, amounts, telling)
    others = f"are in {unit}" if unit else "have none"
    column.refuse(
        [tells and amount.unit != unit for amount, tells in zip(amounts, telling, strict=True)],
        f"differs in {'currency' if is_money else 'unit'} from the other numbers, which {others}; "
        f"{advice}",
    )
    return unit, is_money


def _without_sentinels(
    values: NDArray[np.float64], options: ReadOptions, mark: str
) -> NDArray[np.float64]:
    """--missing -999 also means -999.0."""
    amounts = [parse_amount(text.strip()) for text in options.missing]
    sentinels = [amount.value(mark) for amount in amounts if amount and not amount.unit]
    return np.where(np.isin(values, sentinels), np.nan, values) if sentinels else values


def settle_numbers(columns: Sequence[Readings], separator: str | None) -> list[NDArray[np.float64]]:
    """A column that fits both decimal marks follows the others, or else the file's habits."""
    marks = proven(columns)
    if not marks and any(_has_comma(one) and one.is_money and separator == "," for one in columns):
        marks = {"."}
    settled = []
    for one in columns:
        likely = min(marks) if len(marks) == 1 else None
        if _has_comma(one):
            # Dollars and pounds are grouped by commas even in a file of decimal commas.
            likely = "." if one.unit in {"$", "£"} else likely
        elif not marks and (separator == "," or (separator != ";" and not one.is_money)):
            likely = "."
        settled.append(one.choose(likely, "name the decimal mark with --decimal . or --decimal ,"))
    return settled


def _has_comma(numbers: Readings) -> bool:
    """Whether it is in doubt through a comma: 1,100 is greater with a decimal point, 1.100 less."""
    values = numbers.by_convention
    return len(values) == 2 and bool((abs(values["."]) > abs(values[","])).any())


def truth_of(text: str) -> float | None:
    return _TRUTHS.get(text.lower())


def read_booleans(column: Column, options: ReadOptions, advice: str) -> pd.arrays.BooleanArray:
    missing, truths = missing_values(column, options.missing), column.each(truth_of)
    unread = np.array([truth is None for truth in truths]) & ~missing
    column.refuse(unread, f"is neither true nor false; {advice}")
    is_true = [bool(truth) for truth in truths]
    return pd.arrays.BooleanArray(column.by_row(is_true), column.by_row(missing))
