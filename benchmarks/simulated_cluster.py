"""A simulation of one proof on many workers. No such cluster runs.

The real coordinator deals out real jobs. Each is run here and timed, and its answer is replayed
on a virtual clock when its worker would have sent it. Dask's costs come from a local cluster.
"""

import heapq
import itertools
import pickle
import queue
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any
from unittest import mock

from cluster import local_cluster
from harness import Table, read_set, require_agreement, run, timed_proof

from certree import _core
from certree.cluster.connection import Connection
from certree.cluster.dispatcher import Dispatcher
from certree.cluster.fit_plugin import Recipe

N_PROBES = 300


def dask_costs() -> tuple[float, float]:
    """The seconds of an empty batch's round trip, and per batch when they come in a flood."""
    with (
        local_cluster(1) as cluster,
        closing(Connection(cluster.scheduler_address, lambda stop: abs, 10)) as link,
    ):

        def seconds_for(n_batches: int) -> float:
            started = time.perf_counter()
            for _ in range(n_batches):
                link.submit(None, [0], 1)
            for _ in range(n_batches):
                link.answers.get()
            return (time.perf_counter() - started) / n_batches

        return median(seconds_for(1) for _ in range(N_PROBES)), seconds_for(N_PROBES)


class VirtualCluster:
    """In place of a `Connection`. The coordinator's own time passes as it really does."""

    is_sending_data = False

    def __init__(self, n_threads: int, round_trip: float, per_batch: float) -> None:
        self.n_threads, self.answers = n_threads, self
        self._round_trip, self._per_batch = round_trip, per_batch
        self._free_at = [0.0] * n_threads  # a heap, as is the next
        self._due: list[tuple[float, int, Any]] = []
        self._order = itertools.count()
        self._origin = time.perf_counter()
        self.busy = self.waited = self.longest_job = 0.0

    @property
    def now(self) -> float:
        return time.perf_counter() - self._origin

    def connect(self, address: str, recipe: Recipe, seconds: float) -> Dispatcher:
        self._run: Callable[[Any], Any] = recipe(_core.StopSignal())
        return Dispatcher(self, recipe)

    def submit(self, batch: object, jobs: Sequence[Any], seconds: float) -> None:
        sent, outcomes, spent = pickle.dumps(jobs), [], 0.0
        paused_at = time.perf_counter()
        for job in pickle.loads(sent):
            started = time.perf_counter()
            outcomes.append(self._run(job))
            self.longest_job = max(self.longest_job, time.perf_counter() - started)
            if (spent := time.perf_counter() - paused_at) > seconds:
                break
        answer = pickle.dumps((outcomes, spent))
        self._origin += time.perf_counter() - paused_at - self._per_batch
        self.busy += spent
        ends = max(self._free_at[0], self.now + self._round_trip / 2) + spent
        heapq.heapreplace(self._free_at, ends)
        heapq.heappush(self._due, (ends + self._round_trip / 2, next(self._order), (batch, answer)))

    def get(self, timeout: float) -> tuple[object, Any]:
        due, _, (batch, answer) = heapq.heappop(self._due)
        wait = max(0.0, due - self.now)
        self._origin -= wait
        self.waited += wait
        return batch, pickle.loads(answer)

    def get_nowait(self) -> tuple[object, Any]:
        if not self._due or self._due[0][0] > self.now:
            raise queue.Empty
        return self.get(0)

    def close(self) -> None:
        self.seconds = self.now


def main(
    data: Path,
    *,
    set: str = "avila-train",
    depth: int = 4,
    workers: Sequence[int] = (16, 64, 256, 1000),
) -> None:
    data_set = read_set(data, set)
    round_trip, per_batch = dask_costs()
    alone, optimum = timed_proof(data_set, depth)
    print(
        f"\nA batch takes {1e3 * round_trip:.1f} ms there and back, "
        f"or {1e3 * per_batch:.1f} ms in a flood.\n"
        f"One real thread takes {alone:.1f} s. All that follows is simulated."
    )
    columns = {"Seconds": ".3g", "Speed-up": ".1f", "Work over one thread's": ".2f"}
    columns |= {"Workers busy": ".0%", "Coordinator busy": ".0%", "Longest job, s": ".2f"}
    table = Table("Workers", columns)
    for n_workers in workers:
        virtual = VirtualCluster(n_workers, round_trip, per_batch)
        with mock.patch("certree.solve.searches.connect", virtual.connect):
            proof = timed_proof(data_set, depth, scheduler="virtual")
        require_agreement(f"{n_workers} workers", [optimum, proof.optimum])
        seconds, busy = virtual.seconds, virtual.busy
        shares = busy / n_workers / seconds, 1 - virtual.waited / seconds
        table.add(n_workers, seconds, alone / seconds, busy / alone, *shares, virtual.longest_job)


if __name__ == "__main__":
    run(main, "distributed")
