"""The link to a Dask scheduler. All blocking calls run on a thread that no fit waits for.

Each fit has a client of its own, whose end frees the fit's table. It is asynchronous, since a
blocking call on one that closes meanwhile never returns.
"""

import asyncio
import pickle
import queue
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.comm.addressing import get_address_host
from distributed.protocol.serialize import to_serialize

import certree
from certree.cluster.dispatcher import News, Recipe, Request
from certree.cluster.scheduler_side import OPEN, POLL, POLL_SECONDS, WAITING, Fits
from certree.cluster.worker_side import run_batch
from certree.errors import SolverError

_CONNECT_SECONDS = 10.0
# A scheduler that does not answer for so long counts as having no workers.
_SILENT_SECONDS = 10.0
_CLOSE_SECONDS = 0.25
# One message to the scheduler has at most this many tasks, so that the first ones start soon.
_TASKS_PER_MESSAGE = 100
_MOST_WAITING = 5000


class Connection:
    now = staticmethod(time.monotonic)

    def __init__(self, address: str, recipe: Recipe, seconds: float) -> None:
        """Raises `ConnectionError` if no scheduler answers within these seconds, or ten."""
        try:
            get_address_host(address)
        except ValueError as error:
            raise ValueError(f"scheduler {address!r} is not an address: {error}") from None
        self._address, self._recipe, self._seconds = address, recipe, min(seconds, _CONNECT_SECONDS)
        self._name = f"certree-{uuid.uuid4().hex}"
        self._client: Any = None
        self._n_threads, self._heard_at = 0, -_SILENT_SECONDS
        self._failure: Exception | None = None
        self._has_answered, self._has_sent_table = threading.Event(), threading.Event()
        self._loop = asyncio.new_event_loop()
        self._is_closed = asyncio.Event()
        self._batches: dict[int, Future[None]] = {}
        self._waiting: list[Future[None]] = []
        self._news: queue.SimpleQueue[News] = queue.SimpleQueue()
        self.n_wanted = 0
        self._thread = threading.Thread(target=self._run_loop, name="dask-link", daemon=True)
        self._thread.start()
        try:
            self._has_answered.wait(self._seconds)
        finally:
            if has_failed := not self._has_answered.is_set() or self._failure is not None:
                self._soon(self._is_closed.set)
        if has_failed:
            raise ConnectionError(
                f"no Dask scheduler answered at {address} within {self._seconds:.2g} s"
                + (f" ({self._failure})" if self._failure else "")
            )

    @property
    def is_sending_table(self) -> bool:
        return not self._has_sent_table.is_set() and self._thread.is_alive()

    @property
    def n_threads(self) -> int:
        if self._failure:
            raise SolverError(
                f"the Dask scheduler could not take the fit ({self._failure!r}); it and the "
                "workers need the same release of certree"
            )
        return self._n_threads if self.now() - self._heard_at < _SILENT_SECONDS else 0

    def send(self, requests: Sequence[Request]) -> None:
        # The jobs go as bytes, which Dask does not search for futures.
        batches = [
            (self._name, number, certree.__version__, pickle.dumps(jobs), seconds)
            for number, jobs, seconds in requests
        ]
        self._soon(lambda: self._submit(batches))

    def receive(self, seconds: float) -> News | None:
        try:
            return self._news.get(timeout=seconds)
        except queue.Empty:
            return None

    def close(self) -> None:
        """Stops the fit's jobs, and frees its table on the scheduler and the workers."""
        self._soon(self._is_closed.set)
        self._thread.join(_CLOSE_SECONDS)

    def _soon(self, action: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # the link has ended, and so counts as having no workers
            self._loop.call_soon_threadsafe(action)

    def _run_loop(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._keep_connected())
        except Exception as error:
            self._failure = error
        finally:
            self._n_threads = 0
            self._has_answered.set()

    async def _keep_connected(self) -> None:
        security = getattr(self._address, "security", None)
        options = {"timeout": self._seconds, "set_as_default": False, "asynchronous": True}
        while not self._is_closed.is_set():
            try:
                client = Client(f"{self._address}", security=security, **options)
                try:  # Its own context would leave it open if it fails to connect.
                    await client
                    self._has_answered.set()
                    await self._until_closed(self._serve(client))
                finally:
                    await client.close()
            except Exception as error:
                # Once the link has worked, the fit goes on by itself until the link works again.
                is_link = isinstance(error, OSError) and self._has_answered.is_set()
                if not (is_link or self._has_sent_table.is_set()):
                    raise
                self._has_sent_table.set()
                await self._until_closed(asyncio.sleep(POLL_SECONDS))

    async def _until_closed(self, work: Any) -> None:
        own, closing = asyncio.ensure_future(work), asyncio.ensure_future(self._is_closed.wait())
        await asyncio.wait([own, closing], return_when=asyncio.FIRST_COMPLETED)
        closing.cancel()
        own.cancel()
        with suppress(asyncio.CancelledError):
            await own

    async def _serve(self, client: Any) -> None:
        """Returns if the scheduler has forgotten the fit, as it does when the link breaks."""
        await client.register_plugin(Fits())
        table, release = to_serialize(pickle.dumps(self._recipe)), certree.__version__
        call = getattr(client.scheduler, OPEN)
        await call(fit=self._name, client=client.id, table=table, release=release)
        del table
        self._client, poll = client, getattr(client.scheduler, POLL)
        try:
            while (news := await poll(fit=self._name)) is not None:
                for number, answer in news["answers"]:
                    self._news.put((number, pickle.loads(answer)))
                if "n_threads" in news:
                    self._n_threads, self._heard_at = news["n_threads"], self.now()
                    self._has_sent_table.set()
                    self._review(news["stuck"])
                    self._show_waiting()
        finally:
            self._client, self._n_threads = None, 0
            for number in self._batches:
                self._news.put((number, "lost"))
            self._batches.clear()
            self._waiting.clear()

    def _submit(self, batches: list[Any]) -> None:
        for start in range(0, len(batches), _TASKS_PER_MESSAGE):
            own = batches[start : start + _TASKS_PER_MESSAGE]
            keys = [(self._name, number) for _, number, *_ in own]
            if self._client is None or self._client.status != "running":
                for _, number in keys:
                    self._news.put((number, "lost"))
                continue
            futures = self._client.map(run_batch, own, key=keys)
            self._batches |= {key[1]: future for key, future in zip(keys, futures, strict=True)}

    def _review(self, stuck: Sequence[int]) -> None:
        """A stuck task is not cancelled, or its worker would look idle and be given more."""
        for number in stuck:
            self._news.put((number, "stuck"))
        for number, future in list(self._batches.items()):
            if future.status == "pending":
                continue
            del self._batches[number]
            if future.status == "error":
                error = self._client.futures[future.key].exception
                self._news.put((number, "killed" if isinstance(error, KilledWorker) else error))
            elif future.status != "finished":
                self._news.put((number, "lost"))

    def _show_waiting(self) -> None:
        """Jobs are made only when a thread is free, so that they have fresh bounds. An adaptive
        cluster must still see them, so each has a task that no worker can run."""
        wanted = min(self.n_wanted, _MOST_WAITING)
        if (n_more := wanted - len(self._waiting)) > len(self._waiting) / 4:
            keys = [(WAITING, uuid.uuid4().hex) for _ in range(n_more)]
            self._waiting += self._client.map(bool, range(n_more), key=keys, resources={WAITING: 1})
        elif -n_more > len(self._waiting) / 4:
            del self._waiting[wanted:]
