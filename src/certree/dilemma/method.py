"""Dilemma-first search as a way to fit a tree, and as a head start for a proof."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from certree import _core
from certree.dilemma.node_evaluator import NodeEvaluator
from certree.dilemma.priority import GainPerWork
from certree.dilemma.subtrees import Subtree
from certree.exact.interval_method import cart_tree
from certree.problems.incumbent import Incumbent
from certree.problems.native_problem import NativeProblem
from certree.search.engine import Engine, Priority, Revisit
from certree.search.sequential import MAX_STATES

MAX_EXACT_DEPTH = 3
# With a large table the cached rows take much of the memory, so fewer states are kept.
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
        self._priority = priority or GainPerWork(problem.row_loss)
        is_large = problem.all_rows.size * problem.all_rows.features > _MANY_CELLS
        self._max_states = max_states or (_STATES_IF_LARGE if is_large else MAX_STATES)
        self._listener = listener
        self.statistics = {"iterations": 0, "states_forgotten": 0, "exhausted": 0}

    def first_trees(self, stop: _core.StopSignal) -> Iterator[_core.Node]:
        problem = self._problem
        yield problem.brancher(self._criterion, stop).greedy(problem.all_rows, self._shape)
        # If cuts are scored by the loss itself, that greedy tree is already CART's.
        if self.budget.iterations and not problem.scores_loss:
            yield cart_tree(problem, self._shape, stop)

    def floor(self) -> float:
        brancher = self._problem.brancher(self._criterion, _core.StopSignal())
        return brancher.outlook(self._problem.all_rows, self._shape)[1]

    def improve(self, best: Incumbent[_core.Node], stop: _core.StopSignal) -> None:
        for work in self.iterate(best, stop):
            if self.statistics["iterations"] >= self.budget.iterations or work >= self.budget.work:
                return

    def iterate(self, best: Incumbent[_core.Node], stop: _core.StopSignal) -> Iterator[int]:
        """Yields the work so far before each iteration. The first one grows the greedy tree."""
        evaluator = self._evaluator(stop)
        root, engine = self._root(evaluator), None
        while not (best.is_settled or stop.stopped or self.statistics["exhausted"]):
            yield evaluator.work
            if engine is None:
                engine = Engine(root, self._priority, self._max_states)
                has_no_cut = engine.best.is_leaf and not evaluator.cuts(evaluator.root, 1, 0, 1)
                if has_no_cut and not stop.stopped:
                    root.floor = engine.best.cost  # The leaf is the only tree, and so is optimal.
            else:
                revisit = engine.step()
                if self._listener:
                    self._listener(revisit)
            self.statistics["iterations"] += 1
            self.statistics["states_forgotten"] = engine.n_forgotten
            # After a stop the core returns no cuts, so the search only looks exhausted.
            self.statistics["exhausted"] = int(engine.is_exhausted and not stop.stopped)
            best.update(engine.best, root.floor)

    def _root(self, evaluator: NodeEvaluator) -> Subtree:
        return Subtree(evaluator, evaluator.root, self._shape)

    def _evaluator(self, stop: _core.StopSignal) -> NodeEvaluator:
        problem = self._problem
        return NodeEvaluator(
            problem.brancher(self._criterion, stop),
            problem.all_rows,
            problem.objective.join,
            problem.scores_loss,
            self._exact_depth,
            # The trees that it solves exactly are too shallow to gain from a store of subsets.
            problem.objective.solver(stop, _core.SubsetStore(0)),
        )

    def flatten(self, root: _core.Node) -> _core.FlatTree:
        # The tree is not simplified. That can lower a cost by luck, which would let a longer search
        # end with a worse tree than a shorter one.
        return self._problem.objective.flatten(root)
