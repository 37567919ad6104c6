"""From a tree of cuts to a classification tree, with the classes in each node counted."""

import numpy as np
from numpy.typing import NDArray

from certree.table.ranks import RankedTable
from certree.table.rules import CutTree, tree_of_rules
from certree.table.training_set import TrainingSet
from certree.tree import LEAF, ClassTree


def class_tree(
    cuts: CutTree, rows_by_leaf: NDArray[np.uint32], ranked: RankedTable, data: TrainingSet
) -> ClassTree:
    """The leaves of `cuts` come in the order of their rows."""
    class_rows = _class_totals(cuts, rows_by_leaf, data, None)
    weights = (
        class_rows
        if data.weights is None
        else _class_totals(cuts, rows_by_leaf, data, data.weights)
    )
    rules = tree_of_rules(
        cuts, rows_by_leaf, weights.sum(axis=1), ranked, data.values, data.columns
    )
    return ClassTree(
        **vars(rules),
        class_rows=class_rows.astype(np.int64),
        class_weights=weights,
        node_class=data.cheapest_classes(weights),
    ).in_reading_order()


def _class_totals(
    cuts: CutTree,
    rows_by_leaf: NDArray[np.uint32],
    data: TrainingSet,
    weights: NDArray[np.float64] | None,
) -> NDArray[np.float64]:
    n_nodes, n_classes = len(cuts.left), len(data.classes)
    leaves = np.flatnonzero(cuts.left == LEAF)
    leaf_of_row = np.empty(len(rows_by_leaf), dtype=np.intp)
    leaf_of_row[rows_by_leaf] = np.repeat(leaves, cuts.n_rows[leaves])
    totals = np.bincount(leaf_of_row * n_classes + data.labels, weights, n_nodes * n_classes)
    by_node = totals.astype(np.float64).reshape(n_nodes, n_classes)
    for splits in cuts.splits_from_the_bottom():
        by_node[splits] = by_node[cuts.left[splits]] + by_node[cuts.right[splits]]
    return by_node
