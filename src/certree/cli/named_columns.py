"""The columns of a training file that flags name: groups, and features with a part to play."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from certree.cli.reading.column import Grid
from certree.cli.reading.header import find_columns
from certree.cli.reading.levels import read_levels
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.typed import Typed
from certree.export.wording import counted, listed
from certree.model.validation import MAX_GROUPS


class NamedFeature(NamedTuple):
    name: str
    flag: str  # that names it
    needs_order: bool = True


def header_name(name: str, options: ReadOptions) -> str:
    """Without a header, a flag may give a column by its number."""
    return f"column{int(name)}" if name.isdecimal() and not options.has_header else name


def named_in_rules(header: list[str], names: Collection[str]) -> dict[int, str]:
    """By position, the names that fit one column. The others are left for the rules to report."""
    found = {}
    for name in sorted(names, key=lambda name: (name in header, name)):
        with suppress(ValueError):
            found[find_columns("", header, [name])[0]] = name
    return found


def read_groups(grid: Grid, positions: Sequence[int], options: ReadOptions) -> pd.DataFrame | None:
    """Reads the sensitive columns as text, whatever they hold, and notes the groups' sizes."""
    if not (columns := [grid.column(at) for at in positions]):
        return None
    groups = pd.DataFrame({column.name: read_levels(column, options)[0] for column in columns})
    sizes = groups.groupby(list(groups.columns), dropna=False, observed=True).size()
    names = listed(map(repr, groups.columns))
    if not 2 <= len(sizes) <= MAX_GROUPS:
        advice = "; put the values into bands" if len(sizes) > 1 else ""
        raise ValueError(
            f"--sensitive {names} makes {counted(len(sizes), 'group')}, but there must be from 2 "
            f"to {MAX_GROUPS:,}{advice}"
        )
    grid.notes.append(
        f"sensitive, and so no feature: {names} ({len(sizes):,} groups, the smallest of "
        f"{counted(sizes.min(), 'row')})"
    )
    return groups


def named_features(
    grid: Grid,
    named: Sequence[NamedFeature],
    features: Mapping[int, Typed],
    roles: Mapping[int, str],
    options: ReadOptions,
) -> dict[str, str]:
    """Returns the file's name for each one.

    A flag would be silently void if its column were no feature, so that is refused.
    """
    spellings = {}
    for name, flag, needs_order in named:
        [at] = find_columns(grid.source, grid.header.names, [header_name(name, options)])
        if at not in features:
            role = roles.get(at, "left out as an identifier; if it is none, keep it with --use")
            raise ValueError(f"{flag} needs a feature, but {name!r} is {role}")
        if needs_order and features[at].kind == "text" and not features[at].values.ordered:
            raise ValueError(
                f"{flag} needs an order, but {name!r} is text; list its levels with --ordered"
            )
        spellings[name] = grid.header.names[at]
    return spellings
