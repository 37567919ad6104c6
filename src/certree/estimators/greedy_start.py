"""The greedy constrained tree, as the first tree of a proof."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from certree._core import Node
from certree.estimators.constrained_tree import ConstrainedTreeRegressor
from certree.estimators.growth_plan import growth_plan
from certree.estimators.regression_inputs import RuledSet
from certree.exact.regression_problem import RegressionProblem
from certree.greedy.growth import Growth

_SHARED = "max_depth", "max_leaf_nodes", "min_samples_leaf"


def greedy_start(
    problem: RegressionProblem, data: RuledSet, settings: Mapping[str, Any]
) -> tuple[Node, bool]:
    """Pruned for the price of a split, and whether Ctrl-C has come.

    It grows in the caller's thread, where Ctrl-C can end a slow projection.
    """
    limits = {name: settings[name] for name in _SHARED}
    plan = growth_plan(data, ConstrainedTreeRegressor(**limits).get_params())
    growth = Growth(plan, plan.weights, np.random.default_rng(0))
    interrupted = False
    try:
        growth.run()
    except KeyboardInterrupt:
        interrupted = True

    def outline(node: int) -> Node:
        if node >= growth.n_nodes or (found := growth.cut_of(node)) is None:
            return Node.leaf(0)
        cut, left = found
        return problem.objective.join(cut, outline(left), outline(left + 1))

    return problem.objective.tidied(outline(0)), interrupted
