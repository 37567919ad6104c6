"""The least absolute error under a region's bounds and rows alone, which is a linear program."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from certree.constraints.conditions import Floats
from certree.constraints.deadline import MOST_QUICK_SIZE, interruptibly
from certree.constraints.direct import onto_direct
from certree.constraints.goals import Goal, Means, Rows
from certree.constraints.polytope import nearest_if_proven
from certree.constraints.region import Region
from certree.errors import SolverError

_LINES_AT_ONCE = 32


def by_simplex(region: Region, goal: Goal) -> Floats:
    """Of each leaf's best points, finds the one that is nearest to its medians. It is NaN where
    that fails, as it does if there are none. There are no helper variables."""
    assert isinstance(goal, Rows)
    points, width = np.full_like(goal.centres, np.nan), len(goal.targets)
    if len(region.matrix) > MOST_QUICK_SIZE:  # The core's tableau is dense, and cannot be stopped.
        return points
    limits = np.append(region.lower, region.low), np.append(region.upper, region.high)
    lowers, uppers = np.empty((2, len(points), len(limits[0])))
    goal.table.write_faces(goal.leaves, goal.targets, region.matrix, *limits, lowers, uppers)
    if (has_face := ~np.isnan(lowers[:, 0])).any():
        (lower, low), (upper, high) = (
            np.hsplit(one[has_face], [width]) for one in (lowers, uppers)
        )
        faces = Region(lower, upper, region.matrix, low, high, np.zeros(width, dtype=np.bool_))
        project = onto_direct if len(region.matrix) == 1 else nearest_if_proven
        points[has_face] = project(faces, Means("squared_error", goal.centres[has_face]))
    return points


def by_cutting_planes(region: Region, goal: Rows, start: Floats, units: Floats) -> Floats:
    """Kelley's cutting planes. Each cost is the maximum of its lines. The program starts with a
    few, and gains more near each answer until the answer lies on lines that it has."""
    n_lines, n_targets = goal.pieces.slopes.shape
    is_stated = np.zeros(goal.pieces.slopes.shape, dtype=np.bool_)
    is_stated[_spread(0, n_lines - 1)] = True
    while True:
        point = _linear_program(region, goal, is_stated, start, units)
        lines = np.array(list(map(np.searchsorted, goal.pieces.values.T, point)))
        if is_stated[lines, range(n_targets)].all():
            return point
        for own, line in zip(is_stated.T, lines, strict=True):
            stated = np.flatnonzero(own)
            near = stated[
                (np.searchsorted(stated, line) + np.array([-2, 1])).clip(0, len(stated) - 1)
            ]
            own[_spread(*near)] = own[line] = True


def _spread(first: int, last: int) -> NDArray[np.intp]:
    return np.linspace(first, last, _LINES_AT_ONCE).round().astype(np.intp)


def _linear_program(
    region: Region, goal: Rows, is_stated: NDArray[np.bool_], start: Floats, units: Floats
) -> Floats:
    """Its variables are the moves from a feasible start, then the rise in each target's cost."""
    from scipy.optimize import milp
    from scipy.sparse import csc_array

    n_variables, n_targets = len(start), goal.centres.shape[1]
    heights = (start[:n_targets] - goal.centres) * goal.pieces.slopes + goal.pieces.intercepts
    heights = (heights - heights.max(axis=0))[is_stated] / units[0]
    rows = region.matrix * units
    sizes = abs(rows).max(axis=1)
    row_of, column_of = np.nonzero(rows)
    line_rows, target_of = len(rows) + np.arange(len(heights)), np.nonzero(is_stated)[1]
    entries = [
        (rows[row_of, column_of] / sizes[row_of], row_of, column_of),
        (-goal.pieces.slopes[is_stated], line_rows, target_of),
        (np.ones(len(heights)), line_rows, n_variables + target_of),
    ]
    values, *places = map(np.concatenate, zip(*entries, strict=True))
    totals, unbounded = region.matrix @ start, np.full(n_targets, np.inf)
    solve = partial(
        milp,
        np.concatenate([np.zeros(n_variables), np.ones(n_targets)]),
        bounds=(
            np.concatenate([(region.lower - start) / units, -unbounded]),
            np.concatenate([(region.upper - start) / units, unbounded]),
        ),
        constraints=(
            csc_array((values, places)),
            np.concatenate([np.minimum((region.low - totals) / sizes, 0), heights]),
            np.concatenate(
                [np.maximum((region.high - totals) / sizes, 0), np.full_like(heights, np.inf)]
            ),
        ),
        options={"presolve": False},
    )
    result = interruptibly(solve, n_variables + len(rows))
    if not result.success:
        raise SolverError(f"HiGHS failed on a leaf: {result.message}")
    return np.asarray(start + result.x[:n_variables] * units)
