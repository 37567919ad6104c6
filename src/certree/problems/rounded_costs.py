"""How the bounds of a search whose costs carry rounding errors become a proof."""

from abc import ABC, abstractmethod
from typing import Any

from certree.problems.native_problem import MARGIN

# The search passes over trees that save less than this share, so that ties are pruned.
_LEAST_SAVING = MARGIN / 100
# A side's cutoff is its parent's less the other side, so a bound can miss it by this share.
_SHORTFALL = _LEAST_SAVING / 100


class RoundedCosts(ABC):
    _units: float  # of cost, in an objective of 1
    _base = 0.0  # a cost that every tree has, and that the search leaves out

    @abstractmethod
    def objective_of(self, tree: Any) -> float: ...

    @abstractmethod
    def _margin(self, objective: float) -> float:
        """How far two counts of this objective may differ by rounding."""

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

    def is_faithful(self, tree: Any, cost: float) -> bool:
        objective = self.objective_of(tree)
        return self.objective_at(cost) >= objective - self._margin(objective)
