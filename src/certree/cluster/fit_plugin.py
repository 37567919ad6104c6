"""What a fit keeps on each Dask worker, so that its data is sent once."""

import pickle
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from distributed import WorkerPlugin, get_worker

import certree
from certree import _core

# A recipe takes a stop signal, and builds a thread-safe function that runs one job.
Recipe = Callable[[_core.StopSignal], Callable[[Any], Any]]


class FitPlugin(WorkerPlugin):
    """Holds a fit's data on a worker. The scheduler also installs it on workers that join later."""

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
        """Runs the jobs that can start within `seconds`. Returns their outcomes and the time."""
        # The runner is built here, as in `setup` it would keep the worker from answering.
        with self._lock:
            run = self._run = self._run or self._recipe(self._stop)
        outcomes, started = [], time.perf_counter()
        for job in jobs:
            outcome = run(job)
            # A worker that is shutting down cuts its job short, so that outcome is discarded.
            if not self._stop.stopped:
                outcomes.append(outcome)
            if self._stop.stopped or time.perf_counter() - started > seconds:
                break
        return outcomes, time.perf_counter() - started


def run_batch(name: str, jobs: bytes, seconds: float) -> bytes:
    """The Dask task, with pickled jobs and answer. A worker without the plugin runs no job."""
    if not isinstance(plugin := get_worker().plugins.get(name), FitPlugin):
        return pickle.dumps(([], 0.0))
    return pickle.dumps(plugin.run_batch(pickle.loads(jobs), seconds))
