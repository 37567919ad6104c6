"""The objective in small whole numbers, which a solver's tolerances cannot blur."""

import math
from bisect import bisect_left
from fractions import Fraction


class Prices:
    """Whole prices at which `error * errors + split * splits` orders trees by their objective."""

    def __init__(self, complexity_cost: float, n_rows: int, most_splits: int) -> None:
        self._complexity_cost = Fraction(complexity_cost)
        self._n_rows, self._most_splits = n_rows, most_splits
        # No split can save more than every row, so higher prices need not be told apart.
        in_rows = min(self._complexity_cost, Fraction(1)) * n_rows
        self.split, self.error = _simple_stand_in(in_rows, most_splits).as_integer_ratio()

    def objective_at(self, cost: float) -> float:
        """The least objective of a tree that costs this much or more."""
        objectives = (
            Fraction(max(0, -((self.split * splits - math.ceil(cost)) // self.error)), self._n_rows)
            + self._complexity_cost * splits
            for splits in range(self._most_splits + 1)
        )
        return float(min(objectives))

    def cutoff(self, cost: float, max_gap: float) -> int:
        """The least bound that brings a tree of this cost within `max_gap`."""
        objective = self.objective_at(cost)
        if max_gap == 0 or objective == 0:
            return int(cost)

        def is_enough(bound: int) -> bool:
            return (objective - self.objective_at(bound)) / objective <= max_gap

        return bisect_left(range(int(cost)), True, key=is_enough)


def _simple_stand_in(price: Fraction, most_splits: int) -> Fraction:
    """Returns a simple fraction that orders all trees as `price` does. Trees tie only at fractions
    with denominators up to `most_splits`, so the mediant of the nearest two of those will do."""
    denominators = range(1, most_splits + 1)
    below = max(Fraction(math.floor(price * one), one) for one in denominators)
    above = min(Fraction(math.ceil(price * one), one) for one in denominators)
    return Fraction(below.numerator + above.numerator, below.denominator + above.denominator)
