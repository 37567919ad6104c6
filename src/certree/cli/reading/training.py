"""The table that a model is fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.cli.reading.header import find_columns
from certree.cli.reading.labels import looks_measured, read_labels
from certree.cli.reading.notes import describe_targets, describe_types, warn_about
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.sheet import Sheet, read_sheet
from certree.cli.reading.typed import Typed, as_frame, read_column, settle
from certree.cli.reading.wording import abridged, lookalikes

_ADVICE = (
    "mend it, name it with --missing, read the column as text with --categorical-features, or "
    "--drop the column"
)


@dataclass(frozen=True)
class TrainingTable:
    features: pd.DataFrame
    labels: NDArray[Any]  # in a regression, a line of numbers for each row
    targets: list[str]
    weights: NDArray[np.float64] | None
    categorical: list[str]  # the columns forced to be text, as the features spell them
    notes: list[str]


def read_training_table(
    path: Path,
    options: ReadOptions,
    *,
    targets: Sequence[str],
    task: Literal["classification", "regression"] | None = "classification",
    refuses_negative: bool = False,
    weight: str | None = None,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
) -> TrainingTable:
    """Without a task, the target's values choose it."""
    roles = [(name, "the target") for name in targets]
    roles += [] if weight is None else [(weight, "the weight")]
    roles += [(name, "dropped") for name in drop] + [(name, "categorical") for name in categorical]
    if not options.has_header:
        roles = [(f"column{int(name)}" if name.isdecimal() else name, role) for name, role in roles]
    asked = [name for name, _ in roles]
    sheet = read_sheet(path, replace(options, blank_rows="skip"), dict.fromkeys(asked))
    positions = find_columns(sheet.source, sheet.names, asked)
    role_at: dict[int, str] = {}
    for position, (name, role) in zip(positions, roles, strict=True):
        if role_at.setdefault(position, role) != role:
            raise ValueError(f"{name!r} is both {role_at[position]} and {role}")
    for place, position in enumerate(positions[: len(targets)]):
        if position in positions[:place]:
            raise ValueError(f"{targets[place]!r} is given twice as the target")

    names, warnings = _feature_names(sheet, role_at, options.has_header)
    if not names:
        raise ValueError(f"{sheet.source} has no column to predict {targets[0]!r} from")
    named = [
        sheet.column(position, sheet.names[position])
        for position in positions[: len(targets) + (weight is not None)]
    ]
    numbers = task == "regression" if task else looks_measured(named[0], options)
    forced = [name for position, name in names.items() if position in role_at]
    features = []
    for position, name in names.items():
        column = sheet.column(position, name)
        is_text = name in forced or column.declared is not None
        features.append(read_column(column, "text" if is_text else None, options, _ADVICE))
    amounts = [
        read_column(column, "number", options, f"every row needs a number as {role}")
        for column, (_, role) in zip(named, roles, strict=False)
        if numbers or role == "the weight"
    ]
    settle(features + amounts, sheet.separator)
    weights = None if weight is None else _checked(amounts.pop(), "weight", True)

    if numbers:
        labels = np.column_stack([_checked(one, "target", refuses_negative) for one in amounts])
    else:
        labels = read_labels(named[0])
        warnings += [
            f"the labels {first!r} and {second!r} look alike, but count as two classes"
            for first, second in lookalikes(map(str, pd.unique(labels)))
        ]
    warnings += [line for one in features for line in warn_about(one, one.column.name in forced)]
    notes = describe_types(features) + describe_targets(amounts) + sheet.notes
    if task is None:
        taken = "a regression" if numbers else f"{len(pd.unique(labels)):,} classes"
        notes.append(f"task: {named[0].name!r} is taken as {taken}; --task can say otherwise")
    notes += abridged([f"warning: {w}" for w in warnings])
    return TrainingTable(as_frame(features), labels, asked[: len(targets)], weights, forced, notes)


def _feature_names(
    sheet: Sheet, role_at: dict[int, str], has_header: bool
) -> tuple[dict[int, str], list[str]]:
    """By position, and warnings about the columns left out."""
    names, warnings = {}, []
    for position, name in enumerate(sheet.names):
        if role_at.get(position, "categorical") != "categorical":
            continue
        if name:
            names[position] = name
        elif not sheet.is_empty(position):
            warnings.append(f"column {position + 1} has no name, so it is left out")
    # Without a header, only its being empty shows that a last column is a stray separator.
    while not has_header and names and max(names) not in role_at and sheet.is_empty(max(names)):
        del names[max(names)]
    find_columns(sheet.source, sheet.names, names.values())  # which refuses a repeated name
    return names, warnings


def _checked(amounts: Typed, noun: str, refuses_negative: bool) -> NDArray[np.float64]:
    values: NDArray[np.float64] = amounts.values
    for faulty, what in (
        (np.isnan(values), "missing"),
        (refuses_negative & (values < 0), "negative"),
    ):
        if faulty.any():
            complaint = (
                f"is a {what} {noun}; every row needs one" + " of 0 or more" * refuses_negative
            )
            raise amounts.column.fault(int(faulty.argmax()), complaint)
    return values
