"""Columns of text, in which spellings that differ only in case or spacing are one level."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from certree.cli.reading.column import Column
from certree.cli.reading.missing import are_among, missing_levels, spelling
from certree.cli.reading.options import ReadOptions
from certree.model.columns import Case, ColumnType, Reading
from certree.model.values import folded

# pandas writes whole numbers as 1.0 if their column has a missing value.
_WHOLE_WITH_POINT = re.compile(r"^(-?[0-9]+)\.0$")


def merged_spellings(column: Column, is_present: Any, options: ReadOptions) -> tuple[Any, Case]:
    """Returns the commonest spelling of each distinct cell's level, and how to match case."""
    rows: Counter[str] = Counter()
    for place in np.flatnonzero(is_present).tolist():
        rows[column.texts[place]] += column.counts[place]
    key = key_under(choice := _case_choice(column, options))
    commonest: dict[str, str] = {}
    for text in sorted(rows, key=lambda text: (rows[text], -len(text), text), reverse=True):
        if (level := commonest.setdefault(key(text), text)) != text and choice is None:
            _refuse_if_they_may_differ(column, text, level)
    levels = [
        commonest[key(t)] if has else None for t, has in zip(column.texts, is_present, strict=True)
    ]
    return np.array(levels, dtype=object), case_of(column, rows, options)


def case_of(column: Column, levels: Iterable[str], options: ReadOptions) -> Case:
    """Whether case tells the column's levels apart, or None if only the user can say."""
    return _case_choice(column, options) or (None if any(map(_is_code, levels)) else "ignore")


def read_levels(column: Column, options: ReadOptions) -> tuple[Any, Reading]:
    """Reads a text column of a training file. Stored categories are kept as they are."""
    is_missing = _are_missing(column, options)
    cells = [cell if isinstance(cell, str) else spelling(cell) for cell in column.distinct]
    seen = compress(cells, is_missing) if column.stored != "text" else ()
    codes = tuple(dict.fromkeys([*seen, *options.missing]))
    if isinstance(column.cells.dtype, pd.CategoricalDtype):
        unwanted = list(compress(column.distinct, is_missing & pd.notna(column.distinct)))
        return column.cells.cat.remove_categories(unwanted).array, Reading(codes)
    levels, case = merged_spellings(column, ~is_missing, options)
    others = {pair for pair in zip(cells, levels, strict=True) if pair[1] not in {None, pair[0]}}
    return _categorical(column, levels), Reading(codes, case=case, spellings=tuple(sorted(others)))


def match_levels(column: Column, options: ReadOptions, trained: ColumnType) -> Any:
    """Reads a text column of new rows."""
    return _categorical(column, known_levels(column, options, trained))


def known_levels(column: Column, options: ReadOptions, trained: ColumnType) -> list[str | None]:
    """For each distinct cell, its level, or None if it is missing, or else its own text. A cell
    that spells a known level is that level, even NA."""
    known = {str(one): str(one) for one in trained.levels} | dict(trained.reading.spellings)
    choice = _case_choice(column, options) or trained.reading.case
    key, plain = key_under(choice), key_under("keep")
    exact = {plain(text): level for text, level in known.items()} | known
    numerals = list(filter(str.isdecimal, known))
    if len(set(map(len, numerals))) == 1:  # codes of one width, whose zeros a spreadsheet drops
        exact = {text.lstrip("0") or "0": known[text] for text in numerals} | exact
    alike = {key(text): level for text, level in known.items()}

    def level_of(cell: Any, is_missing: bool, is_named: bool) -> str | None:
        spellings = cell, (text := spelling(cell)), plain(text), _WHOLE_WITH_POINT.sub(r"\1", text)
        if is_named or (found := [exact[one] for one in spellings if one in exact]) or is_missing:
            return None if is_named or pd.isna(cell) or not found else found[0]
        if (level := alike.get(key(text), text)) != text and choice is None:
            _refuse_if_they_may_differ(column, text, level)
        return level

    gaps = _are_missing(column, options), are_among(column.texts, options.missing)
    return list(map(level_of, column.distinct, *gaps))


def _are_missing(column: Column, options: ReadOptions) -> Any:
    is_gap = pd.isna(column.distinct) if column.stored else missing_levels(column.texts)
    return is_gap | are_among(column.texts, options.missing)


def _categorical(column: Column, by_distinct: Any) -> Any:
    return pd.Categorical(by_distinct).take(column.by_row(np.arange(len(by_distinct))))


def _case_choice(column: Column, options: ReadOptions) -> Case:
    choices: dict[Case, Sequence[str]] = {"keep": options.keep_case, "ignore": options.ignore_case}
    return next((c for c in choices if folded(column.name) in map(folded, choices[c])), None)


def key_under(choice: Case) -> Callable[[str], str]:
    """Returns the key that spellings are compared by. Both forms of an accent always match."""
    return folded if choice != "keep" else lambda text: unicodedata.normalize("NFC", text).strip()


def _is_code(text: str) -> bool:
    """Whether case may matter in the text: it has just one letter, as a, A1 and the genotype Aa
    have, or it is short or has digits and mixes the cases, as mW and aB3x do."""
    letters = [one for one in text if one.lower() != one.upper()]
    is_mixed = not (text.islower() or text.isupper() or text.istitle() or text[1:].islower())
    is_terse = len(letters) <= 3 or (" " not in text and any(map(str.isdigit, text)))
    return len({one.lower() for one in letters}) == 1 or bool(letters and is_mixed and is_terse)


def _refuse_if_they_may_differ(column: Column, text: str, level: str) -> None:
    first, second = (
        "".join(unicodedata.normalize("NFKC", one).split()).rstrip(".") for one in (text, level)
    )
    if first != second and (_is_code(text) or _is_code(level)):
        advice = f"give --ignore-case {column.name!r} or --keep-case {column.name!r}"
        column.refuse([one == text for one in column.texts], f"may differ from {level!r}; {advice}")
