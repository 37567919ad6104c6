"""From a first allowed tree to a proof, under requirements and directions."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from certree import _core
from certree.coupled.goal import Goal, Relaxed, Solve, Solved
from certree.coupled.passes import Passes
from certree.coupled.problem import NOTHING, CoupledClasses, CoupledProblem
from certree.greedy.monotone import greedy_trees
from certree.greedy.monotone_table import MonotoneTable
from certree.problems.coordinator import Method
from certree.problems.finished_trees import Finished
from certree.problems.incumbent import Incumbent, WatchedIncumbent
from certree.problems.native_problem import MARGIN, NativeProblem
from certree.table.outline import Outline

# At each level, the core passes over subtrees that save less than this share of the objective.
_PASSED_OVER = MARGIN / 1000

# The ordinary search, for a problem whose leaves are independent.
FreeMethod = Callable[[NativeProblem[Any], _core.Shape], Method[_core.Node]]


class CoupledMethod:
    """Greedy trees under priced requirements give a good tree early. The optimum without the
    requirements gives a first bound, and exact solves under their best prices a better one. Passes
    then close the gap that remains."""

    may_give_up = True

    def __init__(self, problem: CoupledProblem, free_method: FreeMethod, memory: int) -> None:
        self._problem, self._free_method = problem, free_method
        self._passes = Passes(problem.table, memory, set())
        self._solved: dict[tuple[bytes | int | float, ...], tuple[_core.Node, float]] = {}
        self._free = problem.freed()
        self._free_best = self._incumbent_of(self._free)

    @property
    def statistics(self) -> dict[str, int]:
        return {"relaxed_solves": len(self._solved), "passes": self._passes.count}

    def free_figures(self, objective: float) -> tuple[float, float]:
        """The objective and the bound without requirements and directions."""
        cost = min(objective, self._free_best.tree.cost)
        return cost, self._free.final_bound(min(cost, self._free_best.lower_bound), cost, cost)

    def first_trees(self, stop: _core.StopSignal) -> Iterator[Finished]:
        """The first may be `NOTHING`, as even a single leaf can break a requirement."""
        problem, goal = self._problem, self._problem.goal()
        yield min(map(problem.judge, goal.repaired(Outline(), np.inf)), key=_cost, default=NOTHING)
        if problem.data.columns.directions:
            sizes = problem.split_cost, problem.table.min_leaf
            table = MonotoneTable(problem.data, *sizes)
            for found in greedy_trees(table, problem.shape, "entropy", stop):
                yield problem.judge(found.tree)

    def floor(self) -> float:
        return 0

    def improve(self, best: Incumbent[Finished], stop: _core.StopSignal) -> None:
        problem, free_best = self._problem, self._free_best
        self._minimize(problem, best, stop, is_exact=False)
        if problem.is_coupled:
            self._minimize(self._free, free_best, stop, is_exact=True)
            best.update(best.tree, free_best.lower_bound)
        self._minimize(problem, best, stop, is_exact=True)

    def flatten(self, found: Finished) -> Finished:
        return found

    def _incumbent_of(self, problem: CoupledProblem) -> Incumbent[Finished]:
        leaf = problem.judge(next(problem.goal().repaired(Outline(), np.inf)))
        return WatchedIncumbent(leaf, 0, lambda cost: problem.cutoff(cost, 0), bool)

    def _minimize(
        self,
        problem: CoupledProblem,
        best: Incumbent[Finished],
        stop: _core.StopSignal,
        is_exact: bool,
    ) -> None:
        bounds_on = partial(self._bounds_on, problem, best, stop, is_exact)
        if isinstance(problem, CoupledClasses) and problem.maximizes_f1:
            _maximize_f1(problem, best, bounds_on)
            return
        for bound in bounds_on(problem.goal(), problem.shape, lambda: best.cutoff):
            best.update(best.tree, bound)

    def _bounds_on(
        self,
        problem: CoupledProblem,
        best: Incumbent[Finished],
        stop: _core.StopSignal,
        is_exact: bool,
        goal: Goal,
        shape: _core.Shape,
        cutoff: Callable[[], float],
    ) -> Iterator[float]:
        """Lower bounds on the goal, until one reaches the cutoff. `best` is offered every tree."""
        if stop.stopped or cutoff() <= 0:
            return
        floor = 0.0
        solve: Solve = self._solve if is_exact else _grow
        for outline, bound in goal.relax(shape, solve, cutoff, stop):
            self._passes.note(outline)
            for tree in goal.repaired(outline, cutoff()):
                best.update(problem.judge(tree))
            yield (floor := max(floor, bound))
            if floor >= cutoff():
                return
        if not is_exact or stop.stopped:
            return
        least_saving = problem.least_saving(cutoff(), _PASSED_OVER)
        for found, bound in self._passes.run(goal, shape, floor, cutoff, least_saving, stop):
            if found is not None:
                self._passes.note(found)
                best.update(problem.judge(goal.tree_of(found)))
            yield bound
            if bound >= cutoff():
                return

    def _solve(self, relaxed: Relaxed, shape: _core.Shape, stop: _core.StopSignal) -> Solved:
        """The search without requirements meets the same problem as the first one with them."""
        problem = relaxed.problem
        key = (problem.spec.digest(), shape.depth, shape.leaves)
        if key not in self._solved:
            method, signal = self._free_method(problem, shape), _core.StopSignal(None, stop)
            first, *others = method.first_trees(signal)
            best = WatchedIncumbent(
                first,
                method.floor(),
                lambda cost: problem.cutoff(cost, 0),
                lambda best: signal.stop() if best.is_settled else None,
            )
            for tree in others:
                best.update(tree)
            method.improve(best, signal)
            self._solved[key] = problem.objective.simplify(best.tree), best.lower_bound
        outline, bound = self._solved[key]
        return Solved(outline, relaxed.bound_from(bound))


def _cost(found: Finished) -> float:
    return found.cost


def _grow(relaxed: Relaxed, shape: _core.Shape, stop: _core.StopSignal) -> Solved:
    objective, rows = relaxed.problem.objective, relaxed.problem.all_rows
    return Solved(objective.simplify(objective.grow_greedy(rows, shape, stop, 0)), 0)


def _maximize_f1(
    problem: CoupledClasses,
    best: Incumbent[Finished],
    bounds_on: Callable[[Goal, _core.Shape, Callable[[], float]], Iterator[float]],
) -> None:
    """Asks for a tree that beats the best one, until there is none. A penalty is no part of the
    ratio, so under one each number of leaves is a question of its own."""
    shape, most_leaves = problem.shape, problem.most_leaves
    if problem.split_cost:
        most_leaves = int(min(most_leaves, 1 + best.cutoff / problem.split_cost))
    sizes = np.arange(1, most_leaves + 1) if problem.split_cost else np.array([shape.leaves])
    penalties = problem.split_cost * (sizes - 1.0)
    # By size, a bound on the objective. The last entry is for the sizes that cost too much.
    floors = np.append(penalties, np.inf if most_leaves == problem.most_leaves else best.cutoff)
    for place in reversed(range(len(sizes))):
        held = None
        while best.tree is not held and floors[place] < best.cutoff:
            held, cutoff = best.tree, best.cutoff
            target = cutoff - penalties[place]
            loss = min(target, 1)
            own = _core.Shape(shape.depth, int(sizes[place]))
            for bound in bounds_on(problem.f1_goal(loss), own, partial(float, target)):
                # The ratio's denominator is at least P, so a shortfall counts at most twice.
                least = target if bound >= target else min(loss, 2 * bound - loss)
                floors[: place + 1] = np.maximum(floors, least + np.append(penalties, 0))[
                    : place + 1
                ]
                if bound >= target:  # which the rounding of that sum must not undo
                    floors[place] = max(floors[place], cutoff)
                best.update(best.tree, float(floors.min()))
                if best.tree is not held:
                    break
