"""Columns of numbers and of booleans."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from certree.cli.reading.amounts import Amount, is_money, parse_amount
from certree.cli.reading.column import Column
from certree.cli.reading.missing import AMONG_VALUES, are_among
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.parses import CandidateParses, cast_whole, fitting, proven

BOOLEANS = {"false": 0.0, "true": 1.0}
_TRUTHS = BOOLEANS | {"0": 0.0, "1": 1.0, "0.0": 0.0, "1.0": 1.0, "0,0": 0.0, "1,0": 1.0}
_COULD_BE_GROUPED = r"^\s*[+-]?[1-9][0-9]{0,2}\.[0-9]{3}\s*$"


def plain_numbers(column: Column, options: ReadOptions) -> CandidateParses | None:
    """The fast path for delimited text whose numbers are all written alike; otherwise None."""
    texts = pa.chunked_array(pa.array(column.cells))
    for read in (_bare_numbers, _amounts_like_the_first):
        by_mark, unit = read(texts, options)
        if by_mark := {mark: by_mark[mark] for mark in by_mark if options.decimal in {None, mark}}:
            return CandidateParses(column, by_mark, unit)
    return None


def _bare_numbers(texts: pa.ChunkedArray, options: ReadOptions) -> tuple[dict[str, Any], str]:
    """Returns the values under each mark that fits: 1.100 may be 1100 until a cell says not."""
    mark = "," if _has(texts[:200], ",") else "."
    if mark == "," and _has(texts, "."):
        return {}, ""
    texts = pc.replace_substring(texts, ",", ".") if mark == "," else texts
    values = cast_whole(texts, pa.float64(), options.missing)
    if values is None or np.isinf(values).any() or np.isnan(values).all():
        return {}, ""
    for n_rows in (200, len(values)):  # the first cells mostly settle the mark
        is_marked = pc.match_substring(texts[:n_rows], ".").to_numpy() & ~np.isnan(values[:n_rows])
        marked = texts[:n_rows].filter(is_marked)
        if len(marked) and not pc.all(pc.match_substring_regex(marked, _COULD_BE_GROUPED)).as_py():
            return {mark: values}, ""
    grouped = np.where(is_marked, np.rint(1000 * values), values) if len(marked) else values
    return {one: values if one == mark else grouped for one in ".,"}, ""


def _amounts_like_the_first(
    texts: pa.ChunkedArray, options: ReadOptions
) -> tuple[dict[str, Any], str]:
    """Parses a column whose cells all have the mark and unit of an early one, such as $1,200.50."""
    cells = ((text, parse_amount(text)) for text in texts[:200].to_pylist() if "-" not in text)
    text, amount = next(
        ((t, one) for t, one in cells if one and math.isnan(sum(one[:2]))), ("", None)
    )
    parts = re.fullmatch(r"([^0-9(.,%]*)[0-9](?:[0-9.,]*[0-9])?([^0-9.,]*)", text)
    if amount is None or amount.is_measure or parts is None:
        return {}, ""
    mark, grouping = ",." if math.isnan(amount.with_point) else ".,"
    digits = rf"([0-9]+|[1-9][0-9]{{0,2}}([{grouping}][0-9]{{3}})+)([{mark}][0-9]+)?"
    fits = pc.match_substring_regex(texts, rf"^-?\Q{parts[1]}\E{digits}\Q{parts[2]}\E$")
    others = pc.unique(texts.filter(pc.invert(fits))).to_pylist()
    if not are_among(list(map(str.strip, others)), [*AMONG_VALUES, *options.missing]).all():
        return {}, ""
    for old, new in (
        (parts[1], ""),
        (parts[2], "e-2" if amount.unit == "%" else ""),
        (grouping, ""),
        (mark, "."),
    ):
        texts = pc.replace_substring(texts, old, new) if old and old != new else texts
    return {mark: pc.if_else(fits, texts, None).cast(pa.float64()).to_numpy()}, amount.unit


def _has(texts: pa.ChunkedArray, sign: str) -> bool:
    return bool(pc.any(pc.match_substring(texts, sign)).as_py())


def read_numbers(column: Column, options: ReadOptions, advice: str) -> CandidateParses:
    filled = column.is_filled(options.missing)
    amounts = list(map(_amount, column.distinct, column.each(parse_amount), filled))
    column.refuse([amount is None for amount in amounts], f"is not a number; {advice}")
    known = [amount for amount in amounts if amount]
    unit = _one_unit(column, known, filled, advice)
    values = {mark: np.array([amount.value(mark) for amount in known]) for mark in ".,"}
    column.refuse(np.isinf(values["."]) | np.isinf(values[","]), "is infinity, but must be finite")
    if options.decimal:
        values = {options.decimal: values[options.decimal]}
    which = "given" if options.decimal else "of the other numbers"
    by_mark = fitting(column, values, filled, f"lacks the decimal mark {which}; see --decimal")
    return CandidateParses(column, by_mark, unit)


def _amount(cell: object, parsed: Amount | None, is_filled: bool) -> Amount | None:
    """No decimal mark applies to a number that the file stores as such."""
    if not is_filled:
        return Amount(math.nan, math.nan)
    value = cell if isinstance(cell, int | float) else BOOLEANS.get(str(cell).strip().lower())
    return parsed if value is None else Amount(value, value)


def commonest_unit(column: Column, amounts: Sequence[Amount | None], among: Sequence[bool]) -> str:
    rows = Counter({"": 0})
    for amount, count, counts in zip(amounts, column.counts.tolist(), among, strict=True):
        if amount and counts:
            rows[amount.unit] += count
    return rows.most_common(1)[0][0]


def _one_unit(column: Column, amounts: list[Amount], filled: NDArray[np.bool_], advice: str) -> str:
    """Returns the column's unit, and refuses a mix. Zero, and money, may go without the unit."""
    has_money = any(is_money(amount.unit) for amount in amounts)
    telling = [
        bool(amount.unit) or (is_filled and not has_money and 0 not in amount[:2])
        for amount, is_filled in zip(amounts, filled.tolist(), strict=True)
    ]
    unit = commonest_unit(column, amounts, telling)
    others = f"are in {unit}" if unit else "have none"
    differs = [tells and one.unit != unit for one, tells in zip(amounts, telling, strict=True)]
    noun = "currency" if has_money else "unit"
    column.refuse(differs, f"differs in {noun} from the other numbers, which {others}; {advice}")
    return unit


