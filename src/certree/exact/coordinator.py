"""The one owner of a fit's best tree, lower bound, clock and status."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

from certree import _core
from certree.exact.incumbent import Incumbent
from certree.exact.problem import Problem
from certree.exact.threads import ThreadExecutor
from certree.exact.warm_start import warm_start
from certree.result import Progress, SearchResult, Status
from certree.tree import ClassTree

_TICK_SECONDS = 0.1
# After Ctrl-C, how long the first greedy tree may still take.
_GRACE_SECONDS = 0.25
# Table cells that the first greedy tree may visit to try the splits that tie with CART's choice.
_TIE_ALLOWANCE = 2**23


@dataclass(frozen=True)
class Limits:
    seconds: float = math.inf
    gap: float = 0.0
    scans: int | None = None  # stops at a repeatable point, as the clock cannot


class Outcome(NamedTuple):
    tree: ClassTree
    result: SearchResult
    interrupted: bool


class Coordinator:
    """Searches in the background, which leaves the caller's thread to the clock and to Ctrl-C."""

    def __init__(
        self,
        problem: Problem,
        shape: _core.Shape,
        limits: Limits,
        *,
        n_threads: int = 1,
        started: float | None = None,
        listener: Callable[[Progress], None] | None = None,
    ) -> None:
        self._problem = problem
        self._shape = shape
        self._limits = limits
        self._started = time.perf_counter() if started is None else started
        self._listener = listener
        self._history: list[Progress] = []
        self._stop = _core.StopSignal(limits.scans)
        # The first tree is what makes the result no worse than CART's, so limits do not cut it.
        self._stop_first_tree = _core.StopSignal()
        self._executor = ThreadExecutor(problem.objective, n_threads, self._stop)
        self._timed_out = False
        self._interrupted_at = math.inf
        # A bare lock to wait on: Ctrl-C inside a future's own waiting can leave the future locked.
        self._running = threading.Lock()
        self._finished = False

    def run(self) -> Outcome:
        self._check_clock()
        self._running.acquire()
        with ThreadPoolExecutor(1, "certree") as pool:
            try:
                search = pool.submit(self._search)
                search.add_done_callback(self._finish)
                self._watch()
            finally:
                self._stop.stop()
                self._stop_first_tree.stop()
        tree, cost, lower_bound = search.result()
        result = self._conclude(tree, cost, lower_bound)
        if self._listener:
            self._listener(Progress(result.seconds, result.objective, result.lower_bound))
        return Outcome(tree, result, self._interrupted_at < math.inf)

    def _elapsed(self) -> float:
        return time.perf_counter() - self._started

    def _search(self) -> tuple[ClassTree, float, float]:
        objective, rows = self._problem.objective, self._problem.all_rows
        best = _Best(
            objective.grow_greedy(rows, self._shape, self._stop_first_tree, _TIE_ALLOWANCE),
            objective.floor(rows, self._shape),
            lambda cost: self._problem.cutoff(cost, self._limits.gap),
            self._record,
        )
        warm_start(self._executor, rows, self._shape, best)
        self._executor.search(rows, self._shape, best)
        return *self._problem.to_tree(best.tree), best.lower_bound

    def _record(self, best: Incumbent) -> None:
        figures = map(self._problem.objective_at, (best.tree.cost, best.lower_bound))
        self._history.append(Progress(self._elapsed(), *figures))
        if best.is_settled:
            self._stop.stop()  # jobs in flight can no longer matter

    def _finish(self, _: object) -> None:
        self._finished = True
        self._running.release()

    def _watch(self) -> None:
        while not self._finished:
            try:
                self._check_clock()
                if self._listener and self._history:
                    self._listener(self._history[-1]._replace(seconds=self._elapsed()))
                remaining = math.inf if self._timed_out else self._limits.seconds - self._elapsed()
                self._running.acquire(timeout=max(0, min(_TICK_SECONDS, remaining)))
            except KeyboardInterrupt:
                self._stop.stop()
                self._interrupted_at = min(self._interrupted_at, self._elapsed())

    def _check_clock(self) -> None:
        now = self._elapsed()
        if now >= self._limits.seconds:
            self._timed_out = True
            self._stop.stop()
        if now >= self._interrupted_at + _GRACE_SECONDS:
            self._stop_first_tree.stop()

    def _conclude(self, tree: ClassTree, cost: float, bound: float) -> SearchResult:
        # The tree's cost is counted afresh from the rows, so the search cannot vouch for itself.
        if bound > cost:
            raise RuntimeError(f"certree has a bug: its bound {bound} exceeds a tree's cost {cost}")
        # The search's figures rest on rounded losses and split costs; the tree's own does not.
        objective, rounded = self._problem.objective_of(tree), self._problem.objective_at(cost)
        is_faithful = self._problem.is_faithful(tree, cost)

        def exact(figure: float) -> float:
            return objective if figure == rounded and is_faithful else min(figure, objective)

        lower_bound = exact(self._problem.objective_at(bound))
        history = [
            Progress(seconds, objective if best == rounded else max(best, objective), exact(least))
            for seconds, best, least in self._history
        ]
        seconds = self._elapsed()
        if history[-1][1:] != (objective, lower_bound):
            history.append(Progress(seconds, objective, lower_bound))
        return SearchResult(
            objective=objective,
            lower_bound=lower_bound,
            status=self._status(cost, bound, is_faithful),
            statistics=self._executor.statistics,
            seconds=seconds,
            history=tuple(history),
        )

    def _status(self, cost: float, bound: float, is_faithful: bool) -> Status:
        if bound == cost and is_faithful:
            return "optimal"
        if self._interrupted_at < math.inf:
            return "interrupted"
        if bound >= self._problem.cutoff(cost, self._limits.gap):
            return "gap_reached"
        if self._timed_out:
            return "time_limit"
        if self._limits.scans is not None:
            return "iteration_limit"
        raise RuntimeError(f"certree has a bug: its search ended with bound {bound} below {cost}")


class _Best(Incumbent):
    """The whole fit's incumbent: it allows for `max_gap` and announces each improvement."""

    def __init__(
        self,
        tree: _core.Node,
        lower_bound: float,
        cutoff_for: Callable[[float], float],
        announce: Callable[[Incumbent], None],
    ) -> None:
        super().__init__(tree, lower_bound)
        self._cutoff_for = cutoff_for
        self._announce = announce
        announce(self)

    @property
    def cutoff(self) -> float:
        return self._cutoff_for(self.tree.cost)

    def update(self, tree: _core.Node, bound_on_splits: float = 0.0) -> bool:
        improved = super().update(tree, bound_on_splits)
        if improved:
            self._announce(self)
        return improved
