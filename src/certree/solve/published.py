"""The published methods under an estimator's checked parameters, and what they do not take."""

from collections.abc import Callable
from functools import partial
from typing import Any

from certree.cluster.dispatcher import Dispatcher
from certree.problems.coordinator import Method
from certree.reduced_space.groups import group_solver
from certree.reduced_space.mip import MipMethod
from certree.reduced_space.problem import FullTreeProblem
from certree.reduced_space.search import Options, ReducedSpaceMethod
from certree.reduced_space.trees import Candidate
from certree.solve.options import Settings
from certree.table.training_set import TrainingSet


def published_search(
    data: TrainingSet, settings: Settings, reach: Callable[[Any], Dispatcher | None]
) -> tuple[FullTreeProblem, Method[Candidate]]:
    """`reach` connects to the scheduler, if there is one."""
    method = settings.method
    is_given = {
        f'loss="{settings.loss}"': data.loss.objective != "misclassification",
        "class_weight": settings.class_weight is not None,
        "sample_weight": data.weights is not None and bool((data.weights != 1).any()),
        "cost_matrix": settings.cost_matrix is not None,
        "max_depth=None": settings.max_depth is None,
        "max_leaf_nodes": settings.max_leaf_nodes is not None,
        "min_samples_leaf": settings.min_samples_leaf != 1,
        "checkpoint": settings.checkpoint is not None,
        "scheduler": method == "mip" and settings.scheduler is not None,
        "n_jobs": method == "mip" and settings.n_jobs not in {None, 1},
    }
    for name in filter(is_given.get, is_given):
        raise ValueError(f'method="{method}" does not support {name}; method="interval" does')
    assert settings.max_depth is not None
    problem = FullTreeProblem(data, settings.complexity_cost, settings.max_depth)
    if method == "mip":
        return problem, MipMethod(problem.table)
    options = Options(**settings.method_options or {})
    if settings.scheduler is not None and not options.group_bound:
        raise ValueError('method="reduced_space" has nothing for a scheduler without group_bound')
    workers = reach(partial(group_solver, problem.table)) or settings.n_threads
    return problem, ReducedSpaceMethod(problem.table, options, workers)
