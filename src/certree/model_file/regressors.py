"""Between a fitted regressor and its document."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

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
from certree.model_file.schema import RegressorDocument, Split, ValueNodes
from certree.outputs import Outputs
from certree.result import SearchResult
from certree.table.disclosure import without_private_levels
from certree.tree import ValueTree
from certree.trials import Trial


@dataclass(frozen=True)
class SavedRegressor:
    estimator: str
    parameters: dict[str, Any]
    columns: Columns
    outputs: Outputs
    trees: list[ValueTree]
    cuts_solved: int = 0
    result: SearchResult | None = None
    trials: list[Trial] = field(default_factory=list)

    def without_private_levels(self) -> Self:
        columns, trees = without_private_levels(self.columns, self.trees)
        return replace(self, columns=columns, trees=trees)

    def to_document(self) -> dict[str, Any]:
        return heading("regression", self.estimator, self.parameters, self.columns) | {
            "targets": vars(self.outputs),
            "cuts_solved": self.cuts_solved,
            "result": self.result and fields_of(self.result),
            "trials": list(map(trial_fields, self.trials)),
            "trees": list(map(_nodes_of, self.trees)),
        }


def regressor_of(document: RegressorDocument) -> SavedRegressor:
    columns, trees = columns_of(document), list(map(_tree_of, document.trees))
    for tree in trees:
        check_tree(tree, tree.node_rows[:, np.newaxis], columns)
    return SavedRegressor(
        estimator=document.estimator,
        parameters=document.parameters,
        columns=columns,
        outputs=Outputs(**dict(document.targets)),
        trees=trees,
        cuts_solved=document.cuts_solved,
        result=None if document.result is None else result_of(document.result),
        trials=trials_of(document),
    )


def _nodes_of(tree: ValueTree) -> dict[str, Any]:
    return splits_of(tree) | {
        "rows": tree.node_rows.tolist(),
        "weight": tree.node_weight.tolist(),
        "loss": tree.node_loss.tolist(),
        "value": tree.node_value.T.tolist(),
    }


def _tree_of(nodes: ValueNodes) -> ValueTree:
    return ValueTree(
        **vars(tree_of_splits(**{name: getattr(nodes, name) for name in Split.model_fields})),
        node_rows=np.array(nodes.rows, dtype=np.int64),
        node_weight=np.array(nodes.weight),
        node_value=np.array(nodes.value).T.copy(),
        node_loss=np.array(nodes.loss),
    )
