"""Squared error in the native core's terms, and the way back to the user's."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree import _core
from certree.constraints.conditions import Floats
from certree.constraints.deadline import Deadline, Stopped
from certree.constraints.feasible_set import FeasibleSet
from certree.constraints.region import ROUNDING
from certree.model.tree import ValueTree
from certree.problems.duplicates import Merger
from certree.problems.leaf_rules import LeafRules
from certree.problems.native_problem import MARGIN
from certree.problems.objective_spec import ObjectiveSpec
from certree.problems.rounded_costs import RoundedCosts
from certree.table.ranks import group_identical_rows
from certree.table.training_set import RegressionSet
from certree.table.value_tree import value_tree

# As a share of the heaviest row's weight. It keeps a light row's weight from rounding to zero.
_LEAST_WEIGHT = 1e-200
# For a first bound, the distinct rows are projected one by one if there are no more than this.
_MOST_ROWS_PROJECTED = 20_000
# The fewest rows on which the screen pays. Tests set it so that the screen always runs.
ROWS_TO_SCREEN = 32


class SquaredErrorProblem(RoundedCosts):
    """Native costs are weighted sums of squared errors over the rows and targets."""

    scan_cost, brief_work = 6.0, 0.0  # it always gains from a warm start

    def __init__(
        self,
        data: RegressionSet,
        complexity_cost: float,
        min_leaf: int = 1,
        feasible: FeasibleSet | None = None,
        n_threads: int = 1,
        ends_at: float = math.inf,
    ) -> None:
        """`ends_at` is the reading of `time.perf_counter` at the time limit."""
        self._data = data
        self._complexity_cost = complexity_cost
        self._ranked = ranked = data.ranked(n_threads)
        points = data.targets
        self.rules = feasible and LeafRules(feasible, points)
        targets = self.rules.moved_targets if self.rules else points
        binding = self.rules if self.rules and self.rules.can_bind else None
        self.scores_loss = binding is None
        if binding:
            binding.enter("search", Deadline(ends_at))

        n_rows = len(targets)
        weights = np.ones(n_rows) if data.weights is None else data.weights
        weights = np.maximum(weights / weights.max(), _LEAST_WEIGHT)
        self._units = float(weights.sum()) * points.shape[1] / data.loss_scale
        self._base = float(weights @ _squares(points - targets))
        self._last_bits = ROUNDING * float(abs(points).max()) * math.sqrt(data.loss_scale)

        def with_ghosts(by_row: NDArray[Any]) -> NDArray[Any]:
            return np.concatenate([by_row, np.zeros_like(by_row)]) if min_leaf > 1 else by_row

        groups = group_identical_rows(ranked.ranks)
        unavoidable = weights * _unavoidable(groups, targets, weights, binding)
        self._merger = merger = Merger.of(groups, targets) if min_leaf == 1 else Merger()
        ranks = merger.one_of(ranked.ranks, axis=1)
        arguments = {
            "ranks": ranks,
            "by_level": ranked.by_level,
            "labels": with_ghosts(np.zeros(ranks.shape[1], dtype=np.uint32)),
            "targets": np.ascontiguousarray(merger.one_of(targets)),
            "weights": with_ghosts(merger.total(weights)),
            "unavoidable": with_ghosts(merger.total(unavoidable)),
            "direct_rules": binding.for_core if binding else [],
            "distances": binding.distances if binding and not binding.for_core else None,
            "cuts_per_question": 48 if binding and binding.is_quick else 2,
            "split_cost": min(complexity_cost * self._units, 1e300),
            "min_leaf": min(min_leaf, n_rows),
            "rows_to_screen": ROWS_TO_SCREEN,
        }
        self.spec = ObjectiveSpec("SquaredError", arguments)
        self.objective: _core.SquaredError = self.spec.build()
        self.all_rows = self.spec.sorted_rows(self.objective, n_threads)
        errors = targets - np.average(targets, axis=0, weights=weights)
        self.row_loss = float(weights @ _squares(errors)) / n_rows or 1.0

    def brancher(self, criterion: str, stop: _core.StopSignal) -> _core.Brancher:
        return _core.by_variance(self.objective, stop)

    def objective_of(self, tree: Any) -> float:
        return self._data.training_loss(tree) + self._complexity_cost * len(tree.splits)

    def to_tree(self, flat: _core.FlatTree) -> ValueTree:
        cuts, rows = self._merger.cuts_and_rows(flat)
        nearest = self.rules.nearest if self.rules else None
        return value_tree(cuts, rows, self._ranked, self._data, nearest)

    def _margin(self, objective: float) -> float:
        """A share of the objective, and what the predictions' last bits can change. That is of the
        second order at a mean, but of the first at a projection."""
        slope = 2 * math.sqrt(objective) if self.rules else 0
        return MARGIN * objective + self._last_bits * (slope + self._last_bits)


def _squares(errors: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", errors, errors))


def _unavoidable(
    groups: NDArray[np.int64], targets: Floats, weights: Floats, rules: LeafRules | None
) -> Floats:
    """Each row's squared error if its group of identical rows had a leaf of its own, or less."""
    n_groups = int(groups.max()) + 1
    order = np.argsort(weights) if n_groups < len(groups) else slice(None)
    # Measured from each group's heaviest row, so that the mean of equal values is that value.
    origins = np.empty((n_groups, targets.shape[1]))
    origins[groups[order]] = targets[order]
    steps, totals = targets - origins[groups], np.bincount(groups, weights)
    offsets = np.column_stack([np.bincount(groups, weights * one) / totals for one in steps.T])
    losses = _squares(steps - offsets[groups])
    if rules and rules.is_quick and n_groups <= _MOST_ROWS_PROJECTED:
        means = origins + offsets
        with suppress(Stopped):
            losses += rules.least_distances(means)[groups] ** 2
    return losses
