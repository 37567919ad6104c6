"""How a cell is spelt, and the spellings of a missing value, in lower case."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

IN_LABELS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"})
_SPREADSHEET_ERRORS = {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!"}
_ANYWHERE = IN_LABELS | _SPREADSHEET_ERRORS | {"nat", "n.a.", "#na", "-nan", "(null)", r"\n"}
_MARKS = {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "..", "...", "…"}
# These mean "missing" only among numbers, dates or booleans. In text they are often real levels.
WORDS = frozenset({"none", "nil", "unknown", "missing", "undefined", "not available", "(blank)"})
AMONG_VALUES = _ANYWHERE | _MARKS | WORDS  # in a column of numbers, dates or booleans


def spelling(cell: Any) -> str:
    """Returns a cell as text without surrounding spaces, or "" if it is missing."""
    if isinstance(cell, str) or pd.isna(cell) is True:
        return cell.strip() if isinstance(cell, str) else ""
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18
    return str(int(cell)) if is_whole else str(cell).removesuffix(" 00:00:00")


def is_missing_value(text: str) -> bool:
    return text.lower() in AMONG_VALUES


def missing_levels(texts: Sequence[str]) -> NDArray[np.bool_]:
    """Marks the missing values in a column of text. Beside levels + or *, a dash is a level too."""
    return are_among(texts, [*_ANYWHERE, *(() if has_signs(texts) else _MARKS)])


def has_signs(texts: Sequence[str]) -> bool:
    return any(text and not text.strip("+*") for text in texts)


def are_among(texts: Sequence[str], spellings: Collection[str]) -> NDArray[np.bool_]:
    lowered = {one.strip().lower() for one in spellings}
    return np.array([text.lower() in lowered for text in texts], dtype=np.bool_)
