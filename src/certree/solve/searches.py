"""Runs the exact or the dilemma-first search under an estimator's checked parameters."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from certree import _core
from certree.checkpoint import Checkpoint
from certree.cluster.dispatcher import Dispatcher, connect, warn_of_local_jobs
from certree.dilemma.head_start import head_start
from certree.dilemma.method import Budget, DilemmaMethod
from certree.dilemma.monotone import MonotoneMethod
from certree.dilemma.rooted import RootedDilemmaMethod
from certree.errors import NoTreeError, despite_ctrl_c, warn
from certree.exact.frontiers import State, open_frontier
from certree.exact.interval_method import IntervalMethod, Workers
from certree.exact.on_cluster import ClusterExecutor, JobRunner
from certree.exact.quick_proof import is_brief_proof
from certree.exact.root_opener import RootOpener
from certree.exact.rooted_method import RootedMethod, rooted_greedy
from certree.exact.ruled_method import RuledMethod
from certree.greedy.monotone_table import MonotoneTable
from certree.model.tree import MAX_DEPTH
from certree.problems.class_problem import ClassProblem
from certree.problems.coordinator import Coordinator, Fitted, Limits, Method, Outcome, TreeProblem
from certree.problems.native_problem import NativeProblem, shape_of
from certree.problems.poisson_problem import PoissonProblem
from certree.problems.policy_problem import PolicyProblem
from certree.problems.ruled_set import Data, RuledSet
from certree.problems.share_problem import ShareProblem
from certree.problems.squared_error_problem import SquaredErrorProblem
from certree.search.engine import Priority
from certree.search.priorities import Published, Random
from certree.search.sequential import DEFAULT_ITERATIONS
from certree.solve.coupled import Groups, coupled_search, is_coupled, no_tree, with_coupled_figures
from certree.solve.greedy_start import greedy_start
from certree.solve.options import Settings, count_of
from certree.solve.progress import progress_display
from certree.solve.published import published_search
from certree.solve.resuming import checkpoint_for
from certree.solve.series import Series
from certree.solve.steering import Root, steered, with_root
from certree.table.training_set import TrainingSet

# Puts an outcome on the estimator. It is called before a second Ctrl-C could lose that outcome.
Keep = Callable[[Outcome[Any]], object]

# An iteration takes longer on a larger table, so the default budget limits the work too.
_DEFAULT_BUDGET = Budget(DEFAULT_ITERATIONS, 2**33)
_LEAST_SECONDS_TO_CONNECT = 1.0
# By a loss's objective.
_PROBLEM_OF: dict[str | None, Callable[..., NativeProblem[Any]]] = {
    "misclassification": ClassProblem,
    "from_sums": ShareProblem,
    "squared_error": SquaredErrorProblem,
    "poisson": PoissonProblem,
    "regret": PolicyProblem,
}


def find_tree(
    data: Data,
    settings: Settings,
    started: float,
    ctrl_c: _core.StopSignal | None = None,
    keep: Keep = bool,
    groups: Groups = (),
    series: Series | None = None,
) -> Outcome[Any]:
    """The optimal one. Here and below, the time limit counts from `started`."""
    data, root = steered(data, settings)
    run = _Run(settings, started, keep, ctrl_c or _core.StopSignal(), series)
    if is_coupled(data, settings):
        return _find_coupled(data, groups, run)
    if settings.method != "interval":
        assert isinstance(data, TrainingSet)
        with run.cluster() as reach:
            return run.search(*published_search(data, settings, reach))

    checkpoint = checkpoint_for(data, settings)
    shape, min_leaf = _size_limits(settings, len(data.values))
    problem: NativeProblem[Any]
    make_method: Callable[..., IntervalMethod] = IntervalMethod
    if isinstance(data, RuledSet) and data.rules.texts:
        problem, make_method = _under_rules(data, min_leaf, run)
    else:
        problem = _problem_of(data, settings, min_leaf)
    if root:
        first = _rooted_greedy(problem, shape, root, settings)
        make_method = partial(RootedMethod, first)
    opener = run.root_opener(data, root)
    with run.cluster() as reach:
        workers: Workers = settings.n_threads
        if dispatcher := reach(partial(JobRunner, problem.spec, settings.cache_bytes)):
            workers = partial(ClusterExecutor, problem.objective, dispatcher)
        saved = checkpoint.saved if checkpoint else None
        method = run.interval_method(workers, problem, shape, make_method, saved, opener)
        outcome = run.search(with_root(problem, root), method, checkpoint)
    if checkpoint and checkpoint.failure:
        warn(f"The checkpoint is out of date: {checkpoint.failure}")
    return outcome


def _find_coupled(data: Data, groups: Groups, run: "_Run") -> Outcome[Any]:
    settings, keep = run.settings, run.keep
    free_method = partial(run.interval_method, settings.n_threads)
    sizes = _size_limits(settings, len(data.values))
    problem, method = coupled_search(data, settings, groups, *sizes, free_method)
    complete = partial(with_coupled_figures, problem, method)
    run.keep = lambda outcome: keep(complete(outcome))
    try:
        return complete(run.search(problem, method))
    except NoTreeError as error:
        raise no_tree(error, data, settings) from None


def improve_tree(data: Data, settings: Settings, started: float, keep: Keep = bool) -> Outcome[Any]:
    """By dilemma-first search."""
    data, root = steered(data, settings)
    shape, min_leaf = _size_limits(settings, len(data.values))
    problem = _problem_of(data, settings, min_leaf)
    budget = Budget() if settings.time_limit else _DEFAULT_BUDGET
    if settings.exact_depth:
        budget = replace(budget, work=budget.work / problem.scan_cost)
    if settings.max_iterations is not None:
        budget = Budget(settings.max_iterations)
    priority: Priority | None = None
    if settings.priority == "published":
        priority = Published(settings.depth_weight)
    elif settings.priority == "random":
        priority = Random(int(check_random_state(settings.random_state).randint(2**31)))
    run = _Run(settings, started, keep)
    how: dict[str, Any] = {
        "criterion": settings.criterion,
        "exact_depth": settings.exact_depth,
        "priority": priority,
    }
    threaded: dict[str, Any] = how | {"n_threads": settings.n_threads}
    if root:
        first = _rooted_greedy(problem, shape, root, settings)
        method = RootedDilemmaMethod(first, root.columns, problem, shape, budget, **threaded)
        return run.search(with_root(problem, root), method)
    if not data.columns.directions:
        return run.search(problem, DilemmaMethod(problem, shape, budget, **threaded))
    table = MonotoneTable(data, settings.complexity_cost, min_leaf)
    return run.search(table, MonotoneMethod(table, problem, shape, budget, **how))


def _rooted_greedy(
    problem: NativeProblem[Any], shape: _core.Shape, root: Root, settings: Settings
) -> _core.Node:
    if (tree := rooted_greedy(problem, shape, root.columns)) is None:
        raise NoTreeError(
            f"root_split={settings.root_split!r} allows no split within max_leaf_nodes and "
            "min_samples_leaf"
        )
    return tree


def _size_limits(settings: Settings, n_rows: int) -> tuple[_core.Shape, int]:
    depth, min_leaf = settings.max_depth or MAX_DEPTH, count_of(settings.min_samples_leaf, n_rows)
    return shape_of(depth, settings.max_leaf_nodes, min_leaf, n_rows), min_leaf


def _problem_of(data: Data, settings: Settings, min_leaf: int) -> NativeProblem[Any]:
    make = _PROBLEM_OF[data.loss.objective]
    return make(data, settings.complexity_cost, min_leaf, n_threads=settings.n_threads)


@dataclass
class _Run:
    """One fit's clock, cluster and progress, and whether Ctrl-C has come."""

    settings: Settings
    started: float
    keep: Keep
    ctrl_c: _core.StopSignal = field(default_factory=_core.StopSignal)
    series: Series | None = None

    @property
    def limits(self) -> Limits:
        ceiling = self.series.ceiling if self.series else math.inf
        return Limits(seconds=self.settings.seconds, gap=self.settings.max_gap, ceiling=ceiling)

    @property
    def ends_at(self) -> float:
        return -math.inf if self.ctrl_c.stopped else self.started + self.settings.seconds

    @contextmanager
    def cluster(self) -> Iterator[Callable[[Any], Dispatcher | None]]:
        """Gives a way to connect to the scheduler, if there is one, and closes what that opened."""
        with ExitStack() as stack:

            def reach(recipe: Any) -> Dispatcher | None:
                if (address := self.settings.scheduler) is None:
                    return None
                left = self.started + self.settings.seconds - time.perf_counter()
                dispatcher = connect(address, recipe, max(left, _LEAST_SECONDS_TO_CONNECT))
                return stack.enter_context(closing(dispatcher))

            yield reach

    def root_opener(self, data: Data, root: Root | None) -> RootOpener | None:
        columns = root.columns if root else ()
        if self.series:
            return self.series.opener(data.ranked(), columns)
        return RootOpener(columns) if columns else None

    def interval_method(
        self,
        workers: Workers,
        problem: NativeProblem[Any],
        shape: _core.Shape,
        make: Callable[..., IntervalMethod] = IntervalMethod,
        saved: State | None = None,
        opener: RootOpener | None = None,
    ) -> IntervalMethod:
        settings, is_brief = self.settings, is_brief_proof(problem, shape, self.limits)
        is_plain = make is IntervalMethod  # and so under no output rules, and with any root
        may_be_quick = is_plain and (problem.objective.only_counts or settings.max_depth is None)
        return make(
            problem,
            shape,
            _core.SubsetStore(settings.cache_bytes),
            workers,
            partial(head_start, problem, shape, settings.n_threads),
            saved=saved,
            starts_cold=is_brief or bool(opener and opener.inherited and shape.depth == 3),
            tries_quick_proof=may_be_quick or (is_brief and settings.n_threads == 1 and not opener),
            open_root=opener or open_frontier,
        )

    def search(
        self,
        problem: TreeProblem[Fitted],
        method: Method[Any],
        checkpoint: Checkpoint | None = None,
    ) -> Outcome[Fitted]:
        with progress_display() if self.settings.verbose else nullcontext() as listener:
            coordinator = Coordinator(
                problem,
                method,
                self.limits,
                started=self.started,
                listener=listener,
                checkpoint=checkpoint,
                ctrl_c=self.ctrl_c,
            )
            return coordinator.run(self.keep)


