"""One side of a split as a SQL condition."""

from collections.abc import Iterable

from certree.export.splits import Split, coded_values
from certree.export.sql_dialects import Standard
from certree.model.columns import ColumnType

_TEXT_LEVELS = {"text", "printed", "interval"}
_TIMES = {"date", "instant"}


def condition(split: Split, is_left: bool, dialect: Standard) -> list[str]:
    """Returns alternatives, of which one is true just for the rows that go to that side. For
    other rows they may be false or NULL, which `CASE` takes alike."""
    name, takes_missing = dialect.name(split.name), split.missing_left == is_left
    codes = _missing_codes(split.type, dialect)
    if split.test == "missing":
        tests = [] if is_left else [f"{name} IS NOT NULL"]
    else:
        tests = [_comparison(split, is_left, dialect)]
    if split.test == "at_most":  # Some codes fall on the side of the missing values by themselves.
        codes = [one for one in codes if (float(one) <= split.threshold) != split.missing_left]
    if takes_missing:
        tests.append(f"{name} IS NULL")
    if codes:
        # Codes are the same in any case, even where levels are not.
        tests.append(_among(split, codes, takes_missing, dialect, is_folded=True))
    return tests if takes_missing else [" AND ".join(tests)]


def _comparison(split: Split, is_left: bool, dialect: Standard) -> str:
    """For values that are not missing."""
    column = _column(split, dialect)
    if split.test == "is_false":
        return f"{column} = {dialect.truth(not is_left)}"
    if split.test == "before":
        return f"{column} {'<' if is_left else '>='} {dialect.time(split.time)}"
    if split.test == "at_most":
        return f"{column} {'<=' if is_left else '>'} {dialect.double(split.threshold)}"
    is_in, is_folded = (split.test == "in") == is_left, split.type.reading.case == "ignore"
    return _among(split, split.spellings, is_in, dialect, is_folded=is_folded)


def _among(
    split: Split, values: Iterable[object], is_in: bool, dialect: Standard, *, is_folded: bool
) -> str:
    is_folded = is_folded and dialect.folds_text and split.type.level_type in _TEXT_LEVELS

    def constant(value: object) -> str:
        if _holds(split.type) in _TIMES:
            return dialect.time(str(value))
        if not is_folded:
            return dialect.truth(value) if isinstance(value, bool) else dialect.constant(value)
        # Engines differ in the lower case of other letters, so each folds those by itself.
        text = str(value).strip(" ")
        return dialect.text(text.lower()) if text.isascii() else f"LOWER({dialect.text(text)})"

    constants = ", ".join(dict.fromkeys(map(constant, values)))
    return f"{_column(split, dialect, is_folded)} {'IN' if is_in else 'NOT IN'} ({constants})"


def _holds(column: ColumnType) -> str:
    return column.level_type or column.kind


def _column(split: Split, dialect: Standard, is_folded: bool = False) -> str:
    name, holds = dialect.name(split.name), _holds(split.type)
    if holds in _TEXT_LEVELS:
        return dialect.text_column(name, is_folded)
    if holds in _TIMES:
        return dialect.time_column(name, split.type.is_utc or holds == "instant")
    return dialect.boolean_column(name) if holds == "boolean" else name


def _missing_codes(column: ColumnType, dialect: Standard) -> list[str | float]:
    """Returns the missing codes that such a column can hold. A day may be stored with 00:00:00."""
    if column.level_type in _TEXT_LEVELS:
        return list(column.reading.missing)
    codes = coded_values(column)
    days = [code for code in codes if isinstance(code, str) and " " not in code]
    nan = dialect.stored_nan if _holds(column) == "number" else ()
    return [*codes, *(f"{day} 00:00:00" for day in days), *nan]
