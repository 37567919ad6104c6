"""Which rows and columns of a file a model is fitted to."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.cli.column_notes import describe_types, doubts_about
from certree.cli.named_columns import (
    NamedFeature,
    header_name,
    named_features,
    named_in_rules,
    read_groups,
)
from certree.cli.reading import targets as target
from certree.cli.reading.column import Column, Grid
from certree.cli.reading.header import find_columns
from certree.cli.reading.levels import case_of, read_levels
from certree.cli.reading.missing import missing_levels
from certree.cli.reading.numbers import missing_numbers
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.ordered import Order, parse_order, read_ordered
from certree.cli.reading.sheet import read_grid
from certree.cli.reading.typed import Typed, read_column, settle
from certree.cli.row_errors import Locate
from certree.export.wording import counted, listed
from certree.losses.base import Task
from certree.model.columns import READINGS, Reading
from certree.table.parallel import by_column

_ADVICE = (
    "mend it, name it with --missing, read the column as text with --categorical-features, or "
    "--drop the column"
)
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|key|idx|index|no|nr|number|row)\.?$|^id[\W_]|^unnamed|^(#|s\.?no|obs)$)"
    r"|(?i:^(row|record|serial|user|customer|patient|case)(id|names?|num(ber)?|no)$)"
    r"|[a-z]I[dD]$"
)
_ROWS_TO_JUDGE = 5  # in fewer, values are often all distinct by chance
_NEARLY_ALL = 0.9
_MOST_THREADS = 4


@dataclass(frozen=True)
class TrainingTable:
    features: pd.DataFrame  # whose `attrs` tell the model how each column was read
    labels: NDArray[Any]  # in a regression, a line of numbers for each row
    targets: list[str]
    weights: NDArray[np.float64] | None
    categorical: list[str]  # the columns forced to be text, as the features spell them
    notes: list[str]
    left_out: list[str]  # the rows and columns that the user did not name
    groups: pd.DataFrame | None  # the sensitive columns
    spellings: dict[str, str]  # the file's own name for each column that was named
    locate: Locate

    def groups_of(self, rows: NDArray[np.intp]) -> pd.DataFrame | None:
        return None if self.groups is None else self.groups.iloc[rows]


def read_training_table(
    path: Path,
    options: ReadOptions,
    *,
    targets: Sequence[str],
    task: Task | None = "classification",
    refuses_negative: bool = False,
    skips_missing_target: bool = False,
    weight: str | None = None,
    drop: Sequence[str] = (),
    use: Sequence[str] = (),
    uses_no_others: bool = False,
    categorical: Sequence[str] = (),
    ordered: Sequence[str] = (),
    sensitive: Sequence[str] = (),
    named: Sequence[NamedFeature] = (),
    in_rules: Collection[str] = (),
) -> TrainingTable:
    """If `task` is None, the target's values decide it. `in_rules` has the names that rules use."""
    orders = list(map(parse_order, ordered))
    roles = [(name, "the target") for name in targets]
    roles += [] if weight is None else [(weight, "the weight")]
    roles += [(name, "sensitive") for name in sensitive]
    roles += [(name, "dropped") for name in drop]
    roles += [(name, "a feature") for name in (*use, *categorical)]
    roles += [(order.name, "a feature") for order in orders]
    roles = [(header_name(name, options), role) for name, role in roles]
    asked = [name for name, _ in roles]
    grid = read_grid(path, replace(options, blank_rows="skip"), [*dict.fromkeys(asked)])
    positions = find_columns(grid.source, grid.header.names, asked)
    find_columns(grid.source, grid.header.names, [*options.keep_case, *options.ignore_case])
    role_at: dict[int, str] = {}
    for place, (position, (name, role)) in enumerate(zip(positions, roles, strict=True)):
        if role_at.setdefault(position, role) != role:
            raise ValueError(f"{name!r} is both {role_at[position]} and {role}")
        if place < len(targets) and position in positions[:place]:
            raise ValueError(f"{name!r} is given twice as the target")

    for position, name in named_in_rules(grid.header.names, set(in_rules) - set(targets)).items():
        # Such a column is an amount, however much it looks like an identifier.
        if role_at.setdefault(position, "a feature") != "the target":
            grid.header.names[position] = name  # As a target does, it takes the user's spelling.
            named = [*named, NamedFeature(name, "--rule", needs_order=False)]
    if uses_no_others:
        role_at = dict.fromkeys(range(len(grid.header.names)), "dropped") | role_at

    n_unordered = len(positions) - len(orders)
    forced = positions[n_unordered - len(categorical) : n_unordered]
    levels_at = _levels_by_position(orders, positions[n_unordered:], forced)

    first = grid.column(positions[0])
    numbers = task == "regression" if task else target.looks_measured(first, options)
    if skips_missing_target:
        _skip_rows_without_target(grid, positions[: len(targets)], numbers, options)
    read_as_text = [*forced, *levels_at]
    features = _features(grid, role_at, read_as_text, options)
    amounts = [
        read_column(grid.column(at), "number", options, f"every row needs a number as {role}", None)
        for at, (_, role) in zip(positions, roles, strict=True)
        if role == "the weight" or (numbers and role == "the target")
    ]
    settle([*features.values(), *amounts])
    identifiers = [at for at, one in features.items() if at not in role_at and _is_identifier(one)]
    if names := listed(repr(features.pop(at).column.name) for at in identifiers):
        grid.leave_out(f"the identifier {names}", "if it is none, keep it with --use")
    if not features:
        advice = f"; {names} looks like an identifier, and needs --use" if names else ""
        raise ValueError(f"{grid.source} has no column to predict {targets[0]!r} from{advice}")
    for at, one in features.items():
        if at in levels_at:
            one.values, one.reading = read_ordered(one.column, levels_at[at], options)
        elif one.kind == "text":
            one.values, one.reading = read_levels(one.column, options)
    spellings = {name: grid.header.names[at] for name, at in zip(asked, positions, strict=True)}
    spellings |= named_features(grid, named, features, role_at, options)
    groups = read_groups(grid, [at for at in role_at if role_at[at] == "sensitive"], options)
    frame = pd.DataFrame({one.column.name: one.values for one in features.values()}, copy=False)
    frame.attrs[READINGS] = {one.column.name: one.reading for one in features.values()}

    weights = None if weight is None else target.checked_amounts(amounts.pop(), "weight", True)
    lines = [target.checked_amounts(one, "target", refuses_negative) for one in amounts]
    frame.attrs[READINGS] |= _target_readings(asked[: len(targets)], amounts, first, options)
    y = np.column_stack(lines) if lines else target.read_labels(grid.column(positions[0]), options)
    notes = [*describe_types([*features.values()], amounts), *grid.notes]
    if task is None:
        taken = "a regression" if numbers else f"{len(pd.unique(y)):,} classes"
        notes.append(f"task: {first.name!r} is taken as {taken}; --task can say otherwise")
    notes += doubts_about([one for at, one in features.items() if at not in read_as_text])
    as_text = [grid.header.names[position] for position in dict.fromkeys(forced)]
    as_given = asked[: len(targets)]
    return TrainingTable(
        frame,
        y,
        as_given,
        weights,
        as_text,
        notes,
        grid.left_out,
        groups,
        spellings,
        grid.locator(),
    )


