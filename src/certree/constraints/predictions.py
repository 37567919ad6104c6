"""A regression model's whole predictions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.constraints.conditions import Floats
from certree.constraints.row_step import RowStep
from certree.constraints.rules import rules_of
from certree.model.predictor import Values


def step_of(predictor: Values) -> RowStep:
    return RowStep(rules_of(predictor), predictor.is_forest)


def predictions(
    predictor: Values, values: NDArray[np.floating[Any]], leaves: NDArray[np.int64] | None = None
) -> Floats:
    """By row and target. `values` are the rows as trees see them, and `leaves` are theirs in the
    first tree, if those are known."""
    first, *others = predictor.trees
    outputs = first.node_value.take(first.apply(values) if leaves is None else leaves, axis=0)
    if others:
        # Summed as steps from the first tree, so that trees which agree keep their exact value.
        steps = np.zeros_like(outputs)
        for tree in others:
            steps += tree.node_value[tree.apply(values)] - outputs
        outputs += steps / len(predictor.trees)
    is_final = not (predictor.is_forest or predictor.outputs.by_row)
    return outputs if is_final else step_of(predictor).predict(outputs, values)


def single_leaf_predictions(predictor: Values, values: NDArray[np.floating[Any]]) -> Floats:
    """The same if no tree had a split. It is one line for all the rows, unless they differ."""
    root = np.mean([tree.node_value[0] for tree in predictor.trees], axis=0)
    if predictor.outputs.by_row is None:
        return np.asarray(root)
    return step_of(predictor).predict(np.tile(root, (len(values), 1)), values)
