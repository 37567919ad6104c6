"""The parts that the documents of all models share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from certree.model.columns import Columns, ColumnType, Reading
from certree.model.fit_record import FitRecord
from certree.model.level_lists import LevelLists
from certree.model.predictor import Predictor
from certree.model.result import Progress, SearchResult
from certree.model.tree import Tree
from certree.model.trials import Trial
from certree.model_file.schema import FORMAT_VERSION, Document, Result
from certree.model_file.validation import validation_fields, validation_of

# The estimator sets these fields of a column's type from its parameters, which the file has.
_FROM_PARAMETERS = {"direction", "missing_as"}


def shared_fields(predictor: Predictor, record: FitRecord) -> dict[str, Any]:
    result = record.result
    optional = {
        "mostly_missing": list(predictor.mostly_missing.items()),
        "validation": record.validation and validation_fields(record.validation),
    }
    return {
        "format": "certree",
        "version": FORMAT_VERSION,
        "estimator": record.estimator,
        "parameters": record.parameters,
        "resolved": record.resolved,
        "columns": _columns_fields(predictor.columns),
        "result": result and {name: getattr(result, name) for name in Result.model_fields},
        "trials": [
            vars(trial)
            | {
                name: list(map(_finite_or_none, getattr(trial, name)))
                for name in ("scores", "losses")
            }
            for trial in record.trials
        ],
    } | {name: value for name, value in optional.items() if value}


def record_of(document: Document) -> FitRecord:
    return FitRecord(
        estimator=document.estimator,
        parameters=document.parameters,
        resolved=document.resolved.model_dump(exclude_none=True),
        result=None if document.result is None else _result_of(document.result),
        trials=[
            replace(
                Trial(**dict(trial)),
                scores=np.array(trial.scores, dtype=float).tolist(),
                losses=[math.inf if loss is None else loss for loss in trial.losses],
            )
            for trial in document.trials
        ],
        cuts_solved=getattr(document, "cuts_solved", 0),
        validation=None if document.validation is None else validation_of(document.validation),
    )


def _columns_fields(columns: Columns) -> dict[str, Any]:
    own = {part.name: getattr(columns, part.name) for part in fields(columns)}
    if readings := own.pop("target_readings"):
        own["target_readings"] = [(name, _reading_fields(one)) for name, one in readings.items()]
    return own | {
        "types": [
            {"column": index}
            | {name: value for name, value in vars(entry).items() if name not in _FROM_PARAMETERS}
            | {"rare_levels": sorted(entry.rare_levels), "reading": _reading_fields(entry.reading)}
            for index, entry in sorted(columns.types.items())
        ],
        "thresholds_to_round": list(columns.thresholds_to_round.items()),
        "fine_thresholds": list(columns.fine_thresholds.items()),
    }


def _reading_fields(reading: Reading) -> dict[str, Any]:
    return {name: value for name, value in vars(reading).items() if value not in (None, ())}


def columns_of(document: Document) -> Columns:
    saved = document.columns
    types = {
        entry.column: replace(
            ColumnType(**entry.model_dump(exclude={"column"})),
            levels=tuple(entry.levels),
            rare_levels=frozenset(entry.rare_levels),
            reading=Reading(**dict(entry.reading)),
        )
        for entry in saved.types
    }
    to_round, fine = (
        {column: tuple(thresholds) for column, thresholds in pairs}
        for pairs in (saved.thresholds_to_round, saved.fine_thresholds)
    )
    readings = {name: Reading(**dict(one)) for name, one in saved.target_readings}
    return Columns(
        saved.count,
        saved.names,
        saved.other_labels,
        types,
        to_round,
        fine,
        tuple(saved.zero_one),
        readings,
    )


def _result_of(saved: Result) -> SearchResult:
    return replace(SearchResult(**dict(saved)), history=tuple(map(Progress._make, saved.history)))


def _finite_or_none(value: float) -> float | None:
    return value if math.isfinite(value) else None


def splits_of(tree: Tree) -> dict[str, list[Any]]:
    """Returns a list for each property of a split, with an entry for every node."""
    return {
        "column": tree.feature.tolist(),
        "threshold": list(map(_finite_or_none, tree.threshold.tolist())),
        "levels": tree.levels.to_lists(),
        "missing_left": tree.missing_left.tolist(),
        "left": tree.left.tolist(),
        "right": tree.right.tolist(),
    }


def tree_of_splits(lists: Mapping[str, Sequence[Any]]) -> Tree:
    """The inverse of `splits_of`."""
    return Tree(
        feature=np.array(lists["column"], dtype=np.int32),
        threshold=np.array([-np.inf if value is None else value for value in lists["threshold"]]),
        levels=LevelLists.of(lists["levels"]),
        missing_left=np.array(lists["missing_left"], dtype=np.bool_),
        left=np.array(lists["left"], dtype=np.int32),
        right=np.array(lists["right"], dtype=np.int32),
    )
