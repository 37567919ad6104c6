"""The conditions that rules parse to. Variables are numbered: targets first, then helpers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class Linear:
    """`low <= coefficients . variables <= high`.

    The first coefficient is positive and the smallest is 1 in size, so equal rules look alike.
    """

    variables: tuple[int, ...]
    coefficients: tuple[float, ...]
    low: float
    high: float
    factor: float  # what the rule as typed was divided by


@dataclass(frozen=True, eq=False)
class Linears:
    """A `Linear` for each of some leaves. A part that differs among them has a first axis more."""

    variables: tuple[int, ...]
    coefficients: Floats
    low: Floats | float
    high: Floats | float
    factor: Floats | float


@dataclass(frozen=True)
class Whole:
    variables: tuple[int, ...]


@dataclass(frozen=True)
class Cap:
    """At most `most` of the variables are not zero."""

    variables: tuple[int, ...]
    most: int


@dataclass(frozen=True)
class AnyOf:
    """All the conditions of at least one alternative hold."""

    alternatives: tuple[tuple[Any, ...], ...]  # each of them a `Condition`, or else a `Parsed`

    @property
    def variables(self) -> tuple[int, ...]:
        named = {v for conditions in self.alternatives for one in conditions for v in one.variables}
        return tuple(sorted(named))


Condition: TypeAlias = Linear | Linears | Whole | Cap | AnyOf


def not_negative(variables: Iterable[int]) -> list[Linear]:
    return [Linear((variable,), (1.0,), 0.0, np.inf, 1.0) for variable in variables]


def violation_of(conditions: Sequence[Condition], points: Floats, slack: float = 0.0) -> Floats:
    """Returns each point's largest violation. A comparison off by at most `slack` counts as met."""
    worst = np.zeros(len(points))
    for condition in conditions:
        np.maximum(worst, _violation(condition, points, slack), out=worst)
    return worst


def _violation(condition: Condition, points: Floats, slack: float) -> Floats:
    if isinstance(condition, AnyOf):
        each = [violation_of(one, points, slack) for one in condition.alternatives]
        return np.asarray(np.min(each, axis=0))
    values = points[:, condition.variables]
    if isinstance(condition, Whole):
        return np.asarray(abs(values - np.rint(values)).max(axis=1))
    if isinstance(condition, Cap):
        return np.asarray(np.count_nonzero(values, axis=1) - condition.most, dtype=np.float64)
    total = np.einsum("...j,...j->...", values, np.asarray(condition.coefficients))
    excess = np.maximum(condition.low - total, total - condition.high)
    return np.where(excess > slack, excess * condition.factor, 0.0)
