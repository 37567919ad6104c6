"""Dilemma-first search as a way to fit a tree, and as a head start for a proof."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from certree import _core
from certree.dilemma.node_evaluator import NodeEvaluator, Tools
from certree.dilemma.priority import ByPromise
from certree.dilemma.subtrees import Subtree
from certree.exact.interval_method import cart_tree
from certree.problems.incumbent import Incumbent
from certree.problems.native_problem import NativeProblem
from certree.search.engine import Engine, Priority, Revisit
from certree.search.sequential import MAX_STATES

MAX_EXACT_DEPTH = 3
# The nodes' rows of a large table leave less memory for states.
_MANY_CELLS, _STATES_IF_LARGE = 2**20, 30_000


@dataclass(frozen=True)
class Budget:
    """Neither limit depends on the clock, so a search that they end is repeatable."""

    iterations: float = math.inf
    work: float = math.inf


class DilemmaMethod:
    may_give_up = True

    def __init__(
        self,
        problem: NativeProblem[Any],
        shape: _core.Shape,
        budget: Budget,
        *,
        criterion: str = "entropy",
        exact_depth: int = MAX_EXACT_DEPTH,
        priority: Priority | None = None,
        max_states: int | None = None,
        listener: Callable[[Revisit], None] | None = None,
    ) -> None:
        self._problem, self._shape, self.budget = problem, shape, budget
        self._criterion, self._exact_depth = criterion, exact_depth
        self._priority = priority or ByPromise(problem.row_loss)
        is_large = problem.all_rows.size * problem.all_rows.features > _MANY_CELLS
        self._max_states = max_states or (_STATES_IF_LARGE if is_large else MAX_STATES)
        self._listener = listener
        self.statistics = {"iterations": 0, "states_forgotten": 0, "exhausted": 0}

    def first_trees(self, stop: _core.StopSignal) -> Iterator[_core.Node]:
        yield self._tools(stop).brancher.greedy(self._problem.all_rows, self._shape)
        if self.budget.iterations and not self._problem.scores_loss:  # else the first was CART's
            yield cart_tree(self._problem, self._shape, stop)

    def floor(self) -> float:
        brancher = self._tools(_core.StopSignal()).brancher
        return brancher.outlook(self._problem.all_rows, self._shape)[1]

    def improve(self, best: Incumbent[_core.Node], stop: _core.StopSignal) -> None:
        for work in self.iterate(best, stop):
            if self.statistics["iterations"] >= self.budget.iterations or work >= self.budget.work:
                return

    def iterate(self, best: Incumbent[_core.Node], stop: _core.StopSignal) -> Iterator[int]:
        """Gives the work so far before each iteration. The first is the descent from the root."""
        evaluator = NodeEvaluator(self._tools(stop), self._problem.all_rows)
        root, engine = Subtree(evaluator, evaluator.root, self._shape), None
        while not (best.is_settled or stop.stopped or self.statistics["exhausted"]):
            yield evaluator.work
            if engine is None:
                engine = Engine(root, self._priority, self._max_states)
                if (
                    engine.best.is_leaf
                    and not evaluator.cuts(evaluator.root, 1, 0, 1)
                    and not stop.stopped
                ):
                    root.floor = engine.best.cost  # there is no other tree
            else:
                revisit = engine.step()
                if self._listener:
                    self._listener(revisit)
            self.statistics["iterations"] += 1
            self.statistics["states_forgotten"] = engine.n_forgotten
            # A stop leaves states without their actions.
            self.statistics["exhausted"] = int(engine.is_exhausted and not stop.stopped)
            best.update(engine.best, root.floor)

    def flatten(self, root: _core.Node) -> _core.FlatTree:
        # Simplifying can lower a cost by luck, so a longer search could end worse than a shorter.
        return self._problem.objective.flatten(root)

    def _tools(self, stop: _core.StopSignal) -> Tools:
        problem, objective = self._problem, self._problem.objective
        brancher, solver = problem.brancher(self._criterion, stop), objective.solver(stop)
        return Tools(objective, brancher, solver, self._exact_depth, problem.scores_loss)
