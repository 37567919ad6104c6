"""Orders of a category's levels by their mean target, whose thresholds split off groups of levels.

For two classes or one target, the best division of the levels is a threshold in that order (Fisher,
1958; Breiman and others, 1984). But the order is itself fitted to the target, so a level earns a
place of its own only by having enough rows. The other levels share one place, the pool.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree.model.columns import Columns
from certree.model.disclosure import LEAST_ROWS_TO_DISCLOSE
from certree.model.tree import FEW_LEVELS

Floats = NDArray[np.float64]

NO_POOL = -1
# Each order is one more column for the search.
MOST_ORDERS = 4
# Each level's mean is taken as if it had this many more rows, at the overall mean.
PRIOR_ROWS = 10
# A level with less than this share of the rows is small. Only small levels are ever pooled.
SMALL_SHARE = 1 / 32
# A small level with fewer rows is always pooled. No group then names it, so no model file need.
LEAST_ROWS = LEAST_ROWS_TO_DISCLOSE
# The other small levels are pooled too, unless they differ by this many standard errors more than
# levels drawn at random would.
STANDARD_ERRORS = 3
# Further classes count as one, which bounds the memory of a table by class and level.
_MOST_CLASSES = 100
# Weights stand for repeated rows only if the lightest stands for at most this many.
_MOST_REPEATS_OF_LIGHTEST = 20
# Figures that differ by less than this share of their scale are equal, so that the rounding of
# sums, which depends on the order of the rows, decides nothing.
_TIE_WIDTH = 1e-10


class LevelOrder(NamedTuple):
    ranks: NDArray[np.uint32]  # by row
    pool_rank: int  # or NO_POOL


@dataclass(frozen=True)
class _Rows:
    """A class counts as a target that is 1 in its rows and 0 in the others."""

    targets: NDArray[Any]  # labels, or numbers by row and target less their means
    weights: Floats  # which sum to 1
    repeats: Floats  # how many rows each stands for

    def deviations_by(self, groups: NDArray[np.intp]) -> Floats:
        """By target and group, the sum over its rows of weight * (target - overall mean)."""
        if self.targets.ndim > 1:
            return np.array([np.bincount(groups, self.weights * one) for one in self.targets.T])
        shape = self.targets.max() + 1, groups.max() + 1
        keys = self.targets * shape[1] + groups
        sums = np.bincount(keys, self.weights, shape[0] * shape[1]).reshape(shape)
        return np.asarray(sums - np.outer(sums.sum(axis=1), sums.sum(axis=0)))

    def squared_deviations(self) -> Floats:
        """Each row's squared distance from the overall mean."""
        if self.targets.ndim > 1:
            return np.asarray((self.targets**2).sum(axis=1))
        shares = np.bincount(self.targets, self.weights)
        return np.asarray(1 - 2 * shares[self.targets] + shares @ shares)


def level_orders(
    values: Floats, columns: Columns, targets: NDArray[Any], weights: Floats, given_weights: Floats
) -> dict[int, list[LevelOrder]]:
    """By column, for those that get an order.

    `targets` holds labels, or numbers by row and target. `given_weights` are `weights` without the
    classes' weights, which do not stand for repeated rows. No weight is zero.
    """
    many = [column for column, own in columns.types.items() if own.has_many_levels]
    if not many:
        return {}
    weights = np.maximum(weights / weights.sum(), np.finfo(float).tiny)
    if targets.ndim > 1:
        targets = targets - weights @ targets
        targets -= weights @ targets  # A second pass mends the rounding of the first.
    elif len(shares := np.bincount(targets, weights)) > _MOST_CLASSES:
        heaviest_first = _tied_ranks(-shares, 1.0).argsort(kind="stable")
        targets = np.minimum(heaviest_first.argsort(), _MOST_CLASSES)[targets]
    rows = _Rows(targets, weights, _repeats(given_weights))
    return {column: own for column in many if (own := list(_orders(values[:, column], rows)))}