def _target_readings(
    names: list[str], amounts: list[Typed], first: Column, options: ReadOptions
) -> dict[str, Reading]:
    """So that `certree evaluate` reads the targets as they were read here."""
    if amounts:
        return {name: one.reading for name, one in zip(names, amounts, strict=True)}
    return {names[0]: Reading(case=case_of(first, first.texts, options))}


def _levels_by_position(
    orders: list[Order], positions: list[int], categorical: list[int]
) -> dict[int, list[str]]:
    levels_at: dict[int, list[str]] = {}
    for (name, levels), position in zip(orders, positions, strict=True):
        if position in levels_at:
            raise ValueError(f"{name!r} is given twice to --ordered")
        if position in categorical:
            raise ValueError(
                f"{name!r} is both --ordered and in --categorical-features, whose columns have no "
                "order; give one of the two"
            )
        levels_at[position] = levels
    return levels_at


def _skip_rows_without_target(
    grid: Grid, at: list[int], numbers: bool, options: ReadOptions
) -> None:
    lacks = np.zeros(len(grid.frame), dtype=np.bool_)
    for column in map(grid.column, at):
        if numbers:
            parses = read_column(column, "number", options, "a target must be one", None).values
            values = next(iter(parses.by_convention.values()))
            lacks |= np.isnan(values) | np.isin(values, missing_numbers(options.missing, None))
        else:
            lacks |= column.by_row(target.missing_labels(column))
    if lacks.all():
        raise ValueError(f"{grid.source} has no row with a target")
    if lacks.any():
        grid.frame = grid.frame[~lacks]
        grid.leave_out(f"{counted(lacks.sum(), 'row')} without a target", "as asked")


def _features(
    grid: Grid, roles: dict[int, str], forced: list[int], options: ReadOptions
) -> dict[int, Typed]:
    """Reads the columns that have no other role, and returns them by their place in the file."""
    names = grid.header.names
    places = [at for at, name in enumerate(names) if name and roles.get(at) in {None, "a feature"}]
    if unnamed := [str(at + 1) for at, name in enumerate(names) if not (name or grid.is_empty(at))]:
        grid.notes.append(f"left out column {listed(unnamed)}, for lack of a name")
    # Without a header, an empty last column is taken to come from a separator at each line's end.
    while (
        not options.has_header and places and places[-1] not in roles and grid.is_empty(places[-1])
    ):
        places.pop()
    find_columns(grid.source, names, [names[at] for at in places])  # This refuses a repeated name.

    def read(at: int) -> Typed:
        return read_column(
            grid.column(at), "text" if at in forced else None, options, _ADVICE, None
        )

    typed = by_column(read, places, len(grid.frame), min(_MOST_THREADS, os.cpu_count() or 1))
    return dict(zip(places, typed, strict=True))


def _is_identifier(one: Typed) -> bool:
    column = one.column
    if one.kind == "text" and not getattr(column.cells.dtype, "ordered", False):
        # Of n rows that are under 90% distinct, 20 sqrt(n) drawn at random would show 40 repeats
        # or more on average. So if they show none, the rest need not be counted.
        n_drawn = int(20 * len(column.cells) ** 0.5)
        if 2 * n_drawn < len(column.cells):
            drawn = np.random.default_rng(0).choice(len(column.cells), n_drawn, replace=False)
            if column.cells.iloc[np.sort(drawn)].is_unique:
                return True
        # Among very many cells, a missing value that is spelt only once makes no difference.
        is_looked_at = column.counts > (len(column.counts) > 1000)
        is_gap = missing_levels(column.spellings_at(is_looked_at))
        n_rows = len(column.cells) - column.counts[is_looked_at][is_gap].sum()
        n_levels = len(column.counts) - is_gap.sum()
        return bool(n_rows >= _ROWS_TO_JUDGE and n_levels >= _NEARLY_ALL * n_rows)
    if one.kind != "number" or one.reading.unit or not _ID_NAME.search(column.name):
        return False
    values = pd.Series(one.values).dropna()
    return len(values) >= _ROWS_TO_JUDGE and not (values % 1).any() and values.is_unique
