"""What one cell of a table means: the definition that `fit`, `predict` and the exports share.

Each function looks at a single value, so a row's answer cannot depend on the other rows. They use
only the standard library, because the Python export carries their source. Their errors read on
from the name of a column.
"""

import re
import unicodedata
from datetime import UTC, date, datetime
from decimal import Decimal
from numbers import Real
from typing import Any


def is_missing(value: Any) -> bool:
    """None, any NaN, or a marker of pandas or NumPy."""
    if value is None or type(value).__name__ in {"NAType", "MaskedConstant"}:
        return True
    return bool(value != value)


def as_time(value: Any) -> datetime:
    """Any date object or ISO 8601 text, cut off at its microsecond."""
    try:
        return datetime.fromisoformat(str(value))
    except ValueError:
        raise ValueError(f"holds {value!r}, but it held dates during fit") from None


def as_builtin(value: Any) -> Any:
    """Python's own number or boolean for one of NumPy's."""
    is_numpy_number = type(value).__module__ == "numpy" and value.dtype.kind in "biuf"
    return value.item() if is_numpy_number else value


def number_level(value: Any) -> int | float:
    """A numeric code. 3 and 3.0 are one level, and whole numbers keep every digit."""
    value = as_builtin(value)
    if not isinstance(value, Real | Decimal):
        raise ValueError(f"holds values such as {value!r}, but its levels during fit were numbers")
    if isinstance(value, float) and abs(value) >= 2**53:
        raise ValueError(f"holds the code {value!r} as a float, which has too few digits for it")
    whole = int(value)  # type: ignore[arg-type]
    return whole if value == whole else float(value)


def text_level(value: Any) -> str:
    """Text stands for itself. A number or a date is refused, as it could have been spelt in many
    ways, and would pass for a new level."""
    value = as_builtin(value)
    if isinstance(value, Real | date):
        raise ValueError(f"holds values such as {value!r}, but its levels during fit were text")
    return str(value)


def folded(text: str) -> str:
    """Without the differences of case, character width, spacing and a final full stop. A space
    between digits stays."""
    words = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return re.sub(r"(?<![0-9]) | (?![0-9])|(?<=[^\W\d])\.$", "", words)


def date_level(value: Any) -> str:
    """A day is the same level as its midnight."""
    if (time := as_time(value)).tzinfo is not None:
        raise ValueError("has a time zone, but it had none during fit; make them alike")
    return str(time).removesuffix(" 00:00:00")


def instant_level(value: Any) -> str:
    """One moment is one level, in whichever time zone it is given."""
    if (time := as_time(value)).tzinfo is None:
        raise ValueError("has no time zone, but it had one during fit; make them alike")
    return str(time.astimezone(UTC))


def interval_level(value: Any) -> str:
    """A bin, or its text. A missing value makes pandas print (0, 10] as (0.0, 10.0]."""
    return re.sub(r"\.0(?=[,\])])", "", text_level(value))


def printed_level(value: Any) -> str:
    """For text that spells other values: the numbers 3 and 3.0 both stand for "3"."""
    value = as_builtin(value)
    if isinstance(value, date):
        return date_level(value) if as_time(value).tzinfo is None else instant_level(value)
    is_number = isinstance(value, Real | Decimal) and not isinstance(value, bool)
    return str(number_level(value) if is_number else value)


def folded_level(value: Any) -> str:
    """For text that people typed, in which "North" and "north " are one level."""
    return folded(text_level(value))


def folded_printed_level(value: Any) -> str:
    return folded(printed_level(value))


def is_among(value: Any, codes: Any) -> bool:
    """Whether it is one of the codes for a missing value, which are text in lower case."""
    value = as_builtin(value)
    is_whole = isinstance(value, float) and value.is_integer()
    return str(int(value) if is_whole else value).strip().lower() in codes
