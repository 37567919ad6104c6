"""What a model file of the current version may hold."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from certree.columns import MAX_LEVELS, Kind
from certree.result import Status
from certree.tree import FEW_LEVELS, MAX_CLASSES, MAX_DEPTH

FORMAT_VERSION = 2

_Index = Annotated[int, Field(ge=0, lt=2**31)]
_NonNegative = Annotated[float, Field(ge=0)]
_Depth = Annotated[int, Field(ge=1, le=MAX_DEPTH)]
_Scalar = bool | int | float | str
_LabelType = Literal[
    "bool", "str", "object",
    "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
    "float16", "float32", "float64",
]  # fmt: skip


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


class _Schema(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class _ColumnType(_Schema):
    column: _Index
    kind: Kind
    levels: Annotated[list[_Scalar], Field(max_length=MAX_LEVELS)]
    has_missing: bool
    is_utc: bool

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require(len(set(self.levels)) == len(self.levels), "a level is repeated")
        _require(self.kind in {"ordered", "category"} or not self.levels, "it cannot have levels")
        return self

    def allows(self, split: "Split") -> bool:
        if split.threshold is None:
            known = range(len(self.levels) if self.kind == "category" else 0)
            return all(level in known for level in split.levels)
        if self.kind == "ordered":
            return split.threshold in range(len(self.levels) - 1)
        if self.kind == "boolean":
            return 0 <= split.threshold < 1
        return self.kind == "number" or (self.kind == "date" and abs(split.threshold) < 2**63)


_PLAIN_NUMBER = _ColumnType(column=0, kind="number", levels=[], has_missing=False, is_utc=False)


class _Columns(_Schema):
    count: Annotated[int, Field(ge=1, lt=2**31)]
    names: list[str] | None
    other_labels: list[str] | None
    types: list[_ColumnType]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for labels in (self.names, self.other_labels):
            _require(labels is None or len(labels) == self.count, "the count and names disagree")
        _require(len(set(self.names or ())) == len(self.names or ()), "a name is repeated")
        typed = {entry.column for entry in self.types if entry.column < self.count}
        _require(len(typed) == len(self.types), "a type is repeated or is for no column")
        return self


class _Classes(_Schema):
    type: _LabelType
    values: list[bool] | list[int] | list[float] | list[str]

    def to_array(self) -> NDArray[Any]:
        return np.array(self.values, dtype=self.type)

    @model_validator(mode="after")
    def _check(self) -> Self:
        try:
            fits = self.to_array().tolist() == self.values
        except (OverflowError, ValueError):
            fits = False
        _require(len(self.values) <= MAX_CLASSES, f"there are over {MAX_CLASSES:,} classes")
        _require(fits, f"the labels are not of type {self.type}")
        _require(len(set(self.values)) == len(self.values), "a label is repeated")
        return self


class Split(_Schema):
    column: _Index
    threshold: float | None
    levels: Annotated[list[_Index], Field(max_length=FEW_LEVELS - 1)]
    missing_left: bool
    left: _Index
    right: _Index

    @model_validator(mode="after")
    def _check(self) -> Self:
        has_threshold = self.threshold is not None
        _require(not (has_threshold and self.levels), "it has both a threshold and levels")
        _require(has_threshold or self.levels or self.missing_left, "it sends nothing left")
        return self


class _Node(_Schema):
    class_rows: list[_Index]
    class_weights: list[Annotated[float, Field(ge=0, le=1e300)]] | None
    predicts: _Index
    split: Split | None

    @model_validator(mode="after")
    def _check(self) -> Self:
        weights = self.class_rows if self.class_weights is None else self.class_weights
        is_weighed = [weight > 0 for weight in weights] == [rows > 0 for rows in self.class_rows]
        _require(is_weighed, "its weights and rows disagree")
        _require(self.predicts < len(self.class_rows), "it predicts an unknown class")
        return self


class _Trial(_Schema):
    max_depth: _Depth
    complexity_cost: _NonNegative
    scores: list[float | None]
    losses: list[_NonNegative]
    leaves: list[_Index]
    timed_out: list[bool]


class Result(_Schema):
    objective: _NonNegative
    lower_bound: _NonNegative
    status: Status
    statistics: dict[str, int]
    seconds: _NonNegative
    history: list[tuple[float, float, float]]

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require(self.lower_bound <= self.objective, "the lower bound exceeds the objective")
        is_closed = self.lower_bound == self.objective
        _require(is_closed or self.status != "optimal", "it says optimal, but a gap is open")
        return self


class Header(BaseModel):
    """What every version of the format starts with."""

    format: Literal["certree"]
    version: Annotated[int, Field(strict=True, ge=1)]


class Document(Header, _Schema):
    estimator: str
    parameters: dict[str, _Scalar | list[_Scalar] | list[list[_Scalar]] | None]
    columns: _Columns
    classes: _Classes
    nodes: Annotated[list[_Node], Field(min_length=1)]
    result: Result
    trials: list[_Trial]

    @model_validator(mode="after")
    def _check_trials(self) -> Self:
        n_folds = {
            len(by_fold)
            for trial in self.trials
            for by_fold in (trial.scores, trial.losses, trial.leaves, trial.timed_out)
        }
        _require(len(n_folds) <= 1 and 0 not in n_folds, "the trials disagree about the folds")
        return self

    @model_validator(mode="after")
    def _check_tree(self) -> Self:
        depth_of = {0: 0}
        types = {entry.column: entry for entry in self.columns.types}
        for index, node in enumerate(self.nodes):
            _require(index in depth_of, f"no earlier node leads to node {index}")
            _require(depth_of[index] <= MAX_DEPTH, f"the tree is over {MAX_DEPTH} levels deep")
            _require(
                len(node.class_rows) == len(self.classes.values) and any(node.class_rows),
                f"node {index} must count rows for each class",
            )
            if (split := node.split) is None:
                continue
            _require(split.column < self.columns.count, f"node {index} uses an unknown column")
            _require(
                types.get(split.column, _PLAIN_NUMBER).allows(split),
                f"the rule of node {index} does not fit the type of its column",
            )
            for child in (split.left, split.right):
                is_new = child < len(self.nodes) and child not in depth_of
                _require(is_new, f"node {index} cannot have node {child} as a child")
                depth_of[child] = depth_of[index] + 1
            sides = zip(
                self.nodes[split.left].class_rows, self.nodes[split.right].class_rows, strict=False
            )
            _require(
                [left + right for left, right in sides] == node.class_rows,
                f"the rows of node {index} and its children do not add up",
            )
        return self
