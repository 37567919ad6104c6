"""Weighted means of sets of rows, which can be pooled, and their 95% intervals.

Weighted rows count as Kish's effective number, (sum of w) ** 2 / sum of w ** 2, so that the scale
of the weights does not matter.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from certree.losses.base import Floats
from certree.model.validation import Estimate

Places = NDArray[np.intp]
Z = float(stats.norm.ppf(0.975))


@dataclass(frozen=True, eq=False)
class Sums:
    """Each array has an entry for each set. A set without rows has a mean of zero."""

    rows: Floats
    weight: Floats
    square: Floats  # the sum of the squared weights
    mean: Floats
    scatter: Floats  # the weighted sum of the squared distances from the mean

    @classmethod
    def of_all(cls, values: Floats, weights: Floats | None) -> Self:
        """One set of all the rows."""
        n = len(values)
        weight, square = (n, n) if weights is None else (weights.sum(), weights @ weights)
        mean = values.mean() if weights is None else values @ weights / weight
        offsets = values - mean
        scatter = (
            offsets @ offsets if weights is None else np.square(offsets, out=offsets) @ weights
        )
        return cls(*np.array([[n], [weight], [square], [mean], [scatter]], dtype=np.float64))

    @classmethod
    def counting(cls, weights: Floats | None, sets: Places, n_sets: int) -> Self:
        """`sets` has each row's set. The values are all zero."""
        rows, zeros = np.bincount(sets, minlength=n_sets).astype(np.float64), np.zeros(n_sets)
        if weights is None:
            return cls(rows, rows, rows, zeros, zeros)
        return cls(rows, _sum(sets, weights, n_sets), _sum(sets, weights**2, n_sets), zeros, zeros)

    @classmethod
    def of(cls, values: Floats, weights: Floats | None, sets: Places, n_sets: int) -> Self:
        counts = cls.counting(weights, sets, n_sets)
        return counts._filled(values, weights, sets)

    def _filled(self, values: Floats, weights: Floats | None, sets: Places) -> Self:
        totals = _sum(sets, values if weights is None else values * weights, len(self.rows))
        mean = totals / np.where(self.weight > 0, self.weight, 1)
        # One array serves each step, since making a large one takes longer than the arithmetic.
        terms = mean.take(sets)
        terms -= values
        terms *= terms
        if weights is not None:
            terms *= weights
        return replace(self, mean=mean, scatter=_sum(sets, terms, len(self.rows)))

    def __getitem__(self, chosen: NDArray[Any]) -> Self:
        return type(self)(*(part[chosen] for part in vars(self).values()))

    def with_values(self, values: NDArray[Any]) -> Self:
        """As if all the rows of each set had its one value."""
        return replace(self, mean=values.astype(np.float64), scatter=np.zeros(len(values)))

    def pooled(self, into: Places | None = None, n_sets: int = 1) -> Self:
        """`into` has each set's new set. By default they all make one."""
        into = np.zeros(len(self.rows), dtype=np.intp) if into is None else into
        totals = type(self)(*(_sum(into, part, n_sets) for part in vars(self).values()))
        between = totals._filled(self.mean, self.weight, into)
        return replace(between, scatter=between.scatter + totals.scatter)

    @property
    def effective_rows(self) -> Floats:
        return self.weight**2 / self.square

    @property
    def variance_of_mean(self) -> Floats:
        """NaN for under two effective rows."""
        n = self.effective_rows
        return np.where(n > 2 - 1e-9, self.scatter / self.weight / (n - 1), np.nan)

    def as_rates(self) -> Floats:
        """By set: the mean of values that are 0 or 1, and Wilson's interval."""
        rate, k = self.mean, Z**2 / self.effective_rows
        centre, reach = rate + k / 2, np.sqrt(k * rate * (1 - rate) + k**2 / 4)
        low, high = (centre - reach) / (1 + k), (centre + reach) / (1 + k)
        # Rounding must not put a rate of 0 or 1 outside its own interval.
        return self._table(np.minimum(low, rate).clip(0), np.maximum(high, rate).clip(0, 1))

    def as_means(self, least: float = -np.inf) -> Floats:
        """By set: the mean of values that are at least `least`, and Student's interval."""
        sizes, places = np.unique(self.effective_rows, return_inverse=True)
        reach = stats.t.ppf(0.975, sizes - 1)[places] * np.sqrt(self.variance_of_mean)
        return self._table(np.maximum(self.mean - reach, least), self.mean + reach)

    def _table(self, low: Floats, high: Floats) -> Floats:
        table = np.column_stack([self.mean, low, high])
        table[~np.isfinite(table).all(axis=1), 1:] = np.nan
        table[self.rows == 0] = np.nan
        return table


def only(table: Floats) -> Estimate:
    """The estimate of a table of one set."""
    return Estimate(*table[0].tolist())


def _sum(sets: Places, terms: Floats, n_sets: int) -> Floats:
    return np.asarray(np.bincount(sets, terms, n_sets), dtype=np.float64)
