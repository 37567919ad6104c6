"""Runs a search's jobs on threads of this process."""

import threading
from concurrent.futures import ThreadPoolExecutor

from certree import _core
from certree.exact.jobs import Tools
from certree.exact.open_search import Search, Work


class ThreadExecutor:
    """Each thread fetches its own next job, so none waits for a dispatcher to wake."""

    def __init__(
        self,
        objective: "_core.Searchable",
        n_threads: int,
        stop: _core.StopSignal,
        store: _core.SubsetStore,
    ) -> None:
        self.n_workers, self._objective, self._stop = n_threads, objective, stop
        self._solvers = [objective.solver(stop, store) for _ in range(n_threads)]
        self.own_solver = objective.solver(stop, store) if n_threads > 1 else self._solvers[0]
        self.times_long: float = n_threads
        self._changed = threading.Condition()

    @property
    def statistics(self) -> dict[str, int]:
        solvers = {self.own_solver, *self._solvers}
        return {
            "cuts": sum(solver.cuts_solved for solver in solvers),
            "scans": sum(solver.scans for solver in solvers),
        }

    def run(self, search: Search) -> None:
        first_solver, *other_solvers = self._solvers
        with ThreadPoolExecutor(self.n_workers, "certree") as pool:
            helpers = [pool.submit(self._work, solver, search) for solver in other_solvers]
            self._work(first_solver, search)
        for helper in helpers:
            helper.result()

    def _work(self, solver: _core.Solver, search: Search) -> None:
        tools = Tools(self._objective, solver, self._stop)
        try:
            while (work := self._take(search)) is not None:
                outcome = work.job.run(tools, work.part.rows)
                with self._changed:
                    work.report(outcome)
                    self._changed.notify_all()
        except BaseException:
            # The other threads would wait for this one's job for ever.
            with self._changed:
                self._stop.stop()
                self._changed.notify_all()
            raise

    def _take(self, search: Search) -> Work | None:
        with self._changed:
            while not search.is_over:
                if (work := search.take() or search.probe()) is not None:
                    self._changed.notify()  # there may be more, if a new search has begun
                    return work
                if not search.is_over:
                    self._changed.wait()
            self._changed.notify_all()
            return None