def _repeats(weights: Floats) -> Floats:
    """The smallest whole numbers in the ratios of the weights, or ones if there are none such."""
    distinct = np.unique(weights)
    if distinct[-1] < 2**31 * distinct[0]:  # Beyond that, any ratio would pass for a whole number.
        for repeats in range(1, _MOST_REPEATS_OF_LIGHTEST + 1):
            multiples = distinct / distinct[0] * repeats
            if (abs(multiples - np.rint(multiples)) <= 1e-14 * multiples).all():
                return np.asarray(np.rint(weights / distinct[0] * repeats))
    return np.ones(len(weights))


def _orders(column: Floats, rows: _Rows) -> Iterator[LevelOrder]:
    # A missing value is a level like any other.
    levels = _without_gaps(np.nan_to_num(column + 1).astype(np.intp))
    if levels.max() < FEW_LEVELS:  # as in a fold that lacks some of the table's levels
        return
    is_pooled = _are_pooled(levels, rows)[levels]
    groups = _without_gaps(np.where(is_pooled, 0, levels + 1))
    sums, weight = rows.deviations_by(groups), np.bincount(groups, rows.weights)
    means = sums / (weight + PRIOR_ROWS / rows.repeats.sum())

    # The targets that the levels explain most come first.
    explained = (sums * means).sum(axis=1)
    by_interest = _tied_ranks(-explained, explained.max()).argsort(kind="stable")
    found: list[NDArray[np.uint32]] = []
    for target in by_interest[:MOST_ORDERS]:
        scale = abs(rows.targets[:, target]).max() if rows.targets.ndim > 1 else 1.0
        ranks = _tied_ranks(means[target], scale)
        # An order has the same splits as its reverse, which is what the second of two classes gets.
        is_known = any(
            (ranks == other).all() or (ranks == other.max() - other).all() for other in found
        )
        if ranks.any() and not is_known:
            found.append(ranks)
            yield LevelOrder(ranks[groups], int(ranks[0]) if is_pooled.any() else NO_POOL)


def _are_pooled(levels: NDArray[np.intp], rows: _Rows) -> NDArray[np.bool_]:
    counts = np.bincount(levels, rows.repeats)
    is_small = counts < SMALL_SHARE * counts.sum()
    is_rare = is_small & (counts < LEAST_ROWS)
    is_doubtful = is_small & ~is_rare
    return np.asarray(is_rare if _differ_beyond_chance(is_doubtful, levels, rows) else is_small)


def _differ_beyond_chance(
    is_tested: NDArray[np.bool_], levels: NDArray[np.intp], rows: _Rows
) -> bool:
    """An analysis of variance of the tested levels.

    A level of m rows, with weights w and deviations d, explains (sum w d)^2 / m. Were the rows
    independent, that would be (sum (w d)^2) / m on average. Over n levels, the ratio of the two has
    a standard error of about sqrt(2 / n). The divisor is not the level's weight, which under class
    weights depends on the target.
    """
    if not is_tested.any():
        return False
    groups = _without_gaps(np.where(is_tested[levels], levels + 1, 0))
    tested = slice(-np.count_nonzero(is_tested), None)
    counts = np.bincount(groups, rows.repeats)[tested]
    explained = (rows.deviations_by(groups) ** 2).sum(axis=0)[tested] / counts
    squares = rows.weights**2 / rows.repeats * rows.squared_deviations()
    by_chance = np.bincount(groups, squares)[tested] / counts
    least_ratio = 1 + STANDARD_ERRORS * (2 / len(counts)) ** 0.5
    return bool(explained.sum() > least_ratio * (1 + _TIE_WIDTH) * by_chance.sum())


def _without_gaps(numbers: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.asarray(((np.bincount(numbers) > 0).cumsum() - 1)[numbers])


def _tied_ranks(figures: NDArray[Any], scale: float) -> NDArray[np.uint32]:
    """Equal figures share a rank, so the spelling of the levels decides nothing."""
    order, ranks = figures.argsort(), np.zeros(len(figures), dtype=np.uint32)
    ranks[order[1:]] = (np.diff(figures[order]) > _TIE_WIDTH * scale).cumsum()
    return ranks
