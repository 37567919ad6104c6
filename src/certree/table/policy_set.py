"""Training rows with a reward for each action, and the way from a tree of cuts to a policy."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from certree.model.policy import PolicyTree
from certree.model.tree import LEAF
from certree.table.from_cuts import CutTree, tree_from_cuts
from certree.table.level_orders import level_orders
from certree.table.ranks import Orders, RankedTable
from certree.table.training_set import TrainingSet


@dataclass(frozen=True)
class PolicySet(TrainingSet):
    """The classes are the actions, and a row's label is its best one."""

    rewards: NDArray[np.float64] = field(kw_only=True)  # by row and action
    budgeted: int | None = field(default=None, kw_only=True)  # the action that has a budget

    @property
    def regrets(self) -> NDArray[np.float64]:
        return np.asarray(self.rewards.max(axis=1, keepdims=True) - self.rewards)

    @property
    def shares(self) -> NDArray[np.float64]:
        """Of the rows' weight."""
        weights = np.ones(len(self.labels)) if self.weights is None else self.weights
        return np.asarray(weights / weights.sum())

    def subset(self, rows: NDArray[Any]) -> Self:
        rows = rows if self.weights is None else rows[self.weights[rows] > 0]
        return replace(super().subset(rows), rewards=self.rewards[rows])

    def level_orders(self) -> Orders:
        """By what each action earns over the mean of all."""
        if self.category_splits == "single":
            return {}
        weights = np.ones(len(self.labels)) if self.weights is None else self.weights
        leads = self.rewards - self.rewards.mean(axis=1, keepdims=True)
        leads = leads[:, 1:] if leads.shape[1] == 2 else leads
        return level_orders(self.values, self.columns, leads, weights, weights)

    def training_loss(self, tree: Any) -> float:
        return float(tree.loss)

    @property
    def leaf_loss(self) -> float:
        return float((self.shares @ self.regrets).min())


def policy_tree(
    cuts: CutTree, rows_by_leaf: NDArray[np.uint32], ranked: RankedTable, data: PolicySet
) -> PolicyTree:
    """Each node takes its best action, or the first of those that tie."""
    leaves = np.flatnonzero(cuts.left == LEAF)
    weights = np.ones(len(data.labels)) if data.weights is None else data.weights
    by_row = np.column_stack([np.ones(len(weights)), data.rewards.max(axis=1), data.regrets])
    sums = np.empty((len(cuts.left), by_row.shape[1]))
    by_row = (by_row * weights[:, np.newaxis])[rows_by_leaf]
    sums[leaves] = np.add.reduceat(by_row, cuts.first_row[leaves])
    for splits in cuts.splits_from_the_bottom():
        sums[splits] = sums[cuts.left[splits]] + sums[cuts.right[splits]]
    weight, means = sums[:, 0].copy(), sums[:, 1:] / sums[:, :1]
    tests = tree_from_cuts(cuts, rows_by_leaf, weight, ranked, data.values, data.columns)
    # Regrets are measured from a choice of no action: the best one for each row.
    tree = PolicyTree(
        **vars(tests),
        node_rows=cuts.n_rows.astype(np.int64),
        node_weight=weight,
        node_value=means[:, :1],
        node_loss=np.zeros(len(weight)),
        node_class=np.zeros(len(weight), dtype=np.intp),
        node_regrets=means[:, 1:],
    )
    return tree.with_actions(tree.node_regrets.argmin(axis=1)).in_reading_order()
