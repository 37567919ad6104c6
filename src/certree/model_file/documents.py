"""Between a fitted model and its document."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.columns import Columns, ColumnType
from certree.model_file.schema import FORMAT_VERSION, Document, Result, Split
from certree.result import Progress, SearchResult
from certree.tree import FEW_LEVELS, LEAF, NO_LEVEL, Tree
from certree.trials import Trial


@dataclass(frozen=True)
class SavedModel:
    estimator: str
    parameters: dict[str, Any]
    columns: Columns
    classes: NDArray[Any]
    tree: Tree
    result: SearchResult
    trials: list[Trial] = field(default_factory=list)


def to_document(model: SavedModel) -> dict[str, Any]:
    types = [
        {"column": index} | vars(entry) for index, entry in sorted(model.columns.types.items())
    ]
    return {
        "format": "certree",
        "version": FORMAT_VERSION,
        "estimator": model.estimator,
        "parameters": model.parameters,
        "columns": vars(model.columns) | {"types": types},
        "classes": {
            "type": "str" if model.classes.dtype.kind == "U" else model.classes.dtype.name,
            "values": model.classes.tolist(),
        },
        "nodes": _nodes_of(model.tree),
        "result": {name: getattr(model.result, name) for name in Result.model_fields},
        "trials": [
            vars(trial) | {"scores": list(map(_finite_or_none, trial.scores))}
            for trial in model.trials
        ],
    }


def from_document(document: Document) -> SavedModel:
    types = {
        entry.column: ColumnType(entry.kind, tuple(entry.levels), entry.has_missing, entry.is_utc)
        for entry in document.columns.types
    }
    history = tuple(map(Progress._make, document.result.history))
    return SavedModel(
        estimator=document.estimator,
        parameters=document.parameters,
        columns=replace(Columns(**dict(document.columns)), types=types),
        classes=document.classes.to_array(),
        tree=_tree_of(document),
        result=replace(SearchResult(**dict(document.result)), history=history),
        trials=[
            Trial(**dict(trial) | {"scores": np.array(trial.scores, dtype=float).tolist()})
            for trial in document.trials
        ],
    )


def _finite_or_none(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _nodes_of(tree: Tree) -> list[dict[str, Any]]:
    is_weighted = tree.is_weighted
    return [
        {
            "class_rows": tree.class_rows[node].tolist(),
            "class_weights": tree.class_weights[node].tolist() if is_weighted else None,
            "predicts": int(tree.node_class[node]),
            "split": None
            if column == LEAF
            else {
                "column": column,
                "threshold": _finite_or_none(float(tree.threshold[node])),
                "levels": tree.named_levels(node),
                "missing_left": bool(tree.missing_left[node]),
                "left": int(tree.left[node]),
                "right": int(tree.right[node]),
            },
        }
        for node, column in enumerate(tree.feature.tolist())
    ]


def _tree_of(document: Document) -> Tree:
    leaf = Split.model_construct(
        column=LEAF, threshold=None, levels=[], missing_left=False, left=LEAF, right=LEAF
    )
    nodes = document.nodes
    splits = [node.split or leaf for node in nodes]
    padding = [NO_LEVEL] * (FEW_LEVELS - 1)
    return Tree(
        feature=np.array([split.column for split in splits], dtype=np.int32),
        threshold=np.array([-np.inf if s.threshold is None else s.threshold for s in splits]),
        levels=np.array([s.levels + padding[len(s.levels) :] for s in splits], dtype=np.int32),
        missing_left=np.array([split.missing_left for split in splits]),
        left=np.array([split.left for split in splits], dtype=np.int32),
        right=np.array([split.right for split in splits], dtype=np.int32),
        class_rows=np.array([node.class_rows for node in nodes], dtype=np.int64),
        class_weights=np.array([node.class_weights or node.class_rows for node in nodes], float),
        node_class=np.array([node.predicts for node in nodes], dtype=np.intp),
    )
