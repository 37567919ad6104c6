"""A set of points as arrays, which is what projections work on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from certree.constraints.conditions import AnyOf, Cap, Condition, Floats, Linear, Whole

# The largest rounding error of a sum, as a fraction of the sum of its terms' magnitudes.
ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class Region:
    """The points within the bounds, with `low <= matrix @ point <= high`, whole where marked,
    within each cap, and in one alternative of each choice."""

    lower: Floats
    upper: Floats
    matrix: Floats
    low: Floats
    high: Floats
    whole: NDArray[np.bool_]
    caps: tuple[Cap, ...] = ()
    choices: tuple[tuple[Self, ...], ...] = ()

    @classmethod
    def of(cls, conditions: Iterable[Condition], place_of: Mapping[int, int]) -> Self:
        """`place_of` gives each variable its coordinate."""
        size = len(place_of)
        lower, upper = np.full(size, -np.inf), np.full(size, np.inf)
        whole = np.zeros(size, dtype=np.bool_)
        ranges: dict[tuple[tuple[int, ...], tuple[float, ...]], tuple[float, float]] = {}
        caps, choices = [], []
        for condition in dict.fromkeys(conditions):
            places = [place_of[variable] for variable in condition.variables]
            match condition:
                case Linear((_,), _, low, high):
                    [at] = places
                    lower[at], upper[at] = max(lower[at], low), min(upper[at], high)
                case Linear(_, coefficients, low, high):
                    known = ranges.get(key := (tuple(places), coefficients), (low, high))
                    ranges[key] = max(known[0], low), min(known[1], high)
                case Whole():
                    whole[places] = True
                case Cap(_, most) if most < len(places):
                    caps.append(Cap(tuple(places), most))
                case AnyOf(alternatives):
                    choices.append(tuple(cls.of(one, place_of) for one in alternatives))
        matrix = np.zeros((len(ranges), size))
        for row, (columns, coefficients) in zip(matrix, ranges, strict=True):
            row[list(columns)] = coefficients
        lows, highs = np.array(list(ranges.values())).reshape(-1, 2).T
        region = cls(lower, upper, matrix, lows, highs, whole, tuple(caps), tuple(choices))
        return region.within(lower, upper)

    def within(self, lower: Floats | float, upper: Floats | float) -> Self:
        lower, upper = np.maximum(self.lower, lower), np.minimum(self.upper, upper)
        if self.whole.any():
            lower = np.where(self.whole, np.ceil(lower), lower)
            upper = np.where(self.whole, np.floor(upper), upper)
        return replace(self, lower=lower, upper=upper)

    def fixing(self, places: NDArray[np.intp] | list[int], values: Floats | float) -> Self:
        lower, upper = self.lower.copy(), self.upper.copy()
        lower[places] = upper[places] = values
        return self.within(lower, upper)

    def with_row(self, row: Floats, low: float, high: float) -> Self:
        """Adds `low <= row @ point <= high`. If the row is there already, its range is narrowed."""
        if (is_same := (self.matrix == row).all(axis=1)).any():
            lows = np.where(is_same, np.maximum(self.low, low), self.low)
            highs = np.where(is_same, np.minimum(self.high, high), self.high)
            return replace(self, low=lows, high=highs)
        lows, highs = np.append(self.low, low), np.append(self.high, high)
        return replace(self, matrix=np.vstack([self.matrix, row]), low=lows, high=highs)

    def choosing(self, choice: int, alternative: Self) -> Self:
        return replace(
            self,
            matrix=np.concatenate([self.matrix, alternative.matrix]),
            low=np.concatenate([self.low, alternative.low]),
            high=np.concatenate([self.high, alternative.high]),
            whole=self.whole | alternative.whole,
            caps=self.caps + alternative.caps,
            choices=self.choices[:choice] + self.choices[choice + 1 :] + alternative.choices,
        ).within(alternative.lower, alternative.upper)

    @property
    def is_convex(self) -> bool:
        return not (self.caps or self.choices or self.whole.any())

    @cached_property
    def is_plainly_empty(self) -> bool:
        """Whether the bounds contradict each other, or put a row out of reach."""
        if (self.lower > self.upper).any():
            return True
        for sign, limits in ((1, self.low), (-1, self.high)):
            rows = sign * self.matrix
            terms = rows * np.where(rows > 0, self.upper, np.where(rows < 0, self.lower, 0))
            if (terms.sum(axis=1) + ROUNDING * abs(terms).sum(axis=1) < sign * limits).any():
                return True
        return bool((self.low > self.high).any())

    def clip(self, points: Floats) -> Floats:
        return np.minimum(np.maximum(points, self.lower), self.upper)

    def meets_rows(self, points: Floats, slack: Floats | float = 0.0) -> NDArray[np.bool_]:
        totals = points @ self.matrix.T
        slack = slack + ROUNDING * (abs(points) @ abs(self.matrix.T))
        return np.asarray(((self.low - slack <= totals) & (totals <= self.high + slack)).all(-1))

    def contains(self, points: Floats, slack: Floats | float = 0.0) -> NDArray[np.bool_]:
        """Tests the points exactly, except that matrix rows may be off by rounding and `slack`."""
        is_in = ((self.lower <= points) & (points <= self.upper)).all(axis=-1)
        if len(self.matrix):
            is_in &= self.meets_rows(points, slack)
        if self.whole.any():
            is_in &= ((points == np.rint(points)) | ~self.whole).all(axis=-1)
        for cap in self.caps:
            is_in &= (points[..., cap.variables] != 0).sum(axis=-1) <= cap.most
        for choice in self.choices:
            is_in &= np.any([one.contains(points, slack) for one in choice], axis=0)
        return np.asarray(is_in)
