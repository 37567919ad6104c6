"""What a model file of the current version may hold."""

from itertools import pairwise
from typing import Annotated, Literal, Self, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field, Strict, model_validator

from certree.model.columns import LEVEL_KEYS, MAX_LEVELS, Case, Kind, LevelType
from certree.model.result import Status
from certree.model.tree import LEAF, MAX_CLASSES, MAX_COLUMNS, MAX_DEPTH, MAX_TREES
from certree.model_file.labels import LABEL_TYPES, labels_of

FORMAT_VERSION = 9

_Item = TypeVar("_Item")
# Checks stop at a list's first bad item, as reports on all would take more memory than the file.
_List: TypeAlias = Annotated[list[_Item], Field(fail_fast=True)]
_Tuple: TypeAlias = Annotated[tuple[_Item, ...], Field(strict=False, fail_fast=True)]
_Index = Annotated[int, Field(ge=0, lt=2**31)]
_NonNegative = Annotated[float, Field(ge=0)]
_Depth = Annotated[int, Field(ge=1, le=MAX_DEPTH)]
_Levels = Annotated[_List[_Index], Field(max_length=MAX_LEVELS)]
_Link = Annotated[int, Field(ge=LEAF, lt=2**31)]
_Float32 = Annotated[float, Field(ge=-3.4028235e38, le=3.4028235e38)]
# Pairs of a column's place and some of its thresholds. They are not strict, as JSON has no tuples.
_Thresholds: TypeAlias = _List[Annotated[tuple[_Index, _List[_Item]], Strict(False)]]
_Share = Annotated[float, Field(ge=0, le=1)]
_Drawn = Annotated[float, Field(ge=-1e200, le=1e200)]  # so that a chart's axis has a finite length
_Estimate = Annotated[tuple[float | None, float | None, float | None], Strict(False)]
_Band = Annotated[tuple[_Share, _Drawn, _Drawn, float | None, float | None], Strict(False)]
_Bar = Annotated[tuple[_Drawn, _Drawn, _Share], Strict(False)]
_Scalar = bool | int | float | str
_Parameter = (
    _Scalar | _List[_Scalar | _List[_Scalar]] | dict[str, _List[str] | bool | int | None] | None
)


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


