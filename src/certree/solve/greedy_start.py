"""The greedy constrained tree, as the first tree of a proof."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from certree._core import Node
from certree.constraints.deadline import Deadline, Stopped
from certree.errors import despite_ctrl_c
from certree.greedy.growth import Growth
from certree.model.tree import MAX_DEPTH
from certree.problems.ruled_set import RuledSet
from certree.problems.squared_error_problem import SquaredErrorProblem
from certree.solve.growth_plan import growth_plan
from certree.solve.options import Settings


def greedy_start(
    problem: SquaredErrorProblem,
    data: RuledSet,
    settings: Settings,
    ends_at: float,
    note_ctrl_c: Callable[[], None],
) -> Node:
    """As far as it grew before the time limit or Ctrl-C. It is not yet pruned.

    It grows in the caller's thread, where Ctrl-C can end a slow projection.
    """
    growth: Growth | None = None
    try:
        # To a greedy tree None is no limit at all, but to a search it is the limit of 100 levels.
        plan = growth_plan(data, replace(settings, max_depth=settings.max_depth or MAX_DEPTH))
        growth = Growth(plan, plan.weights, np.random.default_rng(0))
        with suppress(Stopped), Deadline(ends_at).heeded():
            growth.run()
    except KeyboardInterrupt:
        note_ctrl_c()

    def outline(node: int) -> Node:
        if not growth or node >= growth.n_nodes or (found := growth.cut_of(node)) is None:
            return Node.leaf(0)
        cut, left = found
        return problem.objective.join(cut, outline(left), outline(left + 1))

    def finish() -> Node:
        assert problem.rules and data.rules.allowed_point is not None  # noqa: PT018
        problem.rules.remember([data.rules.allowed_point, *(growth.predictions if growth else ())])
        return outline(0)

    return despite_ctrl_c(finish, note_ctrl_c)
