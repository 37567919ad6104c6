"""From a tree of cuts to a classification tree, with the classes in each node counted."""

import numpy as np
from numpy.typing import NDArray

from certree.model.tree import LEAF, ClassCounts, ClassTree, Tree
from certree.table.from_cuts import CutTree, tree_from_cuts
from certree.table.ranks import RankedTable
from certree.table.training_set import TrainingSet

# Up to this many possible keys, a counter for each is quicker than sorting even a few keys.
_FEW_KEYS = 4096


def class_tree(
    cuts: CutTree,
    rows_by_leaf: NDArray[np.uint32],
    ranked: RankedTable,
    data: TrainingSet,
    tests: Tree | None = None,
) -> ClassTree:
    """The leaves of `cuts` come in the order of their rows. `tests` stands in for the tests that
    `tree_from_cuts` would make."""
    counts = _class_counts(cuts, rows_by_leaf, data)
    weight = counts.sum_by_node(counts.weight)
    tests = tests or tree_from_cuts(cuts, rows_by_leaf, weight, ranked, data.values, data.columns)
    tree = ClassTree(**vars(tests), counts=counts, node_class=data.cheapest_classes(counts))
    return tree.in_reading_order()


def _class_counts(
    cuts: CutTree, rows_by_leaf: NDArray[np.uint32], data: TrainingSet
) -> ClassCounts:
    """Counts the classes in the leaves, and adds each count to every node above its leaf.

    A node and a class make the key `node * n_classes + class`.
    """
    n_nodes, n_classes = len(cuts.left), len(data.classes)
    is_leaf = cuts.left == LEAF
    leaves, splits = is_leaf.nonzero()[0], (~is_leaf).nonzero()[0]
    leaf_of_row = np.empty(len(rows_by_leaf), dtype=np.intp)
    leaf_of_row[rows_by_leaf] = leaves.repeat(cuts.n_rows[leaves])
    keys, rows, weight = _totals_by_key(
        leaf_of_row * n_classes + data.labels, n_nodes * n_classes, None, data.weights
    )

    parent = np.zeros(n_nodes, dtype=np.intp)
    parent[cuts.left[splits]] = parent[cuts.right[splits]] = splits
    nodes, labels = np.divmod(keys, n_classes)
    nodes_by_step, entries_by_step = [nodes], [np.arange(len(keys))]
    while len(below_root := nodes_by_step[-1].nonzero()[0]):
        nodes_by_step.append(parent[nodes_by_step[-1][below_root]])
        entries_by_step.append(entries_by_step[-1][below_root])
    entries = np.concatenate(entries_by_step)
    keys = np.concatenate(nodes_by_step) * n_classes + labels[entries]
    keys, rows, weight = _totals_by_key(keys, n_nodes * n_classes, rows[entries], weight[entries])
    return ClassCounts(n_nodes, n_classes, *np.divmod(keys, n_classes), rows, weight)


def _totals_by_key(
    keys: NDArray[np.intp],
    n_possible: int,
    rows: NDArray[np.int64] | None,
    weights: NDArray[np.float64] | None,
) -> tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.float64]]:
    """The distinct keys in order, with their rows and weight. None stands for one each."""
    if n_possible <= max(_FEW_KEYS, len(keys)):
        candidates, places = np.arange(n_possible), keys
    else:
        candidates, places = np.unique(keys, return_inverse=True)
    total_rows = np.bincount(places, rows)
    total_weight = total_rows if weights is None else np.bincount(places, weights)
    found = total_rows.nonzero()[0]
    return candidates[found], total_rows[found].astype(np.int64), total_weight[found].astype(float)
