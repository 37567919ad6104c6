"""Between a fitted regressor and its document."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from certree.model.columns import Columns
from certree.model.outputs import Outputs
from certree.model.result import SearchResult
from certree.model.tree import ValueTree
from certree.model.trials import Trial
from certree.model_file.checks import check_value_tree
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
from certree.table.disclosure import without_private_levels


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

    @property
    def size(self) -> int:
        """The number of predicted values in all nodes."""
        return sum(tree.node_value.size for tree in self.trees)

    def to_document(self, *, with_nodes: bool) -> dict[str, Any]:
        return heading("regression", self.estimator, self.parameters, self.columns) | {
            "targets": vars(self.outputs),
            "cuts_solved": self.cuts_solved,
            "result": self.result and fields_of(self.result),
            "trials": list(map(trial_fields, self.trials)),
            "trees": list(map(_nodes_of, self.trees)) if with_nodes else None,
        }


def regressor_of(document: RegressorDocument, trees: Sequence[ValueTree]) -> SavedRegressor:
    """`trees` are those that the file holds outside its document."""
    if bool(trees) == bool(document.trees):
        raise ValueError("it must hold trees, either as lists or in the compact form")
    columns, trees = columns_of(document), list(trees or map(_tree_of, document.trees or ()))
    for tree in trees:
        if tree.node_value.shape != (len(tree.feature), document.targets.count):
            raise ValueError("a tree must have values for each target")
        check_value_tree(tree, columns)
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
