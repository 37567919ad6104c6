"""The link to a Dask scheduler. All blocking calls run on a thread that no fit waits for.

The client is asynchronous, since a blocking call on one that closes meanwhile never returns.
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

from distributed import Client, KilledWorker
from distributed.comm.addressing import get_address_host

from certree.cluster.fit_plugin import FitPlugin, Recipe, run_batch
from certree.errors import SolverError

_CONNECT_SECONDS = 10.0
_POLL_SECONDS = 0.25
# A scheduler that does not answer for so long counts as having no workers.
_SILENT_SECONDS = 10.0
_CLOSE_SECONDS = 0.25


class Connection:
    def __init__(self, address: str, recipe: Recipe, seconds: float) -> None:
        """Raises `ConnectionError` if no scheduler answers within these seconds, or ten."""
        try:
            get_address_host(address)
        except ValueError as error:
            raise ValueError(f"scheduler {address!r} is not an address: {error}") from None
        self._name = f"certree-{uuid.uuid4().hex}"
        self._client: Any = None
        self._n_threads, self._heard_at = 0, -_SILENT_SECONDS
        self._failure: Exception | None = None
        self._has_answered, self._has_sent_data = threading.Event(), threading.Event()
        self._loop, self._is_closed = asyncio.new_event_loop(), asyncio.Event()
        self._fetches: set[asyncio.Task[None]] = set()
        # Each batch's key, with (outcomes, seconds), an exception, or None if the batch was lost.
        self.answers: queue.SimpleQueue[tuple[Any, Any]] = queue.SimpleQueue()
        seconds = min(seconds, _CONNECT_SECONDS)
        self._thread = threading.Thread(
            target=self._run_loop, args=(address, recipe, seconds), name="dask-link", daemon=True
        )
        self._thread.start()
        try:
            self._has_answered.wait(seconds)
        finally:
            if has_failed := self._client is None:
                self._soon(self._is_closed.set)
        if has_failed:
            raise ConnectionError(f"no Dask scheduler answered at {address} within {seconds:.2g} s")

    @property
    def is_sending_data(self) -> bool:
        return not self._has_sent_data.is_set() and self._thread.is_alive()

    @property
    def n_threads(self) -> int:
        """The total number of threads of the workers that are connected now."""
        if self._failure and not self._has_sent_data.is_set():
            raise SolverError(
                f"the Dask workers could not take the fit ({self._failure!r}); "
                "they need the same release of certree"
            )
        return self._n_threads if time.monotonic() - self._heard_at < _SILENT_SECONDS else 0

    def submit(self, batch: object, jobs: Sequence[Any], seconds: float) -> None:
        sent = pickle.dumps(jobs)  # as bytes, which Dask does not search for futures

        def start() -> None:
            self._fetches.add(fetch := asyncio.create_task(self._fetch(batch, sent, seconds)))
            fetch.add_done_callback(self._fetches.discard)

        self._soon(start)

    def close(self) -> None:
        """Stops the fit's jobs and frees its data on the workers."""
        self._soon(self._is_closed.set)
        self._thread.join(_CLOSE_SECONDS)

    def _soon(self, action: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # the link has ended, and so counts as having no workers
            self._loop.call_soon_threadsafe(action)

    def _run_loop(self, address: str, recipe: Recipe, seconds: float) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._serve(address, recipe, seconds))
        except Exception as error:
            self._failure = error
        finally:
            self._n_threads = 0
            self._has_answered.set()

    async def _serve(self, address: str, recipe: Recipe, seconds: float) -> None:
        client = Client(address, timeout=seconds, set_as_default=False, asynchronous=True)
        async with client:
            self._client = client
            self._has_answered.set()
            try:
                await client.register_plugin(FitPlugin(recipe), name=self._name)
                await self._watch()
            finally:
                for fetch in self._fetches:
                    fetch.cancel()
                with suppress(Exception):
                    await client.unregister_worker_plugin(self._name)

    async def _watch(self) -> None:
        while not self._is_closed.is_set():
            by_worker = await self._client.nthreads()
            self._n_threads, self._heard_at = sum(by_worker.values()), time.monotonic()
            self._has_sent_data.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_closed.wait(), _POLL_SECONDS)

    async def _fetch(self, batch: object, jobs: bytes, seconds: float) -> None:
        future = None
        try:
            future = self._client.submit(run_batch, self._name, jobs, seconds, pure=False)
            self.answers.put((batch, pickle.loads(await future)))
        except Exception as error:
            # A batch that was lost with its workers or its scheduler has no outcomes.
            is_fault = future and future.status == "error" and not isinstance(error, KilledWorker)
            self.answers.put((batch, error if is_fault else None))
