"""Where a table starts, and which of its columns are the ones asked for."""

import difflib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

from certree.cli.reading.amounts import is_number
from certree.cli.reading.missing import is_missing_value, spelling
from certree.export.wording import listed
from certree.model.values import folded

_HEADER_WITHIN_ROWS, _MOST_BLANK_ROWS = 50, 100_000

Row = tuple[int, list[Any]]  # its number as a spreadsheet shows it, and its cells


@dataclass(frozen=True)
class Header:
    names: list[str]  # "" for a column without one
    first_data_row: int
    titles: list[str]


def find_header(source: str, top: list[Row], wanted: Collection[str], has_header: bool) -> Header:
    if not top:
        raise ValueError(f"{source} is empty")
    rows = [[spelling(cell) for cell in cells] for _, cells in top]
    # Titles are narrower than the table, so of two widths as common the greater is the table's.
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (widths[width], width))
    start = next(index for index in range(len(rows)) if not _is_title(top, rows, index, width))
    if has_header and wanted:
        start = _row_that_names(source, rows, wanted, rows[start])
    titles = [next(filter(None, row)) for row in rows[:start]]
    if has_header:
        # Where the rows are as wide as the header, its last cells are columns without a name.
        names = rows[start] if len(rows[start]) == width else _trimmed(rows[start])
        return Header(names, top[start][0] + 1, titles)
    return Header(numbered_names(width), top[start][0] if titles else 1, titles)


def top_rows(rows: Iterable[Row]) -> list[Row]:
    """Returns the first rows that are not blank, among which the header must be."""
    filled = (row for row in islice(rows, _MOST_BLANK_ROWS) if not is_blank(row[1]))
    return list(islice(filled, _HEADER_WITHIN_ROWS))


def is_blank(cells: Sequence[Any]) -> bool:
    return not any(map(spelling, cells))


def numbered_names(count: int) -> list[str]:
    return [f"column{number}" for number in range(1, count + 1)]


def find_columns(source: str, names: list[str], wanted: Collection[str]) -> list[int]:
    found = _matches(names, wanted)
    for name, positions in found.items():
        if not positions:
            raise ValueError(f"{source} has no column named {name!r}; {_hint(name, names)}")
        if (count := len(positions)) > 1:
            raise ValueError(f"{source} has {count} columns named {name!r}; rename all but one")
    return [found[name][0] for name in wanted]


def _matches(names: Sequence[str], wanted: Collection[str]) -> dict[str, list[int]]:
    """Finds the positions of each wanted name: as typed, or else ignoring case."""
    exact: dict[str, list[int]] = {name: [] for name in wanted}
    loose: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        (exact[name] if name in exact else loose.setdefault(folded(name), [])).append(position)
    return {name: positions or loose.pop(folded(name), []) for name, positions in exact.items()}


def _is_title(top: list[Row], rows: list[list[str]], index: int, width: int) -> bool:
    row, below = rows[index], rows[index + 1 :]
    if not below:
        return False
    if len(_trimmed(row)) > 1 or width == 1:
        return len(row) < width and len(row) < len(_trimmed(below[-1])) and not is_number(row[0])
    if is_number(row[0]) or is_missing_value(row[0]):
        return False
    # A spreadsheet pads its titles with separators, and then a row of data can look the same.
    set_apart = top[index + 1][0] > top[index][0] + 1
    return len(row) < width or set_apart or is_number(below[-1][0])


def _row_that_names(
    source: str, rows: list[list[str]], wanted: Collection[str], first_wide: list[str]
) -> int:
    found = [sum(map(bool, _matches(row, wanted).values())) for row in rows]
    # A title may name the target too, but it is narrower than the header.
    ranks = [(count, len(_trimmed(row))) for count, row in zip(found, rows, strict=True)]
    best, *rivals = (index for index, rank in enumerate(ranks) if rank == max(ranks))
    # A legend may name it too, in another column. Of the two, only the header has numbers below it.
    for rival in rivals[:1] if found[best] and not _heads_numbers(rows[best:]) else ():
        is_elsewhere = _matches(rows[rival], wanted) != _matches(rows[best], wanted)
        best = rival if is_elsewhere and _heads_numbers(rows[rival:]) else best
    if not found[best]:
        name, names = next(iter(wanted)), max(_trimmed(first_wide), _trimmed(rows[best]), key=len)
        hint = _hint(name, names, " (--no-header reads a file without a header)")
        raise ValueError(f"{source} has no column named {name!r}; {hint}")
    could_be_chance = found[best] < min(3, sum(map(bool, rows[best])))
    if could_be_chance and _is_data(rows[best], rows[best + 1 :], wanted):
        raise ValueError(
            f"{source} has {next(iter(wanted))!r} only in a row that looks like data; name a "
            "column of its header or, if it has none, give --no-header"
        )
    return best


def _heads_numbers(rows: list[list[str]]) -> bool:
    """Whether the first row has a word above a number."""
    pairs = zip(*rows[:2], strict=False) if len(rows) > 1 else ()
    return any(is_number(low) and not (is_number(up) or is_missing_value(up)) for up, low in pairs)


def _is_data(row: list[str], below: list[list[str]], wanted: Collection[str]) -> bool:
    """Whether the row matched only because a wanted name, such as 15 or yes, is also a value."""
    if _heads_numbers([row, *below]):
        return False
    numbers = [cell for cell in row if is_number(cell)]
    counts_up = all(map(str.isdecimal, numbers)) and len(numbers) > 1
    if counts_up and all(int(left) + 1 == int(right) for left, right in pairwise(numbers)):
        return False  # years, or the names that pandas gives
    repeats = (
        is_number(row[at]) or any(other[at : at + 1] == [row[at]] != other for other in below)
        for positions in _matches(row, wanted).values()
        for at in positions
    )
    return all(repeats) and row not in below[:1]


def _trimmed(row: list[str]) -> list[str]:
    return row[: max(position for position, cell in enumerate(row) if cell) + 1]


def _hint(name: str, names: list[str], advice: str = "") -> str:
    if len(names) == 1:
        advice += "; for columns parted by spaces or another sign, give --separator"
    elif names == numbered_names(len(names)):
        return f"its columns are column1 to {names[-1]}"
    by_folded = {folded(other): other for other in names if not is_number(other)}
    close = difflib.get_close_matches(folded(name), by_folded, n=1, cutoff=0.75)
    if close and len(names) > 1:
        return f"did you mean {by_folded[close[0]]!r}?"
    return f"its header reads {listed(repr(other[:40]) for other in names)}{advice}"
