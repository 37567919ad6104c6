"""Arithmetic on a row's columns, as a tree that can be computed or written in another language."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeAlias

# A formula may be this many operations deep, which every language that it is written in allows.
MAX_FORMULA_DEPTH = 100


@dataclass(frozen=True)
class Formula:
    """It keeps the order in which it was typed, so it is rounded as the user's own would be."""

    sign: str  # an operation, or else at depth 0 "column", whose operand is a place in X
    operands: tuple[Any, ...]
    depth: int = 0

    def __neg__(self) -> "Amount":
        if self.sign != "negative":
            return apply("negative", self)
        inner: Amount = self.operands[0]
        return inner

    def __add__(self, other: "Amount") -> "Amount":
        if isinstance(other, Formula) and other.sign == "negative":
            return apply("-", self, *other.operands)
        return self if other == 0 else apply("+", self, other)

    def __sub__(self, other: "Amount") -> "Amount":
        return self if other == 0 else apply("-", self, other)

    def __rsub__(self, other: "Amount") -> "Amount":
        return -self if other == 0 else apply("-", other, self)

    def __mul__(self, other: "Amount") -> "Amount":
        return apply("*", self, other) if isinstance(other, Formula) else other * self

    def __rmul__(self, other: Decimal) -> "Amount":
        return self / other if abs(other) == 1 else apply("*", other, self)

    def __truediv__(self, other: "Amount") -> "Amount":
        return self if other == 1 else -self if other == -1 else apply("/", self, other)

    def __rtruediv__(self, other: Decimal) -> "Amount":
        return apply("/", other, self)

    def __pow__(self, other: "Amount") -> "Amount":
        return apply("**", self, other)

    def __rpow__(self, other: Decimal) -> "Amount":
        return apply("**", other, self)

    __radd__ = __add__


Amount: TypeAlias = Decimal | Formula


def plain(amount: Amount | float) -> float:
    assert not isinstance(amount, Formula)
    return float(amount)


def column(place: int) -> Formula:
    return Formula("column", (place,))


def apply(sign: str, *operands: Amount) -> Formula:
    return Formula(sign, operands, 1 + max(getattr(one, "depth", 0) for one in operands))


def fold(amount: Amount, meanings: Mapping[str, Callable[..., Any]]) -> Any:
    """Works from the leaves up. `meanings` has a function for each sign, and one for "number"."""
    if not isinstance(amount, Formula):
        return meanings["number"](amount)
    if not amount.depth:
        return meanings[amount.sign](*amount.operands)
    return meanings[amount.sign](*(fold(one, meanings) for one in amount.operands))


def parts_of(amount: Amount) -> Iterator[Formula]:
    if isinstance(amount, Formula):
        yield amount
        for one in amount.operands if amount.depth else ():
            yield from parts_of(one)


def as_power(amount: Amount, place: int | None) -> tuple[Decimal, int] | None:
    """Returns (c, p) if the amount is c * x ** p for the column x at this place, and else None."""
    if not isinstance(amount, Formula):
        return amount, 0
    if amount.sign == "column":
        return (Decimal(1), 1) if amount.operands == (place,) else None
    match amount.sign, *(as_power(one, place) for one in amount.operands):
        case "negative", (c, p):
            return -c, p
        case "+", (c, p), (d, q) if p == q:
            return c + d, p
        case "-", (c, p), (d, q) if p == q:
            return c - d, p
        case "*", (c, p), (d, q):
            return c * d, p + q
        case "/", (c, p), (d, q) if d:
            return c / d, p - q
    return None
