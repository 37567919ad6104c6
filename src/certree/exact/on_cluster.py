"""Runs a search's jobs on a cluster, where a job's rows are found again from its path."""

import threading
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from certree import _core
from certree.cluster.dispatcher import Dispatcher, Item
from certree.exact.jobs import Cut, Job, Outcome, Path, Tools, native_tree, plain_tree
from certree.exact.open_search import Search, Work
from certree.problems.objective_spec import ObjectiveSpec

# The jobs of a batch mostly share their rows, so a worker keeps the sides of its last few cuts.
_SUBSETS_KEPT = 4


class JobRunner:
    """Runs jobs on a worker, with one solver for each of its threads."""

    def __init__(self, spec: ObjectiveSpec, store_bytes: int, stop: _core.StopSignal) -> None:
        objective: _core.Searchable = spec.build()
        all_rows = spec.sorted_rows(objective)

        @lru_cache(_SUBSETS_KEPT)
        def sides_at(path: Path, cut: Cut) -> tuple[_core.Subset, _core.Subset]:
            return objective.split(rows_at(path), *cut)

        def rows_at(path: Path) -> _core.Subset:
            return sides_at(path[:-1], path[-1][0])[path[-1][1]] if path else all_rows

        self._objective, self._stop, self._rows_at = objective, stop, rows_at
        self._store = _core.SubsetStore(store_bytes)
        self._own = threading.local()

    def __call__(self, request: tuple[Path, Job]) -> tuple[Any, ...]:
        if (solver := getattr(self._own, "solver", None)) is None:
            solver = self._own.solver = self._objective.solver(self._stop, self._store)
        (path, job), cuts, scans = request, solver.cuts_solved, solver.scans
        *bounds, tree = job.run(Tools(self._objective, solver, self._stop), self._rows_at(path))
        plain = None if tree is None else plain_tree(tree)
        return bounds, plain, solver.cuts_solved - cuts, solver.scans - scans


class ClusterExecutor:
    times_long: float = 100

    def __init__(
        self,
        objective: "_core.Searchable",
        dispatcher: Dispatcher,
        stop: _core.StopSignal,
        store: _core.SubsetStore,
    ) -> None:
        self._objective, self._dispatcher, self._stop = objective, dispatcher, stop
        self.own_solver = objective.solver(stop, store)
        self._counts = {"cuts": 0, "scans": 0}
        dispatcher.wait_for_table(stop)  # what is dealt out depends on the number of workers

    @property
    def n_workers(self) -> int:
        return max(1, self._dispatcher.n_threads)

    @property
    def statistics(self) -> dict[str, int]:
        return self._counts | self._dispatcher.statistics

    def run(self, search: Search) -> None:
        self._dispatcher.run(_RemoteJobs(search, self._objective, self._counts), self._stop)


@dataclass
class _RemoteJobs:
    search: Search
    objective: _core.ObjectiveBase
    counts: dict[str, int]

    @property
    def is_over(self) -> bool:
        return self.search.is_over

    def take(self) -> Item | None:
        return self._item_of(self.search.take())

    def probe(self) -> Item | None:
        return self._item_of(self.search.probe())

    def count_open(self) -> int:
        return self.search.count_open()

    def _item_of(self, work: Work | None) -> Item | None:
        if work is None:
            return None
        (_, path), job, _ = work
        return Item((path, job), partial(self._report, work), (type(job), job.depth, len(path)))

    def _report(self, work: Work, answer: tuple[Any, ...]) -> None:
        (left, right, bound), tree, cuts, scans = answer
        self.counts["cuts"] += cuts
        self.counts["scans"] += scans
        found = None if tree is None else native_tree(self.objective, tree)
        work.report(Outcome(left, right, bound, found))
