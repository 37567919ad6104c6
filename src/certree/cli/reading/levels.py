"""Columns of text."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from certree.cli.reading.column import Column
from certree.cli.reading.missing import missing_levels, named_missing
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.wording import with_accents_merged

# pandas writes whole numbers so once one of them is missing.
_WHOLE_WITH_POINT = re.compile(r"^(-?[0-9]+)\.0$")


def read_levels(column: Column, options: ReadOptions, known: Sequence[str]) -> ExtensionArray:
    """A cell that spells a `known` level is that level, unless --missing names it."""
    level_of = {_plain(level): level for level in known} | {level: level for level in known}
    levels: list[str | None] = []
    for text, looks_missing in zip(
        with_accents_merged(column.texts), missing_levels(column), strict=True
    ):
        level = level_of.get(text, level_of.get(_plain(text))) if known else None
        levels.append(text if level is None and not looks_missing else level)
    for index in np.flatnonzero(named_missing(column, options.missing)):
        levels[index] = None

    present = {level for level in levels if level is not None}
    order, ordered = sorted(present), False
    if column.declared is not None and column.declared.ordered and not known:
        order, ordered = [name for name in column.declared.categories if name in present], True
    code_of: dict[str | None, int] = {level: code for code, level in enumerate(order)}
    codes = column.by_row([code_of.get(level, -1) for level in levels])
    return pd.Categorical.from_codes(codes, pd.Index(order, dtype=str), ordered)


def _plain(text: str) -> str:
    return _WHOLE_WITH_POINT.sub(r"\1", unicodedata.normalize("NFC", text).strip())
