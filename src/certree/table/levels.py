"""The levels of a column of text or categories, and each row's place among them.

Each error message continues a sentence that starts with the name of the column.
"""

import datetime
import re
from collections.abc import Collection
from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.model.columns import LEVEL_KEYS, MAX_LEVELS, ColumnType, Level, LevelType
from certree.model.tree import NO_LEVEL
from certree.model.values import as_builtin, as_time, interval_level, is_among, printed_level

_UNSEEN_LEVEL = NO_LEVEL - 1
_INTERVAL = re.compile(r"[(\[][^,]+, [^,]+[)\]]")
_STARTS_WITH_DIGIT = re.compile(r"\s*[+-]?\.?[0-9]")


def category_type(series: pd.Series, is_ordered: bool) -> ColumnType:
    """Finds a column's levels. An ordered column keeps even the levels that no row has."""
    distinct = series.cat.categories.tolist() if is_ordered else _distinct_values(series)[1]
    if len(distinct) > MAX_LEVELS:
        raise ValueError(
            f"has {len(distinct):,} levels, over the limit of {MAX_LEVELS:,}; drop it if it is an "
            "identifier, or group its rare levels"
        )
    level_type = _level_type(distinct)
    value_of: dict[Level, Any] = {}
    for value, key in zip(distinct, map(LEVEL_KEYS[level_type], distinct), strict=True):
        if (first := value_of.setdefault(key, value)) != value:
            raise ValueError(f"holds both {first!r} and {value!r}, which would be one level")
    levels = list(value_of)
    if level_type in {"boolean", "interval"}:  # which are shown as they came, not by their keys
        levels = list(map(bool if level_type == "boolean" else str, value_of.values()))
    if is_ordered:
        return ColumnType("ordered", tuple(levels), level_type)
    return ColumnType("category", tuple(sorted(levels)), level_type)


def level_places(series: pd.Series, trained: ColumnType) -> NDArray[np.float64]:
    codes, distinct = _distinct_values(series)
    key_of = trained.key_of
    place: dict[Level, float] = {key_of(level): at for at, level in enumerate(trained.levels)}
    for text, level in trained.reading.spellings:
        place[key_of(text)] = place[key_of(level)]
    missing = trained.missing_codes
    # An ordered level that is new has no place in the order.
    unseen = np.nan if trained.kind == "ordered" else _UNSEEN_LEVEL
    places = [
        np.nan if missing and is_among(value, missing) else place.get(key_of(value), unseen)
        for value in distinct
    ]
    return np.array([*places, np.nan])[codes]


def _distinct_values(series: pd.Series) -> tuple[NDArray[np.intp], list[Any]]:
    """Returns each row's index among the distinct values (-1 if missing), and those values."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes, used = pd.factorize(series.cat.codes.where(series.notna()))
        return codes, series.cat.categories.take(np.asarray(used, np.intp)).tolist()
    if series.dtype != object and getattr(series.dtype, "storage", None) != "python":
        codes, distinct = pd.factorize(series)
        return codes, distinct.tolist()
    # A dict is used, as pandas compares Python strings only up to a NUL, and takes True for 1.
    is_present = series.notna().to_numpy()
    cells = series[is_present].tolist()
    keys = cells if len(set(map(type, cells))) <= 1 else [(type(cell), cell) for cell in cells]
    try:
        cell_of = dict(zip(keys, cells, strict=True))
    except TypeError as error:
        raise TypeError(f"holds an {error}; convert the column or drop it") from None
    place = {key: index for index, key in enumerate(cell_of)}
    codes = np.full(len(series), -1)
    codes[is_present] = np.fromiter(map(place.__getitem__, keys), np.intp, len(keys))
    return codes, list(cell_of.values())


def _level_type(distinct: list[Any]) -> LevelType:
    types = set(map(_type_of_level, distinct))
    if types == {"text"}:
        return type_of_text_levels(list(map(str, distinct)))
    if types == {"number", "boolean"}:
        return "number"
    if types >= {"date", "instant"}:
        raise ValueError("has dates with and without a time zone; make them alike")
    return types.pop() if len(types) == 1 else "printed"


def _type_of_level(value: Any) -> LevelType:
    if isinstance(value, str):
        return "text"
    value = as_builtin(value)
    if isinstance(value, datetime.timedelta | np.timedelta64 | complex):
        raise TypeError(f"holds a {type(value).__name__}; convert the column or drop it")
    if isinstance(value, datetime.date | np.datetime64):
        return "date" if getattr(value, "tzinfo", None) is None else "instant"
    if isinstance(value, Number):
        return "boolean" if isinstance(value, bool) else "number"
    return "text"


def type_of_text_levels(levels: Collection[str]) -> LevelType:
    """Text that spells numbers, booleans or dates just as they print may later come as those.

    One level such as "01" rules that out, since the number 1 might have been "01" or "1".
    """
    if not levels:
        return "printed"
    if all(map(_INTERVAL.fullmatch, levels)):
        return "interval" if len(set(map(interval_level, levels))) == len(levels) else "text"
    spelt = {level: value for level in levels if (value := _value_spelt(level)) is not None}
    with suppress(ValueError):
        if spelt and all(printed_level(value) == level for level, value in spelt.items()):
            return "printed"
    return "text"


def _value_spelt(text: str) -> Any:
    for parse in (int, float, as_time) if _STARTS_WITH_DIGIT.match(text) else ():
        with suppress(ValueError):
            return parse(text)
    return {"True": True, "False": False}.get(text)
