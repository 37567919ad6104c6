"""Projections onto the common sets, without a solver and for many leaves at once.

Each returns NaN for a leaf that has no allowed point. Only the core's takes a region that varies by
leaf, or that is plainly empty.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree import _core
from certree.constraints.conditions import Floats
from certree.constraints.goals import Goal, coarse
from certree.constraints.region import Region

_MOST_TABLE_CELLS = 200_000


def onto_box(region: Region, goal: Goal) -> Floats:
    """Projects onto bounds, whole numbers and one cap, target by target, under any convex loss."""
    points = region.clip(goal.centres)
    if region.whole.any():
        down, up = np.floor(points), np.ceil(points)
        rounded = np.where(goal.costs(down) <= goal.costs(up), down, up)
        points = np.where(region.whole, rounded, points)
    for cap in region.caps:
        places = list(cap.variables)
        # The cap keeps the targets that save most by not being zero; infinity if zero is forbidden.
        at_zero = goal.costs(np.zeros_like(points))
        is_forced = (region.lower > 0) | (region.upper < 0) | np.isinf(at_zero)
        savings = np.where(is_forced, np.inf, np.nan_to_num(at_zero) - goal.costs(points))
        is_kept = _largest(coarse(savings[:, places]), cap.most)
        points[:, places] *= is_kept
        points[is_forced[:, places].sum(axis=1) > cap.most] = np.nan
    return points


def is_direct(region: Region) -> bool:
    """Whether `onto_direct` applies."""
    if region.choices or region.n_rows > 1 or len(region.caps) > 1:
        return False
    if not region.n_rows:
        return True
    row, upper = region.matrix, region.upper
    if region.whole.any() and not (region.whole.all() and (abs(row) == 1).all()):
        return False
    if not region.caps:
        return True
    is_symmetric = (row == 1).all() and not region.lower.any() and (upper == upper[..., :1]).all()
    return bool(is_symmetric and len(region.caps[0].variables) == len(region.whole))


def onto_direct(region: Region, goal: Goal) -> Floats:
    """Projects onto bounds, whole numbers, one row and one cap under squared error, in the core."""
    points = np.empty(goal.centres.shape, order="F")
    _core.project_directly(in_core_form(region), goal.centres, points)
    return points


def in_core_form(region: Region) -> tuple[Any, ...]:
    """As `RegionArrays` in the core's bindings."""
    row, limits = np.zeros((1, 0)), np.zeros((1, 2))
    if region.n_rows:
        row = region.matrix.reshape(-1, len(region.whole))
        limits = np.concatenate(np.broadcast_arrays(region.low, region.high), -1).reshape(-1, 2)
    is_capped, most = np.zeros(0, dtype=np.bool_), 0
    for cap in region.caps:
        is_capped, most = np.isin(range(len(region.whole)), cap.variables), cap.most
    lower, upper, row, limits = (
        np.ascontiguousarray(np.atleast_2d(one))
        for one in (region.lower, region.upper, row, limits)
    )
    return lower, upper, region.whole, row, limits, is_capped, most


def _largest(values: Floats, count: int) -> NDArray[np.bool_]:
    """Marks the `count` largest values in each row. Ties go to the first."""
    return np.asarray((-values).argsort(axis=1, kind="stable").argsort(axis=1) < count)


def has_small_table(region: Region) -> bool:
    """Whether `by_table` applies."""
    if len(region.matrix) != 1 or len(region.caps) > 1 or not region.whole.all():
        return False
    is_sum = (region.matrix == 1).all() and (region.lower >= 0).all()
    return bool(
        is_sum and region.high[0] < _MOST_TABLE_CELLS and _table_cells(region) <= _MOST_TABLE_CELLS
    )


def _table_cells(region: Region) -> int:
    return (1 + sum(cap.most for cap in region.caps)) * (int(region.high[0]) + 1) ** 2


def by_table(region: Region, goal: Goal) -> Floats:
    """Solves counts with a small total and one cap, under any loss. It is a dynamic program over
    the targets, of the least cost by number of non-zeros and total."""
    size, leaves = _MOST_TABLE_CELLS // _table_cells(region), np.arange(len(goal.centres))
    batches = np.split(leaves, leaves[size::size])
    return np.concatenate([_by_one_table(region, goal.of_leaves(own)) for own in batches])


def _by_one_table(region: Region, goal: Goal) -> Floats:
    """The leaves are the last axis of each table."""
    amounts, leaves = np.arange(int(region.high[0]) + 1), np.arange(len(goal.centres))
    grid = amounts[:, np.newaxis, np.newaxis] + np.zeros_like(goal.centres)
    costs = np.where(grid == region.clip(grid), goal.costs(grid), np.inf)
    capped, most = (set(region.caps[0].variables), region.caps[0].most) if region.caps else ({}, 0)
    # The last line and column stay infinite, and stand for a count or a total below zero.
    tables = np.full((len(region.lower) + 1, most + 2, len(amounts) + 1, len(leaves)), np.inf)
    tables[0, :-1, 0] = 0

    def options(target: int, counts: Any, totals: Any, *own: Any) -> Floats:
        """By the target's amount, and then as the arguments are: the least cost with it."""
        each = amounts.reshape(-1, *[1] * np.ndim(counts))
        before = counts - ((each > 0) & (target in capped)), np.maximum(totals - each, -1)
        return np.asarray(tables[target][*before, *own] + costs[each, *own, ..., target])

    for target in range(len(region.lower)):
        tables[target + 1, :-1, :-1] = options(target, np.c_[: most + 1], amounts).min(axis=0)

    allowed = np.where(np.c_[amounts] >= region.low[0], tables[-1, most, :-1], np.inf)
    points = np.empty_like(goal.centres)
    counts, totals = np.full(len(leaves), most), allowed.argmin(axis=0)
    for target in reversed(range(len(region.lower))):
        points[:, target] = chosen = options(target, counts, totals, leaves).argmin(axis=0)
        counts, totals = counts - ((chosen > 0) & (target in capped)), totals - chosen
    points[allowed.min(axis=0) == np.inf] = np.nan
    return points
