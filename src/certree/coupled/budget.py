"""A policy in which one action may go to only a share of the rows.

To the core that action is the positive class, and the other class is the best of the rest.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from certree import _core
from certree.coupled.goal import ROUNDING, Goal, Relaxed
from certree.coupled.limits import Cells, Floats, Limits
from certree.coupled.outline import classes_of, leaf_of_rows
from certree.coupled.priced_goal import PricedGoal
from certree.coupled.problem import NOTHING, CoupledProblem
from certree.coupled.relabelling import cheapest_classes
from certree.coupled.table import MOST_OTHER_CHOICES, SearchTable
from certree.model.policy import PolicyTree
from certree.model.requirements import Requirement
from certree.problems.finished_trees import Finished
from certree.problems.policy_problem import PolicyProblem
from certree.table.outline import Branch, Outline, flattened
from certree.table.policy_set import PolicySet, policy_tree

MOST_ACTIONS = MOST_OTHER_CHOICES + 2


class BudgetedPolicy(CoupledProblem):
    def __init__(
        self, table: SearchTable, shape: _core.Shape, split_cost: float, share: float | None
    ) -> None:
        super().__init__(table, shape, split_cost)
        assert isinstance(table.data, PolicySet)
        self._data, self._share = table.data, share
        self._cells = Cells(np.zeros(len(table.weights), dtype=np.intp), table.data.shares, [None])
        asked = [] if share is None else [Requirement("", "positive_rate", False, False, share)]
        self._limits = Limits(asked, self._cells)

    @property
    def is_coupled(self) -> bool:
        return self._share is not None

    def goal(self) -> Goal:
        return _BudgetGoal(self.table, self._data, self._limits, self.split_cost)

    def freed(self) -> CoupledProblem:
        return BudgetedPolicy(self.table, self.shape, self.split_cost, None)

    def judge(self, tree: PolicyTree) -> Finished:
        gets_it = tree.node_class[tree.apply(self._data.values)] == self._data.budgeted
        is_within = self._limits.are_met_by(self._cells.confusion(gets_it))
        return super().judge(tree) if is_within else NOTHING


class _BudgetGoal(PricedGoal):
    def __init__(
        self, table: SearchTable, data: PolicySet, limits: Limits, split_cost: float
    ) -> None:
        self._data = data
        # The action with the budget comes last, and after it each row's share of the weight.
        self._order = np.argsort(np.arange(len(data.classes)) == data.budgeted, kind="stable")
        shares = data.shares[:, np.newaxis]
        self._by_row = np.hstack([data.regrets[:, self._order] * shares, shares])
        largest_loss = float(self._by_row[:, :-1].max(axis=1).sum())
        super().__init__(table, limits, split_cost, largest_loss)

    def repaired(self, outline: Branch, cutoff: float) -> Iterator[PolicyTree]:
        costs, usages = self._by_leaf(outline)
        changes = np.diff(costs)[:, 0]
        classes: list[bool] | None = (changes < 0).tolist()
        if not self._may_beat(costs, usages, cutoff):
            return
        if self._limits.count:
            classes = cheapest_classes(
                changes, usages, self._limits, lambda _: np.zeros((2, 0), int)
            )
        if classes:
            yield self._tree(outline, classes)
        # The solver's tolerance may pass a leaf that is just too large, but this is always allowed.
        yield self._tree(outline, [False] * len(costs))

    def for_core(self) -> tuple[Relaxed, dict[str, Any]]:
        sums = self._totals(self._table.merged_rows)
        regrets, priced = sums[:, :-1], self._priced_regrets(sums, self._multipliers)
        others = np.zeros((len(sums), MOST_OTHER_CHOICES))
        others[:, : regrets.shape[1] - 2] = regrets[:, 1:-1] - regrets[:, :1]
        leaf_sums = self._table.leaf_sums(
            len(sums),
            cost=regrets[:, [0, -1]],
            relaxed=priced[:, [0, -1]] - priced.min(axis=1, keepdims=True),
            other_choices=others,
        )
        arguments = self._limits.for_core(self._table.merged_rows, len(sums))
        arguments |= {"kind": _core.LeafKind.CLASS, "sums": leaf_sums}
        return self._relaxed(self._multipliers), arguments

    def tree_of(self, outline: Outline) -> PolicyTree:
        return self._tree(outline, classes_of(outline))

    def _tree(self, outline: Branch, gets_it: list[bool]) -> PolicyTree:
        """A node that is no leaf gets the best action that all its rows may have."""
        ranked, data = self._table.ranked, self._data
        tree = policy_tree(*flattened(outline, ranked), ranked, data)
        free, budgeted = self._order[:-1], self._order[-1]
        is_allowed = (
            tree.node_weight[:, np.newaxis] / tree.node_weight[0] <= self._limits.high
        ).all(1)
        actions = free[tree.node_regrets[:, free].argmin(axis=1)]
        leaves = leaf_of_rows(outline, ranked)
        nodes = tree.apply(data.values[np.unique(leaves, return_index=True)[1]])
        of_leaves = np.where(gets_it, budgeted, actions[nodes])
        actions = np.where(is_allowed, tree.node_class, actions)
        actions[nodes] = of_leaves
        least, most = tree.extremes_of_leaves(actions)
        return tree.with_actions(np.where(least == most, least, actions)).pruned(least == most)

    def _totals(self, parts: Any) -> Floats:
        return np.column_stack([np.bincount(parts, one) for one in self._by_row.T])

    def _by_leaf(self, outline: Branch) -> tuple[Floats, Floats]:
        sums = self._totals(leaf_of_rows(outline, self._table.ranked))
        costs = np.column_stack([sums[:, :-2].min(axis=1), sums[:, -2]])
        return costs, sums[:, -1:][:, : self._limits.count]

    def _priced_regrets(self, sums: Floats, multipliers: Floats) -> Floats:
        return np.column_stack([sums[:, :-2], sums[:, -2] + multipliers.sum() * sums[:, -1]])

    def _relaxed(self, multipliers: Floats) -> Relaxed:
        table = self._table
        priced = self._priced_regrets(self._totals(table.merged_rows), multipliers)
        rows = replace(
            self._data,
            labels=priced.argmin(axis=1),
            weights=None,
            rewards=-priced,
            ranks=table.merged_ranks,
        )
        # The problem's objective is a mean over the merged rows.
        problem = PolicyProblem(
            rows, self.split_cost / len(priced), table.min_leaf, table.n_threads
        )
        offset = self._offset(priced, multipliers) - ROUNDING * self._largest_loss
        return Relaxed(problem, 1 / (problem.objective_at(1) * len(priced)), offset)
