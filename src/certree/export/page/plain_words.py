"""The path to a leaf in words, with its conditions on each column merged into one clause."""

from collections.abc import Sequence

from certree.export.splits import Split
from certree.export.wording import boundary, is_about_missing, level_text

# A split, and whether the path goes left there.
Turn = tuple[Split, bool]
_JOINING_WORDS = {"or", "and", "not", "neither", "nor"}


def clauses(path: Sequence[Turn]) -> list[tuple[str, str]]:
    """Returns each column's name, with the rest of a sentence about it."""
    by_column: dict[int, list[Turn]] = {}
    for split, is_left in path:
        by_column.setdefault(split.column, []).append((split, is_left))
    return [(turns[0][0].name, _predicate(turns)) for turns in by_column.values()]


def _predicate(turns: list[Turn]) -> str:
    column = turns[0][0].type
    if any(is_left for split, is_left in turns if is_about_missing(split)):
        return "is missing"
    takes_missing = all(split.missing_left == is_left for split, is_left in turns)
    lefts = [split for split, is_left in turns if is_left]
    rights = [split for split, is_left in turns if not is_left and not is_about_missing(split)]
    if not lefts and not rights:
        return "is not missing"

    if column.kind == "boolean" or turns[0][0].is_zero_one:
        low, high = ("false", "true") if column.kind == "boolean" else ("0", "1")
        words = "is missing" if lefts and rights else f"is {low if lefts else high}"
    else:
        words = (_levels if column.kind == "category" else _range)(lefts, rights)
    if words == "is missing" or not column.has_missing:
        return words
    if takes_missing:
        return f"{words} (or is missing)"
    return f"{words} (and is not missing)" if column.kind == "category" and not lefts else words


def _range(lefts: list[Split], rights: list[Split]) -> str:
    high = min(lefts, key=lambda split: split.threshold, default=None)
    low = max(rights, key=lambda split: split.threshold, default=None)
    if low and high and low.threshold >= high.threshold:
        return "is missing"
    is_date = (lefts + rights)[0].type.kind == "date"
    ends = []
    if low:
        ends.append(f"{'on or after' if is_date else 'above'} {boundary(low)}")
    if high:
        ends.append(f"{'before' if is_date else 'at most'} {boundary(high)}")
    return f"is {' and '.join(ends)}"


def _levels(lefts: list[Split], rights: list[Split]) -> str:
    barred = dict.fromkeys(level for split in rights for level in split.levels)
    if not lefts:
        return f"is {'not' if len(barred) == 1 else 'neither'} {_listed(list(barred), 'nor')}"
    allowed = [
        level
        for level in lefts[0].levels
        if level not in barred and all(level in split.levels for split in lefts)
    ]
    return f"is {_listed(allowed, 'or')}" if allowed else "is missing"


def _listed(levels: Sequence[object], word: str) -> str:
    *first, last = (
        f'"{text}"' if text[0] != '"' and _JOINING_WORDS & set(text.split()) else text
        for text in map(level_text, levels)
    )
    return f"{', '.join(first)} {word} {last}" if first else last
