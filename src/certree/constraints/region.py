"""A set of points as arrays, which is what projections work on."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from certree.constraints.conditions import AnyOf, Cap, Condition, Floats, Linear, Linears, Whole

# The largest rounding error of a sum, as a fraction of the sum of its terms' magnitudes.
ROUNDING = 1e-14
# The arrays that may vary by leaf, with the number of axes that they have if they do not.
_AXES = {"lower": 1, "upper": 1, "matrix": 2, "low": 1, "high": 1}


@dataclass
class _Range:
    """The limits that some conditions put on one sum."""

    places: list[int]
    coefficients: Floats | tuple[float, ...]
    low: Floats | float = -np.inf
    high: Floats | float = np.inf

    def narrow(self, condition: Linear | Linears) -> None:
        self.low = np.maximum(self.low, condition.low)
        self.high = np.minimum(self.high, condition.high)


def _limits_of(ranges: Collection[_Range]) -> tuple[Floats, Floats]:
    def table(limits: list[Floats | float]) -> Floats:
        varies = any(isinstance(one, np.ndarray) for one in limits)
        return np.array(np.broadcast_arrays(*limits) if varies else limits).T

    return table([one.low for one in ranges]), table([one.high for one in ranges])


def _joined(first: Floats, second: Floats, axis: int) -> Floats:
    """Concatenates along an axis that is counted from the end. Only one of them need vary."""
    leaves = max(first.shape[:axis], second.shape[:axis])
    parts = [np.broadcast_to(one, leaves + one.shape[axis:]) for one in (first, second)]
    return np.concatenate(parts, axis)


def times(matrix: Floats, points: Floats) -> Floats:
    """The matrix times each point. There may be a matrix for each."""
    if matrix.ndim == 2:
        return points @ matrix.T
    return np.asarray(np.einsum("...ij,...j->...i", matrix, points))


@dataclass(frozen=True, eq=False)
class Region:
    """The points within the bounds, with `low <= matrix @ point <= high`, whole where marked,
    within each cap, and in one alternative of each choice.

    Where the rules name columns, each leaf has its own region. An array that differs among them
    then has a first axis more, by leaf.
    """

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
        whole = np.zeros(size, dtype=np.bool_)
        bounds = [_Range([place], (1.0,)) for place in range(size)]
        ranges: dict[object, _Range] = {}
        caps, choices = [], []
        for condition in dict.fromkeys(conditions):
            places = [place_of[variable] for variable in condition.variables]
            match condition:
                case Linear() | Linears() if len(places) == 1:
                    bounds[places[0]].narrow(condition)
                case Linear() | Linears():
                    key = *places, np.asarray(condition.coefficients).tobytes()
                    ranges.setdefault(key, _Range(places, condition.coefficients)).narrow(condition)
                case Whole():
                    whole[places] = True
                case Cap(_, most) if most < len(places):
                    caps.append(Cap(tuple(places), most))
                case AnyOf(alternatives):
                    choices.append(tuple(cls.of(one, place_of) for one in alternatives))
        leaves = max((np.shape(one.coefficients)[:-1] for one in ranges.values()), default=())
        matrix = np.zeros((*leaves, len(ranges), size))
        for row, one in enumerate(ranges.values()):
            matrix[..., row, one.places] = one.coefficients
        (lower, upper), (lows, highs) = _limits_of(bounds), _limits_of(ranges.values())
        region = cls(lower, upper, matrix, lows, highs, whole, tuple(caps), tuple(choices))
        return region.within(lower, upper) if whole.any() else region

    @property
    def n_rows(self) -> int:
        return int(self.matrix.shape[-2])

    @cached_property
    def varies(self) -> bool:
        """Whether it differs from leaf to leaf."""
        own = any(getattr(self, name).ndim > n_axes for name, n_axes in _AXES.items())
        return own or any(one.varies for choice in self.choices for one in choice)

    def of_leaves(self, leaves: NDArray[Any] | int) -> Self:
        """With one leaf's number, the result does not vary."""
        if not self.varies:
            return self
        parts: dict[str, Any] = {
            name: part[leaves]
            for name, n_axes in _AXES.items()
            if (part := getattr(self, name)).ndim > n_axes
        }
        choices = tuple(tuple(one.of_leaves(leaves) for one in own) for own in self.choices)
        return replace(self, **parts, choices=choices)

    def within(self, lower: Floats | float, upper: Floats | float) -> Self:
        lower, upper = np.maximum(self.lower, lower), np.minimum(self.upper, upper)
        if self.whole.any():
            lower = np.where(self.whole, np.ceil(lower), lower)
            upper = np.where(self.whole, np.floor(upper), upper)
        return replace(self, lower=lower, upper=upper)

    def fixing(self, places: NDArray[np.intp] | list[int], values: Floats | float) -> Self:
        lower, upper = self.lower.copy(), self.upper.copy()
        lower[..., places] = upper[..., places] = values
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
            matrix=_joined(self.matrix, alternative.matrix, -2),
            low=_joined(self.low, alternative.low, -1),
            high=_joined(self.high, alternative.high, -1),
            whole=self.whole | alternative.whole,
            caps=self.caps + alternative.caps,
            choices=self.choices[:choice] + self.choices[choice + 1 :] + alternative.choices,
        ).within(alternative.lower, alternative.upper)

    @property
    def is_convex(self) -> bool:
        return not (self.caps or self.choices or self.whole.any())

    @cached_property
    def is_plainly_empty(self) -> bool:
        """Whether the bounds contradict each other, or put a row out of reach. It does not vary."""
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
        totals = times(self.matrix, points)
        slack = slack + ROUNDING * times(abs(self.matrix), abs(points))
        return np.asarray(((self.low - slack <= totals) & (totals <= self.high + slack)).all(-1))

    def contains(self, points: Floats, slack: Floats | float = 0.0) -> NDArray[np.bool_]:
        """Tests the points exactly, except that matrix rows may be off by rounding and `slack`."""
        is_in = ((self.lower <= points) & (points <= self.upper)).all(axis=-1)
        if self.n_rows:
            is_in &= self.meets_rows(points, slack)
        if self.whole.any():
            is_in &= ((points == np.rint(points)) | ~self.whole).all(axis=-1)
        for cap in self.caps:
            is_in &= (points[..., cap.variables] != 0).sum(axis=-1) <= cap.most
        for choice in self.choices:
            is_in &= np.any([one.contains(points, slack) for one in choice], axis=0)
        return np.asarray(is_in)
