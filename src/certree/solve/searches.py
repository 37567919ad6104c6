"""Runs the exact or the dilemma-first search under an estimator's checked parameters."""

import math
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from certree import _core
from certree.checkpoint import Checkpoint
from certree.cluster.dispatcher import Dispatcher, connect
from certree.dilemma.head_start import head_start
from certree.dilemma.method import Budget, DilemmaMethod
from certree.errors import despite_ctrl_c
from certree.estimators.options import count_of, thread_count
from certree.estimators.regression_inputs import RuledSet
from certree.exact.interval_method import AnyProblem, IntervalMethod, Workers, is_brief_proof
from certree.exact.on_cluster import ClusterExecutor, JobRunner
from certree.exact.ruled_method import RuledMethod
from certree.model.tree import ClassTree, ValueTree
from certree.problems.class_problem import ClassProblem, shape_of
from certree.problems.coordinator import Coordinator, Fitted, Limits, Method, Outcome, TreeProblem
from certree.problems.squared_error_problem import SquaredErrorProblem
from certree.search.engine import Priority
from certree.search.priorities import Published, Random
from certree.search.sequential import DEFAULT_ITERATIONS
from certree.solve.greedy_start import greedy_start
from certree.solve.progress import progress_display
from certree.solve.published import published_search
from certree.solve.resuming import checkpoint_for
from certree.table.training_set import RegressionSet, TrainingSet

Settings = Mapping[str, Any]
# Puts an outcome on the estimator. It is called before a second Ctrl-C could lose that outcome.
Keep = Callable[[Outcome[Any]], object]

# An iteration takes longer on a larger table, so the default budget limits the work too.
_DEFAULT_BUDGET = Budget(DEFAULT_ITERATIONS, 2**33)
_SQUARED_SCAN_COST = 6  # the time of an exact scan for squared errors, over one for classes
_LEAST_SECONDS_TO_CONNECT = 1.0


def find_tree(
    data: TrainingSet,
    settings: Settings,
    started: float,
    interrupted: bool = False,
    keep: Keep = bool,
) -> Outcome[ClassTree]:
    """The optimal one. Here and below, the time limit counts from `started`."""
    run = partial(_run, settings, started, interrupted, keep)
    if settings["method"] != "interval":
        with _cluster(settings, started) as reach:
            return run(*published_search(data, settings, reach))
    checkpoint = checkpoint_for(data, settings)
    shape, min_leaf = _size_limits(settings, len(data.labels))
    problem = ClassProblem(
        data, settings["complexity_cost"], min_leaf, thread_count(settings["n_jobs"])
    )
    return _prove(problem, shape, settings, started, checkpoint, run, IntervalMethod)


def find_regression_tree(
    data: RuledSet,
    settings: Settings,
    started: float,
    interrupted: bool = False,
    keep: Keep = bool,
) -> Outcome[ValueTree]:
    checkpoint = checkpoint_for(data, settings)
    shape, min_leaf = _size_limits(settings, len(data.targets))
    feasible = data.rules.feasible_set(effort="proof") if data.rules.texts else None
    n_threads = thread_count(settings["n_jobs"])
    ends_at = started + _limits(settings).seconds

    def note_ctrl_c() -> None:
        nonlocal interrupted
        interrupted = True

    def prepare() -> SquaredErrorProblem:
        cost, due = settings["complexity_cost"], -math.inf if interrupted else ends_at
        return SquaredErrorProblem(data, cost, min_leaf, feasible, n_threads, due)

    # Under rules an allowed point is known by now, so Ctrl-C can leave a tree.
    problem = despite_ctrl_c(prepare, note_ctrl_c) if feasible else prepare()
    method: Callable[..., IntervalMethod] = IntervalMethod
    if problem.rules:
        greedy, was_cut_short = greedy_start(
            problem, data, settings, -math.inf if interrupted else ends_at
        )
        interrupted |= was_cut_short
        method = partial(RuledMethod, problem.rules, greedy, -math.inf if interrupted else ends_at)
    run = partial(_run, settings, started, interrupted, keep)
    return _prove(problem, shape, settings, started, checkpoint, run, method)


def improve_classifier(
    data: TrainingSet, settings: Settings, started: float, keep: Keep = bool
) -> Outcome[ClassTree]:
    shape, min_leaf = _size_limits(settings, len(data.labels))
    problem = ClassProblem(data, settings["complexity_cost"], min_leaf)
    return _run(settings, started, False, keep, problem, _dilemma_method(problem, shape, settings))


