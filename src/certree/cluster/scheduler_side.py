"""What runs on the Dask scheduler: it holds each fit's table, and passes on its answers.

A worker fetches a table with its first batch, so no fit waits for all the workers. A table belongs
to the client that sent it, and is dropped everywhere when that client goes, however it goes.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from distributed import Scheduler, SchedulerPlugin
from distributed.metrics import time
from distributed.scheduler import heartbeat_interval

import certree

# The names of the calls and messages that the two sides add to Dask's own.
OPEN, POLL, TABLE, ANSWER, DROP = (
    f"certree_{one}" for one in ["open", "poll", "table", "answer", "drop"]
)
# The start of the keys of the tasks that stand for waiting work.
WAITING = "certree-waiting"
POLL_SECONDS = 0.25
# A worker is silent once it has missed this many heartbeats.
_MISSED_HEARTBEATS = 4
# Dask's default for how long an adaptive cluster may take over its work.
_TARGET_SECONDS = 5.0


@dataclass
class _Fit:
    client: str
    table: Any
    opened_at: float = field(default_factory=time)
    checked_at: float = 0.0
    holders: set[str] = field(default_factory=set)
    answers: list[tuple[int, bytes]] = field(default_factory=list)
    has_answers: asyncio.Event = field(default_factory=asyncio.Event)


class Fits(SchedulerPlugin):
    """One serves all the fits. It stays, as a late message must still find its handler."""

    name, idempotent = "certree", True

    def start(self, scheduler: Scheduler) -> None:  # type: ignore[override]
        self._scheduler = scheduler
        self._fits: dict[str, _Fit] = {}
        scheduler.handlers |= {OPEN: self._open, POLL: self._poll, TABLE: self._table}
        scheduler.stream_handlers[ANSWER] = self._answer

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        for name in [name for name, fit in self._fits.items() if fit.client == client]:
            for worker in self._fits.pop(name).holders & scheduler.workers.keys():
                scheduler.worker_send(worker, {"op": DROP, "fit": name})

    def _open(self, fit: str, client: str, table: Any, release: str) -> None:
        if release != certree.__version__:
            raise RuntimeError(f"the scheduler has certree {certree.__version__}, not {release}")
        if client in self._scheduler.clients:
            self._fits.setdefault(fit, _Fit(client, table))

    def _table(self, fit: str, worker: str) -> Any:
        if (own := self._fits.get(fit)) is None:
            return None
        own.holders.add(worker)
        return own.table

    def _answer(self, fit: str, batch: int, answer: bytes, worker: str) -> None:
        if (own := self._fits.get(fit)) is not None:
            own.answers.append((batch, answer))
            own.has_answers.set()

    async def _poll(self, fit: str) -> dict[str, Any] | None:
        """Waits a little for answers. None if the fit is unknown."""
        if (own := self._fits.get(fit)) is None:
            return None
        with suppress(TimeoutError):
            seconds = own.checked_at + POLL_SECONDS - time()
            await asyncio.wait_for(own.has_answers.wait(), max(seconds, 0))
        own.has_answers.clear()
        news: dict[str, Any] = {"answers": own.answers}
        own.answers = []
        if time() >= own.checked_at + POLL_SECONDS:
            own.checked_at = time()
            news |= self._about_workers(fit)
            self._estimate_waiting(own)
        return news

    def _about_workers(self, name: str) -> dict[str, Any]:
        """The fit's share of the threads that work, and its batches on paused or silent workers."""
        scheduler, n_threads, stuck = self._scheduler, 0, []
        heard_since = time() - _MISSED_HEARTBEATS * heartbeat_interval(len(scheduler.workers))
        for worker in scheduler.workers.values():
            if worker in scheduler.running and worker.last_seen > heard_since:
                n_threads += worker.nthreads
            else:
                keys = (task.key for task in worker.processing)
                stuck += [key[1] for key in keys if isinstance(key, tuple) and key[0] == name]
        return {"n_threads": -(-n_threads // max(len(self._fits), 1)), "stuck": stuck}

    def _estimate_waiting(self, fit: _Fit) -> None:
        """Dask sizes a cluster by its tasks' durations. A fit is taken to go on for as long again
        as it has run, so a short one asks for few workers, and a long one for a thread a task."""
        if prefix := self._scheduler.task_prefixes.get(WAITING):
            prefix.duration_average = min(time() - fit.opened_at, _TARGET_SECONDS)
