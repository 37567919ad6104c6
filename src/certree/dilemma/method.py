"""Dilemma-first search as a way to fit a tree, and as a head start for a proof."""

import math
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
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
    """Neither limit depends on the clock, so on one thread a search that they end is repeatable."""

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
        n_threads: int = 1,
    ) -> None:
        self._problem, self._shape, self.budget = problem, shape, budget
        self._criterion, self._exact_depth = criterion, exact_depth
        self._priority = priority or GainPerWork(problem.row_loss)
        is_large = problem.all_rows.size * problem.all_rows.features > _MANY_CELLS
        self._max_states = max_states or (_STATES_IF_LARGE if is_large else MAX_STATES)
        self._listener, self._n_threads = listener, n_threads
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
        with closing(self.iterate(best, stop)) as iterations:
            any(map(self._is_spent, iterations))

    def _is_spent(self, work: float) -> bool:
        return self.statistics["iterations"] >= self.budget.iterations or work >= self.budget.work

    def iterate(
        self, best: Incumbent[_core.Node], stop: _core.StopSignal
    ) -> Generator[int, None, None]:
        """Yields the work so far before each iteration of this thread. The first one grows the
        greedy tree. Any other threads go on within the budget, until the generator is closed."""
        evaluator = self._evaluator(stop)
        changed, has_ended = threading.Condition(evaluator.lock), False

        def may_go_on() -> bool:
            return not (
                has_ended or best.is_settled or stop.stopped or self.statistics["exhausted"]
            )

        def note_progress() -> None:
            self.statistics["states_forgotten"] = engine.n_forgotten
            # After a stop the core returns no cuts, so the search only looks exhausted.
            self.statistics["exhausted"] = int(engine.is_exhausted and not stop.stopped)
            best.update(engine.best, root.floor)
            changed.notify_all()

        def has_turn() -> bool:
            changed.wait_for(lambda: not (engine.must_wait and may_go_on()))
            return may_go_on()

        def step() -> None:
            self.statistics["iterations"] += 1
            revisit = engine.step()
            if self._listener:
                self._listener(revisit)
            note_progress()

        def help_out() -> None:
            nonlocal has_ended
            with changed:
                try:
                    while has_turn() and not self._is_spent(evaluator.work):
                        step()
                finally:
                    has_ended = True
                    changed.notify_all()

        with ExitStack() as stack:
            pool = stack.enter_context(ThreadPoolExecutor(self._n_threads, "certree"))
            with changed:
                root = self._root(evaluator)
                if not may_go_on():
                    return
                yield evaluator.work
                self.statistics["iterations"] += 1
                engine = Engine(root, self._priority, self._max_states, self._n_threads > 1)
                has_no_cut = engine.best.is_leaf and not evaluator.cuts(evaluator.root, 1, 0, 1)
                if has_no_cut and not stop.stopped:
                    root.floor = engine.best.cost  # The leaf is the only tree, and so is optimal.
                note_progress()
                for _ in range(self._n_threads - 1):
                    stack.callback(pool.submit(help_out).result)
                try:
                    while has_turn():
                        yield evaluator.work
                        step()
                finally:
                    has_ended = True
                    changed.notify_all()

    def _root(self, evaluator: NodeEvaluator) -> Subtree:
        return Subtree(evaluator, evaluator.root, self._shape)

    def _evaluator(self, stop: _core.StopSignal) -> NodeEvaluator:
        problem = self._problem
        return NodeEvaluator(
            partial(problem.brancher, self._criterion, stop),
            problem.all_rows,
            problem.objective.join,
            problem.scores_loss,
            self._exact_depth,
            # The trees that it solves exactly are too shallow to gain from a store of subsets.
            lambda: problem.objective.solver(stop, _core.SubsetStore(0)),
        )

    def flatten(self, root: _core.Node) -> _core.FlatTree:
        # The tree is not simplified. That can lower a cost by luck, which would let a longer search
        # end with a worse tree than a shorter one.
        return self._problem.objective.flatten(root)
