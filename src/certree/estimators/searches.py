"""Runs the exact or the dilemma-first search under an estimator's checked parameters."""

import math
import warnings
from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from certree import _core
from certree.dilemma.head_start import head_start
from certree.dilemma.method import Budget, DilemmaMethod
from certree.estimators.greedy_start import greedy_start
from certree.estimators.parameters import count_of, thread_count
from certree.estimators.published import published_search
from certree.estimators.regression_inputs import RuledSet
from certree.exact.coordinator import Coordinator, Fitted, Limits, Method, Outcome, Scale
from certree.exact.interval_method import AnyProblem, IntervalMethod
from certree.exact.problem import Problem, shape_of
from certree.exact.regression_problem import RegressionProblem
from certree.progress import progress_display
from certree.search.engine import Priority
from certree.search.priorities import Published, Random
from certree.search.sequential import DEFAULT_ITERATIONS
from certree.table.training_set import RegressionSet, TrainingSet
from certree.tree import ClassTree, ValueTree

Settings = Mapping[str, Any]

# An iteration takes longer on a larger table, so the default budget limits the work too.
_DEFAULT_BUDGET = Budget(DEFAULT_ITERATIONS, 2**33)


def find_tree(
    data: TrainingSet, settings: Settings, started: float, interrupted: bool = False
) -> Outcome[ClassTree]:
    """The optimal one. Here and below, the time limit counts from `started`."""
    if settings["method"] != "interval":
        return _run(*published_search(data, settings), settings, started, interrupted)
    shape, min_leaf = _size_limits(settings, len(data.labels))
    problem = Problem(data, settings["complexity_cost"], min_leaf)
    return _run(problem, _interval_method(problem, shape, settings), settings, started, interrupted)


def find_regression_tree(
    data: RuledSet, settings: Settings, started: float, interrupted: bool = False
) -> Outcome[ValueTree]:
    shape, min_leaf = _size_limits(settings, len(data.targets))
    feasible = data.rules.feasible_set() if data.rules.texts else None
    problem = RegressionProblem(data, settings["complexity_cost"], min_leaf, feasible)
    first_tree = None
    if feasible:
        first_tree, was_cut_short = greedy_start(problem, data, settings)
        interrupted |= was_cut_short
    method = _interval_method(problem, shape, settings, first_tree)
    return _run(problem, method, settings, started, interrupted)


def improve_classifier(data: TrainingSet, settings: Settings, started: float) -> Outcome[ClassTree]:
    shape, min_leaf = _size_limits(settings, len(data.labels))
    problem = Problem(data, settings["complexity_cost"], min_leaf)
    return _run(problem, _dilemma_method(problem, shape, settings), settings, started)


def improve_regressor(
    data: RegressionSet, settings: Settings, started: float
) -> Outcome[ValueTree]:
    shape, min_leaf = _size_limits(settings, len(data.targets))
    problem = RegressionProblem(data, settings["complexity_cost"], min_leaf)
    return _run(problem, _dilemma_method(problem, shape, settings), settings, started)


def _size_limits(settings: Settings, n_rows: int) -> tuple[_core.Shape, int]:
    min_leaf = count_of(settings["min_samples_leaf"], n_rows)
    return shape_of(settings["max_depth"], settings["max_leaf_nodes"], min_leaf, n_rows), min_leaf


def _interval_method(
    problem: AnyProblem,
    shape: _core.Shape,
    settings: Settings,
    first_tree: _core.Node | None = None,
) -> IntervalMethod:
    n_threads = thread_count(settings["n_jobs"])
    return IntervalMethod(
        problem, shape, n_threads, partial(head_start, problem, shape), first_tree
    )


def _dilemma_method(problem: AnyProblem, shape: _core.Shape, settings: Settings) -> DilemmaMethod:
    budget = Budget() if settings["time_limit"] else _DEFAULT_BUDGET
    if settings["max_iterations"] is not None:
        budget = Budget(settings["max_iterations"])
    priority: Priority | None = None
    if settings["priority"] == "published":
        priority = Published(settings["depth_weight"])
    elif settings["priority"] == "random":
        priority = Random(int(check_random_state(settings["random_state"]).randint(2**31)))
    options = {name: settings[name] for name in settings.keys() & {"criterion", "exact_depth"}}
    return DilemmaMethod(problem, shape, budget, priority=priority, **options)


def _run(
    problem: Scale[Fitted],
    method: Method[Any],
    settings: Settings,
    started: float,
    interrupted: bool = False,
) -> Outcome[Fitted]:
    seconds = math.inf if settings["time_limit"] is None else settings["time_limit"]
    limits = Limits(seconds=seconds, gap=settings.get("max_gap", 0.0))
    with progress_display() if settings["verbose"] else nullcontext() as listener:
        coordinator = Coordinator(problem, method, limits, started=started, listener=listener)
        if interrupted:
            coordinator.interrupt()
        return coordinator.run()


def announce_stop(outcome: Outcome[Any], settings: Settings) -> None:
    """To be called from `fit`, once the tree is on the estimator."""
    if outcome.interrupted:
        raise KeyboardInterrupt
    gap = f"a gap of {100 * outcome.result.gap:.3g}%, so the tree is not proven optimal"
    if outcome.result.status == "time_limit":
        message = (
            f"The time limit of {settings['time_limit']:g} s ended the search with {gap}. "
            "Raise the limit or lower the depth for a proof."
        )
    elif outcome.result.status == "iteration_limit":
        message = f"SCIP's tolerances were too coarse for this table. That leaves {gap}."
    elif outcome.result.gap > settings["max_gap"]:
        message = (
            f"The weights or costs are so uneven that the search cannot see the smallest. That "
            f"leaves {gap}. Bring the largest closer to the others for a proof."
        )
    else:
        return
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
