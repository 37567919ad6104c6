"""The best monotone leaves for a tree's splits."""

from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from certree.losses.base import ShareLoss
from certree.model.leaf_order import LeafOrder
from certree.model.monotone_tree import with_pooled_shares
from certree.model.tree import ClassTree, ValueTree
from certree.table.training_set import RegressionSet, TrainingSet
from certree.table.whole_numbers import with_whole_thresholds

_Tree = TypeVar("_Tree", bound=ClassTree | ValueTree)


def made_monotone(tree: _Tree, data: TrainingSet | RegressionSet) -> _Tree:
    """`tree` was fitted to `data`, which has no rows of weight zero.

    The thresholds of whole numbers come back rounded down, as the model will have them. Rounding
    can make two thresholds one, and so free leaves that overlapped only between them.
    """
    if not data.columns.directions:
        return tree
    tree = with_whole_thresholds(data.columns, [tree], data.values, None)[1][0]
    refit: Any = _with_monotone_classes if isinstance(tree, ClassTree) else _with_monotone_values
    return cast(_Tree, refit(tree, data))


def without_level_splits(tree: _Tree, data: TrainingSet | RegressionSet) -> _Tree:
    """Makes a leaf of each split whose leaves agree in all that the loss looks at. `tree` comes
    from `made_monotone`, and the result is as monotone and loses no more."""
    if isinstance(tree, ValueTree):
        outputs: NDArray[Any] = tree.node_value[:, 0]
    elif isinstance(tree, ClassTree) and isinstance(data.loss, ShareLoss):
        outputs = tree.probabilities(np.arange(len(tree.feature)), 0)[:, -1]
    else:
        outputs = cast(ClassTree, tree).node_class
    is_level = np.equal(*tree.extremes_of_leaves(outputs))
    if not is_level[tree.splits].any():
        return tree
    # A split already has the value that its leaves share, but its shares may need pooling anew.
    pruned = cast(_Tree, tree.pruned(is_level))
    return pruned if isinstance(pruned, ValueTree) else made_monotone(pruned, data)


def _with_monotone_classes(tree: ClassTree, data: TrainingSet) -> ClassTree:
    """A threshold on the isotonic regression is the cheapest of all monotone labellings."""
    if data.positive is None:
        return tree
    tree = with_pooled_shares(tree, data.columns, data.positive)
    shares = tree.probabilities(np.arange(len(tree.feature)), 0)
    return replace(tree, node_class=data.cheaper_of_two(shares))


def _with_monotone_values(tree: ValueTree, data: RegressionSet) -> ValueTree:
    """A split gets the mean of its leaves' values, but the root keeps the best single value."""
    weight, targets, leaves = tree.node_weight, data.targets[:, 0], tree.apply(data.values)
    shares = data.weights / np.bincount(leaves, data.weights)[leaves]

    def by_leaf(by_row: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(np.bincount(leaves, shares * by_row, len(weight)), dtype=np.float64)

    # The second pass mends the rounding of the first, so the mean of equal values is that value.
    means = by_leaf(targets)
    means = tree.means_of_leaves(means + by_leaf(targets - means[leaves]), weight)
    # Clipping an isotonic regression gives the best monotone values within an interval.
    pooled = LeafOrder(tree, data.columns).pooled(means, weight).clip(*data.allowed_range)
    value = tree.means_of_leaves(pooled, weight)
    value[0] = means[0].clip(*data.allowed_range)

    # Under a Bregman divergence, rows lose what they do at their mean, and what that mean loses.
    loss_of = data.loss.row_losses
    least = by_leaf(loss_of(targets, means[leaves]))
    for splits in reversed(tree.splits_by_depth):
        sides = np.stack([tree.left[splits], tree.right[splits]])
        losses = least[sides] + loss_of(means[sides], means[splits])
        least[splits] = (weight[sides] / weight[splits] * losses).sum(axis=0)
    loss = np.maximum(least + loss_of(means, value), 0)
    return replace(tree, node_value=value[:, np.newaxis], node_loss=loss)
