"""From a tree of cuts to a regression tree, with each node's prediction and loss."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from certree.model.tree import LEAF, Tree, ValueTree
from certree.table.from_cuts import CutTree, tree_from_cuts
from certree.table.ranks import RankedTable
from certree.table.training_set import RegressionSet


def value_tree(
    cuts: CutTree,
    rows_by_leaf: NDArray[np.uint32],
    ranked: RankedTable,
    data: RegressionSet,
    nearest_allowed: Callable[[NDArray[np.float64]], NDArray[np.float64]] | None = None,
    tests: Tree | None = None,
) -> ValueTree:
    """The arguments are as for `class_tree`."""
    leaves = np.flatnonzero(cuts.left == LEAF)
    starts, sizes = cuts.first_row[leaves], cuts.n_rows[leaves]
    targets, weights = data.targets[rows_by_leaf], data.weights[rows_by_leaf]
    weight, loss = np.empty((2, len(cuts.left)))
    mean = np.empty((len(cuts.left), targets.shape[1]))

    weight[leaves] = np.add.reduceat(weights, starts)
    shares = (weights / weight[leaves].repeat(sizes))[:, np.newaxis]

    def errors_at(points: NDArray[np.float64]) -> NDArray[np.float64]:
        return targets - points[leaves].repeat(sizes, axis=0)

    def losses_at(points: NDArray[np.float64]) -> NDArray[np.float64]:
        losses = data.loss.row_losses(targets, points[leaves].repeat(sizes, axis=0)).clip(0)
        return np.asarray(np.add.reduceat(losses * shares, starts).mean(axis=1))

    mean[leaves] = np.add.reduceat(targets * shares, starts)
    # A second pass mends the rounding of the first, and the mean of equal values is that value.
    mended = mean[leaves] + np.add.reduceat(errors_at(mean) * shares, starts)
    mean[leaves] = mended.clip(*(end.reduceat(targets, starts) for end in (np.minimum, np.maximum)))
    loss[leaves] = losses_at(mean)

    for splits in cuts.splits_from_the_bottom():
        left, right = cuts.left[splits], cuts.right[splits]
        weight[splits] = weight[left] + weight[right]
        on_left, on_right = weight[left] / weight[splits], weight[right] / weight[splits]
        # From the heavier side, so that a light one's large mean cannot cancel.
        heavy, light = np.where(on_left >= on_right, [left, right], [right, left])
        step = (mean[light] - mean[heavy]) * np.minimum(on_left, on_right)[:, np.newaxis]
        mean[splits] = mean[heavy] + step
        # Under a Bregman divergence, a side loses its own loss and that of its mean.
        loss[splits] = sum(
            share
            * (loss[side] + data.loss.row_losses(mean[side], mean[splits]).clip(0).mean(axis=1))
            for share, side in ((on_left, left), (on_right, right))
        )

    value = mean
    if nearest_allowed:
        value = nearest_allowed(mean)
        loss += ((value - mean) ** 2).mean(axis=1)
        loss[leaves] = losses_at(value)

    tests = tests or tree_from_cuts(cuts, rows_by_leaf, weight, ranked, data.values, data.columns)
    return ValueTree(
        **vars(tests),
        node_rows=cuts.n_rows.astype(np.int64),
        node_weight=weight,
        node_value=value,
        node_loss=loss,
    ).in_reading_order()
