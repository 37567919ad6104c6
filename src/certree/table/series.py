"""From one column of the user's table to its type and its float64 values."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.columns import MAX_LEVELS, ColumnType, Kind, Level
from certree.tree import NO_LEVEL

_UNSEEN_LEVEL = NO_LEVEL - 1

_KIND_OF_CONTENT: dict[str, Kind] = {
    "integer": "number",
    "floating": "number",
    "integer-na": "number",
    "mixed-integer-float": "number",
    "decimal": "number",
    "boolean": "boolean",
    "datetime64": "date",
    "datetime": "date",
    "date": "date",
    "string": "category",
}
_DESCRIPTIONS: dict[Kind, str] = {
    "number": "numbers",
    "boolean": "booleans",
    "date": "dates",
    "ordered": "categories",
    "category": "text or categories",
}


def type_of(series: pd.Series, is_category: bool) -> ColumnType:
    """Errors here and in `values_of` read on from the column's name."""
    if isinstance(series.dtype, pd.CategoricalDtype) and series.cat.ordered and not is_category:
        return ColumnType("ordered", _limited_levels(series.cat.categories))
    kind = "category" if is_category else _kind_of(series) or "number"
    if kind == "category":
        return ColumnType(kind, tuple(sorted(_limited_levels(pd.factorize(series)[1]))))
    return ColumnType(kind, is_utc=kind == "date" and _has_time_zone(series))


def values_of(series: pd.Series, trained: ColumnType) -> NDArray[np.float64]:
    if trained.kind in {"category", "ordered"}:
        return _level_places(series, trained)
    kind = _kind_of(series)
    if kind is None:
        return np.full(len(series), np.nan)
    if kind == "category" or (kind == "date") != (trained.kind == "date"):
        raise ValueError(
            f"holds {_DESCRIPTIONS[kind]}, but it held {_DESCRIPTIONS[trained.kind]} during fit"
        )
    if kind != "date":
        return series.to_numpy(dtype=np.float64, na_value=np.nan)
    if _has_time_zone(series) != trained.is_utc:
        has, had = ("no", "one") if trained.is_utc else ("a", "none")
        raise ValueError(f"has {has} time zone, but it had {had} during fit; make them alike")
    times = pd.to_datetime(series, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
    return np.where(np.isnat(times), np.nan, times.astype(np.int64))


def _kind_of(series: pd.Series) -> Kind | None:
    """None if every value is missing and the type says nothing."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return "category" if series.notna().any() else None
    present = series.dropna()
    if present.empty:
        return None
    content = pd.api.types.infer_dtype(present)
    if content in _KIND_OF_CONTENT:
        return _KIND_OF_CONTENT[content]
    examples = {_kind_of_value(value): value for value in reversed(present.tolist())}
    if None in examples:
        raise TypeError(
            f"holds a {type(examples[None]).__name__}, but each value in the X argument must be a "
            "string, a date, a boolean or a real number; convert the column or drop it"
        )
    if len(examples) == 1 or examples.keys() == {"number", "boolean"}:
        return max(kind for kind in examples if kind)
    first, second, *_ = examples.values()
    raise ValueError(
        f"mixes values such as {first!r} and {second!r}; give it one type, or name it in "
        "categorical_features"
    )


def _kind_of_value(value: object) -> Kind | None:
    return _KIND_OF_CONTENT.get(pd.api.types.infer_dtype([value]))


def _has_time_zone(series: pd.Series) -> bool:
    return getattr(series.dropna().iloc[0], "tzinfo", None) is not None


def _plain_levels(distinct: Any) -> list[Level]:
    """Python's own numbers, booleans or strings, and all of one of these sorts."""
    levels = [
        level.item() if isinstance(level, np.number | np.bool_) else level for level in distinct
    ]
    if all(isinstance(level, bool) for level in levels):
        return levels
    if all(
        type(level) is int or (type(level) is float and math.isfinite(level)) for level in levels
    ):
        # Missing values turn a column of integers into floats.
        return [int(level) if level == int(level) else level for level in levels]
    return [str(level) for level in levels]


def _limited_levels(distinct: Any) -> tuple[Level, ...]:
    if len(distinct) > MAX_LEVELS:
        raise ValueError(
            f"has {len(distinct):,} levels, over the limit of {MAX_LEVELS:,}; drop it if it is an "
            "identifier, or group its rare levels"
        )
    return tuple(dict.fromkeys(_plain_levels(distinct)))


def _level_places(series: pd.Series, trained: ColumnType) -> NDArray[np.float64]:
    codes, distinct = pd.factorize(series)
    levels = _plain_levels(distinct)
    if levels and trained.levels:
        is_text, was_text = isinstance(levels[0], str), isinstance(trained.levels[0], str)
        if was_text and not is_text and set(map(str, levels)) <= set(trained.levels):
            levels = list(map(str, levels))  # a part of a column that mixed text and numbers
        elif is_text != was_text:
            raise ValueError(
                f"holds values such as {levels[0]!r}, but its levels during fit were such as "
                f"{trained.levels[0]!r}; give it the same type"
            )
    place = {level: index for index, level in enumerate(trained.levels)}
    # An ordered level that is new has no place in the order.
    unseen = np.nan if trained.kind == "ordered" else _UNSEEN_LEVEL
    # The code of a missing value is -1.
    return np.array([*(place.get(level, unseen) for level in levels), np.nan])[codes]
