"""A strong tree before a deep proof, for a small share of the work that the proof will take."""

import math
from collections import deque
from contextlib import closing
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from certree import _core
from certree.dilemma.method import Budget, DilemmaMethod
from certree.dilemma.rooted import RootedDilemmaMethod
from certree.exact.jobs import Bounds, Outcome, Part, Tools
from certree.exact.open_search import Steps, Work
from certree.exact.rooted_method import rooted_greedy
from certree.exact.searcher import Searcher
from certree.problems.incumbent import Incumbent
from certree.problems.native_problem import NativeProblem

# The budget is a share of the proof's expected work. At depth 4, a proof takes some 7 to 50 times
# the work of the warm start's first round for each mistake between its bounds, until those
# mistakes are many. Each further level multiplies that.
_WORK_PER_MISTAKE = 0.125
_MANY_MISTAKES = 80
_GROWTH_PER_LEVEL = 30
# A proof may be easier than it looks, so the search also ends once it has done this many times the
# work that it took to find its best tree.
_PATIENCE = 8
_LEAST_WORK = 10**7  # a tree that is found sooner counts as having taken this
# When it is dealt out: a job's first budget, which is about half a second's; the factor by which
# that grows; the workers for each search of one root column; and the most such searches.
_FIRST_WORK, _GROWTH_PER_TRY, _WORKERS_PER_ROOT, _MOST_ROOTS = 2**27, 3, 16, 8


def head_start(
    problem: NativeProblem[Any],
    shape: _core.Shape,
    n_threads: int,
    best: Incumbent[_core.Node],
    searcher: Searcher,
    scans: float,
) -> Steps[None]:
    """Improves `best`. `n_threads` are this process's own."""
    warm_work = scans * problem.all_rows.size
    if searcher.has_many_workers():
        yield _DealtOut(problem, shape, best, searcher, warm_work)
    else:
        # The other workers wait meanwhile, so the more of them, the shorter it is.
        share = min(1, n_threads / searcher.executor.n_workers)
        search_here(problem, shape, best, searcher.stop, warm_work * share, n_threads)


def search_here(
    problem: NativeProblem[Any],
    shape: _core.Shape,
    best: Incumbent[_core.Node],
    stop: _core.StopSignal,
    warm_work: float,
    n_threads: int = 1,
) -> None:
    """It stops by work done, not by the clock, so that results on one thread are repeatable."""
    cost, work_at_last_gain = best.tree.cost, max(warm_work, _LEAST_WORK)
    method = DilemmaMethod(problem, shape, Budget(), n_threads=n_threads)
    with closing(method.iterate(best, stop)) as iterations:
        for work in iterations:
            if best.tree.cost < cost:
                cost, work_at_last_gain = best.tree.cost, max(work, work_at_last_gain)
            allowed = warm_work * _allowance(problem, shape, best)
            if work >= min(allowed, _PATIENCE * work_at_last_gain):
                return


class _Try(NamedTuple):
    """A whole search as one job, with all the columns at its root or with one."""

    root: int | None
    work: float
    depth: int
    leaves: int
    # What it needs of the problem, beside what every worker has.
    kind: type[NativeProblem[Any]]
    row_loss: float
    scores_loss: bool

    def run(self, tools: Tools, rows: _core.Subset) -> Outcome:
        problem: Any = SimpleNamespace(objective=tools.objective, all_rows=rows, **self._asdict())
        problem.brancher = partial(self.kind.brancher, problem)
        shape, budget = _core.Shape(self.depth, self.leaves), Budget(work=self.work)
        method = DilemmaMethod(problem, shape, budget)
        if self.root is not None and (greedy := rooted_greedy(problem, shape, [self.root])):
            method = RootedDilemmaMethod(greedy, [self.root], problem, shape, budget)
        best = Incumbent(problem.brancher("entropy", tools.stop).outlook(rows, shape)[0], 0)
        method.improve(best, tools.stop)
        return Outcome(Bounds(0, []), Bounds(0, []), 0, best.tree)


class _DealtOut:
    """The search itself, and beside it one for each of the best-scored root columns. A job tells
    nothing until it ends, so each runs again with a larger budget for as long as that pays."""

    def __init__(
        self,
        problem: NativeProblem[Any],
        shape: _core.Shape,
        best: Incumbent[_core.Node],
        searcher: Searcher,
        warm_work: float,
    ) -> None:
        self._problem, self._shape, self._best = problem, shape, best
        self._stop, self._warm_work = searcher.stop, warm_work
        n_rooted = min(searcher.executor.n_workers // _WORKERS_PER_ROOT, _MOST_ROOTS)
        cuts = problem.brancher("entropy", self._stop).cuts(problem.all_rows, 1, 0, n_rooted)
        roots = [None, *dict.fromkeys(column for (column, _), _ in cuts)]
        work = min(_FIRST_WORK, warm_work * _allowance(problem, shape, best))
        about = shape.depth, shape.leaves, type(problem), problem.row_loss, problem.scores_loss
        self._waiting = deque(_Try(root, work, *about) for root in roots)
        # By root that is still searched: its least cost, and the budget that found it.
        self._found = dict.fromkeys(roots, (math.inf, work))

    @property
    def is_over(self) -> bool:
        return self._stop.stopped or self._best.is_settled or not self._found

    def take(self) -> Work | None:
        if not self._waiting:
            return None
        job = self._waiting.popleft()
        return Work(Part(self._problem.all_rows), job, partial(self._report, job))

    def probe(self) -> None:
        return None

    def count_open(self) -> int:
        return len(self._found)

    def _report(self, job: _Try, outcome: Outcome) -> None:
        assert outcome.tree
        self._best.update(outcome.tree)
        _, work = self._found[job.root] = min(self._found[job.root], (outcome.tree.cost, job.work))
        allowed = self._warm_work * _allowance(self._problem, self._shape, self._best)
        if job.work < min(allowed, _PATIENCE * work):
            self._waiting.append(job._replace(work=min(_GROWTH_PER_TRY * job.work, allowed)))
        else:
            del self._found[job.root]


def _allowance(
    problem: NativeProblem[Any], shape: _core.Shape, best: Incumbent[_core.Node]
) -> float:
    """Returns the budget, as a multiple of the warm start's work."""
    depth: float = shape.depth
    if split_cost := problem.objective.split_cost:
        depth = min(depth, best.cutoff // split_cost)  # a deeper tree cannot pay for its splits
    mistakes = min((best.cutoff - best.lower_bound) / problem.row_loss, _MANY_MISTAKES)
    return float(_WORK_PER_MISTAKE * mistakes * _GROWTH_PER_LEVEL ** (depth - 4))
