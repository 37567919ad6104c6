"""The 0/1 knapsack problem: the worked example of dilemma-first search."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from numbers import Integral
from typing import Any, NamedTuple

from certree.search.sequential import Improvement, Status, dilemma_first_search

# Amounts are exact, so that rounding never admits an item that does not fit.
Amount = int | Fraction


class Sack(NamedTuple):
    first: int  # the items before this place are packed or passed over
    room: Amount
    value: Amount


class Packing:
    """Items come in order of value per weight. Each step packs the next that fits, or leaves it.

    Leaving an item gets the score of the next that fits, so similar items make a close call.
    """

    def __init__(self, values: list[Amount], weights: list[Amount], capacity: Amount) -> None:
        self._values, self._weights, self._capacity = values, weights, capacity
        self._scores = [
            float(value / weight) for value, weight in zip(values, weights, strict=True)
        ]

    def start(self) -> Sack:
        return Sack(0, self._capacity, 0)

    def actions(self, sack: Sack) -> Iterator[tuple[tuple[int, bool], float]]:
        places = range(sack.first, len(self._weights))
        fitting = (place for place in places if self._weights[place] <= sack.room)
        if (place := next(fitting, None)) is not None:
            yield (place, True), self._scores[place]
            if (later := next(fitting, None)) is not None:
                yield (place, False), self._scores[later]

    def next_state(self, sack: Sack, action: tuple[int, bool]) -> Sack:
        place, is_packed = action
        if not is_packed:
            return sack._replace(first=place + 1)
        return Sack(place + 1, sack.room - self._weights[place], sack.value + self._values[place])

    def cost(self, sack: Sack) -> float:
        return -sack.value  # type: ignore[return-value]


@dataclass(frozen=True, kw_only=True)
class KnapsackResult:
    """The best packing that a search found.

    Attributes
    ----------
    items : list of int
        Their places in `values`, in rising order.
    value, weight : int or float
        Their totals.
    status, iterations
        As in `DilemmaResult`. "exhausted" proves the packing optimal.
    history : tuple of (iteration, seconds, cost)
        A cost is minus a value.
    """

    items: list[int]
    value: float
    weight: float
    status: Status
    iterations: int
    history: tuple[Improvement, ...] = field(repr=False)


def knapsack(
    values: Iterable[float],
    weights: Iterable[float],
    capacity: float,
    *,
    max_iterations: int | None = None,
    time_limit: float | None = None,
    depth_weight: float = 0.0,
) -> KnapsackResult:
    """Picks items of the highest total value whose total weight is at most `capacity`.

    A float counts as the decimal that it prints as, so 0.1 and 0.2 fit into 0.3. The options are
    those of `dilemma_first_search`.
    """
    worth = [_amount(value, "a value", -math.inf) for value in values]
    sizes = [_amount(weight, "a weight", 0) for weight in weights]
    room = _amount(capacity, "the capacity", 0)
    if len(worth) != len(sizes):
        raise ValueError(f"there are {len(worth)} values, but {len(sizes)} weights")

    useful = [item for item, size in enumerate(sizes) if worth[item] > 0 and size <= room]
    items = [item for item in useful if not sizes[item]]
    order = [item for item in useful if sizes[item]]
    order.sort(key=lambda item: -Fraction(worth[item], sizes[item]))
    free_value = sum(worth[item] for item in items)
    status: Status = "exhausted"
    iterations, history = 0, [Improvement(0, 0.0, 0)]
    if order:
        found = dilemma_first_search(
            Packing([worth[item] for item in order], [sizes[item] for item in order], room),
            max_iterations=max_iterations,
            time_limit=time_limit,
            depth_weight=depth_weight,
        )
        items += [order[place] for place, is_packed in found.actions if is_packed]
        status, iterations, history = found.status, found.iterations, list(found.history)
    return KnapsackResult(
        items=sorted(items),
        value=_plain(sum(worth[item] for item in items)),
        weight=_plain(sum(sizes[item] for item in items)),
        status=status,
        iterations=iterations,
        history=tuple(one._replace(cost=one.cost - _plain(free_value)) for one in history),
    )


def _amount(number: Any, meaning: str, least: float) -> Amount:
    is_number = hasattr(type(number), "__float__")
    if not (is_number and number >= least and (number == 0 or 1e-100 <= abs(number) <= 1e100)):
        sign = "that is not negative, and " if least == 0 else ""
        raise ValueError(
            f"{meaning} must be a number {sign}0 or from 1e-100 to 1e100 in size; got {number!r}"
        )
    exact = Fraction(int(number) if isinstance(number, Integral) else str(number))
    return exact.numerator if exact.denominator == 1 else exact


def _plain(amount: Amount) -> float:
    return amount if isinstance(amount, int) else float(amount)
