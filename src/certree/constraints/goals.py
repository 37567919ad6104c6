"""The goal of a projection: a leaf's loss as a function of its prediction."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from certree import _core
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


class Pieces(NamedTuple):
    """One leaf's absolute error, by linear piece and target. Each piece but the last ends at a
    row's value."""

    values: Floats
    slopes: Floats
    intercepts: Floats  # the height at the centre of the line that extends the piece

    @property
    def shares(self) -> Floats:
        """Of the weight, for each value."""
        return np.diff(self.slopes, axis=0) / 2


@dataclass(frozen=True, eq=False)
class Rows:
    """Any number of leaves under absolute error, whose costs have a kink at every row."""

    table: _core.AbsoluteCosts
    leaves: NDArray[np.int64]  # these and the targets are places in the table
    targets: NDArray[np.int64]
    centres: Floats  # the middle of each target's medians
    loss: ClassVar[ValueLoss] = AbsoluteError()

    @classmethod
    def of(
        cls, targets: Floats, weights: Floats, rows: NDArray[np.uint32], sizes: NDArray[np.int64]
    ) -> Self:
        """`rows` lists the leaves' rows end to end, and `sizes` counts them."""
        table = _core.AbsoluteCosts(targets, weights, rows, sizes)
        leaves, own = (np.arange(n, dtype=np.int64) for n in (len(sizes), targets.shape[1]))
        return cls(table, leaves, own, table.centres())

    def costs(self, points: Floats) -> Floats:
        """By point and target: the loss per weight, less that of the centre. The points take the
        leaves in turn, as often as they need."""
        flat = points.reshape(-1, len(self.targets))
        self.table.write_excess(self.leaves, self.targets, flat, costs := np.empty(flat.shape))
        return costs.reshape(points.shape)

    @cached_property
    def pieces(self) -> Pieces:
        """Of the first leaf."""
        by_target = (self.table.pieces(self.leaves[0], target) for target in self.targets)
        return Pieces._make(map(np.hstack, zip(*by_target, strict=True)))

    def of_leaves(self, leaves: NDArray[Any] | list[int]) -> Self:
        return type(self)(self.table, self.leaves[leaves], self.targets, self.centres[leaves])

    def of_targets(self, targets: NDArray[np.intp]) -> Self:
        return type(self)(self.table, self.leaves, self.targets[targets], self.centres[:, targets])


Goal: TypeAlias = Means | Rows


class Found(NamedTuple):
    """What a projection gives for each leaf."""

    points: Floats  # the best allowed point that it found, or NaN
    # A lower bound on the cost of any better point. It is infinite if the point is proven best or,
    # where the point is NaN, if no point of finite loss exists.
    open_bounds: Floats
