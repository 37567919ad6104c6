"""Searches in progress, as the executor of their jobs sees them."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from certree import _core
from certree.exact.frontiers import Frontier, Task
from certree.exact.jobs import Job, Outcome, Part
from certree.problems.incumbent import Incumbent


class Work(NamedTuple):
    part: Part
    job: Job
    report: Callable[[Outcome], None]  # to be called at most once


class Search(Protocol):
    """An executor calls it, and its reports, from one thread at a time."""

    @property
    def is_over(self) -> bool: ...

    def take(self) -> Work | None:
        """The next job, or None if there is none until a running one is reported."""

    def probe(self) -> Work | None:
        """A job that may prove needless, for a worker that `take` has none for."""

    def count_open(self) -> int:
        """About how many workers it could keep busy now, without probes."""


Result = TypeVar("Result")
# Code that waits for searches: it yields one, and is resumed once that is over.
Steps: TypeAlias = Generator[Search, None, Result]


class Executor(Protocol):
    own_solver: _core.Solver  # for the frontiers' use
    times_long: float  # as in `FrontierContext`; many short parts would swamp their coordinator

    @property
    def n_workers(self) -> int: ...

    @property
    def statistics(self) -> dict[str, int]: ...

    def run(self, search: Search) -> None:
        """Runs the search's jobs until it is over."""


@dataclass
class OpenSearch:
    frontier: Frontier
    incumbent: Incumbent[_core.Node]
    stop: _core.StopSignal
    lock: threading.Lock  # held during every change, so that a checkpoint never sees half of one
    takes_probes: bool = False  # only a fit's last search is long enough to gain from them
    _n_running: int = 0
    _is_exhausted: bool = False

    @property
    def is_over(self) -> bool:
        return self.stop.stopped or self.incumbent.is_settled or self._is_exhausted

    def take(self) -> Work | None:
        with self.lock:
            task = self.frontier.take(self.incumbent.cutoff)
            if task is None or task.owner is not self.frontier:  # a divided job may have ended
                self._tell_incumbent()
            self._is_exhausted = task is None and not self._n_running
            return self._begun(task)

    def probe(self) -> Work | None:
        with self.lock:
            return self._begun(
                self.frontier.probe(self.incumbent.cutoff) if self.takes_probes else None
            )

    def count_open(self) -> int:
        return self.frontier.count_open()

    def report(self, task: Task, outcome: Outcome) -> None:
        with self.lock:
            self._n_running -= 1
            task.owner.report(task.job, outcome, is_whole=not self.stop.stopped)
            self._tell_incumbent()

    def _begun(self, task: Task | None) -> Work | None:
        self._n_running += task is not None
        return task and Work(task.part, task.job, partial(self.report, task))

    def _tell_incumbent(self) -> None:
        self.incumbent.update(self.frontier.tree, self.frontier.lower_bound())


class Together:
    """Several steps as one search. While workers are few, each begins when the one before it ends.
    Otherwise they overlap, and the earlier ones' jobs go first."""

    def __init__(
        self, steps: Sequence[Steps[Any]], stop: _core.StopSignal, has_many: Callable[[], bool]
    ) -> None:
        self._steps, self._stop, self._has_many = steps, stop, has_many
        # By step that has not ended, the search that it waits for, if it has begun.
        self._waits: dict[int, Search | None] = dict.fromkeys(range(len(steps)))
        self._results: list[Any] = [None] * len(steps)

    @property
    def is_over(self) -> bool:
        return self._stop.stopped or not self._waits

    def take(self) -> Work | None:
        return next(filter(None, (search.take() for search in self._searches())), None)

    def probe(self) -> Work | None:
        """The last step gets them, once the one before it can no longer lower its cutoff."""
        last = len(self._steps) - 1
        if last - 1 in self._waits or not (search := self._waits.get(last)) or search.is_over:
            return None
        return search.probe() if self._has_many() else None

    def count_open(self) -> int:
        return sum(search.count_open() for search in self._open())

    def results(self) -> list[Any]:
        """Once it is over. After a stop, the steps run to their ends with what they have."""
        for _ in self._searches():
            raise RuntimeError("certree has a bug: a search was left before it was over")
        return self._results

    def _open(self) -> list[Search]:
        return [search for search in self._waits.values() if search and not search.is_over]

    def _searches(self) -> Iterator[Search]:
        """The ones to serve now. A step goes on as soon as its search is seen to be over."""
        is_first = True
        for place, search in list(self._waits.items()):
            if not (is_first or search or self._has_many()):
                return
            while search := self._resumed(place):
                yield search
                if not search.is_over:
                    is_first = False
                    break

    def _resumed(self, place: int) -> Search | None:
        try:
            while (search := self._waits[place]) is None or search.is_over:
                self._waits[place] = next(self._steps[place])
        except StopIteration as end:
            self._results[place] = end.value
            del self._waits[place]
            return None
        return search
