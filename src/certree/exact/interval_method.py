"""The exact search over intervals of thresholds, from its first tree to its proof."""

from collections.abc import Callable, Iterator

from certree import _core
from certree.exact.incumbent import Incumbent
from certree.exact.problem import Problem
from certree.exact.regression_problem import RegressionProblem
from certree.exact.threads import ThreadExecutor
from certree.exact.warm_start import warm_start

# Table cells that the first greedy tree may visit to try the splits that tie with CART's choice.
_TIE_ALLOWANCE = 2**23
_DEEP = 4

AnyProblem = Problem | RegressionProblem
# Improves the best tree before a proof. It is told the scans so far, per thread.
HeadStart = Callable[[Incumbent[_core.Node], _core.StopSignal, float], None]


def cart_tree(problem: AnyProblem, shape: _core.Shape, stop: _core.StopSignal) -> _core.Node:
    """CART's tree, or a better one."""
    return problem.objective.grow_greedy(problem.all_rows, shape, stop, _TIE_ALLOWANCE)


class IntervalMethod:
    may_give_up = False

    def __init__(
        self,
        problem: AnyProblem,
        shape: _core.Shape,
        n_threads: int = 1,
        head_start: HeadStart | None = None,
        first_tree: _core.Node | None = None,
    ) -> None:
        self._problem, self._shape = problem, shape
        self._n_threads, self._head_start = n_threads, head_start
        self._first_tree = first_tree
        self.statistics: dict[str, int] = {}

    def first_trees(self, stop: _core.StopSignal) -> Iterator[_core.Node]:
        yield self._first_tree or cart_tree(self._problem, self._shape, stop)

    def floor(self) -> float:
        return self._problem.objective.floor(self._problem.all_rows, self._shape)

    def improve(self, best: Incumbent[_core.Node], stop: _core.StopSignal) -> None:
        executor = ThreadExecutor(self._problem.objective, self._n_threads, stop)
        rows, shape = self._problem.all_rows, self._shape
        heights = range(2, shape.depth)
        warm_start(executor, rows, shape, best, heights[:1])
        if self._head_start and shape.depth >= _DEEP:
            self._head_start(best, stop, executor.statistics["scans"] / self._n_threads)
        warm_start(executor, rows, shape, best, heights[1:])
        executor.search(rows, shape, best)
        self.statistics = executor.statistics

    def flatten(self, root: _core.Node) -> _core.FlatTree:
        return self._problem.objective.tidy(root)
