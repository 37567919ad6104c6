"""The Poisson deviance in the native core's terms, and the way back to the user's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import kl_div

from certree import _core
from certree.model.tree import ValueTree
from certree.problems.duplicates import Merger
from certree.problems.native_problem import MARGIN
from certree.problems.objective_spec import ObjectiveSpec
from certree.problems.rounded_costs import RoundedCosts
from certree.table.ranks import group_identical_rows
from certree.table.training_set import RegressionSet
from certree.table.value_tree import value_tree

# As shares of the largest exposure and of the mean rate. They keep all products above zero.
_LEAST_EXPOSURE = _LEAST_RATE = 1e-100
# As a share of a row's count, what rounding can change in its loss.
_LAST_BITS = 1e-14


class PoissonProblem(RoundedCosts):
    """Native costs are sums of half deviances, with the rates scaled to a mean of 1."""

    scan_cost, brief_work, scores_loss = 6.0, 0.0, True

    def __init__(
        self, data: RegressionSet, complexity_cost: float, min_leaf: int = 1, n_threads: int = 1
    ) -> None:
        self._data = data
        self._complexity_cost = complexity_cost
        self._ranked = ranked = data.ranked(n_threads)
        exposures = np.maximum(data.weights / data.weights.max(), _LEAST_EXPOSURE)
        mean = float(np.average(data.targets[:, 0], weights=exposures)) or 1.0
        rates = data.targets[:, 0] / mean
        rates[rates < _LEAST_RATE] = 0
        self._size = mean * data.loss.loss_per_impurity * data.loss_scale
        self._units = float(exposures.sum()) / self._size

        def with_ghosts(by_row: NDArray[Any], factor: int) -> NDArray[Any]:
            return np.concatenate([by_row, by_row * factor]) if min_leaf > 1 else by_row

        groups = group_identical_rows(ranked.ranks)
        own_means = np.bincount(groups, exposures * rates) / np.bincount(groups, exposures)
        unavoidable = exposures * (kl_div(rates, own_means[groups]) - _LAST_BITS * rates).clip(0)
        self._merger = merger = Merger.of(groups, rates) if min_leaf == 1 else Merger()
        arguments = {
            "ranks": merger.one_of(ranked.ranks, axis=1),
            "by_level": ranked.by_level,
            "labels": with_ghosts((merger.one_of(rates) > 0).astype(np.uint32), 1),
            "rates": with_ghosts(merger.one_of(rates), 1),
            "exposures": with_ghosts(merger.total(exposures), 0),
            "unavoidable": with_ghosts(merger.total(unavoidable), 0),
            "split_cost": min(complexity_cost * self._units, 1e300),
            "min_leaf": min(min_leaf, len(rates)),
        }
        self.spec = ObjectiveSpec("Poisson", arguments)
        self.objective: _core.Poisson = self.spec.build()
        self.all_rows = self.spec.sorted_rows(self.objective, n_threads)
        self.row_loss = float(exposures @ kl_div(rates, 1)) / len(rates) or 1.0

    def brancher(self, criterion: str, stop: _core.StopSignal) -> _core.Brancher:
        return _core.by_deviance(self.objective, stop)

    def objective_of(self, tree: ValueTree) -> float:
        return self._data.training_loss(tree) + self._complexity_cost * len(tree.splits)

    def to_tree(self, flat: _core.FlatTree) -> ValueTree:
        return value_tree(*self._merger.cuts_and_rows(flat), self._ranked, self._data)

    def _margin(self, objective: float) -> float:
        return MARGIN * objective + _LAST_BITS * self._size
