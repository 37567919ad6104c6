"""The nearest point of a polytope in exact arithmetic, for when floating point proves nothing."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.constraints.certificates import one_sided
from certree.constraints.conditions import Floats
from certree.constraints.deadline import check_deadline
from certree.constraints.region import ROUNDING, Region

_Fractions = NDArray[Any]
_fractions = np.vectorize(Fraction, [object])


def simple_ratio(number: float) -> Fraction:
    """Returns a simple fraction within rounding of the number, or else its exact value."""
    simple = Fraction(number).limit_denominator(10**6)
    return simple if abs(simple - number) <= 2 * math.ulp(number) else Fraction(number)


def exactly_nearest(region: Region, point: Floats, units: Floats | float) -> Floats:
    """Projects onto the bounds and rows alone, in the given units. NaN if no point meets them.

    The rules were rounded when they were read, so that a + b == 0.3 may exclude 0.1 and 0.2. Each
    row is therefore widened by its rounding.
    """
    sides, limits = one_sided(region)
    is_row = np.count_nonzero(sides, axis=1) > 1
    rounding = is_row * ROUNDING / 50 * (abs(sides) @ abs(region.clip(point)) + abs(limits))
    found = _dual_active_set(
        np.vectorize(simple_ratio, [object])(sides),
        _fractions(limits) - _fractions(rounding),
        _fractions(point),
        _fractions(units * np.ones(len(point))) ** 2,
    )
    return point * np.nan if found is None else found.astype(float)


def _dual_active_set(
    sides: _Fractions, limits: _Fractions, point: _Fractions, scales: _Fractions
) -> _Fractions | None:
    """Goldfarb and Idnani's method, for `sides @ x >= limits` and the sum of squares over `scales`.

    `moves` turns a side into the direction that gains on it and keeps the active sides as they
    are. `shifts` turns it into the rate at which their multipliers then fall.
    """
    moves, shifts = np.diag(scales), np.empty((0, len(point)), dtype=object)
    multipliers = np.empty(0, dtype=object)
    while (gaps := limits - _times(sides, point)).max() > 0:
        side, gap, own = sides[gaps.argmax()], gaps.max(), Fraction(0)
        while gap > 0:
            check_deadline()
            used = side.nonzero()[0]
            direction, rates = moves[:, used] @ side[used], shifts[:, used] @ side[used]
            gain = direction @ side
            # The step ends where the side is met, or where an active multiplier reaches zero.
            falling = np.flatnonzero(rates > 0).tolist()
            ends = [(multipliers[at] / rates[at], at) for at in falling]
            if gain:
                ends.append((gap / gain, -1))
            if not ends:
                return None
            length, dropped = min(ends)
            point, multipliers = point + length * direction, multipliers - length * rates
            gap, own = gap - length * gain, own + length
            if dropped < 0:
                added = direction / gain
                moves = moves - _outer(direction, added)
                shifts = np.vstack([shifts - _outer(rates, added), added])
                multipliers = np.append(multipliers, own)
            else:
                freed, shifts = shifts[dropped], np.delete(shifts, dropped, axis=0)
                along = freed / (freed @ (freed / scales))
                moves = moves + _outer(freed, along)
                shifts = shifts - _outer(_times(shifts, freed / scales), along)
                multipliers = np.delete(multipliers, dropped)
    return point


def _times(matrix: _Fractions, vector: _Fractions) -> _Fractions:
    """`matrix @ vector`, without the products of zeros, which are most of them."""
    products = []
    for row in matrix:
        check_deadline()
        places = row.nonzero()
        products.append(row[places] @ vector[places])
    return np.array(products, dtype=object)


def _outer(left: _Fractions, right: _Fractions) -> _Fractions:
    """`np.outer`, without the products of zeros."""
    products = np.zeros((len(left), len(right)), dtype=object)
    for place in left.nonzero()[0]:
        check_deadline()
        products[place] = left[place] * right
    return products
