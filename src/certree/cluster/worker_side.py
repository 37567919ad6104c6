"""What runs on a Dask worker: it keeps each fit's table, and runs batches of jobs."""

import pickle
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from distributed import Worker, get_worker
from distributed.utils import sync

import certree
from certree import _core
from certree.cluster.dispatcher import Answer
from certree.cluster.scheduler_side import ANSWER, DROP, TABLE

_INSTALLING = threading.Lock()


class _Fit:
    def __init__(self) -> None:
        self.stop, self.lock = _core.StopSignal(), threading.Lock()
        self.run: Callable[[Any], Any] | None = None


class _Fits:
    """An extension of one worker, which Dask closes with it."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._fits: dict[str, _Fit] = {}
        worker.stream_handlers[DROP] = self.drop

    def drop(self, fit: str) -> None:
        if (own := self._fits.pop(fit, None)) is not None:
            own.stop.stop()

    def close(self) -> None:
        for name in list(self._fits):
            self.drop(name)

    def run(self, name: str, jobs: Sequence[Any], seconds: float) -> Answer:
        """Runs the jobs that can start within `seconds`."""
        # The fit is listed before its table is asked for, so an order to drop it cannot be missed.
        fit = self._fits.setdefault(name, _Fit())
        with fit.lock:
            if fit.run is None and not fit.stop.stopped:
                self._load(name, fit)
        answer = Answer([], [])
        for job in jobs if fit.run else ():
            assert fit.run
            started, outcome = time.perf_counter(), fit.run(job)
            if fit.stop.stopped:  # which cut the job short, though its search may still be going on
                break
            answer.outcomes.append(outcome)
            answer.seconds.append(time.perf_counter() - started)
            if (seconds := seconds - answer.seconds[-1]) < 0:
                break
        return answer

    def _load(self, name: str, fit: _Fit) -> None:
        worker, table = self._worker, None
        try:
            fetch = getattr(worker.scheduler, TABLE)
            table = sync(worker.loop, fetch, fit=name, worker=worker.address)
        except OSError:
            pass  # The batch then gives its jobs back.
        if table is None:
            self.drop(name)
        else:
            fit.run = pickle.loads(table)(fit.stop)


def run_batch(batch: tuple[str, int, str, bytes, float]) -> None:
    """The Dask task. Its answer goes straight to the scheduler: a result that stayed on the worker
    would cost a further round trip, and be lost if the worker then hung."""
    fit, number, release, jobs, seconds = batch
    worker = get_worker()
    if release != certree.__version__:
        raise RuntimeError(f"it has certree {certree.__version__}; all need the same release")
    with _INSTALLING:
        fits = worker.extensions.get("certree") or _Fits(worker)
        worker.extensions["certree"] = fits
    answer = pickle.dumps(fits.run(fit, pickle.loads(jobs), seconds))
    message = {"op": ANSWER, "fit": fit, "batch": number, "answer": answer}
    worker.loop.add_callback(worker.batched_send, message)
