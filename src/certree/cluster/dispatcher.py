"""Sends jobs to a cluster in batches, sends those again that do not come back, and runs them
locally while the cluster has no workers."""

import itertools
import math
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from certree import _core
from certree.errors import SolverError, needs_extra, warn

# What one more batch costs this process or the scheduler, each of which handles one at a time.
_OVERHEAD_SECONDS = 0.001
# A batch's target length: long beside a round trip, yet short enough to keep cutoffs fresh.
_BATCH_SECONDS = 0.25
# What a job costs at least, with its share of the messages.
_LEAST_JOB_SECONDS = 0.00025
_SECONDS_WORTH_A_PROBE = 0.01
# Batches are sent off once there are this many, so that workers start while more are made.
_BATCHES_PER_SEND = 100
_TICK_SECONDS = 0.02
_REVIEW_SECONDS = 0.25
# Jobs run locally only after this long without workers, as those may be restarting.
_PATIENCE_SECONDS = 2.0
# A batch is overdue after this long, and this many times as long as any other has taken.
_OVERDUE_SECONDS, _OVERDUE_TIMES = 5.0, 4
# A job that has failed to come back this often runs locally, so that the search still ends.
_MOST_FAILURES = 3

# A recipe takes a stop signal, and builds a thread-safe function that runs one job.
Recipe: TypeAlias = Callable[[_core.StopSignal], Callable[[Any], Any]]


def unstoppable(run: Callable[[Any], Any], stop: _core.StopSignal) -> Callable[[Any], Any]:
    """Given a function, it is a recipe for jobs that always run to their ends."""
    return run


@dataclass(eq=False, slots=True)
class Item:
    job: Any
    report: Callable[[Any], None]  # which gets the first outcome, however many come
    kind: Hashable = None  # jobs of one kind take about as long
    is_done: bool = False
    n_failures: int = 0


class Source(Protocol):
    @property
    def is_over(self) -> bool: ...

    def take(self) -> Item | None:
        """Returns the next job, or None if there is none until a running one is reported."""

    def probe(self) -> Item | None:
        """Returns a job that is worth running only on a thread that has no other."""

    def count_open(self) -> int:
        """About how many threads it could keep busy now."""


class Request(NamedTuple):
    number: int
    jobs: list[Any]
    seconds: float  # after which the batch starts no further job


class Answer(NamedTuple):
    outcomes: list[Any]  # of the first few jobs
    seconds: list[float]


# About the batch of this number. A stuck one may yet be answered; a lost one went with the link,
# and a killed one with several workers in a row.
News: TypeAlias = tuple[int, Answer | Exception | Literal["stuck", "lost", "killed"]]


class Link(Protocol):
    n_wanted: int  # threads, for a cluster that grows on demand

    @property
    def is_sending_table(self) -> bool: ...

    @property
    def n_threads(self) -> int:
        """This fit's share of those that are working now."""

    def now(self) -> float: ...

    def send(self, requests: Sequence[Request]) -> None: ...

    def receive(self, seconds: float) -> News | None: ...

    def close(self) -> None: ...


def connect(address: str, recipe: Recipe, seconds: float) -> "Dispatcher":
    with needs_extra("dask", "a scheduler"):
        from certree.cluster.connection import Connection
    return Dispatcher(Connection(address, recipe, seconds), recipe)


def warn_of_local_jobs(n_jobs: float) -> None:
    warn(f"The cluster had no workers for {n_jobs:,} jobs, so they ran in this process.")


class _Batch(NamedTuple):
    items: list[Item]
    sent_at: float


