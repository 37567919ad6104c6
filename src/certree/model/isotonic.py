"""Weighted isotonic regression over a partial order, by recursive partitioning.

Take a block of points and its mean m. The points whose fitted values exceed m are the upper set
with the largest sum of `weight * (value - m)`, which is a minimum cut. That set and the rest are
then independent problems, and a block that has no such set is pooled at its mean.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components, maximum_flow

Floats = NDArray[np.float64]
Pairs = NDArray[np.intp]  # two lines: the points that must be no higher, and their partners

# SciPy's capacities are 32-bit integers, and the sum of two must fit.
_MOST_UNITS = 2**29
# A sum below this share of its block's total is rounding.
_NOISE = 2.0**-48


def isotonic_regression(values: Floats, weights: Floats, pairs: Pairs) -> Floats:
    """The nearest values that keep every pair in order, exactly so in floating point. They have
    the least loss under every Bregman divergence. A point that needs no pooling keeps its value."""
    fitted, points = values.copy(), np.arange(len(values))
    # The means at which a point's blocks were divided. Holding it between them keeps the pairs
    # that were cut in order, whatever the rounding.
    low, high = np.full(len(values), -np.inf), np.full(len(values), np.inf)
    while True:
        own = fitted[points] = values[points].clip(low[points], high[points])
        n_blocks, block = connected_components(_graph(pairs, len(points)), directed=False)
        is_broken = np.zeros(n_blocks, dtype=np.bool_)
        is_broken[block[pairs[0, own[pairs[0]] > own[pairs[1]]]]] = True
        if not is_broken.any():
            return fitted
        is_open = is_broken[block]
        points, pairs, block = points[is_open], _among(pairs, is_open), block[is_open]

        means = _means(values[points], weights[points], block).clip(low[points], high[points])
        is_upper = _best_upper_sets(weights[points] * (values[points] - means), block, pairs)
        upper_share = _means(is_upper.astype(np.float64), np.ones(len(points)), block)
        is_divided = (upper_share > 0) & (upper_share < 1)
        fitted[points], low[points[is_upper]] = means, means[is_upper]
        high[points[~is_upper]] = means[~is_upper]
        pairs = pairs[:, is_upper[pairs[0]] == is_upper[pairs[1]]]
        points, pairs = points[is_divided], _among(pairs, is_divided)


def _graph(arcs: Pairs, size: int, capacities: Floats | None = None) -> csr_array:
    entries = np.ones(arcs.shape[1]) if capacities is None else capacities
    return csr_array((entries.astype(np.int32), arcs.astype(np.int32)), shape=(size, size))


def _among(pairs: Pairs, is_kept: NDArray[np.bool_]) -> Pairs:
    """The pairs of the kept points, which are numbered anew. No pair has only one of them."""
    return np.asarray((is_kept.cumsum() - 1)[pairs[:, is_kept[pairs[0]]]])


def _means(values: Floats, weights: Floats, block: NDArray[np.int32]) -> Floats:
    """By point, the mean of its block. The second pass mends the rounding of the first."""
    totals = np.bincount(block, weights)[block]
    means = np.bincount(block, weights * values)[block] / totals
    return np.asarray(means + np.bincount(block, weights * (values - means))[block] / totals)


def _best_upper_sets(gains: Floats, block: NDArray[np.int32], pairs: Pairs) -> NDArray[np.bool_]:
    """Marks in each block the least set of the largest total gain that holds the higher partner of
    each of its points.

    Gains flow along the pairs to the points that have losses, and the set is all that the gains
    left over can still reach. A flow in whole units is found twice, the second time in finer units
    for what the first one left by rounding.
    """
    size, (lower, higher) = len(gains), pairs
    source, sink, points = size, size + 1, np.arange(size)
    from_source = np.stack([np.full(size, source), points])
    arcs = np.hstack([pairs, pairs[::-1], from_source, [points, np.full(size, sink)]])
    total = np.bincount(block, abs(gains))[block]
    left_over = np.divide(gains, total, out=np.zeros(size), where=total > 0)
    flow, unit = np.zeros(len(lower)), np.full(size, 1 / _MOST_UNITS)
    for _ in range(2):
        units = [np.full(len(lower), np.inf), flow / unit[lower], left_over / unit]
        # Gains are rounded down and losses up, so that rounding divides no level block.
        losses = np.ceil(-left_over / unit)
        capacities = np.concatenate([*units, losses]).clip(0, _MOST_UNITS)
        graph = _graph(arcs, size + 2, capacities)
        found = maximum_flow(graph, source, sink).flow
        moved = found[lower, higher] * unit[lower]
        flow += moved
        left_over += np.bincount(higher, moved, size) - np.bincount(lower, moved, size)
        n_rounded = np.bincount(np.append(block, block[lower[flow > 0]]))[block]
        unit = np.maximum(unit * 2.0 ** np.ceil(np.log2(2 * n_rounded)) / _MOST_UNITS, _NOISE)
    # Every pair's own arc stays open, which makes the set an upper one.
    residual = ((graph - found) > 0) + (_graph(pairs, size + 2) > 0)
    is_reached = np.zeros(size + 2, dtype=np.bool_)
    is_reached[breadth_first_order(residual, source, return_predecessors=False)] = True
    return is_reached[:size]
