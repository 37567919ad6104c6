"""The model file: versioned JSON that holds data only."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from certree.errors import ModelFileError
from certree.files import write_atomically
from certree.result import Progress, SearchResult, Status
from certree.tree import LEAF, MAX_DEPTH, Tree

FORMAT_VERSION = 1
MAX_FILE_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Columns:
    """The training table's columns."""

    count: int
    names: list[str] | None = None
    # Frames may label columns with numbers, which scikit-learn does not take for names.
    other_labels: list[str] | None = None


@dataclass(frozen=True)
class SavedModel:
    estimator: str
    parameters: dict[str, Any]
    columns: Columns
    classes: NDArray[Any]
    tree: Tree
    result: SearchResult


_Index = Annotated[int, Field(ge=0, lt=2**31)]
_NonNegative = Annotated[float, Field(ge=0)]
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


class _Columns(_Schema):
    count: Annotated[int, Field(ge=1, lt=2**31)]
    names: list[str] | None
    other_labels: list[str] | None

    @model_validator(mode="after")
    def _check(self) -> Self:
        for labels in (self.names, self.other_labels):
            _require(labels is None or len(labels) == self.count, "the count and names disagree")
        _require(len(set(self.names or ())) == len(self.names or ()), "a name is repeated")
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
        _require(fits, f"the labels are not of type {self.type}")
        _require(len(set(self.values)) == len(self.values), "a label is repeated")
        return self


class _Split(_Schema):
    column: _Index
    threshold: float
    left: _Index
    right: _Index


class _Node(_Schema):
    class_rows: list[_Index]
    split: _Split | None


class _Result(_Schema):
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


class _Header(BaseModel):
    """What every version of the format starts with."""

    format: Literal["certree"]
    version: Annotated[int, Field(strict=True, ge=1)]


class _Document(_Header, _Schema):
    estimator: str
    parameters: dict[str, bool | int | float | None]
    columns: _Columns
    classes: _Classes
    nodes: Annotated[list[_Node], Field(min_length=1)]
    result: _Result

    @model_validator(mode="after")
    def _check_tree(self) -> Self:
        depth_of = {0: 0}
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


def write_model(path: str | os.PathLike[str], model: SavedModel) -> None:
    tree, result = model.tree, model.result
    splits = zip(
        *(part.tolist() for part in (tree.feature, tree.threshold, tree.left, tree.right)),
        strict=True,
    )
    document = {
        "format": "certree",
        "version": FORMAT_VERSION,
        "estimator": model.estimator,
        "parameters": model.parameters,
        "columns": vars(model.columns),
        "classes": {
            "type": "str" if model.classes.dtype.kind == "U" else model.classes.dtype.name,
            "values": model.classes.tolist(),
        },
        "nodes": [
            {
                "class_rows": class_rows,
                "split": None
                if split[0] == LEAF
                else dict(zip(_Split.model_fields, split, strict=True)),
            }
            for class_rows, split in zip(tree.class_rows.tolist(), splits, strict=True)
        ],
        "result": {name: getattr(result, name) for name in _Result.model_fields},
    }
    text = json.dumps(document, default=str) + "\n"
    try:
        _parse(text.encode())
    except ModelFileError as error:
        raise ValueError(f"this model cannot be saved, as its file {error}") from None
    write_atomically(path, text)


def read_model(path: str | os.PathLike[str]) -> SavedModel:
    with Path(path).open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    try:
        document = _parse(content)
    except ModelFileError as error:
        raise ModelFileError(f"{os.fspath(path)} {error}") from None

    leaf = _Split.model_construct(column=LEAF, threshold=0.0, left=LEAF, right=LEAF)
    splits = [node.split or leaf for node in document.nodes]
    result = dict(document.result)
    result["history"] = tuple(map(Progress._make, document.result.history))
    return SavedModel(
        estimator=document.estimator,
        parameters=document.parameters,
        columns=Columns(**dict(document.columns)),
        classes=document.classes.to_array(),
        tree=Tree(
            feature=np.array([split.column for split in splits], dtype=np.int32),
            threshold=np.array([split.threshold for split in splits], dtype=np.float64),
            left=np.array([split.left for split in splits], dtype=np.int32),
            right=np.array([split.right for split in splits], dtype=np.int32),
            class_rows=np.array([node.class_rows for node in document.nodes], dtype=np.int64),
        ),
        result=SearchResult(**result),
    )


def _parse(content: bytes) -> _Document:
    """Errors read on from the file's name."""
    if len(content) > MAX_FILE_BYTES:
        raise ModelFileError(f"is over the limit of {MAX_FILE_BYTES // 2**20} MB for a model")
    try:
        text = content.decode("utf-8-sig")
        version = _Header.model_validate_json(text).version
    except UnicodeDecodeError:
        raise ModelFileError("is damaged or is not a certree model: it is not UTF-8 text") from None
    except ValidationError as error:
        raise ModelFileError(f"is damaged or is not a certree model: {_first(error)}") from None
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"has format version {version}, which is newer than this release reads "
            f"({FORMAT_VERSION}); upgrade certree"
        )
    try:
        return _Document.model_validate_json(text)
    except ValidationError as error:
        raise ModelFileError(f"is damaged: {_first(error)}") from None


def _first(error: ValidationError) -> str:
    first = error.errors(include_input=False)[0]
    place = ".".join(map(str, first["loc"]))
    complaint = first["msg"].removeprefix("Value error, ")
    return f"{place}: {complaint}" if place else complaint
