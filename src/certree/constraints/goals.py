"""The goal of a projection: a leaf's loss as a function of its prediction."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from certree.constraints.conditions import Floats
from certree.losses import VALUE_LOSSES
from certree.losses.absolute_error import AbsoluteError
from certree.losses.base import ValueLoss


def coarse(values: Floats, bits: int = 36) -> Floats:
    """Rounds to `bits` significant bits, so that costs which differ only by rounding tie."""
    fractions, exponents = np.frexp(values)
    return np.asarray(np.ldexp(np.rint(fractions * 2.0**bits), exponents - bits))


@dataclass(frozen=True, eq=False)
class Means:
    """Any number of leaves. Under a Bregman divergence, a leaf's loss at a point is its loss at
    its mean, plus its weight times the loss of the mean at that point."""

    criterion: str  # a key of `VALUE_LOSSES`
    centres: Floats  # by leaf and target: the best predictions, were there no rules

    @property
    def loss(self) -> ValueLoss:
        return VALUE_LOSSES[self.criterion]

    def costs(self, points: Floats) -> Floats:
        """By leaf and target: the loss per weight, less that of the centre."""
        return self.loss.impurities(self.centres, points)

    def of_leaves(self, leaves: NDArray[Any] | list[int]) -> Self:
        return type(self)(self.criterion, self.centres[leaves])

    def of_targets(self, targets: NDArray[np.intp]) -> Self:
        return type(self)(self.criterion, self.centres[:, targets])


@dataclass(frozen=True, eq=False)
class Rows:
    """One leaf under absolute error. Its cost is piecewise linear, with a kink at every row."""

    values: Floats  # each column sorted
    shares: Floats  # of the weight, for each value
    loss: ClassVar[ValueLoss] = AbsoluteError()

    @classmethod
    def of(cls, targets: Floats, weights: Floats) -> Self:
        order = targets.argsort(axis=0)
        return cls(np.take_along_axis(targets, order, axis=0), weights[order] / weights.sum())

    @cached_property
    def slopes(self) -> Floats:
        """The slope of each target's cost below its lowest value, and then above each value."""
        below = np.concatenate([np.zeros_like(self.shares[:1]), self.shares.cumsum(axis=0)])
        # slope = share below - share above. Rounding keeps a flat piece exactly flat.
        return np.asarray(np.round(2 * below - 1, 12))

    @cached_property
    def centres(self) -> Floats:
        """The middle of each target's medians."""
        columns = np.arange(self.values.shape[1])
        lowest = self.values[(self.slopes[1:] >= 0).argmax(axis=0), columns]
        highest = self.values[(self.slopes[1:] > 0).argmax(axis=0), columns]
        return np.asarray((lowest + highest) / 2)[np.newaxis]

    @cached_property
    def intercepts(self) -> Floats:
        """The height at the centre of the line that extends each linear piece."""
        moments = (self.shares * (self.values - self.centres)).cumsum(axis=0)
        return np.asarray(-2 * np.concatenate([np.zeros_like(moments[:1]), moments]))

    def lines_at(self, points: Floats) -> NDArray[np.intp]:
        """Returns, by point and target, the index of the linear piece that holds the point."""
        return np.column_stack(list(map(np.searchsorted, self.values.T, points.T)))

    def costs(self, points: Floats) -> Floats:
        """By point and target: the loss per weight, less that of the centre."""
        both = np.concatenate([points.reshape(-1, points.shape[-1]), self.centres])
        lines = self.lines_at(both), np.arange(both.shape[1])
        costs = (both - self.centres) * self.slopes[lines] + self.intercepts[lines]
        return np.asarray(np.maximum(costs[:-1] - costs[-1], 0).reshape(points.shape))

    def pieces(self, start: Floats, end: Floats) -> tuple[Floats, Floats]:
        """Returns the length of each linear piece of each target's cost between `start` and `end`,
        and its slope in the direction of travel."""
        lower, upper = np.minimum(start, end), np.maximum(start, end)
        edges = np.concatenate([[lower], self.values.clip(lower, upper), [upper]])
        return np.diff(edges, axis=0), self.slopes * np.sign(end - start)

    def of_leaves(self, leaves: NDArray[Any] | list[int]) -> Self:
        return self

    def of_targets(self, targets: NDArray[np.intp]) -> Self:
        return type(self)(self.values[:, targets], self.shares[:, targets])


Goal: TypeAlias = Means | Rows


class Found(NamedTuple):
    """What a projection gives for each leaf."""

    points: Floats  # the best allowed point that it found, or NaN
    # A lower bound on the cost of any better point. It is infinite if the point is proven best or,
    # where the point is NaN, if no point of finite loss exists.
    open_bounds: Floats
