"""What output rules add to a regression's leaves, in the form that costs the search least."""

import threading
from collections import deque
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from certree.constraints.conditions import Floats
from certree.constraints.deadline import Deadline, Stopped
from certree.constraints.direct import in_core_form
from certree.constraints.feasible_set import FeasibleSet
from certree.constraints.goals import Means, coarse
from certree.constraints.projections import SOUND_BITS

_MOST_BYTES, _BYTES_PER_ENTRY = 2**26, 150
_MOST_POINTS_KEPT = 2_000

Stage = Literal["start", "search", "finish"]


class LeafRules:
    """Every allowed point meets the equalities. So a row's loss is its distance from them, which
    no tree changes, plus its loss once it is moved onto them.

    A projection may end without a proof. What the core is then told depends on the stage:

    | Stage | The distance | If the deadline has passed |
    |---|---|---|
    | start | Its proven lower bound | The same, which may be zero |
    | search | Its proven lower bound | `Stopped` ends the search |
    | finish | That of the best point known | The same, which may be another leaf's point |
    """

    def __init__(self, feasible: FeasibleSet, targets: Floats) -> None:
        self.is_quick, self.may_leave_gaps = feasible.is_quick, feasible.needs_branching
        self.moved_targets = feasible.equalities().best(Means("squared_error", targets))
        # The mean of allowed rows is allowed, if the rules are convex.
        self.can_bind = not (
            feasible.is_convex and feasible.plainly_contains(self.moved_targets).all()
        )
        blocks = feasible.direct_blocks or ()
        # With these the core finds every distance by itself, and never calls `distances`.
        self.for_core = [(own, list(map(in_core_form, pieces))) for own, pieces in blocks]
        self._feasible, self._width = feasible, targets.shape[1]
        # Keys are measured from here, or means far from zero would share them too easily.
        self._origin = np.clip(0, self.moved_targets.min(axis=0), self.moved_targets.max(axis=0))
        self._known: dict[bytes, float] = {}
        self._first_points: list[Floats] = []
        self._recent_points: deque[Floats] = deque(maxlen=_MOST_POINTS_KEPT)
        self._lock = threading.Lock()  # the slow projections keep state between calls
        self.enter("search", Deadline())

    def __getstate__(self) -> dict[str, Any]:
        """A copy on a cluster only ever searches, and has neither this clock nor this lock."""
        return {name: one for name, one in vars(self).items() if name not in {"_lock", "_deadline"}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())
        self.enter("search", Deadline())

    def enter(self, stage: Stage, deadline: Deadline) -> None:
        self._stage, self._deadline = stage, deadline

    def remember(self, allowed_points: Iterable[Floats]) -> None:
        """A leaf that there is no time to solve takes the nearest of them."""
        self._first_points.extend(allowed_points)

    def nearest(self, means: Floats) -> Floats:
        """The best allowed points that can be had by the deadline."""
        try:
            points, gaps = self._project(means)
        except Stopped:
            if len(means) > 1:
                return np.concatenate([self.nearest(mean[np.newaxis]) for mean in means])
            points, gaps = np.full_like(means, np.nan), np.ones(1)
        for leaf in np.flatnonzero(gaps):
            known = np.array([points[leaf], *self._first_points, *self._recent_points])
            points[leaf] = known[np.nanargmin(((known - means[leaf]) ** 2).sum(axis=1))]
        return points

    def least_distances(self, means: Floats) -> Floats:
        """Proven lower bounds. Raises `Stopped` if the deadline came before they were final."""
        points, gaps = self._project(means)
        squares = ((points - means) ** 2).sum(axis=1)
        if self.may_leave_gaps and gaps.any():
            if self._deadline.has_passed:
                raise Stopped("the time limit ended a solver before it had a proof")
            squares = np.maximum(squares - gaps, 0)
        return np.asarray(np.sqrt(squares))

    def distances(self, packed_means: bytes) -> Floats:
        """The core calls this for the distances from some leaves' means to the allowed points. A
        slow projection answers for the first mean only, so that the search can stop in between."""
        means = np.frombuffer(packed_means).reshape(-1, self._width)[: None if self.is_quick else 1]
        if self._stage == "finish" and self.may_leave_gaps:
            return np.asarray(np.linalg.norm(self.nearest(means) - means, axis=1))
        # Many splits, taken in another order, lead to the same leaf.
        keys = coarse(means - self._origin, SOUND_BITS).view(f"V{8 * self._width}").ravel().tolist()
        found = np.array([self._known.get(key, -1.0) for key in keys])
        if len(new := np.flatnonzero(found < 0)):
            try:
                found[new] = self.least_distances(means[new])
            except Stopped:
                if self._stage == "search":
                    raise
                if self._stage == "finish":
                    return np.asarray(np.linalg.norm(self.nearest(means) - means, axis=1))
                return np.asarray(np.maximum(found, 0))
            if len(self._known) * (_BYTES_PER_ENTRY + 8 * self._width) > _MOST_BYTES:
                self._known.clear()
            self._known.update(zip(keys, found.tolist(), strict=True))
        return found

    def _project(self, means: Floats) -> tuple[Floats, Floats]:
        with self._lock, self._deadline.heeded():
            points, gaps = self._feasible.best_with_gaps(Means("squared_error", means))
            if not self.is_quick:
                self._recent_points.extend(points.copy())
        return points, gaps
