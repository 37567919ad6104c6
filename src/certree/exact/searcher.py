"""Opens the exact searches of one fit, and knows how far they have got."""

import json
import threading
from typing import Any

from certree import _core
from certree.exact.frontiers import FrontierContext, Opener, State, open_frontier
from certree.exact.jobs import Part, PlainTree, native_tree, plain_tree
from certree.exact.open_search import Executor, OpenSearch, Steps, Together
from certree.problems.incumbent import Incumbent

# With fewer workers than this, one search has enough jobs for them, and no work is done on a guess.
MANY_WORKERS = 8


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
        self.objective, self.stop, self.executor = objective, stop, executor
        self._divides = divides
        self.lock = threading.Lock()
        self._finished: dict[str, PlainTree] = saved["finished"] if saved else {}
        self._begun: dict[str, State] = saved["begun"] if saved else {}
        self._running: dict[str, OpenSearch] = {}

    def has_many_workers(self) -> bool:
        return self.executor.n_workers >= MANY_WORKERS

    def together(self, *steps: Steps[Any]) -> Steps[list[Any]]:
        yield (search := Together(steps, self.stop, self.has_many_workers))
        return search.results()

    def prove(
        self, part: Part, shape: _core.Shape, best: Incumbent[_core.Node], opener: Opener
    ) -> Steps[None]:
        """Improves the incumbent until it is settled or the stop signal is given."""
        if search := self._opened(_name_of(part, shape), part, shape, best, opener):
            search.takes_probes = True
            yield search

    def solve(self, part: Part, shape: _core.Shape, start: _core.Node) -> Steps[_core.Node]:
        """For a search of which only the tree is of further use."""
        name, best = _name_of(part, shape), Incumbent(start, self.objective.floor(part.rows, shape))
        if search := self._opened(name, part, shape, best, open_frontier):
            yield search
            if not self.stop.stopped:
                with self.lock:
                    self._finished[name] = plain_tree(best.tree)
                    self._begun.pop(name, None)
                    self._running.pop(name, None)
        return best.tree

    def _opened(
        self, name: str, part: Part, shape: _core.Shape, best: Incumbent[_core.Node], opener: Opener
    ) -> OpenSearch | None:
        if name in self._finished:
            best.update(native_tree(self.objective, self._finished[name]))
            return None
        if saved := self._begun.get(name):
            best.update(native_tree(self.objective, saved["tree"]))
        if best.is_settled or self.stop.stopped:
            return None
        solver, count_workers = self.executor.own_solver, lambda: self.executor.n_workers
        context = FrontierContext(
            self.objective,
            solver,
            self.stop,
            count_workers,
            self._divides,
            self.executor.times_long,
        )
        frontier = opener(context, part, shape, best.tree, best.lower_bound)
        if saved:
            frontier.resume(saved["frontier"])
        with self.lock:
            self._running[name] = search = OpenSearch(frontier, best, self.stop, self.lock)
        return search

    def state(self) -> State:
        """What a checkpoint saves. The caller must hold the lock."""
        running = {
            name: {"tree": plain_tree(search.incumbent.tree), "frontier": search.frontier.state()}
            for name, search in self._running.items()
        }
        return {"finished": dict(self._finished), "begun": self._begun | running}


def _name_of(part: Part, shape: _core.Shape) -> str:
    return json.dumps([part.path, shape.depth, shape.leaves])
