"""What the goals share whose leaves choose between two classes, within limits on sums over the
positive rows: the hunt for the limits' best prices."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from certree import _core
from certree.coupled.goal import ROUNDING, Relaxed, Solve, Solved
from certree.coupled.limits import Floats, Limits
from certree.coupled.multipliers import best_multipliers, price_of_limits
from certree.coupled.table import SearchTable
from certree.table.outline import Branch, Outline

_MOST_ROUNDS = 100
# The multipliers are good enough once others could close no more than this share of the gap.
_GOOD_ENOUGH = 0.02


class PricedGoal(ABC):
    def __init__(
        self, table: SearchTable, limits: Limits, split_cost: float, largest_loss: float
    ) -> None:
        self._table, self._limits, self.split_cost = table, limits, split_cost
        self._largest_loss = largest_loss or 1.0
        self.noise = ROUNDING * self._largest_loss
        [costs], [usage] = self._by_leaf(Outline())
        self._seen = [(costs[0], 0 * usage), (costs[1], usage)]  # each tree's cost and usage
        self._multipliers = self._latest = np.zeros(limits.count)

    @abstractmethod
    def _by_leaf(self, outline: Branch) -> tuple[Floats, Floats]:
        """The cost of each class, and the usage of the positive one."""

    @abstractmethod
    def _relaxed(self, multipliers: Floats) -> Relaxed: ...

    def relax(
        self, shape: _core.Shape, solve: Solve, cutoff: Callable[[], float], stop: _core.StopSignal
    ) -> Iterator[Solved]:
        multipliers = self._multipliers
        tried: list[float] = []
        while len(tried) < _MOST_ROUNDS and not stop.stopped:
            outline, bound = solve(self._relaxed(multipliers), shape, stop)
            costs, usages = self._by_leaf(outline)
            is_positive = costs[:, 1] + usages @ multipliers < costs[:, 0]
            loss = np.where(is_positive, costs[:, 1], costs[:, 0]).sum()
            self._seen.append((loss + self.split_cost * (len(costs) - 1), is_positive @ usages))
            value = self._priced_cost(costs, usages, multipliers)
            self._latest = multipliers
            if not tried or value > max(tried):
                self._multipliers = multipliers
            tried.append(value)
            yield Solved(outline, bound)
            if not self._limits.count:
                return
            seen = (np.array(part) for part in zip(*self._seen, strict=True))
            multipliers, highest = best_multipliers(
                next(seen), next(seen), self._limits, self._largest_loss
            )
            if highest - max(tried) <= _GOOD_ENOUGH * max(0, cutoff() - highest) + self.noise * 1e4:
                return

    def _may_beat(self, costs: Floats, usages: Floats, cutoff: float) -> bool:
        """Joining leaves can save the cost of their splits."""
        return (
            self._priced_cost(costs, usages, self._latest) - self.split_cost * len(costs) < cutoff
        )

    def _priced_cost(self, costs: Floats, usages: Floats, multipliers: Floats) -> float:
        loss = np.minimum(costs[:, 0], costs[:, 1] + usages @ multipliers).sum()
        penalty = self.split_cost * (len(costs) - 1)
        return float(loss + penalty - price_of_limits(multipliers, self._limits))

    def _offset(self, priced: Floats, multipliers: Floats) -> float:
        """What a relaxed problem leaves out, given its priced costs by row and class."""
        offset = priced.min(axis=1).sum() - price_of_limits(multipliers, self._limits)
        return float(offset - ROUNDING * abs(multipliers).sum())
