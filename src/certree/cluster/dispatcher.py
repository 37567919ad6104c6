"""Sends jobs to a cluster in batches, and runs them locally while the cluster has no workers."""

import math
import queue
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

from certree import _core
from certree.errors import SolverError, needs_extra

if TYPE_CHECKING:
    from certree.cluster.connection import Connection
    from certree.cluster.fit_plugin import Recipe

# The overhead of one batch in this process and the scheduler, which handle one at a time.
_OVERHEAD_SECONDS = 0.01
# A batch's target length: long beside that overhead, yet short enough to keep cutoffs fresh.
_BATCH_SECONDS = 0.25
_MOST_JOBS_IN_A_BATCH = 1000
_TICK_SECONDS = 0.02
# Jobs run locally only after this long without workers, as those may be restarting.
_PATIENCE_SECONDS = 2.0

Item = tuple[Any, Any]  # what the source knows a job by, and the job


class Source(Protocol):
    @property
    def is_over(self) -> bool: ...

    def take(self) -> Item | None:
        """Returns the next job, or None if there is none until a running one is reported."""

    def report(self, ticket: Any, outcome: Any, /) -> None: ...


def connect(address: str, recipe: "Recipe", seconds: float) -> "Dispatcher":
    with needs_extra("dask", "a scheduler"):
        from certree.cluster.connection import Connection
    return Dispatcher(Connection(address, recipe, seconds), recipe)


class Dispatcher:
    def __init__(self, connection: "Connection", recipe: "Recipe") -> None:
        self._connection, self._recipe = connection, recipe
        self._local_runner: Callable[[Any], Any] | None = None
        self._job_seconds = _BATCH_SECONDS  # a running mean
        self._had_workers_at = time.monotonic()
        self.statistics = {"batches": 0, "cluster_jobs": 0, "local_jobs": 0}

    @property
    def n_threads(self) -> int:
        return self._connection.n_threads

    def close(self) -> None:
        self._connection.close()

    def wait_for_data(self, stop: _core.StopSignal) -> None:
        while self._connection.is_sending_data and not stop.stopped:
            time.sleep(_TICK_SECONDS)
            self._had_workers_at = time.monotonic()

    def run(self, source: Source, stop: _core.StopSignal) -> None:
        """Runs jobs until the source is over or empty. Jobs still running then are abandoned."""
        self.wait_for_data(stop)
        ready: deque[Item] = deque()
        out: dict[object, list[Item]] = {}
        while not source.is_over:
            if n_threads := self.n_threads:
                self._had_workers_at = time.monotonic()
                self._send_batches(source, ready, out, n_threads)
            elif time.monotonic() - self._had_workers_at > _PATIENCE_SECONDS:
                ready.extend(item for batch in out.values() for item in batch)
                out.clear()
                if not _fill(ready, source, 1):
                    return
                self._run_locally(source, ready.popleft(), stop)
                continue
            if not (out or _fill(ready, source, 1)):
                return
            # Collecting all the answers before sending again makes fewer and fuller batches.
            with suppress(queue.Empty):
                key, answer = self._connection.answers.get(timeout=_TICK_SECONDS)
                while not source.is_over:
                    if key in out:
                        self._receive(source, out.pop(key), answer, ready, stop)
                    key, answer = self._connection.answers.get_nowait()

    def map(self, jobs: list[Any], stop: _core.StopSignal) -> list[Any]:
        """Runs the jobs and returns their outcomes, with None for those that a stop left undone."""
        source = _ListSource(jobs, stop)
        self.run(source, stop)
        return source.outcomes

    def _send_batches(
        self, source: Source, ready: deque[Item], out: dict[object, list[Item]], n_threads: int
    ) -> None:
        """Shares the ready jobs among idle threads. Only full batches queue behind busy ones."""
        seconds = max(_BATCH_SECONDS, n_threads * _OVERHEAD_SECONDS)
        size = min(math.ceil(seconds / self._job_seconds), _MOST_JOBS_IN_A_BATCH)
        while len(out) < n_threads * (2 if size > 1 else 1):
            n_idle = n_threads - len(out)
            n_ready = _fill(ready, source, size * max(n_idle, 1))
            if n_ready < (1 if n_idle > 0 else size):
                return
            # k batches take k * overhead + work / k, which is least at k = sqrt(work / overhead).
            worthwhile = math.sqrt(n_ready * self._job_seconds / _OVERHEAD_SECONDS)
            n_batches = max(1, min(n_idle, round(worthwhile)))
            count = min(size, math.ceil(n_ready / n_batches))
            # A batch that takes far longer than expected gives its other jobs back.
            allowed = 2 * max(_BATCH_SECONDS, (count - 1) * self._job_seconds)
            for _ in range(min(n_batches, math.ceil(n_ready / count))):
                batch, key = [ready.popleft() for _ in range(min(count, len(ready)))], object()
                out[key] = batch
                self._connection.submit(key, [job for _, job in batch], allowed)
                self.statistics["batches"] += 1

    def _receive(
        self,
        source: Source,
        batch: list[Item],
        answer: tuple[list[Any], float] | Exception | None,
        ready: deque[Item],
        stop: _core.StopSignal,
    ) -> None:
        if isinstance(answer, Exception):
            raise SolverError(f"a job failed on a Dask worker: {answer!r}") from answer
        outcomes, seconds = answer or ([], 0.0)
        ready.extend(batch[len(outcomes) :])
        if not outcomes:
            # This keeps the search moving even if the cluster loses the same batch every time.
            self._run_locally(source, ready.pop(), stop)
            return
        self._job_seconds = (self._job_seconds + max(seconds / len(outcomes), 1e-6)) / 2
        self.statistics["cluster_jobs"] += len(outcomes)
        for (ticket, _), outcome in zip(batch, outcomes, strict=False):
            source.report(ticket, outcome)

    def _run_locally(self, source: Source, item: Item, stop: _core.StopSignal) -> None:
        self._local_runner = self._local_runner or self._recipe(stop)
        self.statistics["local_jobs"] += 1
        source.report(item[0], self._local_runner(item[1]))


class _ListSource:
    def __init__(self, jobs: list[Any], stop: _core.StopSignal) -> None:
        self._items, self._stop = enumerate(jobs), stop
        self.outcomes: list[Any] = [None] * len(jobs)

    @property
    def is_over(self) -> bool:
        return self._stop.stopped

    def take(self) -> Item | None:
        return next(self._items, None)

    def report(self, place: int, outcome: Any) -> None:
        self.outcomes[place] = outcome


def _fill(ready: deque[Item], source: Source, wanted: int) -> int:
    while len(ready) < wanted and not source.is_over and (item := source.take()) is not None:
        ready.append(item)
    return len(ready)