def missing_numbers(spellings: Sequence[str], mark: str | None) -> list[float]:
    """--missing -999 also means -999.0."""
    amounts = filter(None, (parse_amount(text.strip()) for text in spellings))
    # The option is typed apart from the file, so it may use the other decimal mark.
    pairs = ((one.value(mark or "."), *one[:2]) for one in amounts)
    return [value for pair in pairs for value in [*filter(math.isfinite, pair)][:1]]


def marks_shown(columns: Sequence[CandidateParses]) -> set[str]:
    """Returns the decimal marks that some column proves. Failing that, money such as 1,100 in a
    comma-separated file implies a decimal point."""
    money = (one for one in columns if is_money(one.unit) and one.column.grid.separator == ",")
    return proven(columns) or ({"."} if any(map(has_ambiguous_comma, money)) else set())


def likely_mark(one: CandidateParses, marks: set[str], remembered: str | None) -> str | None:
    """Guesses the mark of a column that fits both: from the other columns, or else the training
    file, or else the file's separator. Returns None if that leaves it ambiguous."""
    separator, has_comma = one.column.grid.separator, has_ambiguous_comma(one)
    if remembered and len(marks) != 1:
        # A comma-separated file may have dropped the decimal commas of the training file.
        return None if remembered == separator and not has_comma else remembered
    if has_comma and one.unit in {"$", "£"}:
        return "."  # these are grouped by commas even in a file of decimal commas
    if marks or has_comma:
        return min(marks) if len(marks) == 1 else None
    return "." if separator == "," or (separator != ";" and not is_money(one.unit)) else None


def has_ambiguous_comma(numbers: CandidateParses) -> bool:
    """Whether a comma makes it ambiguous, as in 1,100, which is larger with a decimal point."""
    values = numbers.by_convention
    return len(values) == 2 and bool((abs(values["."]) > abs(values[","])).any())


def truth_of(text: str) -> float | None:
    return _TRUTHS.get(text.lower())


def read_booleans(column: Column, options: ReadOptions, advice: str) -> pd.arrays.BooleanArray:
    missing, truths = ~column.is_filled(options.missing), column.each(truth_of)
    unread = np.array([truth is None for truth in truths]) & ~missing
    column.refuse(unread, f"is neither true nor false; {advice}")
    is_true = [bool(truth) for truth in truths]
    return pd.arrays.BooleanArray(column.by_row(is_true), column.by_row(missing))
