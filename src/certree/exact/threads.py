"""Runs a search's jobs on threads of this process."""

import threading
from concurrent.futures import ThreadPoolExecutor

from certree import _core
from certree.exact.frontiers import Task
from certree.exact.open_search import OpenSearch


class ThreadExecutor:
    """Each thread fetches its own next job, so none waits for a dispatcher to wake."""

    def __init__(
        self,
        objective: "_core.Searchable",
        n_threads: int,
        stop: _core.StopSignal,
        store: _core.SubsetStore,
    ) -> None:
        self.n_workers, self._stop = n_threads, stop
        self._solvers = [objective.solver(stop, store) for _ in range(n_threads)]
        self.own_solver = objective.solver(stop, store) if n_threads > 1 else self._solvers[0]
        self._changed = threading.Condition()
        self._in_flight = 0

    @property
    def statistics(self) -> dict[str, int]:
        solvers = {self.own_solver, *self._solvers}
        return {
            "cuts": sum(solver.cuts_solved for solver in solvers),
            "scans": sum(solver.scans for solver in solvers),
        }

    def run(self, search: OpenSearch) -> None:
        first_solver, *other_solvers = self._solvers
        with ThreadPoolExecutor(self.n_workers, "certree") as pool:
            helpers = [pool.submit(self._work, solver, search) for solver in other_solvers]
            self._work(first_solver, search)
        for helper in helpers:
            helper.result()

    def _work(self, solver: _core.Solver, search: OpenSearch) -> None:
        try:
            while (task := self._take(search)) is not None:
                outcome = task.job.run(solver, task.part.rows)
                with self._changed:
                    self._in_flight -= 1
                    search.report(task, outcome)
                    self._changed.notify_all()
        except BaseException:
            # The other threads would wait for this one's job for ever.
            with self._changed:
                self._stop.stop()
                self._changed.notify_all()
            raise

    def _take(self, search: OpenSearch) -> Task | None:
        with self._changed:
            while not search.is_over:
                if (task := search.take()) is not None:
                    self._in_flight += 1
                    return task
                if self._in_flight == 0:
                    break
                self._changed.wait()
            self._changed.notify_all()
            return None