class _Schema(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class _Reading(_Schema):
    missing: _Tuple[str] = ()
    missing_values: _Tuple[float] = ()
    unit: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    case: Case = None
    spellings: _Tuple[Annotated[tuple[str, str], Strict(False)]] = ()


class _ColumnType(_Schema):
    column: _Index
    kind: Kind
    levels: Annotated[_List[_Scalar], Field(max_length=MAX_LEVELS)]
    level_type: LevelType | None
    has_missing: bool
    is_utc: bool
    has_many_levels: bool
    rare_levels: _List[_Index]
    reading: _Reading

    @model_validator(mode="after")
    def _check(self) -> Self:
        has_levels = self.kind in {"ordered", "category"}
        _require(has_levels or not self.levels, "it cannot have levels")
        _require(has_levels == (self.level_type is not None), "its kind and level type disagree")
        _require(self.kind == "category" or not self.rare_levels, "it cannot have rare levels")
        spelt = {level for _, level in self.reading.spellings}
        _require(spelt <= set(self.levels), "a spelling is of no level")
        keys = map(LEVEL_KEYS[self.level_type or "text"], self.levels)
        try:
            _require(len(set(keys)) == len(self.levels), "a level is repeated")
        except OverflowError:
            raise ValueError("a level is out of range") from None
        return self


class _Columns(_Schema):
    count: Annotated[int, Field(ge=1, le=MAX_COLUMNS)]
    names: _List[str] | None
    other_labels: _List[str] | None
    types: _List[_ColumnType]
    thresholds_to_round: _Thresholds[_Float32]
    fine_thresholds: _Thresholds[float]
    zero_one: _List[_Index]
    target_readings: _List[Annotated[tuple[str, _Reading], Strict(False)]] = []

    @model_validator(mode="after")
    def _check(self) -> Self:
        for labels in (self.names, self.other_labels):
            _require(labels is None or len(labels) == self.count, "the count and names disagree")
        _require(len(set(self.names or ())) == len(self.names or ()), "a name is repeated")
        typed = {entry.column for entry in self.types if entry.column < self.count}
        _require(len(typed) == len(self.types), "a type is repeated or is for no column")
        _require(max(self.zero_one, default=0) < self.count, "zero_one lists an unknown column")
        return self


class _Classes(_Schema):
    type: Annotated[str, Field(pattern=LABEL_TYPES)]
    values: _List[bool] | _List[int] | _List[float] | _List[str]
    name: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require(len(self.values) <= MAX_CLASSES, f"there are over {MAX_CLASSES:,} classes")
        labels_of(self.type, self.values)
        _require(len(set(self.values)) == len(self.values), "a label is repeated")
        return self


class Split(_Schema):
    column: _Index
    threshold: float | None
    levels: _Levels
    missing_left: bool
    left: _Index
    right: _Index


class ClassNode(_Schema):
    classes: _List[_Index]
    class_rows: _List[_Index]
    class_weights: _List[float] | None
    predicts: _Index
    split: Split | None

    @model_validator(mode="after")
    def _check(self) -> Self:
        weights = self.class_rows if self.class_weights is None else self.class_weights
        is_even = len(self.classes) == len(self.class_rows) == len(weights)
        _require(is_even, "its lists differ in length")
        return self


class _Trial(_Schema):
    max_depth: _Depth | None
    complexity_cost: _NonNegative
    scores: _List[float | None]
    losses: _List[_NonNegative | None]
    leaves: _List[_Index]
    timed_out: _List[bool]


class _Resolved(_Schema):
    complexity_cost: _NonNegative | None = None
    min_samples_leaf: Annotated[int, Field(ge=1)] | None = None


class Result(_Schema):
    objective: _NonNegative
    lower_bound: _NonNegative
    status: Status
    statistics: dict[str, int | float]
    seconds: _NonNegative
    history: _List[Annotated[_List[float], Field(min_length=3, max_length=3)]]
    requirement_values: dict[str, _Share]
    free_objective: _NonNegative | None
    free_lower_bound: _NonNegative | None
    leaf_objective: _NonNegative | None
    leaf_lower_bound: _NonNegative | None

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require(self.lower_bound <= self.objective, "the lower bound exceeds the objective")
        is_closed = self.lower_bound == self.objective
        _require(is_closed or self.status != "optimal", "it says optimal, but a gap is open")
        for kind in ("free", "leaf"):
            own, bound = getattr(self, f"{kind}_objective"), getattr(self, f"{kind}_lower_bound")
            name = f"the {kind} objective"
            _require((own is None) == (bound is None), f"{name} and its bound go together")
            _require((bound or 0) <= (own or 0), f"the {kind} lower bound exceeds {name}")
        return self


class _ByRow(_Schema):
    exposure: _Index | None
    columns: _List[_Index]
    moving_rules: _List[_Index]
    uncounted_rules: _List[_Index]
    is_weighted: bool
    training_loss: _NonNegative | Literal["inf", "nan"]
    single_leaf_loss: _NonNegative | Literal["inf", "nan"]


class _Outputs(_Schema):
    count: Annotated[int, Field(ge=1)]
    names: _List[str] | None
    other_labels: _List[str] | None = None
    scale: _NonNegative
    rules: _List[str]
    n_variables: int | None
    rows_breaking: _List[_Index] | None
    by_row: _ByRow | None

    @model_validator(mode="after")
    def _check(self) -> Self:
        names, counts = self.names, self.rows_breaking
        _require(names is None or len(names) == len(set(names)) == self.count, "the names disagree")
        _require(len(self.other_labels or ()) in {0, self.count}, "the labels disagree")
        _require(counts is None or len(counts) == len(self.rules), "the counts and rules disagree")
        return self


class ValueNodes(_Schema):
    """A list for each property of the nodes, which is shorter than an object for each node."""

    column: Annotated[_List[_Link], Field(min_length=1)]
    threshold: _List[float | None]
    levels: _List[_Levels]
    missing_left: _List[bool]
    left: _List[_Link]
    right: _List[_Link]
    rows: _List[_Index]
    weight: _List[float]
    loss: _List[float]
    value: _List[_List[float]]  # by target and node

    @model_validator(mode="after")
    def _check(self) -> Self:
        parts = [part for name, part in self if name != "value"] + self.value
        _require(set(map(len, parts)) == {len(self.column)}, "its lists differ in length")
        return self


class SavedValidation(_Schema):
    rows: Annotated[int, Field(ge=1, lt=2**63)]
    is_weighted: bool
    metrics: dict[str, _Estimate]
    baseline: dict[str, float | None]
    notes: _List[str]
    leaf_rows: _List[_Index]
    observed_leaves: _List[_Index]
    leaf_figures: _List[_List[_Estimate]]
    calibration: Annotated[_List[Annotated[_List[_Band], Field(min_length=1)]], Field(min_length=1)]
    residuals: _List[Annotated[_List[_Bar], Field(min_length=1)]]
    requirement_values: dict[str, _Share | None]

    @model_validator(mode="after")
    def _check(self) -> Self:
        shape = [len(self.calibration)] * len(self.observed_leaves)
        _require(list(map(len, self.leaf_figures)) == shape, "its lists differ in length")
        is_known = max(self.observed_leaves, default=-1) < len(self.leaf_rows)
        _require(is_known, "it has figures of an unknown leaf")
        return self


class Header(BaseModel):
    """What every version of the format starts with. The task came with version 3."""

    format: Literal["certree"]
    version: Annotated[int, Field(strict=True, ge=1)]
    task: object = None


class _Document(Header, _Schema):
    estimator: str
    parameters: dict[str, _Parameter]
    resolved: _Resolved
    columns: _Columns
    trials: _List[_Trial]
    mostly_missing: _List[Annotated[tuple[_Index, _Index], Strict(False)]] = []
    validation: SavedValidation | None = None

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
    """In the compact form `trees` is None."""

    task: Literal["regression"]
    targets: _Outputs
    trees: Annotated[_List[ValueNodes], Field(min_length=1, max_length=MAX_TREES)] | None
    cuts_solved: Annotated[int, Field(ge=0)]
    result: Result | None


class ClassifierDocument(_Document):
    """In the compact form `nodes` is None."""

    task: Literal["classification"]
    classes: _Classes
    nodes: Annotated[_List[ClassNode], Field(min_length=1)] | None
    result: Result


class PolicyDocument(_Document):
    """`takes` and `regrets` are by node. In the compact form `trees` is None."""

    task: Literal["policy"]
    actions: _Classes
    trees: Annotated[_List[ValueNodes], Field(min_length=1)] | None
    takes: _List[_Index]
    regrets: _List[Annotated[_List[Annotated[_Drawn, Field(ge=0)]], Field(min_length=2)]]
    result: Result


class _Steps(_Schema):
    times: Annotated[_List[_NonNegative], Field(min_length=1)]
    values: _List[Annotated[_Drawn, Field(ge=0)]]

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require(len(self.times) == len(self.values), "its lists differ in length")
        _require(all(a < b for a, b in pairwise(self.times)), "its times do not rise")
        return self


class SurvivalDocument(RegressorDocument):
    task: Literal["survival"]  # type: ignore[assignment]
    outcome_names: Annotated[_List[str], Field(min_length=2, max_length=2)]
    has_weights: bool
    loss_scale: Annotated[_Drawn, Field(gt=0)]
    hazard: _Steps
    curves: _List[_Steps]  # by leaf


Document: TypeAlias = ClassifierDocument | RegressorDocument | PolicyDocument
