"""The ways in which a search divides into jobs that workers can share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from certree import _core
from certree.exact.jobs import (
    Bounds,
    Cut,
    CutJob,
    FeatureJob,
    Job,
    Outcome,
    Part,
    Side,
    native_tree,
    plain_tree,
)

# Every job prepares all the columns, which is a small part of its work with this many roots.
_FEATURES_PER_JOB = 8
# A job at depth 4 takes about rows * features**3 steps, and this many take a fifth of a second.
# Each further level multiplies the steps by about 10 * features.
_LONG_WORK = 10**7
# The most table cells that the sides of all divided jobs may hold in memory.
_MOST_CELLS_HELD = 2**25
# Each side of a solved cut is saved with its own bound for this many roots, the weakest, and with
# one bound for all the others. That keeps a checkpoint linear in the features.
_MOST_ROOTS_SAVED = 32

State = dict[str, Any]  # as JSON can hold it


@dataclass
class FrontierContext:
    """What the frontiers of one search share."""

    objective: "_core.Searchable"
    solver: _core.Solver
    stop: _core.StopSignal
    count_workers: Callable[[], int]
    divides: bool = False
    times_long: float = 1  # a job is divided if it has this many times the work of a long one
    cells_held: int = 0

    def should_divide(self, rows: _core.Subset, shape: _core.Shape) -> bool:
        if not self.divides or shape.depth < 4 or self.cells_held > _MOST_CELLS_HELD:
            return False
        work = rows.size * rows.features**3 * (10 * rows.features) ** (shape.depth - 4)
        return bool(work > _LONG_WORK * self.times_long)


class Task(NamedTuple):
    part: Part
    job: Job
    owner: "Frontier"


class Frontier(Protocol):
    tree: _core.Node  # the best so far

    def take(self, cutoff: float) -> Task | None:
        """The next job, or None if there is none until one in flight is reported."""

    def probe(self, cutoff: float) -> Task | None:
        """A job that may prove needless, for a worker that `take` has none for."""

    def count_open(self) -> int:
        """About how many workers its jobs could keep busy now, without probes."""

    def report(self, job: Any, outcome: Outcome, is_whole: bool) -> None:
        """A job that was stopped stays open, so that a later search can take it up."""

    def lower_bound(self) -> float:
        """Covers every tree that has a split, those in jobs in flight included."""

    def state(self) -> State:
        """What a checkpoint saves. It records the jobs in flight as not yet begun."""

    def resume(self, state: State) -> None: ...


Opener = Callable[[FrontierContext, Part, _core.Shape, _core.Node, float], Frontier]


def open_frontier(
    context: FrontierContext, part: Part, shape: _core.Shape, tree: _core.Node, floor: float
) -> Frontier:
    floors = [floor] * part.rows.features
    if shape.depth <= 2:
        n_workers = context.count_workers()
        n_jobs = n_workers * math.ceil(len(floors) / (_FEATURES_PER_JOB * n_workers))
        n_jobs = 1 if context.objective.only_counts else min(n_jobs, len(floors))
        return _FeatureFrontier(part, shape, tree, floors, n_jobs)
    return CutFrontier(context, part, shape, tree, floors, math.inf)


class _FeatureFrontier:
    """For trees of depth two or less, where a job solves every cut of a few root features."""

    def __init__(
        self, part: Part, shape: _core.Shape, tree: _core.Node, floors: list[float], n_jobs: int
    ) -> None:
        self._part, self._shape, self.tree, self._bounds = part, shape, tree, floors
        self._waiting = (range(first, len(floors), n_jobs) for first in range(n_jobs))

    def probe(self, cutoff: float) -> None:
        return None

    def count_open(self) -> int:
        return sum(bound < self.tree.cost for bound in self._bounds)

    def take(self, cutoff: float) -> Task | None:
        for roots in self._waiting:
            if floors := {one: self._bounds[one] for one in roots if self._bounds[one] < cutoff}:
                job = FeatureJob(floors, self._shape.depth, self._shape.leaves, cutoff)
                return Task(self._part, job, self)
        return None

    def report(self, job: FeatureJob, outcome: Outcome, is_whole: bool) -> None:
        self.tree = _cheaper(self.tree, outcome.tree)
        for root in job.floors:
            self._bounds[root] = max(self._bounds[root], outcome.bound, outcome.left.by_root[root])

    def lower_bound(self) -> float:
        return min(self._bounds)

    def state(self) -> State:
        return {"settled": list(self._bounds)}

    def resume(self, state: State) -> None:
        self._bounds = [max(pair) for pair in zip(self._bounds, state["settled"], strict=True)]


class CutFrontier:
    """A job solves both sides of one cut. A long one is divided into the jobs of those sides."""

    def __init__(
        self,
        context: FrontierContext,
        part: Part,
        shape: _core.Shape,
        tree: _core.Node,
        floors: list[float],
        cutoff: float,
    ) -> None:
        self._context, self._part, self._shape, self.tree = context, part, shape, tree
        self._cutoff = cutoff
        self.intervals = context.solver.open_frontier(part.rows, shape, cutoff, floors)
        self._divided: list[_DividedJob] = []
        self._n_in_flight = 0

    def take(self, cutoff: float) -> Task | None:
        while not self._context.stop.stopped:
            for divided in list(self._divided):
                if task := divided.take():
                    return task
                # After a stop, a job that looks finished may only have been interrupted.
                if divided.outcome and not self._context.stop.stopped:
                    self._divided.remove(divided)
                    self.report(divided.job, divided.outcome, is_whole=True)
            self._cutoff = min(self._cutoff, cutoff, self.tree.cost)
            if (fields := self.intervals.take(self._cutoff)) is None:
                break
            self._n_in_flight += 1
            job = CutJob.from_fields(fields)
            if not self._context.should_divide(self._part.rows, self._shape):
                return Task(self._part, job, self)
            self._divided.append(_DividedJob(self._context, self._part, job))
        return None

    def probe(self, cutoff: float) -> Task | None:
        # The parts of divided jobs are many enough, and are all needed.
        if self._context.should_divide(self._part.rows, self._shape):
            return None
        self._cutoff = min(self._cutoff, cutoff, self.tree.cost)
        if (fields := self.intervals.probe(self._cutoff)) is None:
            return None
        self._n_in_flight += 1
        return Task(self._part, CutJob.from_fields(fields), self)

    def count_open(self) -> int:
        parts = sum(divided.count_open() for divided in self._divided)
        return self.intervals.count_open(self._cutoff) + parts

    def report(self, job: CutJob, outcome: Outcome, is_whole: bool) -> None:
        self.tree = _cheaper(self.tree, outcome.tree)
        if is_whole:
            self._n_in_flight -= 1
            self.intervals.report(job.id, outcome.left, outcome.right, outcome.bound)

    def lower_bound(self) -> float:
        return self.intervals.lower_bound()

    def solution(self, start: _core.SolveStart) -> _core.Solution | None:
        """To be called once `take` has nothing left. It is None while a job is in flight."""
        if self._n_in_flight:
            return None
        return self._context.solver.conclude(start, self.intervals, self.tree)

    def state(self) -> State:
        intervals, settled = self.intervals.pending_cuts(self._cutoff, _MOST_ROOTS_SAVED)
        return {
            "tree": plain_tree(self.tree),
            "intervals": intervals,
            "settled": settled,
            "dearest_sides": self.intervals.highest_sides_bound,
            "divided": [divided.state() for divided in self._divided],
        }

    def resume(self, state: State) -> None:
        self.tree = _cheaper(self.tree, native_tree(self._context.objective, state["tree"]))
        jobs = [CutJob.from_fields(saved["job"]) for saved in state["divided"]]
        ids = [job.id for job in jobs]
        self.intervals.resume(state["intervals"], state["settled"], state["dearest_sides"], ids)
        self._n_in_flight = len(jobs)
        self._divided = [
            _DividedJob(self._context, self._part, job, saved)
            for job, saved in zip(jobs, state["divided"], strict=True)
        ]


class _SideSolve:
    """Solves one side through a frontier, or at once if it is shallow or its bounds close it."""

    def __init__(
        self, context: FrontierContext, part: Part, side: Side, saved: State | None
    ) -> None:
        shape, solver = _core.Shape(side.depth, side.leaves), context.solver
        overall, by_root = side.known
        self._start = start = solver.start(part.rows, shape, side.cutoff, side.known)
        self.frontier: CutFrontier | None = None
        self.solution: _core.Solution | None = None
        if start.shape.depth <= 2 or start.is_closed:
            self.solution = solver.solve(part.rows, shape, side.cutoff, by_root, overall)
            return
        tree = context.objective.grow_greedy(part.rows, start.shape, context.stop, 0)
        self.frontier = CutFrontier(context, part, start.shape, tree, start.by_root, start.cutoff)
        if saved:
            self.frontier.resume(saved)

    def take(self) -> Task | None:
        if self.solution or not self.frontier:
            return None
        if (task := self.frontier.take(math.inf)) is None:
            self.solution = self.frontier.solution(self._start)
        return task


class _DividedJob:
    """A job that can pause and be saved. Its bounds are all stated in cpp/exact/cut_job.hpp."""

    def __init__(
        self, context: FrontierContext, part: Part, job: CutJob, saved: State | None = None
    ) -> None:
        self._context, self._part, self.job = context, part, job
        self.outcome: Outcome | None = None
        context.cells_held += part.rows.size * part.rows.features
        # The sides' bounds from the solve with ghosts, while the cut is solved again without them.
        self._with_ghosts: list[Bounds] | None = saved["with_ghosts"] if saved else None
        self._open(saved["sides"] if saved else [None, None])

    def take(self) -> Task | None:
        """Sets `outcome` when there is nothing more to take or wait for."""
        left, right = self._sides
        if task := left.take() or right.take():
            return task
        if not (left.solution and right.solution) or self._context.stop.stopped:
            return None
        (*bounds, bound, tree), needs_solve_without_ghosts = _core.join_sides(
            self._context.objective, self._running, left.solution, right.solution
        )
        if needs_solve_without_ghosts:
            self._with_ghosts = [Bounds(*side) for side in bounds]
            self._open([None, None])
            return self.take()
        on_left, on_right = self._with_ghosts or bounds
        self.outcome = Outcome(Bounds(*on_left), Bounds(*on_right), bound, tree)
        self._context.cells_held -= self._part.rows.size * self._part.rows.features
        return None

    def count_open(self) -> int:
        return sum(side.frontier.count_open() for side in self._sides if side.frontier)

    def state(self) -> State:
        sides = [side.frontier and side.frontier.state() for side in self._sides]
        return {"job": self.job, "with_ghosts": self._with_ghosts, "sides": sides}

    def _open(self, saved: list[State | None]) -> None:
        job = self.job
        if self._with_ghosts:
            job = CutJob.from_fields(_core.without_ghosts(job, *self._with_ghosts))
        cut = Cut(job.feature, job.lowest, job.rank, job.highest)
        parts = self._part.sides(self._context.objective, cut)
        sides = zip(parts, (job.left, job.right), saved, strict=True)
        self._running, self._sides = job, [_SideSolve(self._context, *side) for side in sides]


def _cheaper(held: _core.Node, challenger: _core.Node | None) -> _core.Node:
    return challenger if challenger and challenger.cost < held.cost else held
