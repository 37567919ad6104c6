"""Dilemma-first search for a monotone tree.

Monotonicity ties subtrees together, while the engine needs independent parts. So the search that
knows the directions hands bounds down, which makes its parts independent but hides some monotone
trees from it. A free search runs beside it, in turns. Every better tree of either is refitted to
its best monotone leaves, and the best of those is kept. Only the free search's lower bound holds
for all monotone trees.
"""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from certree import _core
from certree.dilemma.method import Budget, DilemmaMethod
from certree.dilemma.node_evaluator import NodeEvaluator
from certree.dilemma.priority import GainPerWork
from certree.greedy.bounded_brancher import BoundedBrancher
from certree.greedy.monotone import greedy_trees
from certree.greedy.monotone_table import MonotoneTable
from certree.problems.finished_trees import Finished
from certree.problems.incumbent import Incumbent
from certree.problems.native_problem import NativeProblem
from certree.search.engine import Priority
from certree.table.outline import Outline

# NumPy takes about this many times as long as the core for the same work.
_WORK_UNDER_BOUNDS = 10


class _UnderBounds(DilemmaMethod):
    def __init__(
        self,
        table: MonotoneTable,
        problem: NativeProblem[Any],
        shape: _core.Shape,
        criterion: str,
        priority: Priority | None,
    ) -> None:
        row_loss = problem.objective_at(problem.row_loss) - problem.objective_at(0)
        priority = priority or GainPerWork(row_loss or 1.0)
        super().__init__(problem, shape, Budget(), criterion=criterion, priority=priority)
        self._table = table

    def _evaluator(self, stop: _core.StopSignal) -> NodeEvaluator:
        brancher = BoundedBrancher(self._table, self._criterion, "clipped", stop)
        return NodeEvaluator(lambda: brancher, brancher.all_rows, brancher.join, scores_loss=True)


class MonotoneMethod:
    may_give_up = True

    def __init__(
        self,
        table: MonotoneTable,
        problem: NativeProblem[Any],
        shape: _core.Shape,
        budget: Budget,
        *,
        criterion: str,
        exact_depth: int,
        priority: Priority | None,
    ) -> None:
        """`problem` is that of the free trees."""
        self._table, self._problem, self._shape, self._budget = table, problem, shape, budget
        self._criterion = criterion
        self._free = DilemmaMethod(
            problem, shape, budget, criterion=criterion, exact_depth=exact_depth, priority=priority
        )
        self._bounded = _UnderBounds(table, problem, shape, criterion, priority)

    @property
    def statistics(self) -> dict[str, int]:
        free, bounded = self._free.statistics, self._bounded.statistics
        return {
            "iterations": max(free["iterations"], bounded["iterations"]),
            "states_forgotten": free["states_forgotten"] + bounded["states_forgotten"],
            "exhausted": min(free["exhausted"], bounded["exhausted"]),
        }

    def first_trees(self, stop: _core.StopSignal) -> Iterator[Finished]:
        return greedy_trees(self._table, self._shape, self._criterion, stop)

    def floor(self) -> float:
        return 0.0  # `improve` raises it at once, and allows for rounding

    def improve(self, best: Incumbent[Finished], stop: _core.StopSignal) -> None:
        problem = self._problem
        outlook = problem.brancher(self._criterion, stop).outlook(problem.all_rows, self._shape)
        free = Incumbent(*outlook)
        bounded: Incumbent[Any] = Incumbent(Outline(cost=float("inf")), 0.0)
        seen = [free.tree, bounded.tree]

        def take_news() -> None:
            for place, found in enumerate([free.tree, bounded.tree]):
                if found is not seen[place]:
                    seen[place] = found
                    best.update(self._table.finished(found))
            best.update(best.tree, problem.objective_at(free.lower_bound))

        searches = self._free.iterate(free, stop), self._bounded.iterate(bounded, stop)
        work = [0, 0]
        for done in zip_longest(*searches, fillvalue=0):
            take_news()
            work = list(map(max, work, done))
            if (
                self.statistics["iterations"] >= self._budget.iterations
                or work[0] + _WORK_UNDER_BOUNDS * work[1] >= self._budget.work
            ):
                return
        take_news()

    def flatten(self, root: Finished) -> Finished:
        return root
