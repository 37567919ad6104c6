"""Runs the exact searches of one fit, one after another, and knows how far they have got."""

import json
import threading

from certree import _core
from certree.exact.frontiers import FrontierContext, Opener, State, open_frontier
from certree.exact.jobs import Part, PlainTree, native_tree, plain_tree
from certree.exact.open_search import Executor, OpenSearch
from certree.problems.incumbent import Incumbent


class Searcher:
    """A search is named by its rows and its shape, so saved work cannot be taken for another's."""

    def __init__(
        self,
        objective: "_core.Searchable",
        executor: Executor,
        stop: _core.StopSignal,
        *,
        divides: bool = False,
        saved: State | None = None,
    ) -> None:
        self.objective, self.stop, self._executor = objective, stop, executor
        self._divides = divides
        self.lock = threading.Lock()
        self._finished: dict[str, PlainTree] = saved["finished"] if saved else {}
        self._begun: dict[str, State] = saved["begun"] if saved else {}
        self._running: dict[str, OpenSearch] = {}

    def search(
        self,
        part: Part,
        shape: _core.Shape,
        incumbent: Incumbent[_core.Node],
        opener: Opener = open_frontier,
    ) -> None:
        """Improves the incumbent until it is settled or the stop signal is given."""
        name = json.dumps([part.path, shape.depth, shape.leaves])
        if name in self._finished:
            incumbent.update(native_tree(self.objective, self._finished[name]))
            return
        if saved := self._begun.get(name):
            incumbent.update(native_tree(self.objective, saved["tree"]))
        if incumbent.is_settled or self.stop.stopped:
            return
        solver, count_workers = self._executor.own_solver, lambda: self._executor.n_workers
        context = FrontierContext(self.objective, solver, self.stop, count_workers, self._divides)
        frontier = opener(context, part, shape, incumbent.tree, incumbent.lower_bound)
        if saved:
            frontier.resume(saved["frontier"])
        with self.lock:
            self._running[name] = search = OpenSearch(frontier, incumbent, self.stop, self.lock)
        self._executor.run(search)

    def close(self) -> None:
        """The running search has ended by itself, and only its tree is of further use."""
        with self.lock:
            for name, search in self._running.items():
                self._finished[name] = plain_tree(search.incumbent.tree)
                self._begun.pop(name, None)
            self._running.clear()

    def state(self) -> State:
        """What a checkpoint saves. The caller must hold the lock."""
        running = {
            name: {"tree": plain_tree(search.incumbent.tree), "frontier": search.frontier.state()}
            for name, search in self._running.items()
        }
        return {"finished": dict(self._finished), "begun": self._begun | running}
