"""What a model file of the current version may hold."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from certree.columns import LEVEL_KEYS, MAX_LEVELS, Kind, LevelType
from certree.result import Status
from certree.tree import FEW_LEVELS, LEAF, MAX_CLASSES, MAX_DEPTH, MAX_TREES

FORMAT_VERSION = 6

_Index = Annotated[int, Field(ge=0, lt=2**31)]
_NonNegative = Annotated[float, Field(ge=0)]
_Depth = Annotated[int, Field(ge=1, le=MAX_DEPTH)]
_Levels = Annotated[list[_Index], Field(max_length=FEW_LEVELS - 1)]
_Link = Annotated[int, Field(ge=LEAF, lt=2**31)]
_Amount = Annotated[float, Field(ge=-1e150, le=1e150)]
_Float32 = Annotated[float, Field(ge=-3.4028235e38, le=3.4028235e38)]
_Scalar = bool | int | float | str
_Parameter = (
    _Scalar | list[_Scalar] | list[list[_Scalar]] | dict[str, list[str] | bool | int | None] | None
)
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
    level_type: LevelType | None
    has_missing: bool
    is_utc: bool
    has_many_levels: bool
    rare_levels: list[_Index]

    @model_validator(mode="after")
    def _check(self) -> Self:
        has_levels = self.kind in {"ordered", "category"}
        _require(has_levels or not self.levels, "it cannot have levels")
        _require(has_levels == (self.level_type is not None), "its kind and level type disagree")
        _require(self.kind == "category" or not self.rare_levels, "it cannot have rare levels")
        keys = map(LEVEL_KEYS[self.level_type or "text"], self.levels)
        try:
            _require(len(set(keys)) == len(self.levels), "a level is repeated")
        except OverflowError:
            raise ValueError("a level is out of range") from None
        return self


class _Columns(_Schema):
    count: Annotated[int, Field(ge=1, lt=2**31)]
    names: list[str] | None
    other_labels: list[str] | None
    types: list[_ColumnType]
    thresholds_to_round: list[tuple[_Index, list[_Float32]]]
    fine_thresholds: list[tuple[_Index, list[float]]]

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
    name: str | None = None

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
    levels: _Levels
    missing_left: bool
    left: _Index
    right: _Index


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
    statistics: dict[str, int | float]
    seconds: _NonNegative
    history: list[tuple[float, float, float]]

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require(self.lower_bound <= self.objective, "the lower bound exceeds the objective")
        is_closed = self.lower_bound == self.objective
        _require(is_closed or self.status != "optimal", "it says optimal, but a gap is open")
        return self


class _Outputs(_Schema):
    count: Annotated[int, Field(ge=1)]
    names: list[str] | None
    scale: _NonNegative
    rules: list[str]
    n_variables: int | None
    rows_breaking: list[_Index] | None

    @model_validator(mode="after")
    def _check(self) -> Self:
        names, counts = self.names, self.rows_breaking
        _require(names is None or len(names) == len(set(names)) == self.count, "the names disagree")
        _require(counts is None or len(counts) == len(self.rules), "the counts and rules disagree")
        return self


class ValueNodes(_Schema):
    """A list for each property of the nodes, since a forest has millions of them."""

    column: Annotated[list[_Link], Field(min_length=1)]
    threshold: list[float | None]
    levels: list[_Levels]
    missing_left: list[bool]
    left: list[_Link]
    right: list[_Link]
    rows: list[Annotated[int, Field(ge=1, lt=2**31)]]
    weight: list[Annotated[float, Field(gt=0, le=1e300)]]
    loss: list[Annotated[float, Field(ge=0, le=1e300)]]
    value: list[list[_Amount]]  # by target and node

    @model_validator(mode="after")
    def _check(self) -> Self:
        parts = [part for name, part in self if name != "value"] + self.value
        _require(set(map(len, parts)) == {len(self.column)}, "its lists differ in length")
        return self


class Header(BaseModel):
    """What every version of the format starts with. The task came with version 3."""

    format: Literal["certree"]
    version: Annotated[int, Field(strict=True, ge=1)]
    task: object = None


class _Document(Header, _Schema):
    estimator: str
    parameters: dict[str, _Parameter]
    columns: _Columns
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


class RegressorDocument(_Document):
    task: Literal["regression"]
    targets: _Outputs
    trees: Annotated[list[ValueNodes], Field(min_length=1, max_length=MAX_TREES)]
    cuts_solved: Annotated[int, Field(ge=0)]
    result: Result | None

    @model_validator(mode="after")
    def _check_targets(self) -> Self:
        counts = {len(tree.value) for tree in self.trees}
        _require(counts == {self.targets.count}, "a tree must have values for each target")
        return self


class ClassifierDocument(_Document):
    task: Literal["classification"]
    classes: _Classes
    nodes: Annotated[list[_Node], Field(min_length=1)]
    result: Result

    @model_validator(mode="after")
    def _check_classes(self) -> Self:
        for index, node in enumerate(self.nodes):
            _require(
                len(node.class_rows) == len(self.classes.values) and any(node.class_rows),
                f"node {index} must count rows for each class",
            )
        return self
