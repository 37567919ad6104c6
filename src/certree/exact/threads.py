"""Runs a search's jobs on threads of this process."""

import threading
from concurrent.futures import ThreadPoolExecutor

from certree import _core
from certree.exact.frontiers import Frontier, open_frontier
from certree.exact.incumbent import Incumbent


class ThreadExecutor:
    """Each thread fetches its own next job, so none waits for a dispatcher to wake."""

    def __init__(
        self, objective: "_core.Searchable", n_threads: int, stop: _core.StopSignal
    ) -> None:
        self.objective = objective
        self.stop = stop
        self._solvers = [objective.solver(stop) for _ in range(n_threads)]
        self._turn = threading.Condition()
        self._in_flight = 0

    @property
    def statistics(self) -> dict[str, int]:
        return {
            "cuts": sum(solver.cuts_solved for solver in self._solvers),
            "scans": sum(solver.scans for solver in self._solvers),
        }

    def search(
        self, subset: _core.Subset, shape: _core.Shape, incumbent: Incumbent[_core.Node]
    ) -> None:
        """Improves the incumbent until it is settled or the stop signal is given."""
        if incumbent.is_settled or self.stop.stopped:
            return
        own_solver, *other_solvers = self._solvers
        frontier = open_frontier(
            own_solver, subset, shape, incumbent.lower_bound, len(self._solvers)
        )
        incumbent.update(incumbent.tree, frontier.lower_bound())
        with ThreadPoolExecutor(len(self._solvers), "certree") as pool:
            helpers = [
                pool.submit(self._work, solver, frontier, incumbent) for solver in other_solvers
            ]
            self._work(own_solver, frontier, incumbent)
        for helper in helpers:
            helper.result()

    def _work(
        self, solver: _core.Solver, frontier: Frontier, incumbent: Incumbent[_core.Node]
    ) -> None:
        try:
            while (job := self._take(frontier, incumbent)) is not None:
                outcome = frontier.run(solver, job)
                with self._turn:
                    self._in_flight -= 1
                    frontier.report(job, outcome)
                    incumbent.update(outcome.tree or incumbent.tree, frontier.lower_bound())
                    self._turn.notify_all()
        except BaseException:
            # The other threads would wait for this one's job for ever.
            with self._turn:
                self.stop.stop()
                self._turn.notify_all()
            raise

    def _take(self, frontier: Frontier, incumbent: Incumbent[_core.Node]) -> object:
        with self._turn:
            while not (self.stop.stopped or incumbent.is_settled):
                if (job := frontier.take(incumbent.cutoff)) is not None:
                    self._in_flight += 1
                    return job
                if self._in_flight == 0:
                    break
                self._turn.wait()
            return None
