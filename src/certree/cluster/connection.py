"""The link to a Dask scheduler. Whatever can block runs in a thread that no fit waits for."""

import pickle
import queue
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from distributed import Client, KilledWorker

from certree.cluster.residents import Recipe, Resident, run_batch
from certree.errors import SolverError

_CONNECT_SECONDS = 10.0
_POLL_SECONDS = 0.25
# A scheduler that does not answer for so long counts as having no workers.
_SILENT_SECONDS = 10.0
_CLOSE_SECONDS = 0.25


class Connection:
    def __init__(self, address: str, recipe: Recipe, seconds: float) -> None:
        """Raises `ConnectionError` if no scheduler answers within these seconds, or ten."""
        self._name = f"certree-{uuid.uuid4().hex}"
        self._client: Any = None
        self._n_threads, self._heard_at = 0, -_SILENT_SECONDS
        self._failure: Exception | None = None
        self._has_answered, self._is_closed = threading.Event(), threading.Event()
        self._is_placed = threading.Event()
        # Each batch with its outcomes and their seconds, or else with an exception.
        self.answers: queue.SimpleQueue[tuple[Any, Any]] = queue.SimpleQueue()
        seconds = min(seconds, _CONNECT_SECONDS)
        self._keeper = threading.Thread(
            target=self._keep, args=(address, recipe, seconds), name="dask-link", daemon=True
        )
        self._keeper.start()
        try:
            self._has_answered.wait(seconds)
        finally:
            if self._client is None:
                self._is_closed.set()
        if self._is_closed.is_set():
            cause = f" ({self._failure})" if isinstance(self._failure, ValueError) else ""
            raise ConnectionError(
                f"no Dask scheduler answered at {address} within {seconds:.2g} s{cause}"
            )

    @property
    def is_sending_data(self) -> bool:
        return not self._is_placed.is_set() and self._keeper.is_alive()

    @property
    def n_threads(self) -> int:
        """Of the workers that are there now."""
        if self._failure and not self._is_placed.is_set():
            raise SolverError(
                f"the Dask workers could not take the fit ({self._failure!r}); "
                "they need the same release of certree"
            )
        return self._n_threads * (time.monotonic() - self._heard_at < _SILENT_SECONDS)

    def submit(self, batch: object, jobs: Sequence[Any], seconds: float) -> Any:
        """The batch lives as long as what this returns."""

        def answer(future: Any) -> None:
            try:
                self.answers.put((batch, pickle.loads(future.result())))
            except Exception as error:
                # A batch that was lost with its workers or its scheduler has no outcomes.
                is_fault = future.status == "error" and not isinstance(error, KilledWorker)
                self.answers.put((batch, error if is_fault else None))

        try:
            # As bytes, which Dask does not search for futures.
            future = self._client.submit(_run, self._name, pickle.dumps(jobs), seconds, pure=False)
        except (OSError, RuntimeError):
            return self.answers.put((batch, None))
        future.add_done_callback(answer)
        return future

    def close(self) -> None:
        """Stops the fit's jobs and frees its data on the workers."""
        self._is_closed.set()
        self._keeper.join(_CLOSE_SECONDS)

    def _keep(self, address: str, recipe: Recipe, seconds: float) -> None:
        try:
            with Client(address, timeout=seconds, set_as_default=False) as client:
                self._client = client
                self._has_answered.set()
                try:
                    client.register_plugin(Resident(recipe), name=self._name)
                    self._watch(client)
                finally:
                    with suppress(Exception):
                        client.unregister_worker_plugin(self._name)
        except Exception as error:
            self._failure = error
        finally:
            self._n_threads = 0
            self._has_answered.set()

    def _watch(self, client: Any) -> None:
        while not self._is_closed.is_set():
            self._n_threads, self._heard_at = sum(client.nthreads().values()), time.monotonic()
            self._is_placed.set()
            self._is_closed.wait(_POLL_SECONDS)


def _run(name: str, jobs: bytes, seconds: float) -> bytes:
    return pickle.dumps(run_batch(name, pickle.loads(jobs), seconds))
