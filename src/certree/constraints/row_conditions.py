"""The conditions of rules that name columns of X. In each row they come to plain conditions."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeAlias

from certree.constraints.conditions import AnyOf, Condition, Linear
from certree.constraints.formulas import Amount, Formula, parts_of

LARGEST = Decimal("1e100")
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
}


@dataclass(frozen=True)
class RowLinear:
    """`low <= coefficients . variables <= high`, where None is no limit.

    If no coefficient names a column, they are scaled as in `Linear`.
    """

    variables: tuple[int, ...]
    coefficients: tuple[Amount, ...]
    low: Amount | None
    high: Amount | None
    factor: float = 1.0

    @property
    def has_plain_coefficients(self) -> bool:
        return not any(isinstance(one, Formula) for one in self.coefficients)

    @property
    def limit(self) -> Amount:
        """There is one, or else the two are the same."""
        limit = self.high if self.low is None else self.low
        assert limit is not None
        return limit

    @property
    def amounts(self) -> tuple[Amount, ...]:
        return *self.coefficients, self.limit


@dataclass(frozen=True)
class RowCap:
    """Fewer of the variables than the limit are not zero or, unless it is strict, as many."""

    variables: tuple[int, ...]
    limit: Formula
    is_strict: bool

    @property
    def amounts(self) -> tuple[Amount, ...]:
        return (self.limit,)


@dataclass(frozen=True)
class RowTest:
    """`left sign right`, which holds in a row or not, whatever is predicted."""

    left: Amount
    sign: str  # a key of `COMPARISONS`
    right: Amount
    variables = ()

    @property
    def amounts(self) -> tuple[Amount, ...]:
        return self.left, self.right


# What a rule parses to. The alternatives of an `AnyOf` may hold any of these.
Parsed: TypeAlias = Condition | RowLinear | RowCap | RowTest


def linear_of(terms: list[tuple[int, Amount]], limit: Amount, is_order: bool) -> Linear | RowLinear:
    """Builds the condition `terms <= limit` if `is_order`, and else `terms == limit`."""
    variables, values = zip(*terms, strict=True)
    if any(isinstance(one, Formula) for one in values):
        return RowLinear(variables, values, None if is_order else limit, limit)
    factor = min(map(abs, values)).copy_sign(values[0])
    sizes = [*map(abs, values), *([] if isinstance(limit, Formula) else [abs(limit)])]
    if max(sizes) > LARGEST * min(1, abs(factor)):
        raise ValueError(f"has numbers over {LARGEST:g}, or that far apart")
    has_low, has_high = not is_order or factor < 0, not is_order or factor > 0
    scaled, limit, size = [one / factor for one in values], limit / factor, abs(float(factor))
    if isinstance(limit, Formula):
        ends = limit if has_low else None, limit if has_high else None
        return RowLinear(variables, tuple(scaled), *ends, size)
    end = float(limit) + 0.0
    low, high = end if has_low else -math.inf, end if has_high else math.inf
    return Linear(variables, tuple(map(float, scaled)), low, high, size)


def amounts_in(conditions: Iterable[Parsed]) -> Iterator[Amount]:
    for one in conditions:
        if isinstance(one, AnyOf):
            yield from amounts_in(part for parts in one.alternatives for part in parts)
        elif isinstance(one, RowLinear | RowCap | RowTest):
            yield from one.amounts


def columns_in(conditions: Iterable[Parsed]) -> list[int]:
    parts = (part for amount in amounts_in(conditions) for part in parts_of(amount))
    return sorted({part.operands[0] for part in parts if part.sign == "column"})
