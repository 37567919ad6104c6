"""From one column of the user's table to its type and its float64 values.

Each error message continues a sentence that starts with the name of the column.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.model.columns import ColumnType, Kind
from certree.model.values import is_among
from certree.table.levels import category_type, level_places

# Up to this size, float64 holds every whole number exactly.
EXACT_INTEGERS = 2**53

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
    if isinstance(series.dtype, pd.CategoricalDtype) and series.cat.ordered and not is_category:
        return category_type(series, is_ordered=True)
    kind = "category" if is_category else _kind_of(series) or "number"
    if kind == "category":
        return category_type(series, is_ordered=False)
    return ColumnType(kind, is_utc=kind == "date" and _has_time_zone(series))


def values_of(series: pd.Series, trained: ColumnType) -> NDArray[np.float64]:
    if trained.level_type is not None:
        return level_places(series, trained)
    if series.dtype == object and (codes := trained.missing_codes):
        series = series.mask(
            series.map(lambda cell: isinstance(cell, str) and is_among(cell, codes))
        )
    kind = _kind_of(series)
    if kind is None:
        return np.full(len(series), np.nan)
    if kind == "category" or (kind == "date") != (trained.kind == "date"):
        raise ValueError(
            f"holds {_DESCRIPTIONS[kind]}, but it held {_DESCRIPTIONS[trained.kind]} during fit"
        )
    if kind != "date":
        return _nearest_doubles(series)
    if _has_time_zone(series) != trained.is_utc:
        has, had = ("no", "one") if trained.is_utc else ("a", "none")
        raise ValueError(f"has {has} time zone, but it had {had} during fit; make them alike")
    return microseconds(_times_of(series))


def refuse_merged_values(series: pd.Series, doubles: NDArray[np.float64], kind: Kind) -> None:
    """A proof must cover a threshold between any two different values, so float64 must keep them
    apart. `doubles` is what `values_of` gave for a column of numbers or dates."""
    exact = _times_of(series) if kind == "date" else series
    holds_floats = exact.dtype.kind in "bf" and getattr(exact.dtype, "itemsize", 8) <= 8
    holds_wholes = exact.dtype.kind in "iuM" and exact.dtype != "datetime64[ns]"
    if holds_floats or (holds_wholes and not (abs(doubles) >= EXACT_INTEGERS).any()):
        return
    if exact.dtype.kind == "f":  # long doubles, which pandas would compare as doubles
        exact = pd.Series(list(exact.to_numpy()), dtype=object)
    rows = np.flatnonzero(~np.isnan(doubles) & ~exact.duplicated().to_numpy())
    rows = rows[doubles[rows].argsort(kind="stable")]
    lower, upper = doubles[rows[:-1]], doubles[rows[1:]]
    for at in np.flatnonzero(np.nextafter(lower, np.inf) >= upper).tolist():
        first, second = exact.iloc[rows[at : at + 2]].tolist()
        # The threshold between adjacent doubles is the lower one. A database that compares
        # exactly would put a number that was rounded down to it on the other side.
        if lower[at] == upper[at] or (kind == "number" and first > float(lower[at])):
            advice = (
                "round them to microseconds or more"
                if kind == "date"
                else "subtract an offset, round them, or name the column in categorical_features"
            )
            raise ValueError(f"holds {first} and {second}, which float64 cannot part; {advice}")


def _nearest_doubles(series: pd.Series) -> NDArray[np.float64]:
    try:
        with np.errstate(over="ignore"):  # which gives infinity, and that is refused by its row
            return series.to_numpy(dtype=np.float64, na_value=np.nan)
    except OverflowError:
        raise ValueError("holds a number beyond the range of float64; rescale it") from None


def _times_of(series: pd.Series) -> pd.Series:
    if series.dtype == object:
        # pandas 2 would always take nanoseconds, which reach only from 1677 to 2262.
        fine = (time for time in series.dropna() if isinstance(time, (pd.Timestamp, np.datetime64)))
        has_nanoseconds = any(pd.Timestamp(time).nanosecond for time in fine)
        series = series.astype(pd.DatetimeTZDtype("ns" if has_nanoseconds else "us", "UTC"))
    return pd.to_datetime(series, utc=True).dt.tz_localize(None)


def microseconds(times: pd.Series) -> NDArray[np.float64]:
    """Converts times to doubles, rounding down so that "before a threshold" means the same for
    both. Only times before 1685 or after 2255 need that rounding."""
    is_missing = times.isna().to_numpy()
    whole = np.where(is_missing, 0, times.dt.as_unit("us").to_numpy().view(np.int64))
    nearest = whole.astype(np.float64)
    floors = np.where(nearest.astype(np.int64) > whole, np.nextafter(nearest, -np.inf), nearest)
    return np.where(is_missing, np.nan, floors)


def _kind_of(series: pd.Series) -> Kind | None:
    """Infers the kind of a column from its values. Returns None if all of them are missing."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return "category" if series.notna().any() else None
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
        if np.isnan(series.to_numpy()).all():
            return None
        return "boolean" if series.dtype.kind == "b" else "number"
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


def _kind_of_value(value: Any) -> Kind | None:
    return _KIND_OF_CONTENT.get(pd.api.types.infer_dtype([value]))


def _has_time_zone(series: pd.Series) -> bool:
    if series.dtype != object:
        return isinstance(series.dtype, pd.DatetimeTZDtype)
    answers = {getattr(time, "tzinfo", None) is not None for time in series.dropna()}
    if len(answers) > 1:
        raise ValueError("has dates with and without a time zone; make them alike")
    return answers.pop()