class Dispatcher:
    def __init__(self, link: Link, recipe: Recipe) -> None:
        self._link, self._recipe = link, recipe
        self._local_runner: Callable[[Any], Any] | None = None
        self._ready: deque[Item] = deque()
        self._numbers = itertools.count()
        # The batches that take up a thread, and those whose jobs are among the ready again.
        self._out: dict[int, _Batch] = {}
        self._given_up: dict[int, _Batch] = {}
        self._job_seconds: dict[Hashable, float] = {}  # a running mean for each kind
        self._last_job_seconds = math.inf  # as expected of the latest one
        self._longest = 0.0
        self._had_workers_at = self._reviewed_at = link.now()
        self.statistics = {"batches": 0, "cluster_jobs": 0, "local_jobs": 0, "resent_jobs": 0}

    @property
    def n_threads(self) -> int:
        return self._link.n_threads

    def close(self) -> None:
        self._link.close()

    def wait_for_table(self, stop: _core.StopSignal) -> None:
        while self._link.is_sending_table and not stop.stopped:
            time.sleep(_TICK_SECONDS / 10)
            self._had_workers_at = self._link.now()

    def run(self, source: Source, stop: _core.StopSignal) -> None:
        """Runs jobs until the source is over. Those still running may report in a later run."""
        self.wait_for_table(stop)
        link = self._link
        while not source.is_over:
            seconds = _TICK_SECONDS
            if n_threads := link.n_threads:
                self._send_batches(source, n_threads)
                self._had_workers_at = link.now()
            elif link.now() - self._had_workers_at > _PATIENCE_SECONDS:
                self._give_up(list(self._out))
                if item := self._next(source):
                    self._run_locally(item, stop)
                    seconds = 0
            elif not (self._ready or self._out) and (item := source.take()):
                self._ready.append(item)
            # Collecting all the answers before sending again makes fewer and fuller batches.
            while not source.is_over and (news := link.receive(seconds)):
                self._receive(*news, stop)
                seconds = 0
            if link.now() > self._reviewed_at + _REVIEW_SECONDS and not source.is_over:
                self._review(source, stop)

    def map(
        self, jobs: Sequence[Any], stop: _core.StopSignal, report: Callable[[int, Any], object]
    ) -> None:
        """Reports each job's place and outcome, in any order, until all are done or a stop."""
        self.run(_Listed(jobs, stop, report), stop)

    def _next(self, source: Source) -> Item | None:
        while self._ready:
            if not (item := self._ready.popleft()).is_done:
                return item
        return None if source.is_over else source.take()

    def _send_batches(self, source: Source, n_threads: int) -> None:
        """Shares the ready jobs among idle threads. Only full batches of short jobs queue behind
        busy ones, since a long job is better made late, with fresh bounds."""
        full = max(_BATCH_SECONDS, n_threads * _OVERHEAD_SECONDS)
        while len(self._out) < n_threads * (2 if self._last_job_seconds < full else 1):
            n_idle, work = n_threads - len(self._out), 0.0
            items: list[Item] = []
            while work < full * max(n_idle, 1) and (item := self._next(source)):
                items.append(item)
                self._last_job_seconds = self._seconds_of(item, full)
                work += self._last_job_seconds
            if not items or (n_idle <= 0 and (work < full or len(items) == 1)):
                self._ready.extendleft(reversed(items))
                break
            # k batches take k * overhead + work / k, which is least at k = sqrt(work / overhead).
            n_batches = max(1, min(n_idle, math.sqrt(work / _OVERHEAD_SECONDS)))
            self._send(self._batches_of(items, min(full, work / n_batches)))
        # A probe saves at most a round trip, so it is not worth one if its job is as short.
        if self._last_job_seconds > _SECONDS_WORTH_A_PROBE and not source.is_over:
            probes = itertools.islice(iter(source.probe, None), max(0, n_threads - len(self._out)))
            self._send([item] for item in probes)

    def _seconds_of(self, item: Item, at_most: float) -> float:
        return min(self._job_seconds.get(item.kind, math.inf), at_most)

    def _batches_of(self, items: list[Item], seconds: float) -> Iterator[list[Item]]:
        """A job that takes these seconds, or is of a new kind, has a batch to itself."""
        batch: list[Item] = []
        work = 0.0
        for item in items:
            if (own := self._seconds_of(item, seconds)) == seconds:
                yield [item]
                continue
            batch.append(item)
            if (work := work + own) >= seconds:
                yield batch
                batch, work = [], 0.0
        if batch:
            yield batch

    def _send(self, batches: Iterator[list[Item]]) -> None:
        while some := list(itertools.islice(batches, _BATCHES_PER_SEND)):
            requests = []
            for items in some:
                self._out[number := next(self._numbers)] = _Batch(items, self._link.now())
                # A batch that takes far longer than expected gives its other jobs back.
                expected = sum(self._seconds_of(item, math.inf) for item in items[:-1])
                allowed = 2 * max(_BATCH_SECONDS, expected)
                requests.append(Request(number, [item.job for item in items], allowed))
            self._link.send(requests)
            self.statistics["batches"] += len(some)

    def _receive(self, number: int, news: Any, stop: _core.StopSignal) -> None:
        if isinstance(news, Exception):
            raise SolverError(f"a job failed on a Dask worker: {news!r}") from news
        is_awaited = number in self._out
        if not isinstance(news, Answer) or not news.outcomes:
            if is_awaited:
                self._retry(number, _MOST_FAILURES if news == "killed" else 1, stop)
            return
        if (batch := self._out.pop(number, None) or self._given_up.pop(number, None)) is None:
            return
        outcomes, seconds = news
        if is_awaited:
            self._ready.extend(batch.items[len(outcomes) :])
        self._longest = max(self._longest, sum(seconds))
        self.statistics["cluster_jobs"] += len(outcomes)
        for item, outcome, own in zip(batch.items, outcomes, seconds, strict=False):
            mean = self._job_seconds.get(item.kind, own)
            self._job_seconds[item.kind] = max(mean + (own - mean) / 8, _LEAST_JOB_SECONDS)
            _finish(item, outcome)

    def _review(self, source: Source, stop: _core.StopSignal) -> None:
        """An overdue batch may only be long, so it gets much longer while no thread is idle."""
        self._link.n_wanted, self._reviewed_at = source.count_open(), self._link.now()
        patience = max(_OVERDUE_SECONDS, _OVERDUE_TIMES * self._longest)
        if len(self._out) >= self.n_threads:
            patience *= _OVERDUE_TIMES**2
        for number, (items, sent_at) in list(self._out.items()):
            if self._reviewed_at - sent_at > patience * _OVERDUE_TIMES ** items[0].n_failures:
                self._retry(number, 1, stop)
        self._given_up = {
            number: batch
            for number, batch in self._given_up.items()
            if not all(item.is_done for item in batch.items)
        }

    def _retry(self, number: int, n_failures: int, stop: _core.StopSignal) -> None:
        first = self._out[number].items[0]
        self._give_up([number])
        first.n_failures += n_failures
        if first.n_failures >= _MOST_FAILURES and not first.is_done:
            self._run_locally(first, stop)

    def _give_up(self, numbers: list[int]) -> None:
        for number in numbers:
            self._given_up[number] = batch = self._out.pop(number)
            self._ready.extendleft(batch.items)
            self.statistics["resent_jobs"] += len(batch.items)

    def _run_locally(self, item: Item, stop: _core.StopSignal) -> None:
        self._local_runner = self._local_runner or self._recipe(stop)
        self.statistics["local_jobs"] += 1
        _finish(item, self._local_runner(item.job))


def _finish(item: Item, outcome: Any) -> None:
    if not item.is_done:
        item.is_done = True
        item.report(outcome)


class _Listed:
    def __init__(
        self, jobs: Sequence[Any], stop: _core.StopSignal, report: Callable[[int, Any], object]
    ) -> None:
        self._stop, self._report, self._n_left = stop, report, len(jobs)
        self._items = (Item(job, partial(self._note, place)) for place, job in enumerate(jobs))

    @property
    def is_over(self) -> bool:
        return self._stop.stopped or not self._n_left

    def take(self) -> Item | None:
        return next(self._items, None)

    def probe(self) -> None:
        return None

    def count_open(self) -> int:
        return self._n_left

    def _note(self, place: int, outcome: Any) -> None:
        self._n_left -= 1
        self._report(place, outcome)
