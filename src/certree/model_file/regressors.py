"""Between a fitted regressor and its document."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from certree.model.columns import Columns
from certree.model.fit_record import FitRecord
from certree.model.outputs import ByRow, Outputs
from certree.model.predictor import Values
from certree.model.tree import ValueTree
from certree.model_file.checks import check_value_tree
from certree.model_file.parts import columns_of, splits_of, tree_of_splits
from certree.model_file.schema import RegressorDocument, ValueNodes

_LOSSES = "training_loss", "single_leaf_loss"


def regressor_fields(predictor: Values, record: FitRecord, *, with_nodes: bool) -> dict[str, Any]:
    outputs = predictor.outputs
    return {
        "task": "regression",
        "targets": vars(outputs) | {"by_row": outputs.by_row and _by_row_fields(outputs.by_row)},
        "cuts_solved": record.cuts_solved,
        "trees": list(map(nodes_of, predictor.trees)) if with_nodes else None,
    }


def values_of(document: RegressorDocument, trees: Sequence[ValueTree]) -> Values:
    columns = columns_of(document)
    trees = value_trees(document.trees, trees, columns, document.targets.count)
    outputs = Outputs(**dict(document.targets))
    if (saved := document.targets.by_row) is not None:
        losses: dict[str, Any] = {name: float(getattr(saved, name)) for name in _LOSSES}
        outputs = replace(outputs, by_row=ByRow(**dict(saved) | losses))
    return Values(trees=trees, columns=columns, outputs=outputs)


def value_trees(
    listed: list[ValueNodes] | None, compact: Sequence[ValueTree], columns: Columns, n_targets: int
) -> list[ValueTree]:
    """`compact` come from the arrays of that form, and are empty for plain JSON."""
    if bool(compact) == bool(listed):
        raise ValueError("it must hold trees, either as lists or in the compact form")
    trees = list(compact or map(_tree_of, listed or ()))
    for tree in trees:
        if tree.node_value.shape != (len(tree.feature), n_targets):
            raise ValueError("a tree must have values for each target")
        check_value_tree(tree, columns)
    return trees


def _by_row_fields(by_row: ByRow) -> dict[str, Any]:
    """JSON has no number for a loss that is infinite, or was not measured."""
    own = vars(by_row)
    return own | {name: str(own[name]) for name in _LOSSES if not math.isfinite(own[name])}


def nodes_of(tree: ValueTree) -> dict[str, Any]:
    return splits_of(tree) | {
        "rows": tree.node_rows.tolist(),
        "weight": tree.node_weight.tolist(),
        "loss": tree.node_loss.tolist(),
        "value": tree.node_value.T.tolist(),
    }


def _tree_of(nodes: ValueNodes) -> ValueTree:
    return ValueTree(
        **vars(tree_of_splits(dict(nodes))),
        node_rows=np.array(nodes.rows, dtype=np.int64),
        node_weight=np.array(nodes.weight),
        node_value=np.array(nodes.value).T.copy(),
        node_loss=np.array(nodes.loss),
    )
