"""Picks the quickest exact projection that a region allows."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, product
from typing import TypeAlias

import numpy as np

from certree.constraints.branching import best_of_any
from certree.constraints.conditions import Floats
from certree.constraints.direct import by_table, has_direct_sum, has_small_table, onto_box, onto_sum
from certree.constraints.goals import Criterion, Goal, Means, coarse
from certree.constraints.polytope import Polytope
from certree.constraints.region import Region

# Each leaf's best point, with any helper variables; NaN where none has a finite loss.
Projection: TypeAlias = Callable[[Goal], Floats]

_MOST_PIECES = 16
_MOST_REMEMBERED = 20_000
# Means that agree in this many bits come from one set of rows, summed in two orders.
SOUND_BITS = 47


def projection_onto(region: Region, criterion: Criterion, has_helpers: bool) -> Projection:
    if region.is_plainly_empty:
        return partial(_nowhere, len(region.lower))
    if has_helpers:
        return _OneByOne(partial(best_of_any, region))
    if region.choices:
        if pieces := _pieces(region):
            return partial(_best_of, [projection_onto(one, criterion, False) for one in pieces])
    elif not len(region.matrix) and len(region.caps) <= 1:
        return partial(onto_box, region)
    elif criterion == "squared_error" and has_direct_sum(region):
        return partial(onto_sum, region)
    elif criterion == "squared_error" and region.is_convex:
        return Polytope(region)
    elif criterion == "squared_error" and (pieces := _supports(region)):
        return partial(_best_of, [projection_onto(one, criterion, False) for one in pieces])
    elif has_small_table(region):
        return _OneByOne(partial(by_table, region))
    return _OneByOne(partial(best_of_any, region))


def is_quick(projection: Projection) -> bool:
    """Whether it takes many leaves at once, or microseconds for each."""
    if isinstance(projection, partial) and projection.func is _best_of:
        return all(map(is_quick, projection.args[0]))
    return not isinstance(projection, _OneByOne)


def _nowhere(n_variables: int, goal: Goal) -> Floats:
    return np.full((len(goal.centres), n_variables), np.nan)


def _pieces(region: Region) -> list[Region]:
    """The region as a union of regions without choices; none if that takes too many."""
    pieces, pending = [], [region]
    while pending:
        if (piece := pending.pop()).choices:
            pending += [piece.choosing(0, one) for one in reversed(piece.choices[0])]
        else:
            pieces.append(piece)
        if len(pieces) + len(pending) > _MOST_PIECES:
            return []
    return pieces


def _supports(region: Region) -> list[Region]:
    """A polytope for each choice of the targets that the caps let be non-zero; none if many."""
    counts = [math.comb(len(cap.variables), cap.most) for cap in region.caps]
    if region.whole.any() or math.prod(counts) > _MOST_PIECES:
        return []
    zeros = [combinations(cap.variables, len(cap.variables) - cap.most) for cap in region.caps]
    return [replace(region, caps=()).fixing(list(chain(*some)), 0) for some in product(*zeros)]


def _best_of(projections: list[Projection], goal: Goal) -> Floats:
    points = np.stack([project(goal) for project in projections])
    best = np.nan_to_num(coarse(goal.costs(points).sum(axis=2)), nan=np.inf).argmin(axis=0)
    return np.asarray(points[best, np.arange(len(best))])


class _OneByOne:
    """For the slow projections, which are worth remembering."""

    def __init__(self, solve: Projection) -> None:
        self._solve = solve
        self._known: dict[bytes, Floats] = {}

    def __call__(self, goal: Goal) -> Floats:
        if not isinstance(goal, Means):
            return self._solve(goal).reshape(1, -1)
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        keys = [line.tobytes() for line in coarse(goal.centres, SOUND_BITS)]
        for leaf, key in enumerate(keys):
            if key not in self._known:
                self._known[key] = self._solve(goal.of_leaves([leaf])).ravel()
        return np.stack([self._known[key] for key in keys])
