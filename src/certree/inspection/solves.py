"""The searches of one inspection, which share a ranked table, their bounds and a time limit."""

import math
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sklearn.base import clone

from certree._core import StopSignal
from certree.constraints.parser import quoted
from certree.errors import NoTreeError
from certree.estimators import parameters
from certree.estimators.fitting import Proven
from certree.estimators.inputs import new_features
from certree.export.wording import inert, listed
from certree.model.result import SearchResult
from certree.problems.coordinator import Outcome
from certree.problems.native_problem import MARGIN
from certree.problems.ruled_set import RuledSet
from certree.solve.automatic import automatic_numbers
from certree.solve.fit_pool import FitPool
from certree.solve.options import Settings
from certree.solve.searches import find_tree
from certree.solve.series import Bounds, Series

ColumnSet = frozenset[int]
# A search needs some time, however little of its share is left.
_LEAST_SECONDS = 1e-6


@dataclass(frozen=True)
class Solved:
    """What is known of the trees that do without some columns."""

    excluded: ColumnSet
    outcome: Outcome[Any] | None = None  # with the best of them so far
    bound: float = 0.0
    stop: str = "time_limit"  # why the bound is no higher
    cuts: Bounds | None = None

    @property
    def objective(self) -> float:
        return self.outcome.result.objective if self.outcome else math.inf

    @property
    def columns(self) -> ColumnSet:
        """Those that the best tree uses."""
        tree = self.outcome and self.outcome.tree
        return frozenset(tree.feature[tree.splits].tolist() if tree else ())

    def is_at_least(self, objective: float) -> bool:
        """Up to the margin that every proof has."""
        return self.bound >= objective * (1 - MARGIN)

    @property
    def status(self) -> str:
        if self.bound == math.inf:
            return "infeasible"
        return "optimal" if self.is_at_least(self.objective) else self.stop

    @property
    def lower_bound(self) -> float:
        return self.objective if self.status == "optimal" else self.bound

    def without(self, column: int) -> "Solved":
        """The bounds still hold, and so does the tree unless it uses that column."""
        outcome = self.outcome
        # The price of any requirements is against a free tree, which may have used it.
        if outcome and (column in self.columns or outcome.result.free_objective is not None):
            outcome = None
        return replace(self, excluded=self.excluded | {column}, outcome=outcome)


