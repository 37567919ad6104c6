"""The exact search over intervals of thresholds, from its first tree to its proof."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any

from certree import _core
from certree.exact.frontiers import Opener, State, open_frontier
from certree.exact.jobs import Part, native_tree, plain_tree
from certree.exact.open_search import Executor, Steps
from certree.exact.quick_proof import try_quick_proof
from certree.exact.searcher import Searcher
from certree.exact.threads import ThreadExecutor
from certree.exact.warm_start import warm_start
from certree.problems.incumbent import Incumbent
from certree.problems.native_problem import NativeProblem

# Table cells that the first greedy tree may visit to try the splits that tie with CART's choice.
_TIE_ALLOWANCE = 2**23
_DEEP = 4

# Improves the best tree before a proof. Its last argument is the scans so far.
HeadStart = Callable[[Incumbent[_core.Node], Searcher, float], Steps[None]]
# A number of threads, or what makes an executor for a cluster.
Workers = int | Callable[[_core.StopSignal, _core.SubsetStore], Executor]


def cart_tree(
    problem: NativeProblem[Any], shape: _core.Shape, stop: _core.StopSignal
) -> _core.Node:
    """CART's tree, or a better one."""
    return problem.objective.grow_greedy(problem.all_rows, shape, stop, _TIE_ALLOWANCE)


class IntervalMethod:
    """First the warm start, which solves subtrees of height 2, 3 and so on; then the full depth."""

    may_give_up = False
    _first_tree: _core.Node | None = None  # if it is not to be CART's
    _keeps_root = False
    _warm_start = staticmethod(warm_start)

    def __init__(
        self,
        problem: NativeProblem[Any],
        shape: _core.Shape,
        store: _core.SubsetStore,
        workers: Workers = 1,
        head_start: HeadStart | None = None,
        *,
        saved: State | None = None,
        starts_cold: bool = False,
        tries_quick_proof: bool = False,
        open_root: Opener = open_frontier,
    ) -> None:
        """`saved` is None without a checkpoint, and empty if its file is new."""
        self._problem, self._shape, self._starts_cold = problem, shape, starts_cold
        self._store, self._workers, self._head_start = store, workers, head_start
        # A long job is divided into parts only where those must be saved or sent to a cluster.
        self._divides = saved is not None or not isinstance(workers, int)
        self._tries_quick_proof = tries_quick_proof and not self._divides
        self._open_root = open_root
        self._saved: State = saved or {}
        self._searcher: Searcher | None = None
        self._before_search = threading.Lock()
        self._height: int = self._saved.get("height", 2)
        self._start = self._saved_tree("start")  # the best tree when that height began
        self.statistics: dict[str, int] = {}

    def first_trees(self, stop: _core.StopSignal) -> Iterator[_core.Node]:
        if saved := self._saved_tree("tree"):
            # The fit that saved it did the same.
            yield self._problem.objective.simplify(saved, self._keeps_root)
        if self._tries_quick_proof:  # CART's ties are tried only if that ends without a proof
            self._grow_cart = partial(cart_tree, self._problem, self._shape, stop)
            yield self._problem.objective.grow_greedy(self._problem.all_rows, self._shape, stop, 0)
        elif self._height == 2:  # also on resuming, as Ctrl-C may have cut this tree short
            yield self._first_tree or cart_tree(self._problem, self._shape, stop)

    def floor(self) -> float:
        floor = self._problem.objective.floor(self._problem.all_rows, self._shape)
        return float(max(floor, self._saved.get("lower_bound", 0)))

    def improve(self, best: Incumbent[_core.Node], stop: _core.StopSignal) -> None:
        objective, workers = self._problem.objective, self._workers
        if self._tries_quick_proof:
            self.statistics = try_quick_proof(self._problem, self._shape, self._store, best, stop)
            if best.lower_bound >= best.tree.cost:
                return
            best.update(self._grow_cart())
        if isinstance(workers, int):
            workers = partial(ThreadExecutor, objective, workers)
        executor = workers(stop, self._store)
        with self._before_search:
            self._searcher = Searcher(
                objective, executor, stop, divides=self._divides, saved=self._saved
            )
        self._search(self._searcher, best)
        self.statistics = {
            name: count + self.statistics.get(name, 0)
            for name, count in executor.statistics.items()
        }

    def state(self, best: Incumbent[_core.Node]) -> State:
        with self._before_search, self._searcher.lock if self._searcher else nullcontext():
            searches = {name: self._saved.get(name, {}) for name in ("finished", "begun")}
            return (self._searcher.state() if self._searcher else searches) | {
                "lower_bound": best.lower_bound,
                "tree": plain_tree(best.tree),
                "height": self._height,
                "start": self._start and plain_tree(self._start),
            }

    def flatten(self, root: _core.Node) -> _core.FlatTree:
        return self._problem.objective.simplify_and_flatten(root, self._keeps_root)

    def _search(self, searcher: Searcher, best: Incumbent[_core.Node]) -> None:
        for search in self._steps(searcher, best):
            searcher.executor.run(search)

    def _steps(self, searcher: Searcher, best: Incumbent[_core.Node]) -> Steps[None]:
        table, shape, is_fresh = Part(self._problem.all_rows), self._shape, self._height == 2
        # The lowest height is quick, and its work is the measure of the head start's.
        yield from self._warm_up(searcher, table, best, 2)
        steps = [
            self._warm_up(searcher, table, best, shape.depth),
            searcher.prove(table, shape, best, self._open_root),
        ]
        # Only its best tree is saved, so a resumed search goes on from the next height.
        if self._head_start and shape.depth >= _DEEP and is_fresh and self._height == 3:
            steps.insert(0, self._head_start(best, searcher, searcher.executor.statistics["scans"]))
        yield from searcher.together(*steps)

    def _warm_up(
        self, searcher: Searcher, table: Part, best: Incumbent[_core.Node], up_to: int
    ) -> Steps[None]:
        stop = searcher.stop
        while self._height <= min(up_to, self._last_height(best)):
            if best.is_settled or stop.stopped:
                return
            self._start = self._start or best.tree
            yield from self._warm_start(
                searcher, table, self._shape, self._start, self._height, best
            )
            if stop.stopped:
                return
            with searcher.lock:
                self._height, self._start = self._height + 1, None

    def _last_height(self, best: Incumbent[_core.Node]) -> float:
        """Under a penalty, a proof is about as long as a search of half as many levels as the
        splits that the gap between the bounds could pay for."""
        if self._starts_cold:
            return 0
        split_cost = self._problem.objective.split_cost
        splits = (best.cutoff - best.lower_bound) / split_cost if split_cost else math.inf
        return min(self._shape.depth - 1, max(3, splits / 2))

    def _saved_tree(self, name: str) -> _core.Node | None:
        tree = self._saved.get(name)
        return None if tree is None else native_tree(self._problem.objective, tree)
