"""A strong tree before a deep proof, for a small share of the work that the proof will take."""

from typing import Any

from certree import _core
from certree.dilemma.method import Budget, DilemmaMethod
from certree.problems.incumbent import Incumbent
from certree.problems.native_problem import NativeProblem

# The budget is a share of the proof's expected work. At depth 4, a proof takes some 7 to 50 times
# the work of the warm start's first round for each mistake between its bounds, until those
# mistakes are many. Each further level multiplies that.
_WORK_PER_MISTAKE = 0.125
_MANY_MISTAKES = 80
_GROWTH_PER_LEVEL = 30
# A proof may be easier than it looks, so the search also ends once it has done this many times the
# work that it took to find its best tree.
_PATIENCE = 8
_LEAST_WORK = 10**7  # a tree that is found sooner counts as having taken this


def head_start(
    problem: NativeProblem[Any],
    shape: _core.Shape,
    best: Incumbent[_core.Node],
    stop: _core.StopSignal,
    scans: float,
) -> None:
    """Improves `best`. It stops by work done, not by the clock, so that results are repeatable."""
    warm_work = scans * problem.all_rows.size
    cost, work_at_last_gain = best.tree.cost, max(warm_work, _LEAST_WORK)
    for work in DilemmaMethod(problem, shape, Budget()).iterate(best, stop):
        if best.tree.cost < cost:
            cost, work_at_last_gain = best.tree.cost, max(work, work_at_last_gain)
        if work >= min(warm_work * _allowance(problem, shape, best), _PATIENCE * work_at_last_gain):
            return


def _allowance(
    problem: NativeProblem[Any], shape: _core.Shape, best: Incumbent[_core.Node]
) -> float:
    """Returns the budget, as a multiple of the warm start's work."""
    depth: float = shape.depth
    if split_cost := problem.objective.split_cost:
        depth = min(depth, best.cutoff // split_cost)  # a deeper tree cannot pay for its splits
    mistakes = min((best.cutoff - best.lower_bound) / problem.row_loss, _MANY_MISTAKES)
    return float(_WORK_PER_MISTAKE * mistakes * _GROWTH_PER_LEVEL ** (depth - 4))