def improve_regressor(
    data: RegressionSet, settings: Settings, started: float, keep: Keep = bool
) -> Outcome[ValueTree]:
    shape, min_leaf = _size_limits(settings, len(data.targets))
    problem = SquaredErrorProblem(data, settings["complexity_cost"], min_leaf)
    return _run(settings, started, False, keep, problem, _dilemma_method(problem, shape, settings))


def _size_limits(settings: Settings, n_rows: int) -> tuple[_core.Shape, int]:
    min_leaf = count_of(settings["min_samples_leaf"], n_rows)
    return shape_of(settings["max_depth"], settings["max_leaf_nodes"], min_leaf, n_rows), min_leaf


def _prove(
    problem: AnyProblem,
    shape: _core.Shape,
    settings: Settings,
    started: float,
    checkpoint: Checkpoint | None,
    run: Callable[[TreeProblem[Any], Method[Any]], Outcome[Any]],
    make_method: Callable[..., IntervalMethod],
) -> Outcome[Any]:
    with _cluster(settings, started) as reach:
        workers: Workers = thread_count(settings["n_jobs"])
        if dispatcher := reach(partial(JobRunner, problem.spec)):
            workers = partial(ClusterExecutor, problem.objective, dispatcher)
        ahead = partial(head_start, problem, shape)
        is_brief = is_brief_proof(problem, shape, _limits(settings))
        method = make_method(
            problem, shape, workers, ahead, checkpoint=checkpoint, starts_cold=is_brief
        )
        outcome = run(problem, method)
    if checkpoint and checkpoint.failure:
        warnings.warn(f"The checkpoint is out of date: {checkpoint.failure}", stacklevel=4)
    return outcome


@contextmanager
def _cluster(settings: Settings, started: float) -> Iterator[Callable[[Any], Dispatcher | None]]:
    """Gives a way to connect to the scheduler, if there is one, and closes what that opened."""
    with ExitStack() as stack:

        def reach(recipe: Any) -> Dispatcher | None:
            if settings["scheduler"] is None:
                return None
            left = (settings["time_limit"] or math.inf) - (time.perf_counter() - started)
            dispatcher = connect(
                settings["scheduler"], recipe, max(left, _LEAST_SECONDS_TO_CONNECT)
            )
            return stack.enter_context(closing(dispatcher))

        yield reach


def _dilemma_method(problem: AnyProblem, shape: _core.Shape, settings: Settings) -> DilemmaMethod:
    budget = Budget() if settings["time_limit"] else _DEFAULT_BUDGET
    if isinstance(problem, SquaredErrorProblem) and settings["exact_depth"]:
        budget = replace(budget, work=budget.work / _SQUARED_SCAN_COST)
    if settings["max_iterations"] is not None:
        budget = Budget(settings["max_iterations"])
    priority: Priority | None = None
    if settings["priority"] == "published":
        priority = Published(settings["depth_weight"])
    elif settings["priority"] == "random":
        priority = Random(int(check_random_state(settings["random_state"]).randint(2**31)))
    options = {name: settings[name] for name in settings.keys() & {"criterion", "exact_depth"}}
    return DilemmaMethod(problem, shape, budget, priority=priority, **options)


def _limits(settings: Settings) -> Limits:
    seconds = math.inf if settings["time_limit"] is None else settings["time_limit"]
    return Limits(seconds=seconds, gap=settings.get("max_gap", 0.0))


def _run(
    settings: Settings,
    started: float,
    interrupted: bool,
    keep: Keep,
    problem: TreeProblem[Fitted],
    method: Method[Any],
) -> Outcome[Fitted]:
    limits = _limits(settings)
    with progress_display() if settings["verbose"] else nullcontext() as listener:
        coordinator = Coordinator(problem, method, limits, started=started, listener=listener)
        if interrupted:
            coordinator.interrupt()
        return coordinator.run(keep)


def announce_stop(outcome: Outcome[Any], settings: Settings) -> None:
    """To be called from `fit`, once the tree is on the estimator."""
    if outcome.interrupted:
        raise KeyboardInterrupt
    if n_jobs := outcome.result.statistics.get("local_jobs"):
        message = f"The cluster had no workers for {n_jobs:,} jobs, so they ran in this process."
        warnings.warn(message, stacklevel=3)
    gap = f"a gap of {100 * outcome.result.gap:.3g}%, so the tree is not proven optimal"
    if outcome.result.status == "time_limit":
        message = (
            f"The time limit of {settings['time_limit']:g} s ended the search with {gap}. "
            "Raise the limit or lower the depth for a proof."
        )
    elif outcome.result.status == "iteration_limit" and settings.get("constraints"):
        message = (
            f"Under these rules, some leaves' best predictions could not be proven. That leaves "
            f"{gap}. Bounds on the whole numbers, or fewer cases, may help."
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
