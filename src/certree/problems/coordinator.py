"""The one owner of a fit's best tree, lower bound, clock and status."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar, cast

from certree import _core
from certree.checkpoint import Checkpoint
from certree.errors import NoTreeError, despite_ctrl_c
from certree.model.result import Progress, SearchResult, Status
from certree.problems.incumbent import Found, Incumbent, WatchedIncumbent
from certree.search.engine import Priced

_TICK_SECONDS = 0.1
_ROUNDING = 1e-9  # of an objective, on its way to a cost and back
# After Ctrl-C, how long the first greedy tree may still take.
_GRACE_SECONDS = 0.25


@dataclass(frozen=True)
class Limits:
    seconds: float = math.inf
    gap: float = 0.0
    ceiling: float = math.inf  # a tree of this objective or more need not be found
    scans: int | None = None  # a limit on work, which unlike time stops at a repeatable point


Fitted = TypeVar("Fitted")


class TreeProblem(Protocol[Fitted]):
    """The way from a search's trees and costs to the user's."""

    def to_tree(self, flat: Any, /) -> Fitted:
        """From what the method's `flatten` gives."""

    def cutoff(self, cost: float, max_gap: float, /) -> float:
        """The lower bound that brings a tree of this cost within `max_gap`."""

    def final_bound(self, bound: float, searched: float, recounted: float) -> float:
        """The bound to report, given the search's cost for its tree and the cost counted afresh.
        Where sums are rounded, this is the one place that allows for it."""

    def objective_at(self, cost: float) -> float: ...

    def objective_of(self, tree: Fitted) -> float: ...

    def is_faithful(self, tree: Fitted, cost: float) -> bool:
        """False if rounding hid a part of the tree's loss from the search."""


class Method(Protocol[Found]):
    """A way to search. It runs off the caller's thread."""

    @property
    def statistics(self) -> Mapping[str, float]: ...

    @property
    def may_give_up(self) -> bool:
        """Whether it can end by itself without a proof."""

    def first_trees(self, stop: _core.StopSignal) -> Iterator[Found]:
        """At least one tree. They make the result no worse than CART's, so no limit cuts them.
        A method that has no allowed tree yet gives one of infinite cost."""

    def floor(self) -> float:
        """A first lower bound on the cost of every tree."""

    def improve(self, best: Incumbent[Found], stop: _core.StopSignal) -> None: ...

    def flatten(self, root: Found, /) -> Priced: ...


class Resumable(Protocol):
    """A method that can be saved. It is given that state again when it is made."""

    def state(self, best: Incumbent[Any]) -> Mapping[str, Any]:
        """As JSON can hold it. Another thread asks for it before, during and after `improve`."""


class Outcome(NamedTuple, Generic[Fitted]):
    tree: Fitted
    result: SearchResult
    interrupted: bool


