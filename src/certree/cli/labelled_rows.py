"""New rows with their targets, weights and groups, read as the model's training file was."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree import OptimalPolicyTree
from certree.cli.named_columns import header_name
from certree.cli.predict import whole_table
from certree.cli.reading.header import find_columns
from certree.cli.reading.new_rows import read_new_rows
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.sheet import read_grid
from certree.cli.report import Classifier, Model
from certree.cli.row_errors import Locate
from certree.export.wording import counted, listed
from certree.model.columns import PLAIN_NUMBER, Columns, ColumnType, Reading
from certree.model.values import folded


@dataclass(frozen=True)
class LabelledRows:
    features: pd.DataFrame
    y: NDArray[Any]
    weights: NDArray[np.float64] | None
    groups: pd.DataFrame | None
    notes: list[str]
    locate: Locate


def read_labelled_rows(
    path: Path,
    options: ReadOptions,
    model: Model,
    *,
    targets: Sequence[str],
    weight: str | None,
    sensitive: Sequence[str],
    skips_missing_target: bool,
    needs_all_features: bool = False,
) -> LabelledRows:
    """The other columns are read in the same pass as the features, as if they were further ones."""
    trained, amounts = model.columns_, [] if weight is None else [weight]
    others = [*targets, *amounts, *sensitive]
    others = [header_name(name, options) for name in others]
    types = [_target_type(model, *one) for one in enumerate(targets)]
    types += [PLAIN_NUMBER for _ in amounts] + [_group_type(trained, name) for name in sensitive]
    names = [*_feature_names(path, options, model, others), *others]
    places = range(trained.count, len(names))
    whole = Columns(
        len(names), names, types={**trained.types, **dict(zip(places, types, strict=True))}
    )
    needed = range(trained.count) if needs_all_features else model.used_features_
    (rows, _, locate), notes = read_new_rows(path, options, whole, [*needed, *places])
    for name in sensitive:  # The reader takes each group for a level that the model lacks.
        about = [
            at
            for at, one in enumerate(notes)
            if folded(one).startswith(folded(f"{name!r} has a level"))
        ]
        notes = [one for at, one in enumerate(notes) if at not in about[-1:]]

    at_targets, at_groups = list(places[: len(targets)]), places[len(targets) + len(amounts) :]
    if (lacks := rows[at_targets].isna().any(axis=1)).all():
        raise ValueError(f"{path} has no row with a target")
    if lacks.any():
        if not skips_missing_target:
            raise _fault(path, lacks, "no target; give every row one, or --skip-missing-target")
        notes.append(f"left out {counted(lacks.sum(), 'row')} without a target, as asked")
        rows = rows[~lacks]
    weights = None
    if weight is not None:
        column = rows[places[len(targets)]]
        weights = np.asarray(column, dtype=np.float64)
        if (is_bad := ~(column >= 0)).any():
            raise _fault(path, is_bad, f"a missing or negative weight in {weight!r}")
    if isinstance(model, Classifier):
        y = _labels(path, rows[at_targets[0]], targets[0], model.classes_)
    else:
        y = rows[at_targets].to_numpy(np.float64)
    groups = {at: _merged(rows[at], names[at], whole.type_of(at), options) for at in at_groups}
    return LabelledRows(
        whole_table(model, rows),
        y,
        weights,
        pd.DataFrame(groups) if groups else None,
        notes,
        lambda position: locate(rows.index[position]),
    )


def _feature_names(path: Path, options: ReadOptions, model: Model, others: list[str]) -> list[str]:
    """The file's names for the model's columns. Where it has none for them, they are all the
    columns that have no other role, in order."""
    trained = model.columns_
    if trained.names and options.has_header:
        return trained.names
    grid = read_grid(path, options, others if options.has_header else [])
    header = grid.header.names
    taken = find_columns(grid.source, header, others)
    if trained.labels and {trained.labels[at] for at in model.used_features_} <= set(header):
        return trained.labels
    names = [name for at, name in enumerate(header) if name and at not in taken]
    if len(names) != trained.count:
        raise ValueError(
            f"{path} has {counted(len(names), 'column')} besides {listed(others)}, but without "
            f"their names it must have exactly the model's {trained.count}, in their order"
        )
    return names


def _target_type(model: Model, place: int, given: str) -> ColumnType:
    names = None if isinstance(model, OptimalPolicyTree) else model.target_names_
    reading = model.columns_.target_reading(names[place] if names else given)
    if not isinstance(model, Classifier) or model.classes_.dtype.kind in "iuf":
        return replace(PLAIN_NUMBER, reading=reading)
    if model.classes_.dtype.kind == "b":
        return ColumnType("boolean")
    return ColumnType("category", tuple(model.classes_.tolist()), "text", reading=reading)


def _group_type(trained: Columns, name: str) -> ColumnType:
    """Text, with the missing codes and the case of the training file's column of that name."""
    labels = list(map(folded, trained.labels or ()))
    own = trained.type_of(labels.index(folded(name))) if folded(name) in labels else PLAIN_NUMBER
    reading = Reading(own.reading.missing, case=own.reading.case)
    return ColumnType("category", level_type="text", reading=reading)


def _merged(groups: pd.Series, name: str, own: ColumnType, options: ReadOptions) -> pd.Series:
    """Where case is ignored, each group gets its commonest spelling."""
    is_asked = folded(name) in map(folded, options.ignore_case)
    if folded(name) in map(folded, options.keep_case) or not (
        is_asked or own.reading.case == "ignore"
    ):
        return groups
    spellings = groups.value_counts().index.tolist()
    commonest = {folded(text): text for text in reversed(spellings)}
    return groups.map({text: commonest[folded(text)] for text in spellings})


def _labels(path: Path, column: pd.Series, name: str, classes: NDArray[Any]) -> NDArray[Any]:
    places = pd.Index(classes.tolist(), dtype=object).get_indexer(pd.Index(column.astype(object)))
    if (is_new := pd.Series(places < 0, column.index)).any():
        label = str(column[is_new].iloc[0]).removesuffix(".0")[:40]
        known = listed(map(repr, classes.tolist()))
        what = f"a label in {name!r} that the model never saw, such as {label!r}"
        raise _fault(path, is_new, f"{what}; its classes are {known}")
    return np.asarray(classes[places])


def _fault(path: Path, is_bad: pd.Series, complaint: str) -> ValueError:
    first = is_bad[is_bad].index[0] + 1
    more = f" and {n_more:,} more" if (n_more := is_bad.sum() - 1) else ""
    return ValueError(f"{path}, row {first:,} of the data{more}: {complaint}")
