"""What a row says about its whole variables together.

Whole multiples of whole variables have a whole sum. Dividing a region on single variables would
never show that 6a + 10b cannot be odd, and would be slow to find which a and b make a given sum.
"""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from certree.constraints.conditions import Floats
from certree.constraints.rational import simple_ratio
from certree.constraints.region import ROUNDING, Region

_LARGEST_MULTIPLE = 10**9


def halves_between_sums(region: Region, point: Floats) -> list[Region]:
    """Finds a sum that must be whole but is not at the point, and splits the region on it."""
    for multiples in _sums(region):
        total = float(multiples @ point)
        # A limit from an earlier division is missed only by rounding.
        for same in np.flatnonzero((region.matrix == multiples).all(axis=1)):
            total = min(max(total, region.low[same]), region.high[same])
        if abs(total - round(total)) > ROUNDING * (abs(multiples) @ abs(point)):
            below, above = (-math.inf, math.floor(total)), (math.ceil(total), math.inf)
            return [region.with_row(multiples, *below), region.with_row(multiples, *above)]
    return []


def rounded_with_its_sum(region: Region, point: Floats) -> Floats | None:
    """Rounds the point so that a row's sum is kept. None if plain rounding already keeps it."""
    values = np.rint(point)
    for multiples in _sums(region):
        lacking = round(float(multiples @ (point - values)))
        if not lacking or abs(multiples).max() == 1:
            continue
        places = np.flatnonzero(multiples).tolist()
        # The variable that has the most room comes last, as it takes up whatever is left.
        room = np.minimum(point - region.lower, region.upper - point)
        places.sort(key=lambda place: room[place] * abs(multiples[place]))
        sizes = [int(multiples[place]) for place in places]
        for turn, (place, size) in enumerate(zip(places[:-1], sizes, strict=False)):
            # After this step, the shortfall must be a multiple of the later coefficients' gcd.
            shared = math.gcd(*sizes[turn:])
            period = math.gcd(*sizes[turn + 1 :]) // shared
            step = lacking // shared * pow(size // shared, -1, period) % period
            if values[place] + step > region.upper[place]:
                step -= period
            values[place] += step
            lacking -= step * size
        values[places[-1]] += lacking // sizes[-1]
        return values
    return None


def _sums(region: Region) -> Iterator[Floats]:
    rows = region.matrix * (region.whole & (region.lower < region.upper))
    for row in rows[np.count_nonzero(rows, axis=1) > 1]:
        if (multiples := _whole_multiples(row.tobytes())) is not None:
            yield multiples


@lru_cache(1024)
def _whole_multiples(packed_row: bytes) -> Floats | None:
    """The smallest whole numbers in the row's proportions, unless they are very large."""
    row = np.frombuffer(packed_row)
    ratios = list(map(simple_ratio, (row / abs(row[row != 0]).min()).tolist()))
    denominator = math.lcm(*(ratio.denominator for ratio in ratios))
    multiples = [int(ratio * denominator) for ratio in ratios]
    if max(map(abs, multiples)) > _LARGEST_MULTIPLE:
        return None
    return np.array(multiples, dtype=np.float64)