class Coordinator(Generic[Fitted]):
    """Searches in the background, which leaves the caller's thread to the clock and to Ctrl-C."""

    def __init__(
        self,
        problem: TreeProblem[Fitted],
        method: Method[Any],
        limits: Limits,
        *,
        started: float | None = None,
        listener: Callable[[Progress], None] | None = None,
        checkpoint: Checkpoint | None = None,
        ctrl_c: _core.StopSignal | None = None,
    ) -> None:
        """Through `ctrl_c`, Ctrl-C reaches a fit that began after it or runs on another thread."""
        self._checkpoint = checkpoint
        self._ctrl_c = ctrl_c or _core.StopSignal()
        self._problem = problem
        self._method = method
        self._limits = limits
        self._started = time.perf_counter() if started is None else started
        self._listener = listener
        self._history: list[Progress] = []
        self._stop = _core.StopSignal(limits.scans)
        self._stop_first_tree = _core.StopSignal()
        self._timed_out = False
        self._interrupted_at = math.inf
        # A bare lock to wait on: Ctrl-C inside a future's own waiting can leave the future locked.
        self._running = threading.Lock()
        self._has_begun = threading.Lock()
        self._ending: tuple[Fitted, float, float] | BaseException | None = None

    def interrupt(self) -> None:
        self._stop.stop()
        self._ctrl_c.stop()
        self._interrupted_at = min(self._interrupted_at, self._elapsed())

    def run(self, keep: Callable[[Outcome[Fitted]], object] = bool) -> Outcome[Fitted]:
        """`keep` is given the outcome however often Ctrl-C comes, so maybe more than once."""
        self._check_clock()
        self._running.acquire()
        threads: list[threading.Thread] = []

        def conclude() -> Outcome[Fitted]:
            # Ctrl-C may have come before or after a thread began. Only the first one searches.
            if not self._has_begun.locked():
                threads.append(threading.Thread(target=self._search_once, name="certree"))
                threads[-1].start()
            tree, cost, lower_bound = self._wait()
            result = self._conclude(tree, cost, lower_bound)
            keep(outcome := Outcome(tree, result, self._interrupted_at < math.inf))
            return outcome

        try:
            outcome = despite_ctrl_c(conclude, self.interrupt)
        except NoTreeError:
            if self._interrupted_at < math.inf:
                raise KeyboardInterrupt from None
            raise
        finally:
            self._stop.stop()
            self._stop_first_tree.stop()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()
        if self._listener:
            result = outcome.result
            self._listener(Progress(result.seconds, result.objective, result.lower_bound))
        return outcome

    def _elapsed(self) -> float:
        return time.perf_counter() - self._started

    def _search(self) -> tuple[Fitted, float, float]:
        method = self._method
        first_trees = method.first_trees(self._stop_first_tree)
        best = WatchedIncumbent(
            next(first_trees),
            method.floor(),
            self._cutoff,
            self._record,
        )
        for tree in first_trees:
            best.update(tree)
        file, resumable = self._checkpoint, cast(Resumable, method)  # only such a one gets a file
        with file.saving(lambda: resumable.state(best)) if file else nullcontext():
            method.improve(best, self._stop)
        if best.tree.cost == math.inf:
            stopped = "time_limit" if self._timed_out else "iteration_limit"
            raise NoTreeError("no tree is allowed", "optimal" if best.is_settled else stopped)
        flat = method.flatten(best.tree)
        bound = self._problem.final_bound(best.lower_bound, best.tree.cost, flat.cost)
        return self._problem.to_tree(flat), flat.cost, bound

    def _cutoff(self, cost: float) -> float:
        objective, gap, ceiling = (
            self._problem.objective_at(cost),
            self._limits.gap,
            self._limits.ceiling,
        )
        if ceiling < objective < math.inf:
            gap = max(gap, 1 - ceiling / objective)
        return self._problem.cutoff(cost, gap)

    def _record(self, best: Incumbent[Any]) -> None:
        figures = map(self._problem.objective_at, (best.tree.cost, best.lower_bound))
        if best.tree.cost < math.inf:
            self._history.append(Progress(self._elapsed(), *figures))
        if best.is_settled:
            self._stop.stop()  # jobs in flight can no longer matter

    def _search_once(self) -> None:
        if not self._has_begun.acquire(blocking=False):
            return
        try:
            self._ending = self._search()
        except BaseException as error:
            self._ending = error
        self._running.release()

    def _wait(self) -> tuple[Fitted, float, float]:
        while self._ending is None:
            self._check_clock()
            if self._listener and self._history:
                self._listener(self._history[-1]._replace(seconds=self._elapsed()))
            remaining = math.inf if self._timed_out else self._limits.seconds - self._elapsed()
            self._running.acquire(timeout=max(0, min(_TICK_SECONDS, remaining)))
        if isinstance(self._ending, KeyboardInterrupt):  # no signal raises one on that thread
            raise RuntimeError("the search was ended from within") from self._ending
        if isinstance(self._ending, BaseException):
            raise self._ending
        return self._ending

    def _check_clock(self) -> None:
        if self._ctrl_c.stopped:
            self.interrupt()
        now = self._elapsed()
        if now >= self._limits.seconds:
            self._timed_out = True
            self._stop.stop()
        if now >= self._interrupted_at + _GRACE_SECONDS:
            self._stop_first_tree.stop()

    def _conclude(self, tree: Fitted, cost: float, bound: float) -> SearchResult:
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
            statistics=self._method.statistics,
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
        if self._problem.objective_at(bound) >= self._limits.ceiling * (1 - _ROUNDING):
            return "gap_reached"
        if self._timed_out:
            return "time_limit"
        if self._limits.scans is not None or self._method.may_give_up:
            return "iteration_limit"
        raise RuntimeError(f"certree has a bug: its search ended with bound {bound} below {cost}")
