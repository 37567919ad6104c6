"""Ordered categories that the user lists, as in --ordered 'grade=A,B,C'."""

import csv
import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from certree.cli.reading.column import Column
from certree.cli.reading.levels import case_of, key_under, known_levels
from certree.cli.reading.missing import are_among, spelling
from certree.cli.reading.options import ReadOptions
from certree.export.wording import listed
from certree.model.columns import Case, ColumnType, Reading

# The column's name is in double quotes if it holds an equals sign.
_ORDER = re.compile(r'\s*(?:"((?:[^"]|"")+)"\s*|([^=]*[^=\s])\s*)=(.*)', re.DOTALL)
_SPACE_AFTER_QUOTE = re.compile(r'(?<=")\s+(?=,|$)')


class Order(NamedTuple):
    name: str
    levels: list[str]  # lowest first


def parse_order(text: str) -> Order:
    """The levels are a line of CSV."""
    if not (found := _ORDER.fullmatch(text)):
        raise ValueError(f"--ordered needs a column and its levels, as 'grade=A,B,C'; got {text!r}")
    quoted, plain, line = found.groups()
    name = plain or quoted.replace('""', '"')
    try:
        [cells] = csv.reader([_SPACE_AFTER_QUOTE.sub("", line)], skipinitialspace=True, strict=True)
    except csv.Error:
        raise ValueError(
            f"--ordered for {name!r} has a stray quote or line break; write a level that holds a "
            'comma as "a,b", and double any quote within it'
        ) from None
    levels = [cell.strip() for cell in cells]
    if len(levels) < 2:
        raise ValueError(f"--ordered for {name!r} needs two levels or more, with commas between")
    if "" in levels:
        raise ValueError(f"--ordered for {name!r} has an empty level; an empty cell is missing")
    return Order(name, levels)


def read_ordered(column: Column, levels: list[str], options: ReadOptions) -> tuple[Any, Reading]:
    """Cells match the listed levels as those of new rows match a model's, or else as numbers."""
    case = case_of(column, levels, options)
    _check_levels(column.name, levels, case, options)
    own = ColumnType("ordered", tuple(levels), "text", reading=Reading(case=case))
    found = _as_numbers(known_levels(column, options, own), levels)
    place = {None: -1} | {level: at for at, level in enumerate(levels)}
    if others := list(dict.fromkeys(repr(one) for one in found if one not in place)):
        column.refuse(
            [one not in place for one in found],
            f"is not among the levels of --ordered; list {listed(others)} there, or name what is "
            "no level with --missing",
        )
    cells = [cell if isinstance(cell, str) else spelling(cell) for cell in column.distinct]
    pairs = list(zip(cells, found, strict=True))
    gaps = [cell for cell, level in pairs if level is None and column.stored != "text"]
    spellings = {(cell, level) for cell, level in pairs if level is not None and level != cell}
    reading = Reading(
        tuple(dict.fromkeys([*gaps, *options.missing])),
        case=case,
        spellings=tuple(sorted(spellings)),
    )
    codes = column.by_row(np.array([place[one] for one in found]))
    return pd.Categorical.from_codes(codes, pd.Index(levels), ordered=True), reading


def _check_levels(name: str, levels: list[str], case: Case, options: ReadOptions) -> None:
    key, first_of = key_under(case), dict[str, str]()
    for level, is_missing in zip(levels, are_among(levels, options.missing), strict=True):
        if is_missing:
            raise ValueError(f"{level!r} is both --missing and a level of --ordered for {name!r}")
        if (first := first_of.get(key(level))) == level:
            raise ValueError(f"--ordered for {name!r} lists {level!r} twice")
        if first is not None:
            raise ValueError(
                f"--ordered for {name!r} lists {first!r} and {level!r}, which are one level; if "
                f"they are two, give --keep-case {name!r}"
            )
        first_of[key(level)] = level


def _as_numbers(found: Sequence[str | None], levels: list[str]) -> list[str | None]:
    """Takes 0.50 for the level 0.5, unless two of the levels are the same number."""
    numbers = [(number, level) for level in levels if (number := _number(level)) is not None]
    level_of: dict[Decimal | None, str] = dict(numbers)
    if len(level_of) < len(numbers):
        return list(found)
    return [text and level_of.get(_number(text), text) for text in found]


def _number(text: str) -> Decimal | None:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() else None
