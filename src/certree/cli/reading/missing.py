"""The spellings of a missing value, in lower case."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from certree.cli.reading.column import Column

IN_LABELS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"})
_SPREADSHEET_ERRORS = {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!"}
_ANYWHERE = IN_LABELS | _SPREADSHEET_ERRORS | {"nat", "n.a.", "#na", "-nan", "(null)", r"\n"}
_MARKS = {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "..", "...", "…"}
# Often real levels in a column of text.
WORDS = frozenset({"none", "nil", "unknown", "missing", "undefined", "not available", "(blank)"})
_AMONG_VALUES = _ANYWHERE | _MARKS | WORDS


def is_missing_value(text: str) -> bool:
    return text.lower() in _AMONG_VALUES


def missing_values(column: Column, further: Sequence[str]) -> NDArray[np.bool_]:
    """By distinct cell, in a column of numbers, dates or booleans."""
    return named_missing(column, further) | np.array(column.each(is_missing_value), dtype=np.bool_)


def missing_levels(column: Column) -> NDArray[np.bool_]:
    """By distinct cell, in a column of text. Beside a + or a *, a dash is a level too."""
    lowered = column.each(str.lower)
    has_signs = any(text and not text.strip("+*") for text in lowered)
    spellings = _ANYWHERE if has_signs else _ANYWHERE | _MARKS
    return np.array([text in spellings for text in lowered])


def named_missing(column: Column, further: Sequence[str]) -> NDArray[np.bool_]:
    spellings = {text.strip().lower() for text in further}
    return np.array([text in spellings for text in column.each(str.lower)])