class Solves:
    def __init__(
        self, estimator: Any, X: Any, y: Any, sample_weight: Any, sensitive_features: Any
    ) -> None:
        self.started = time.perf_counter()
        estimator = getattr(estimator, "best_estimator_", estimator)
        if not isinstance(estimator, Proven):
            raise TypeError(
                "the estimator must be an OptimalTreeClassifier, an OptimalTreeRegressor, or one "
                f"of their CV forms once fitted; got {type(estimator).__name__}"
            )
        if hasattr(estimator, "result_"):  # A model is inspected on the columns that it knows.
            new_features(type(estimator), estimator.columns_, X)
        self._estimator, settings = clone(estimator), parameters.checked(estimator)
        self.data, self.groups = estimator._problem_of(
            X, y, sample_weight, sensitive_features, settings
        )
        if isinstance(self.data, RuledSet) and self.data.rules.row_columns:
            for rule in self.data.rules.division.left_out[:1]:
                raise ValueError(
                    f"trees cannot be compared under the rule {quoted(self.data.rules.texts[rule])}"
                    ", as it moves each row's prediction in a way that no search counts; leave it "
                    "out to compare them"
                )
        rows = self.data.without_weightless_rows()
        self.rows = replace(rows, ranks=rows.ranked(settings.n_threads))
        self._numbers = automatic_numbers(self.rows, settings)
        self.settings = replace(settings, **self._numbers)
        self.ends_at = self.started + settings.seconds
        self.ctrl_c = StopSignal()
        self._known: dict[ColumnSet, Solved] = {}

    @property
    def interrupted(self) -> bool:
        return self.ctrl_c.stopped

    def pool(self, n_fits: int) -> FitPool:
        return FitPool(self.settings, n_fits, self.ctrl_c)

    def share_of_time(self, share: float, ends_at: float | None = None) -> float:
        """When a step ends that gets this share of the time that is left."""
        now = time.perf_counter()
        return now + ((ends_at or self.ends_at) - now) * share

    def is_over(self, ends_at: float) -> bool:
        return self.interrupted or time.perf_counter() >= ends_at

    @property
    def stop(self) -> str:
        return "interrupted" if self.interrupted else "time_limit"

    def best(self, ends_at: float) -> Solved:
        """With all the columns. It has a tree, or else its search's error is raised."""
        if frozenset() not in self._known:
            start = Solved(frozenset())
            self._known[frozenset()] = self._searched(start, self.settings, ends_at, math.inf)
        return self._known[frozenset()]

    def known(self, start: Solved) -> Solved:
        return self._known.get(start.excluded, start)

    def solve_each(
        self, starts: Sequence[Solved], ends_at: float, cap: float | None = None
    ) -> list[Solved]:
        """Searches each until its bound reaches its best tree, or its share of the time is up.
        With a `cap` only the best of them all is wanted, and only if it is below that."""
        sets = list(map(self.known, starts))

        def ceiling() -> float:
            return math.inf if cap is None else min(cap, *(one.objective for one in sets))

        def is_open(one: Solved) -> bool:
            return not one.is_at_least(min(one.objective, ceiling()))

        def fit(place: int, n_left: int) -> None:
            own_end = self.share_of_time(pool.share_of_time(n_left), ends_at)
            sets[place] = self._solved(sets[place], pool.settings, own_end, ceiling())

        pool = self.pool(sum(map(is_open, sets)))
        places = (place for place in range(len(sets)) if is_open(sets[place]))
        list(pool.run(partial(fit, place, sum(map(is_open, sets[place:]))) for place in places))
        return sets

    def _solved(self, known: Solved, settings: Settings, ends_at: float, ceiling: float) -> Solved:
        try:
            is_over = self.is_over(ends_at)
            known = (
                replace(known, stop=self.stop)
                if is_over
                else self._searched(known, settings, ends_at, ceiling)
            )
        except NoTreeError as error:
            is_proven = error.status == "optimal"
            known = replace(known, bound=math.inf if is_proven else known.bound, stop=error.status)
        except KeyboardInterrupt:
            self.ctrl_c.stop()
            known = replace(known, stop=self.stop)
        self._known[known.excluded] = known
        return known

    def search(
        self, title: str, ends_at: float, rows: Any, settings: Settings, **more: Any
    ) -> Outcome[Any]:
        if self.settings.verbose:
            print(title, file=sys.stderr)
        started = time.perf_counter()
        seconds = max(ends_at - started, _LEAST_SECONDS)
        return find_tree(rows, replace(settings, time_limit=seconds), started, self.ctrl_c, **more)

    def model_of(self, solved: Solved) -> Any:
        """A fit with its parameters gives the same objective."""
        assert solved.outcome
        result: SearchResult = solved.outcome.result
        status: Any = solved.status
        result = replace(result, lower_bound=solved.lower_bound, status=status)
        model = clone(self._estimator).set_params(excluded_features=self._keys(solved) or None)
        return model._set_found(self.data, self._numbers, solved.outcome._replace(result=result))

    def names(self, columns: ColumnSet) -> list[str]:
        return [self.data.columns.name_of(place) for place in sorted(columns)]

    def _keys(self, solved: Solved) -> list[str | int]:
        own = self.names(solved.excluded) if self.data.columns.names else sorted(solved.excluded)
        return [*(self.settings.excluded_features or ()), *own]

    def _searched(
        self, known: Solved, settings: Settings, ends_at: float, ceiling: float
    ) -> Solved:
        # A tie with the ceiling is of no use, and would take a search to rule out.
        series = Series(known.cuts, min(ceiling, known.objective) * (1 - MARGIN / 2))
        names = listed(map(inert, self.names(known.excluded)))
        title = f"Without {names}:" if names else "With all the columns:"
        own = replace(settings, excluded_features=self._keys(known))
        outcome = self.search(title, ends_at, self.rows, own, groups=self.groups, series=series)
        result = outcome.result
        best = outcome if result.objective < known.objective else known.outcome
        bound = max(known.bound, result.lower_bound)
        stop = "gap_reached" if result.status == "optimal" else result.status
        return Solved(known.excluded, best, bound, stop, series.bounds())
