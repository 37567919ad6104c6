"""What a fit keeps on each Dask worker, so that its data is sent once."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from distributed import WorkerPlugin, get_worker

import certree
from certree import _core

# From a stop signal to a function that runs one job, and that threads may share.
Recipe = Callable[[_core.StopSignal], Callable[[Any], Any]]


class FitPlugin(WorkerPlugin):
    """The scheduler also hands it to each worker that joins later."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._version = recipe, certree.__version__

    def setup(self, worker: object) -> None:
        if self._version != certree.__version__:
            raise RuntimeError(f"a worker has certree {certree.__version__}, not {self._version}")
        self._stop, self._lock = _core.StopSignal(), threading.Lock()
        self._run: Callable[[Any], Any] | None = None

    def teardown(self, worker: object) -> None:
        self._stop.stop()

    def run_batch(self, jobs: Sequence[Any], seconds: float) -> tuple[list[Any], float]:
        """The outcomes of the jobs that start within that time, and how long they took."""
        # Not in `setup`, which would keep the worker from answering its scheduler.
        with self._lock:
            run = self._run = self._run or self._recipe(self._stop)
        outcomes, started = [], time.perf_counter()
        for job in jobs:
            outcome = run(job)
            # A worker that is shutting down cuts its job short.
            if not self._stop.stopped:
                outcomes.append(outcome)
            if self._stop.stopped or time.perf_counter() - started > seconds:
                break
        return outcomes, time.perf_counter() - started


def run_batch(name: str, jobs: Sequence[Any], seconds: float) -> tuple[list[Any], float]:
    resident = get_worker().plugins.get(name)
    return resident.run_batch(jobs, seconds) if isinstance(resident, FitPlugin) else ([], 0.0)
