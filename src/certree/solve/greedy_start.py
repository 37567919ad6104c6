"""The greedy constrained tree, as the first tree of a proof."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from certree._core import Node
from certree.constraints.deadline import Deadline, Stopped
from certree.errors import despite_ctrl_c
from certree.estimators.constrained_tree import ConstrainedTreeRegressor
from certree.estimators.regression_inputs import RuledSet
from certree.greedy.growth import Growth
from certree.problems.squared_error_problem import SquaredErrorProblem
from certree.solve.growth_plan import growth_plan

_SHARED = "max_depth", "max_leaf_nodes", "min_samples_leaf"


def greedy_start(
    problem: SquaredErrorProblem, data: RuledSet, settings: Mapping[str, Any], ends_at: float
) -> tuple[Node, bool]:
    """As far as it grew within the time limit, and whether Ctrl-C has come. It is not yet pruned.

    It grows in the caller's thread, where Ctrl-C can end a slow projection.
    """
    limits = {name: settings[name] for name in _SHARED}
    growth: Growth | None = None
    interrupted = False
    try:
        plan = growth_plan(data, ConstrainedTreeRegressor(**limits).get_params())
        growth = Growth(plan, plan.weights, np.random.default_rng(0))
        with suppress(Stopped), Deadline(ends_at).heeded():
            growth.run()
    except KeyboardInterrupt:
        interrupted = True

    def outline(node: int) -> Node:
        if not growth or node >= growth.n_nodes or (found := growth.cut_of(node)) is None:
            return Node.leaf(0)
        cut, left = found
        return problem.objective.join(cut, outline(left), outline(left + 1))

    def note_ctrl_c() -> None:
        nonlocal interrupted
        interrupted = True

    def finish() -> Node:
        assert problem.rules and data.rules.allowed_point is not None  # noqa: PT018
        problem.rules.remember([data.rules.allowed_point, *(growth.predictions if growth else ())])
        return outline(0)

    return despite_ctrl_c(finish, note_ctrl_c), interrupted
