"""Functions whose source the Python export carries. They use only the standard library."""

import math


def divide(top: float, bottom: float) -> float:
    return top / bottom if bottom else math.nan


def power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except (OverflowError, ValueError):
        return math.nan


def is_within(terms: list[float], low: float, high: float) -> bool:
    """Whether their sum is, up to its rounding."""
    total = size = 0.0
    for term in terms:
        total, size = total + term, size + abs(term)
    return low <= total + 1e-14 * size and total - 1e-14 * size <= high


def with_total(
    start: list[float], lower: list[float], upper: list[float], row: list[float], total: float
) -> list[float]:
    """Shifts the free targets along the row, and fixes at their bounds those that overshoot."""
    point = [min(max(value, lower[i]), upper[i]) for i, value in enumerate(start)]
    free, fixed = [], 0.0
    for i, size in enumerate(row):
        if size and lower[i] < upper[i]:
            free.append(i)
        else:
            fixed += size * point[i]
    while free:
        reached, squares, pushed, pushes = fixed, 0.0, 0.0, {}
        for i in free:
            reached, squares = reached + row[i] * start[i], squares + row[i] * row[i]
        for i in free:
            wanted = start[i] + (total - reached) / squares * row[i]
            point[i] = min(max(wanted, lower[i]), upper[i])
            pushes[i] = (point[i] - wanted) * row[i]
            pushed += pushes[i]
        pegged = [i for i in free if pushed and math.copysign(1, pushed) * pushes[i] > 0]
        for i in pegged:
            fixed += row[i] * point[i]
        free = [i for i in free if pegged and i not in pegged]
    return point


def nearest(
    start: list[float],
    lower: list[float],
    upper: list[float],
    row: list[float],
    low: float,
    high: float,
    is_whole: float,
) -> list[float]:
    """The nearest point within the bounds that has low <= row . point <= high, or else NaN."""
    places, none = range(len(row)), [math.nan] * len(row)
    if not (all(map(math.isfinite, [*start, *row])) and all(lower[i] <= upper[i] for i in places)):
        return none
    least, most = zip(
        *(sorted([row[i] * lower[i], row[i] * upper[i]]) for i in places), strict=True
    )
    if not (
        low <= high and is_within([*least], -math.inf, high) and is_within([*most], low, math.inf)
    ):
        return none
    rounded = [float(round(value)) if is_whole else value for value in start]
    point = [min(max(rounded[i], lower[i]), upper[i]) for i in places]
    terms = [row[i] * point[i] for i in places]
    if not is_whole and is_within(terms, low, high):
        return point
    total = min(max(math.fsum(terms), low), high)
    point = with_total(start, lower, upper, row, total)
    if not is_within([row[i] * point[i] for i in places], total, total):
        point = with_total(point, lower, upper, row, total)
    if not is_whole:
        return point
    # Round down, and then up where the remainder is largest, until the total is met.
    terms = [row[i] * point[i] for i in places]
    floors = [term // 1 for term in terms]
    for i in sorted(places, key=lambda i: floors[i] - terms[i])[: max(int(total - sum(floors)), 0)]:
        floors[i] += 1
    return [row[i] * floors[i] for i in places]
