"""Short proofs, made by the core alone, which a warm start and jobs would only delay."""

from typing import Any

from certree import _core
from certree.problems.coordinator import Limits
from certree.problems.incumbent import Incumbent
from certree.problems.native_problem import NativeProblem

# A try may scan about this many rows, which takes a few tenths of a second. The fixed work of a
# scan counts as some more rows.
_ROWS_TO_TRY, _SCAN_OVERHEAD = 2 * 10**8, 1000


def is_brief_proof(problem: NativeProblem[Any], shape: _core.Shape, limits: Limits) -> bool:
    """Whether a proof is sure and quick, so that a warm start would only delay it."""
    if shape.depth != 3 or limits.gap > 0:
        return False
    work = problem.all_rows.size * problem.all_rows.features**3
    return bool(work < problem.brief_work * min(1, limits.seconds / 10))


def try_quick_proof(
    problem: NativeProblem[Any],
    shape: _core.Shape,
    store: _core.SubsetStore,
    best: Incumbent[_core.Node],
    stop: _core.StopSignal,
) -> dict[str, int]:
    """Improves `best`, and returns the work done. The length of a deep search, or one by counts,
    is hard to foresee, so that gets a budget. The store keeps what it solved for the search that
    follows."""
    objective, rows = problem.objective, problem.all_rows
    if objective.only_counts or shape.depth > 3:
        scans = _ROWS_TO_TRY / problem.scan_cost / (rows.size + _SCAN_OVERHEAD)
        stop = _core.StopSignal(int(scans), stop)
    solver = objective.solver(stop, store)
    # Without a penalty, going one level deeper at a time finds the shallowest of the best trees.
    first_depth = shape.depth if objective.split_cost else min(3, shape.depth)
    for depth in range(first_depth, shape.depth + 1):
        if best.is_settled or stop.stopped:
            break
        known = [best.lower_bound] * rows.features
        found = solver.solve(rows, _core.Shape(depth, shape.leaves), best.cutoff, known, known[0])
        best.update(found.tree, found.lower_bound if depth == shape.depth else 0)
    return {"cuts": solver.cuts_solved, "scans": solver.scans}
