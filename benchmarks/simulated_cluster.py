"""A simulation of one proof on many workers. No such cluster runs.

The real coordinator deals out real jobs. Another process runs and times each one, with a separate
solver and memory for each worker, and the answer is replayed on a virtual clock. Dask's costs are
measured on a local cluster. Simulations are timed by the processor, so two may share a machine.
"""

import heapq
import itertools
import multiprocessing
import pickle
import resource
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from unittest import mock

from cluster import local_cluster
from harness import Table, read_set, require_agreement, run, timed_proof

from certree import _core
from certree.cluster.connection import Connection
from certree.cluster.dispatcher import Answer, Dispatcher, News, Recipe, Request, unstoppable

N_PROBES = 500
BYTES_PER_SECOND = 125e6  # a gigabit link, over which the scheduler sends each worker the table
SPAWN = multiprocessing.get_context("spawn")


class Costs(NamedTuple):
    """In seconds."""

    connect: float
    round_trip: float  # of one empty batch
    # For each batch in a flood, what this process takes, and what the scheduler does.
    client: float
    scheduler: float


def client_costs(address: str) -> tuple[float, float, float]:
    """Those of `Costs` but the scheduler's. This runs in a process of its own."""
    started, numbers = time.perf_counter(), itertools.count()
    with closing(Connection(address, partial(unstoppable, abs), 10)) as link:

        def seconds_for(n_batches: int, clock: Any) -> float:
            before = clock()
            link.send([Request(next(numbers), [0], 1) for _ in range(n_batches)])
            for _ in range(n_batches):
                link.receive(60)
            return (clock() - before) / n_batches

        while link.is_sending_table:
            time.sleep(0.001)
        connect = time.perf_counter() - started
        round_trip = median(seconds_for(1, time.perf_counter) for _ in range(N_PROBES // 10))
        return connect, round_trip, seconds_for(N_PROBES, time.process_time)


def dask_costs() -> Costs:
    with local_cluster(1) as cluster, ProcessPoolExecutor(1, SPAWN) as pool:
        measure = partial(pool.submit, client_costs, cluster.scheduler_address)
        measure().result()  # the first pays for imports
        before = time.process_time()  # the scheduler runs in this process
        own = measure().result()
        return Costs(*own, (time.process_time() - before) / (N_PROBES * 1.1))


def be_the_workers(pipe: Any) -> None:
    table = pipe.recv()
    pickle.loads(table)  # which pays for the imports
    runners = defaultdict(lambda: pickle.loads(table)(_core.StopSignal()))
    while True:
        worker, jobs, seconds = pipe.recv()
        started = time.process_time()
        runner, answer = runners[worker], Answer([], [])
        for job in pickle.loads(jobs):
            before = time.process_time()
            answer.outcomes.append(runner(job))
            answer.seconds.append(time.process_time() - before)
            if sum(answer.seconds) > seconds:
                break
        pipe.send((pickle.dumps(answer), time.process_time() - started))


class VirtualCluster:
    """In place of a `Connection`. The coordinator's own time passes as it really does."""

    is_sending_table = False

    def __init__(self, n_threads: int, costs: Costs, pipe: Any) -> None:
        self.n_threads, self._costs, self._pipe = n_threads, costs, pipe
        self._workers = [(0.0, worker) for worker in range(n_threads)]  # a heap, by when it is free
        self._due: list[tuple[float, int, bytes]] = []  # a heap
        self._without_table = set(range(n_threads))
        self._origin, self._scheduler_free_at = time.process_time(), 0.0
        self.spans: list[tuple[float, float]] = []  # in which a worker is busy
        self.waited = 0.0

    def now(self) -> float:
        return time.process_time() - self._origin

    def connect(self, address: str, recipe: Recipe, seconds: float) -> Dispatcher:
        self._pipe.send(table := pickle.dumps(recipe))
        self._table_seconds = len(table) / BYTES_PER_SECOND + self._costs.scheduler
        self._origin -= self._costs.connect
        return Dispatcher(self, recipe)

    def send(self, requests: Sequence[Request]) -> None:
        costs = self._costs
        self._origin -= costs.client * len(requests)
        for number, jobs, seconds in requests:
            sent, now = pickle.dumps(jobs), self.now()
            free_at, worker = self._workers[0]
            self._pipe.send((worker, sent, seconds))
            answer, spent = self._pipe.recv()
            self._origin = time.process_time() - now
            delay = costs.scheduler + self._table_seconds * (worker in self._without_table)
            self._without_table.discard(worker)
            self._scheduler_free_at = max(self._scheduler_free_at, now) + delay
            start = max(free_at, self._scheduler_free_at + costs.round_trip / 2)
            self.spans.append((start, start + spent))
            heapq.heapreplace(self._workers, (start + spent, worker))
            heapq.heappush(self._due, (start + spent + costs.round_trip / 2, number, answer))

    def receive(self, seconds: float) -> News | None:
        until_due = self._due[0][0] - self.now() if self._due else seconds + 1
        wait = min(max(until_due, 0), seconds)
        self._origin -= wait
        self.waited += wait
        if until_due > seconds:
            return None
        _, number, answer = heapq.heappop(self._due)
        return number, pickle.loads(answer)

    def close(self) -> None:
        self.seconds = self.now()


def simulate(prove: Any, n_workers: int, costs: Costs) -> tuple[float, ...]:
    here, there = SPAWN.Pipe()
    workers = SPAWN.Process(target=be_the_workers, args=[there], daemon=True)
    workers.start()
    timed_proof(([[0], [1]], [0, 1]), 1)  # which pays for the imports
    virtual = VirtualCluster(n_workers, costs, here)
    with mock.patch("certree.solve.searches.connect", virtual.connect):
        optimum = prove(scheduler="virtual").optimum
    workers.kill()
    seconds, megabytes = virtual.seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    spans = [max(0, min(end, seconds) - start) for start, end in virtual.spans]
    return optimum, seconds, sum(spans), 1 - virtual.waited / seconds, max(spans), megabytes


def main(
    data: Path,
    *,
    set: str = "fault-train",
    depth: int = 4,
    loss: str = "brier",
    workers: Sequence[int] = (64, 1000),
    one_thread_seconds: float = 0,
) -> None:
    """`one_thread_seconds` spares the run on one thread, if that has been timed before."""
    prove, costs = partial(timed_proof, read_set(data, set), depth, loss=loss), dask_costs()
    print("Milliseconds:", {name: round(1e3 * one, 2) for name, one in costs._asdict().items()})
    pool = ProcessPoolExecutor(2, SPAWN, max_tasks_per_child=1)
    runs = [pool.submit(simulate, prove, n_workers, costs) for n_workers in workers]
    alone, optima = one_thread_seconds, []
    if not alone:
        alone, *optima = pool.submit(prove).result()
    print(f"One real thread takes {alone:.1f} s. All that follows is simulated.")
    columns = {"Seconds": ".3g", "Speed-up": ".1f", "Work over one thread's": ".2f"}
    columns |= {"Workers busy": ".0%", "Coordinator busy": ".0%", "Longest batch, s": ".2f"}
    table = Table("Workers", columns | {"Coordinator, MB": ".0f"})
    for n_workers, each in zip(workers, runs, strict=True):
        optimum, seconds, busy, *rest = each.result()
        optima.append(optimum)
        require_agreement(f"{n_workers} workers", (round(one, 9) for one in optima))
        table.add(
            n_workers, seconds, alone / seconds, busy / alone, busy / n_workers / seconds, *rest
        )
    print(f"\nThe optimum is {optima[0]:.9f}.")


if __name__ == "__main__":
    run(main, "distributed")
