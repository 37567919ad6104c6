"""Picks the quickest exact projection that a region allows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, combinations, product
from typing import TypeAlias

import numpy as np

from certree.constraints.absolute import by_simplex
from certree.constraints.branching import Effort, best_of_any
from certree.constraints.certificates import SHORTFALL
from certree.constraints.conditions import Floats
from certree.constraints.deadline import MOST_QUICK_SIZE, check_deadline, is_late
from certree.constraints.direct import by_table, has_small_table, is_direct, onto_box, onto_direct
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
        kept = [one for one in pieces if one.varies or not one.is_plainly_empty] or pieces[:1]
        return _BestOf([projection_onto(one, loss, False, effort) for one in kept])

    if not region.varies and region.is_plainly_empty:
        return _proven(partial(_nowhere, len(region.lower)))
    is_plain = not (has_helpers or region.choices)
    if not has_helpers and region.choices and (pieces := _pieces(region)):
        return best_of(pieces)
    if is_plain and loss.is_squared_distance:
        if is_direct(region):
            return Direct(region)
        if region.is_convex:
            onto_polytope = _proven(Polytope(region))
            is_slow = not region.varies and _is_large(region) and (region.low < region.high).any()
            return OneByOne(onto_polytope) if is_slow else onto_polytope
        if pieces := _supports(region):
            return best_of(pieces)
    if region.varies:
        return partial(_each_in_its_own, region, has_helpers, effort)
    general = Branching(partial(best_of_any, region, effort))
    if not is_plain:
        return general
    if not region.n_rows and len(region.caps) <= 1:
        return _proven(partial(onto_box, region))
    if region.is_convex and not loss.is_bregman and not _is_large(region):
        return partial(_tried_first, partial(by_simplex, region), general)
    if not has_small_table(region):
        return general
    # Only a leaf that its mean describes can be remembered.
    tabled = _proven(partial(by_table, region))
    return OneByOne(tabled) if loss.is_bregman else tabled


def direct_regions(projection: Projection) -> list[Region] | None:
    """The regions of which the projection takes the nearest, if the core can do all of that."""
    if isinstance(projection, Direct):
        return [projection.region]
    if not isinstance(projection, _BestOf):
        return None
    each = list(map(direct_regions, projection.projections))
    return None if None in each else [region for own in each for region in own or ()]


def _is_large(region: Region) -> bool:
    return sum(region.matrix.shape) > MOST_QUICK_SIZE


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


def _tried_first(quick: Callable[[Goal], Floats], general: Projection, goal: Goal) -> Found:
    """`quick` gives the optimum, or else NaN."""
    found = _with_proof(quick, goal)
    if len(rest := np.flatnonzero(np.isnan(found.points[:, 0]))):
        found.points[rest], found.open_bounds[rest] = general(goal.of_leaves(rest))
    return found


def _each_in_its_own(region: Region, has_helpers: bool, effort: Effort, goal: Goal) -> Found:
    points = np.empty((len(goal.centres), len(region.whole)))
    open_bounds, rest = np.full(len(points), np.inf), np.arange(len(points))
    if not has_helpers:
        points[:], rest = goal.centres, rest[~region.contains(goal.centres)]
    for leaf in rest.tolist():
        project = projection_onto(region.of_leaves(leaf), goal.loss, has_helpers, effort)
        points[[leaf]], open_bounds[[leaf]] = project(goal.of_leaves([leaf]))
    return Found(points, open_bounds)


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


@dataclass(frozen=True)
class Direct:
    region: Region

    def __call__(self, goal: Goal) -> Found:
        return _with_proof(partial(onto_direct, self.region), goal)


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
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        each = []
        for leaf, line in enumerate(coarse(goal.centres, SOUND_BITS)):
            centre, key = goal.centres[leaf], line.tobytes()
            if (found := self._recalled(key, centre)) is None:
                check_deadline()
                found = self._solve(goal.of_leaves([leaf]))
                # A late answer is not kept, since a call with more time may do better.
                if isinstance(goal, Means) and not is_late():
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
