"""The predictions that some rules allow, and the best of them for each leaf."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree.constraints.branching import Effort
from certree.constraints.conditions import Condition, Floats, Linear, not_negative
from certree.constraints.goals import Found, Goal
from certree.constraints.groups import linked_groups
from certree.constraints.projections import (
    Branching,
    Direct,
    OneByOne,
    Projection,
    direct_regions,
    projection_onto,
    uses,
)
from certree.constraints.region import Region
from certree.errors import SolverError
from certree.losses import VALUE_LOSSES

# A rule about several targets may be violated by this fraction of the largest target.
TOLERANCE = 1e-9
# A solver's answer is held to a tenth of that.
_SOLVER_TOLERANCE = TOLERANCE / 10


class _Block(NamedTuple):
    """A group of targets that no rule links to the others, and so can be projected on its own."""

    targets: NDArray[np.intp]
    region: Region
    project: Projection


class FeasibleSet:
    def __init__(
        self,
        conditions: Sequence[Condition],
        n_targets: int,
        n_helpers: int = 0,
        criterion: str = "squared_error",
        effort: Effort = "best",
    ) -> None:
        self.loss = VALUE_LOSSES[criterion]
        if self.loss.is_logarithmic:
            conditions = [*conditions, *not_negative(range(n_targets))]
        self.conditions, self._n_targets = conditions, n_targets
        self._n_variables, self._has_helpers = n_targets + n_helpers, n_helpers > 0
        everything = [(list(range(self._n_variables)), list(conditions))]
        self._blocks = []
        for variables, own in everything if n_helpers else linked_groups(conditions, n_targets):
            region = Region.of(own, {variable: place for place, variable in enumerate(variables)})
            targets = np.array(variables[: len(variables) - n_helpers])
            projection = projection_onto(region, self.loss, self._has_helpers, effort)
            self._blocks.append(_Block(targets, region, projection))

    @property
    def is_convex(self) -> bool:
        return all(block.region.is_convex for block in self._blocks)

    @property
    def is_quick(self) -> bool:
        """Whether every projection solves many leaves at once, or takes microseconds for each."""
        return not any(uses(OneByOne, block.project) for block in self._blocks)

    @property
    def needs_branching(self) -> bool:
        """Whether a projection takes a branch and bound, and so may end without a proof."""
        return any(uses(Branching, block.project) for block in self._blocks)

    @property
    def direct_blocks(self) -> list[tuple[list[int], list[Region]]] | None:
        """Each block's targets and pieces, if the core can project onto all of them."""
        blocks = []
        for targets, _, project in self._blocks:
            if (pieces := direct_regions(project)) is None:
                return None
            blocks.append((targets.tolist(), pieces))
        return blocks

    def equalities(self) -> "FeasibleSet":
        """Returns the affine set of those rules that are plain equalities among the targets."""
        rules = [one for one in self.conditions if isinstance(one, Linear) and one.low == one.high]
        among_targets = [one for one in rules if max(one.variables) < self._n_targets]
        return FeasibleSet(among_targets, self._n_targets)

    def as_one_region(self) -> Region:
        return Region.of(self.conditions, {place: place for place in range(self._n_variables)})

    def plainly_contains(self, points: Floats, slack: float = 0.0) -> NDArray[np.bool_]:
        """Tests the points, up to rounding and `slack`. With helpers it is always False."""
        is_in = np.full(len(points), not self._has_helpers)
        for block in () if self._has_helpers else self._blocks:
            is_in &= block.region.contains(points[:, block.targets], slack)
        return is_in

    def best(self, goal: Goal) -> Floats:
        """Returns each leaf's best allowed point. Raises `SolverError` if a leaf has none."""
        return self.best_with_gaps(goal)[0]

    def best_with_gaps(self, goal: Goal) -> tuple[Floats, Floats]:
        """Like `best`, but also bounds how far each cost is above the least; 0 if it is proven."""
        points, gaps = self.search_with_gaps(goal)
        if np.isnan(points).any():
            raise SolverError(
                "the solver found no prediction for a leaf, though the rules have one"
            )
        return points, gaps

    def search(self, goal: Goal) -> Floats:
        """Returns each leaf's allowed point of least loss, or NaN if none has a finite loss."""
        return self.search_with_gaps(goal)[0]

    def search_with_gaps(self, goal: Goal) -> tuple[Floats, Floats]:
        points, gaps = goal.centres.copy(order="K"), np.zeros(len(goal.centres))
        for targets, region, project in self._blocks:
            own = goal if len(targets) == points.shape[1] else goal.of_targets(targets)
            leaves: NDArray[np.bool_] | slice = slice(None)
            # The core is quicker than a test of which leaves need it.
            if not (self._has_helpers or region.varies or isinstance(project, Direct)):
                own = own.of_leaves(leaves := ~region.contains(own.centres))
            if len(own.centres):
                found = project(own)
                cells: Any = (
                    (leaves, targets) if isinstance(leaves, slice) else np.ix_(leaves, targets)
                )
                points[cells] = _checked(found.points, region, own)
                if found.open_bounds.min() < np.inf:
                    gaps[leaves] += _gaps(found, own)
        return points + 0.0, gaps  # the sum turns -0.0 into 0.0


def _gaps(found: Found, goal: Goal) -> Floats:
    costs = goal.costs(found.points[:, : goal.centres.shape[1]]).sum(axis=1)
    is_open = found.open_bounds < np.inf
    if np.isnan(costs[is_open]).any():
        raise SolverError(
            "the solvers found no prediction that obeys the rules, but could not prove that there "
            "is none; give the whole numbers bounds"
        )
    return np.where(is_open, np.maximum(costs - np.where(is_open, found.open_bounds, 0), 0), 0)


def _checked(found: Floats, region: Region, goal: Goal) -> Floats:
    """Checks a projection's points against the rules, and drops their helper variables."""
    points = found[:, : goal.centres.shape[1]]
    is_found = np.asarray(~np.isnan(found).any(axis=1))
    if goal.loss.is_logarithmic:
        is_found &= np.isfinite(goal.costs(points)).all(axis=1)
    centres = goal.centres
    if not is_found.all():
        points = np.where(is_found[:, np.newaxis], points, np.nan)
        found, centres, region = found[is_found], centres[is_found], region.of_leaves(is_found)
    scale = np.maximum(abs(found[:, : centres.shape[1]]), abs(centres)).max(axis=1, keepdims=True)
    if not (np.isfinite(found).all() and region.contains(found, _SOLVER_TOLERANCE * scale).all()):
        raise SolverError("a solver's answer for a leaf breaks the rules; scale the rules alike")
    return points
