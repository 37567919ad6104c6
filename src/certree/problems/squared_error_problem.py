"""A loss that is a squared error, in the native core's terms, and the way back to the user's."""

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
from certree.model.tree import ClassTree, ValueTree
from certree.problems.duplicates import Merger
from certree.problems.leaf_rules import LeafRules
from certree.problems.native_problem import MARGIN
from certree.problems.objective_spec import ObjectiveSpec
from certree.table.class_tree import class_tree
from certree.table.ranks import group_identical_rows
from certree.table.training_set import RegressionSet, TrainingSet
from certree.table.value_tree import value_tree

# As a share of the heaviest row's weight. It keeps a light row's weight from rounding to zero.
_LEAST_WEIGHT = 1e-200
# The search passes over trees that save less than this share, so that ties are pruned.
_LEAST_SAVING = MARGIN / 100
# A side's cutoff is its parent's less the other side, so a bound can miss it by this share.
_SHORTFALL = _LEAST_SAVING / 100
# For a first bound, the distinct rows are projected one by one if there are no more than this.
_MOST_ROWS_PROJECTED = 20_000
# The fewest rows on which the screen pays. Tests set it so that the screen always runs.
ROWS_TO_SCREEN = 32


class SquaredErrorProblem:
    """Native costs are weighted sums of squared errors over the rows, of the points that the
    loss makes of their targets."""

    scan_cost, brief_work = 6.0, 0.0  # it always gains from a warm start

    def __init__(
        self,
        data: RegressionSet | TrainingSet,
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
        points, divisor = data.encoded()
        self.rules = feasible and LeafRules(feasible, points)
        targets = self.rules.moved_targets if self.rules else points
        binding = self.rules if self.rules and self.rules.can_bind else None
        self.scores_loss = binding is None
        if binding:
            binding.enter("search", Deadline(ends_at))

        n_rows = len(targets)
        weights = np.ones(n_rows) if data.weights is None else data.weights
        weights = np.maximum(weights / weights.max(), _LEAST_WEIGHT)
        self._units: float = float(weights.sum()) * divisor
        self._base = float(weights @ _squares(points - targets))
        self._last_bits = ROUNDING * float(abs(points).max())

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
            "distances": binding.distances if binding else None,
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

    def cutoff(self, cost: float, max_gap: float) -> float:
        # A slightly smaller gap keeps the reported one within the limit after rounding.
        share = max(max_gap * (1 - MARGIN), _LEAST_SAVING) if max_gap < 1 else 1
        return cost - (cost + self._base) * share

    def final_bound(self, bound: float, searched: float, recounted: float) -> float:
        # The search's sums and the recount differ by rounding. A bound that closed the search's own
        # gap therefore closes the recounted one, provided that the two are within the margin.
        allowed = self._margin(self.objective_at(recounted)) * self._units
        bound += _SHORTFALL * min(bound, recounted)
        if 0 < recounted - searched <= allowed and bound > 0:
            bound += recounted - searched
        is_closed = bound >= min(self.cutoff(recounted, 0), self.cutoff(searched, 0))
        return recounted if is_closed and abs(bound - recounted) <= allowed else bound

    def objective_at(self, cost: float) -> float:
        return (cost + self._base) / self._units

    def objective_of(self, tree: Any) -> float:
        return self._data.training_loss(tree) + self._complexity_cost * len(tree.splits)

    def is_faithful(self, tree: Any, cost: float) -> bool:
        objective = self.objective_of(tree)
        return self.objective_at(cost) >= objective - self._margin(objective)

    def to_tree(self, flat: _core.FlatTree) -> ClassTree | ValueTree:
        cuts, rows = self._merger.cuts_and_rows(flat)
        if isinstance(self._data, TrainingSet):
            return class_tree(cuts, rows, self._ranked, self._data)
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
