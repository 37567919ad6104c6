"""A tree as a few flat arrays, without the figures that follow exactly from the others.

The nodes are in reading order: a split, then its left subtree, then its right one. Which nodes
are leaves therefore gives the whole shape, and the leaves' rows give those of every split.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree.model.columns import MAX_LEVELS
from certree.model.level_lists import LevelLists
from certree.model.tree import LEAF, ClassCounts, ClassTree, Tree, ValueTree

Arrays = Mapping[str, NDArray[Any]]

_SPLIT_ARRAYS = "column", "threshold", "missing_left", "n_levels", "levels"
CLASS_ARRAYS = *_SPLIT_ARRAYS, "predicts", "n_classes", "classes", "class_rows", "class_weights"
VALUE_ARRAYS = *_SPLIT_ARRAYS, "rows", "weight", "has_loss", "loss", "value"


class _Shape(NamedTuple):
    is_leaf: NDArray[np.bool_]
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    last: NDArray[np.intp]  # the last node of each node's subtree

    def totals(self, by_leaf: NDArray[Any]) -> NDArray[Any]:
        """Returns, for each node, the sum over the leaves of its subtree."""
        own = np.zeros(len(self.is_leaf), dtype=by_leaf.dtype)
        own[self.is_leaf] = by_leaf
        # A sum that overflows gives a total that is refused later.
        with np.errstate(over="ignore", invalid="ignore"):
            running = own.cumsum()
            return np.asarray(running[self.last] - running + own)


def _shape_of(column: NDArray[np.int32]) -> _Shape:
    """Rebuilds the links between the nodes from which of them are leaves.

    `pending` counts the right subtrees that are still to come at each node. A split's right child
    is the next node with the same count, and its subtree ends at the next leaf with that count.
    """
    is_leaf, nodes = column == LEAF, np.arange(len(column), dtype=np.int32)
    steps = np.where(is_leaf, -1, 1)
    pending = steps.cumsum() - steps
    if steps.sum() != -1 or pending.min() < 0:
        raise ValueError("its leaves and splits do not form a tree")
    # NumPy sorts narrow integers in linear time.
    order = pending.astype(np.min_scalar_type(pending.max())).argsort(kind="stable")
    following, last = np.full_like(nodes, LEAF), np.empty_like(order)
    following[order[:-1]] = order[1:]
    ends = is_leaf[order]
    last[order] = order[ends][ends.cumsum() - ends]
    left, right = (np.where(is_leaf, LEAF, child) for child in (nodes + 1, following))
    return _Shape(is_leaf, left, right, last)


def is_in_reading_order(tree: Tree) -> bool:
    """Every fitted tree is in reading order, but one from an edited file may not be."""
    shape = _shape_of(tree.feature)
    return np.array_equal(shape.left, tree.left) and np.array_equal(shape.right, tree.right)


def arrays_of(tree: ClassTree | ValueTree) -> Arrays:
    splits = tree.splits
    levels = tree.levels[splits]
    arrays: dict[str, NDArray[Any]] = {
        "column": tree.feature,
        "threshold": tree.threshold[splits],
        "missing_left": tree.missing_left[splits],
        "n_levels": levels.sizes,
        "levels": levels.places,
    }
    return arrays | (_class_arrays(tree) if isinstance(tree, ClassTree) else _value_arrays(tree))


def _class_arrays(tree: ClassTree) -> dict[str, NDArray[Any]]:
    counts = tree.counts
    return {
        "predicts": tree.node_class,
        "n_classes": np.bincount(counts.node),
        "classes": counts.label,
        "class_rows": counts.rows,
        "class_weights": counts.weight if tree.is_weighted else np.zeros(0),
    }


def _value_arrays(tree: ValueTree) -> dict[str, NDArray[Any]]:
    shape, weight = _shape_of(tree.feature), tree.node_weight
    # A sum of fractions depends on its order, so the leaves may not give a split's exact weight.
    adds_up = np.array_equal(shape.totals(weight[shape.is_leaf]), weight)
    has_loss = (tree.node_loss != 0) | np.signbit(tree.node_loss)
    return {
        "rows": tree.node_rows[shape.is_leaf],
        "weight": weight[shape.is_leaf] if adds_up else weight,
        "has_loss": np.packbits(has_loss).view(np.int8),
        "loss": tree.node_loss[has_loss],
        "value": tree.node_value.ravel(),
    }


def class_tree_of(arrays: Arrays, n_classes: int) -> ClassTree:
    tree, _ = _splits_of(arrays)
    n_nodes = len(tree.feature)
    sizes = _sizes(arrays, "n_classes", n_nodes, n_classes)
    n_entries = int(sizes.sum())
    label = _array(arrays, "classes", np.intp, n_entries)
    rows = _array(arrays, "class_rows", np.int64, n_entries)
    weighed_by = "class_weights" if len(arrays["class_weights"]) else "class_rows"
    weight = _array(arrays, weighed_by, np.float64, n_entries)
    counts = ClassCounts(n_nodes, n_classes, np.arange(n_nodes).repeat(sizes), label, rows, weight)
    node_class = _array(arrays, "predicts", np.intp, n_nodes)
    return ClassTree(**vars(tree), counts=counts, node_class=node_class)


def value_tree_of(arrays: Arrays, n_targets: int) -> ValueTree:
    tree, shape = _splits_of(arrays)
    n_nodes, n_leaves = len(tree.feature), tree.n_leaves
    if len(arrays["weight"]) == n_nodes:
        weight = _array(arrays, "weight", np.float64, n_nodes)
    else:
        weight = shape.totals(_array(arrays, "weight", np.float64, n_leaves))
    bits = _array(arrays, "has_loss", np.int8, (n_nodes + 7) // 8).view(np.uint8)
    with_loss, loss = np.flatnonzero(np.unpackbits(bits, count=n_nodes)), np.zeros(n_nodes)
    loss[with_loss] = _array(arrays, "loss", np.float64, len(with_loss))
    return ValueTree(
        **vars(tree),
        node_rows=shape.totals(_array(arrays, "rows", np.int64, n_leaves)),
        node_weight=weight,
        node_value=_array(arrays, "value", np.float64, n_nodes * n_targets).reshape(n_nodes, -1),
        node_loss=loss,
    )


def _splits_of(arrays: Arrays) -> tuple[Tree, _Shape]:
    n_nodes = len(arrays["column"])
    column = _array(arrays, "column", np.int32, n_nodes)
    shape = _shape_of(column)
    splits = np.flatnonzero(~shape.is_leaf)
    threshold, missing_left = np.full(n_nodes, -np.inf), np.zeros(n_nodes, dtype=np.bool_)
    threshold[splits] = _array(arrays, "threshold", np.float64, len(splits))
    missing_left[splits] = _sizes(arrays, "missing_left", len(splits), 1)
    n_levels = np.zeros(n_nodes, dtype=np.int32)
    n_levels[splits] = _sizes(arrays, "n_levels", len(splits), MAX_LEVELS)
    levels = LevelLists.of_sizes(n_levels, _array(arrays, "levels", np.int32, int(n_levels.sum())))
    return Tree(column, threshold, levels, missing_left, shape.left, shape.right), shape


def _array(arrays: Arrays, name: str, dtype: type, length: int) -> NDArray[Any]:
    if len(arrays[name]) != length or not np.can_cast(arrays[name].dtype, dtype):
        raise ValueError(f"the array {name!r} has the wrong length or type")
    return arrays[name].astype(dtype)


def _sizes(arrays: Arrays, name: str, length: int, most: int) -> NDArray[np.intp]:
    sizes = _array(arrays, name, np.intp, length)
    if ((sizes < 0) | (sizes > most)).any():
        raise ValueError(f"the array {name!r} must hold numbers from 0 to {most:,}")
    return sizes
