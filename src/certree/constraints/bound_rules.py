"""Rules that have been matched to the targets of a data set."""

import math
import time
from bisect import bisect_left
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from certree.constraints.branching import Effort
from certree.constraints.conditions import Floats, violation_of
from certree.constraints.deadline import Deadline, Stopped
from certree.constraints.feasible_set import TOLERANCE, FeasibleSet
from certree.constraints.goals import Means
from certree.constraints.parser import parse_rules, quoted
from certree.constraints.targets import Targets
from certree.errors import SolverError


class BoundRules:
    def __init__(
        self,
        texts: Sequence[str],
        n_targets: int,
        names: Sequence[str] | None,
        n_variables: int | None,
    ) -> None:
        self.texts, self.names, self.n_variables = texts, names, n_variables
        self.n_targets, self.n_helpers = n_targets, (n_variables or n_targets) - n_targets
        self._by_rule = parse_rules(texts, Targets(n_targets, names, self.n_helpers))
        # A prediction that obeys the rules, once `check_satisfiable` has found one.
        self.allowed_point: Floats | None = None

    def feasible_set(
        self,
        criterion: str = "squared_error",
        rules: Iterable[int] | None = None,
        effort: Effort = "best",
    ) -> FeasibleSet:
        chosen = self._by_rule if rules is None else [self._by_rule[rule] for rule in rules]
        conditions = [condition for rule in chosen for condition in rule]
        return FeasibleSet(conditions, self.n_targets, self.n_helpers, criterion, effort)

    @property
    def allowed_range(self) -> tuple[float, float]:
        """The plain bounds on the first target."""
        region = self.feasible_set().as_one_region()
        return float(region.lower[0]), float(region.upper[0])

    def violation(self, points: Floats) -> Floats:
        if not self.n_helpers:
            return violation_of([one for rule in self._by_rule for one in rule], points)
        if not len(points):
            return np.zeros(0)
        moves = abs(self.feasible_set().search(Means("squared_error", points)) - points).max(axis=1)
        moves[moves <= TOLERANCE / 1000 * abs(points).max(axis=1)] = 0  # the solver's own noise
        return np.where(np.isnan(moves), np.inf, moves)

    def obeyed_by(self, points: Floats, scale: float) -> NDArray[np.bool_]:
        """Tests the points with the tolerance of predictions. `scale` is the largest target."""
        if self.n_helpers:
            return np.asarray(self.violation(points) == 0)
        return self.feasible_set().plainly_contains(points, TOLERANCE * scale)

    def rows_breaking(self, points: Floats) -> NDArray[np.int64] | None:
        """Counts the rows that break each rule. None with helpers, as the rules then interlock."""
        if self.n_helpers:
            return None
        slack = TOLERANCE * abs(points).max()
        counts = [np.count_nonzero(violation_of(rule, points, slack)) for rule in self._by_rule]
        return np.array(counts, dtype=np.int64)

    def check_satisfiable(
        self, means: Floats, criterion: str, time_limit: float | None = None
    ) -> None:
        """Raises unless the means have an allowed point of finite loss; then every leaf has one."""
        goal = Means("squared_error", means[np.newaxis])
        with Deadline(time.perf_counter() + (time_limit or math.inf)).heeded():
            try:
                point = self._any_point(goal)
            except Stopped:
                raise SolverError(
                    f"the time limit of {time_limit:g} s ended the fit before any prediction was "
                    "found that obeys the rules"
                ) from None
            if point is None:
                raise ValueError(f"no prediction can obey {self._clash(goal)}")
        self.allowed_point = point
        goal = Means(criterion, goal.centres)
        if goal.loss.is_logarithmic and self._any_point(goal) is None:
            raise ValueError(
                f"under {self._clash(goal)}, some target must be predicted as zero or less though "
                "its training values are not all zero, so the "
                f"{goal.loss.wording(has_costs=False).removeprefix('mean ')} is infinite"
            )

    def _any_point(self, goal: Means, rules: list[int] | None = None) -> Floats | None:
        [point] = self.feasible_set(goal.criterion, rules, "any").search(goal)
        return None if np.isnan(point).any() else point

    def _clash(self, goal: Means) -> str:
        """Names a minimal set of rules that together allow no point, given that all of them do."""

        def clashes(rules: list[int]) -> bool:
            try:
                return self._any_point(goal, rules) is None
            except SolverError:  # these are not proven to clash, so more rules are named
                return False

        clashing: list[int] = []
        candidates = list(range(len(self.texts)))
        while candidates and not clashes(clashing):
            # The last rule of the shortest prefix that clashes must belong to the clash.
            last = bisect_left(
                candidates, True, key=lambda end: clashes([*clashing, *range(end + 1)])
            )
            clashing.append(candidates[min(last, len(candidates) - 1)])
            candidates = candidates[:last]
        named = [quoted(self.texts[rule]) for rule in sorted(clashing)]
        if len(named) == 1:
            return f"the rule {named[0]}"
        return f"the rules {', '.join(named[:-1])} and {named[-1]} together"
