"""Picks the quickest exact projection that a region allows."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, product
from typing import TypeAlias

import numpy as np

from certree.constraints.branching import Effort, best_of_any
from certree.constraints.certificates import SHORTFALL
from certree.constraints.conditions import Floats
from certree.constraints.deadline import MOST_QUICK_SIZE, check_deadline, is_late
from certree.constraints.direct import by_table, has_direct_sum, has_small_table, onto_box, onto_sum
from certree.constraints.goals import Found, Goal, Means, coarse
from certree.constraints.polytope import Polytope
from certree.constraints.region import Region
from certree.losses.base import ValueLoss

# A projection finds each leaf's best point: its targets, followed by any helper variables.
Projection: TypeAlias = Callable[[Goal], Found]

_MOST_PIECES = 16
_MOST_REMEMBERED = 20_000
# Means that agree in this many bits count as the same rows, summed in a different order.
SOUND_BITS = 47


def projection_onto(
    region: Region, loss: ValueLoss, has_helpers: bool, effort: Effort
) -> Projection:
    def best_of(pieces: list[Region]) -> Projection:
        return _BestOf([projection_onto(one, loss, False, effort) for one in pieces])

    if region.is_plainly_empty:
        return _proven(partial(_nowhere, len(region.lower)))
    if has_helpers:
        return Branching(partial(best_of_any, region, effort))
    if region.choices:
        if pieces := _pieces(region):
            return best_of(pieces)
    elif not len(region.matrix) and len(region.caps) <= 1:
        return _proven(partial(onto_box, region))
    elif loss.is_squared_distance and has_direct_sum(region):
        return _proven(partial(onto_sum, region))
    elif loss.is_squared_distance and region.is_convex:
        onto_polytope = _proven(Polytope(region))
        is_large = sum(region.matrix.shape) > MOST_QUICK_SIZE and (region.low < region.high).any()
        return OneByOne(onto_polytope) if is_large else onto_polytope
    elif loss.is_squared_distance and (pieces := _supports(region)):
        return best_of(pieces)
    elif has_small_table(region):
        return OneByOne(_proven(partial(by_table, region)))
    return Branching(partial(best_of_any, region, effort))


def uses(kind: type, projection: Projection) -> bool:
    """Whether the projection, or that of any of its pieces, is of this class."""
    if isinstance(projection, _BestOf):
        return any(uses(kind, one) for one in projection.projections)
    return isinstance(projection, kind)


def _proven(project: Callable[[Goal], Floats]) -> Projection:
    """Wraps a method that always finds the optimum. Unlike a closure, the result can be pickled."""
    return partial(_with_proof, project)


def _with_proof(project: Callable[[Goal], Floats], goal: Goal) -> Found:
    return Found(points := project(goal), open_bounds=np.full(len(points), np.inf))


def _nowhere(n_variables: int, goal: Goal) -> Floats:
    return np.full((len(goal.centres), n_variables), np.nan)


def _pieces(region: Region) -> list[Region]:
    """Splits the region into regions without choices. Returns [] if there would be too many."""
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
    """Returns a polytope for each set of non-zeros that the caps allow, or [] if there are many."""
    counts = [math.comb(len(cap.variables), cap.most) for cap in region.caps]
    if region.whole.any() or math.prod(counts) > _MOST_PIECES:
        return []
    zeros = [combinations(cap.variables, len(cap.variables) - cap.most) for cap in region.caps]
    return [replace(region, caps=()).fixing(list(chain(*some)), 0) for some in product(*zeros)]


class _BestOf:
    def __init__(self, projections: list[Projection]) -> None:
        self.projections = projections

    def __call__(self, goal: Goal) -> Found:
        each = [project(goal) for project in self.projections]
        points, open_bounds = map(np.array, zip(*each, strict=True))
        costs = coarse(goal.costs(points).sum(axis=2))
        best = np.where(np.isnan(costs), np.inf, costs).argmin(axis=0)
        return Found(points[best, np.arange(len(best))], open_bounds.min(axis=0))


class OneByOne:
    """Runs a slow projection on one leaf at a time, and caches its results by the leaf's mean."""

    def __init__(self, solve: Projection) -> None:
        self._solve = solve
        self._known: dict[bytes, tuple[Floats, Found]] = {}

    def __call__(self, goal: Goal) -> Found:
        if not isinstance(goal, Means):
            return self._solve(goal)
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        each = []
        for leaf, line in enumerate(coarse(goal.centres, SOUND_BITS)):
            centre, key = goal.centres[leaf], line.tobytes()
            if (found := self._recalled(key, centre)) is None:
                check_deadline()
                found = self._solve(goal.of_leaves([leaf]))
                if not is_late():  # or else a later call, with more time, may do better
                    self._known[key] = centre.copy(), found
            each.append(found)
        return Found(*map(np.concatenate, zip(*each, strict=True)))

    def _recalled(self, key: bytes, centre: Floats) -> Found | None:
        """Returns a cached result, unless the two means differ by a noticeable fraction of their
        distance from the rules. Far from zero, means with the same key can."""
        if key not in self._known:
            return None
        earlier, found = self._known[key]
        distance = abs(found.points[0, : len(centre)] - centre).max()
        return None if abs(centre - earlier).max() > SHORTFALL * distance else found


class Branching(OneByOne):
    """A projection by branch and bound, which is the only kind that can end without a proof."""