def _under_rules(
    data: RuledSet, min_leaf: int, run: _Run
) -> tuple[SquaredErrorProblem, Callable[..., IntervalMethod]]:
    settings, feasible = run.settings, data.rules.feasible_set(effort="proof")

    def prepare() -> SquaredErrorProblem:
        cost, n_threads = settings.complexity_cost, settings.n_threads
        return SquaredErrorProblem(data, cost, min_leaf, feasible, n_threads, run.ends_at)

    # An allowed point is known by now, so Ctrl-C can leave a tree.
    problem = despite_ctrl_c(prepare, run.ctrl_c.stop)
    greedy = greedy_start(problem, data, settings, run.ends_at, run.ctrl_c.stop)
    assert problem.rules
    return problem, partial(RuledMethod, problem.rules, greedy, run.ends_at)


def announce_stop(outcome: Outcome[Any], settings: Settings) -> None:
    """To be called from `fit`, once the tree is on the estimator."""
    if outcome.interrupted:
        raise KeyboardInterrupt
    if n_jobs := outcome.result.statistics.get("local_jobs"):
        warn_of_local_jobs(n_jobs)
    gap = f"a gap of {100 * outcome.result.gap:.3g}%, so the tree is not proven optimal"
    if outcome.result.status == "time_limit":
        smaller = "lower the depth" if settings.max_depth else "ask for a smaller tree"
        message = (
            f"The time limit of {settings.time_limit:g} s ended the search with {gap}. "
            f"Raise the limit or {smaller} for a proof."
        )
    elif outcome.result.status == "iteration_limit" and "passes" in outcome.result.statistics:
        message = (
            f"The subtrees that could meet the requirements did not fit into cache_size, or differ "
            f"by less than rounding. That leaves {gap}. A larger cache or a smaller tree may help."
        )
    elif outcome.result.status == "iteration_limit" and settings.constraints:
        message = (
            f"Under these rules, some leaves' best predictions could not be proven. That leaves "
            f"{gap}. Bounds on the whole numbers, or fewer cases, may help."
        )
    elif outcome.result.status == "iteration_limit":
        message = f"SCIP's tolerances were too coarse for this table. That leaves {gap}."
    elif outcome.result.gap > settings.max_gap:
        message = (
            f"The weights or costs are so uneven that the search cannot see the smallest. That "
            f"leaves {gap}. Bring the largest closer to the others for a proof."
        )
    else:
        return
    warn(message, ConvergenceWarning)
