"""One search in progress, as the executor of its jobs sees it."""

import threading
from dataclasses import dataclass
from typing import Protocol

from certree import _core
from certree.exact.frontiers import Frontier, Task
from certree.exact.jobs import Outcome
from certree.problems.incumbent import Incumbent


@dataclass
class OpenSearch:
    frontier: Frontier
    incumbent: Incumbent[_core.Node]
    stop: _core.StopSignal
    lock: threading.Lock  # held during every change, so that a checkpoint never sees half of one

    @property
    def is_over(self) -> bool:
        return self.stop.stopped or self.incumbent.is_settled

    def take(self) -> Task | None:
        with self.lock:
            task = self.frontier.take(self.incumbent.cutoff)
            self._tell_incumbent()  # a divided job may have ended
            return task

    def report(self, task: Task, outcome: Outcome) -> None:
        with self.lock:
            task.owner.report(task.job, outcome, is_whole=not self.stop.stopped)
            self._tell_incumbent()

    def _tell_incumbent(self) -> None:
        self.incumbent.update(self.frontier.tree, self.frontier.lower_bound())


class Executor(Protocol):
    own_solver: _core.Solver  # for the frontiers' use

    @property
    def n_workers(self) -> int: ...

    @property
    def statistics(self) -> dict[str, int]: ...

    def run(self, search: OpenSearch) -> None:
        """Runs the search's jobs until it is over or has none left."""
