"""The ways in which a search at the root divides into jobs that threads can share."""

import math
from typing import Any, NamedTuple, Protocol

from certree import _core

# Enough for a job's preparation of every column to be a small part of it.
_FEATURES_PER_JOB = 8


class Frontier(Protocol):
    """Only `run` may be called from several threads at once."""

    def take(self, cutoff: float) -> Any:
        """The next job, or None if there is none until one in flight is reported."""

    def run(self, solver: _core.Solver, job: Any) -> Any:
        """The job's outcome, also if the solver was stopped. Its `tree` may be None."""

    def report(self, job: Any, outcome: Any) -> None: ...

    def lower_bound(self) -> float:
        """Covers every tree that has a split, those in jobs in flight included."""


def open_frontier(
    solver: _core.Solver, subset: _core.Subset, shape: _core.Shape, floor: float, n_workers: int
) -> Frontier:
    if shape.depth <= 2:
        return _FeatureFrontier(subset, shape, floor, n_workers)
    return _CutFrontier(solver, subset, shape, floor)


class _CutFrontier:
    """A job solves both sides of one root cut."""

    def __init__(
        self, solver: _core.Solver, subset: _core.Subset, shape: _core.Shape, floor: float
    ) -> None:
        self._subset = subset
        self._intervals = solver.open_frontier(subset, shape, math.inf, [floor] * subset.features)

    def take(self, cutoff: float) -> _core.CutJob | None:
        return self._intervals.take(cutoff)

    def run(self, solver: _core.Solver, job: _core.CutJob) -> _core.CutOutcome:
        return solver.run(self._subset, job)

    def report(self, job: _core.CutJob, outcome: _core.CutOutcome) -> None:
        self._intervals.report(job, outcome)

    def lower_bound(self) -> float:
        return self._intervals.lower_bound()


class _FeatureJob(NamedTuple):
    roots: range
    cutoff: float


class _FeatureFrontier:
    """A job solves all cuts of a few root features, as shallow searches take many cuts at once."""

    def __init__(
        self, subset: _core.Subset, shape: _core.Shape, floor: float, n_workers: int
    ) -> None:
        self._subset = subset
        self._shape = shape
        self._floor = floor
        rounds = math.ceil(subset.features / (_FEATURES_PER_JOB * n_workers))
        n_jobs = min(rounds * n_workers, subset.features)
        self._bounds = {range(first, subset.features, n_jobs): floor for first in range(n_jobs)}
        self._waiting = iter(list(self._bounds))

    def take(self, cutoff: float) -> _FeatureJob | None:
        roots = next(self._waiting, None)
        return None if roots is None else _FeatureJob(roots, cutoff)

    def run(self, solver: _core.Solver, job: _FeatureJob) -> _core.Solution:
        # An infinite bound rules out the roots that belong to other jobs.
        known = [
            self._floor if root in job.roots else math.inf for root in range(self._subset.features)
        ]
        return solver.solve(self._subset, self._shape, job.cutoff, known)

    def report(self, job: _FeatureJob, outcome: _core.Solution) -> None:
        self._bounds[job.roots] = max(self._floor, outcome.lower_bound)

    def lower_bound(self) -> float:
        return min(self._bounds.values())
