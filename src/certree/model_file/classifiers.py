"""Between a fitted classifier and its document."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from certree.columns import Columns
from certree.model_file.checks import check_tree
from certree.model_file.parts import (
    columns_of,
    fields_of,
    heading,
    result_of,
    splits_of,
    tree_of_splits,
    trial_fields,
    trials_of,
)
from certree.model_file.schema import ClassifierDocument, Split
from certree.result import SearchResult
from certree.table.disclosure import without_private_levels
from certree.tree import LEAF, MAX_DEPTH, ClassTree
from certree.trials import Trial


@dataclass(frozen=True)
class SavedClassifier:
    estimator: str
    parameters: dict[str, Any]
    columns: Columns
    classes: NDArray[Any]
    target_name: str | None
    tree: ClassTree
    result: SearchResult
    trials: list[Trial] = field(default_factory=list)

    def without_private_levels(self) -> Self:
        columns, [tree] = without_private_levels(self.columns, [self.tree])
        return replace(self, columns=columns, tree=tree)

    def to_document(self) -> dict[str, Any]:
        return heading("classification", self.estimator, self.parameters, self.columns) | {
            "classes": {
                "type": "str" if self.classes.dtype.kind == "U" else self.classes.dtype.name,
                "values": self.classes.tolist(),
                "name": self.target_name,
            },
            "nodes": _nodes_of(self.tree),
            "result": fields_of(self.result),
            "trials": list(map(trial_fields, self.trials)),
        }


def classifier_of(document: ClassifierDocument) -> SavedClassifier:
    columns, tree = columns_of(document), _tree_of(document)
    check_tree(tree, tree.class_rows, columns)
    if tree.depth > MAX_DEPTH:
        raise ValueError(f"the tree is over {MAX_DEPTH} levels deep")
    return SavedClassifier(
        estimator=document.estimator,
        parameters=document.parameters,
        columns=columns,
        classes=document.classes.to_array(),
        target_name=document.classes.name,
        tree=tree,
        result=result_of(document.result),
        trials=trials_of(document),
    )


def _nodes_of(tree: ClassTree) -> list[dict[str, Any]]:
    is_weighted, splits = tree.is_weighted, splits_of(tree)
    return [
        {
            "class_rows": tree.class_rows[node].tolist(),
            "class_weights": tree.class_weights[node].tolist() if is_weighted else None,
            "predicts": int(tree.node_class[node]),
            "split": None if column == LEAF else {name: own[node] for name, own in splits.items()},
        }
        for node, column in enumerate(tree.feature.tolist())
    ]


def _tree_of(document: ClassifierDocument) -> ClassTree:
    leaf = Split.model_construct(
        column=LEAF, threshold=None, levels=[], missing_left=False, left=LEAF, right=LEAF
    )
    nodes = document.nodes
    splits = [node.split or leaf for node in nodes]
    lists = {name: [getattr(split, name) for split in splits] for name in Split.model_fields}
    return ClassTree(
        **vars(tree_of_splits(**lists)),
        class_rows=np.array([node.class_rows for node in nodes], dtype=np.int64),
        class_weights=np.array([node.class_weights or node.class_rows for node in nodes], float),
        node_class=np.array([node.predicts for node in nodes], dtype=np.intp),
    )
