"""Rules that have been matched to the targets and the columns of a data set."""

import math
import time
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree.constraints.branching import Effort
from certree.constraints.conditions import Condition, Floats, Linear, not_negative, violation_of
from certree.constraints.deadline import Deadline, Stopped
from certree.constraints.feasible_set import TOLERANCE, FeasibleSet
from certree.constraints.goals import Means
from certree.constraints.leaf_conditions import Division, divided, through_zero
from certree.constraints.names import Names
from certree.constraints.parser import parse_rules, quoted
from certree.constraints.row_cases import Known, cases_of
from certree.constraints.row_conditions import LARGEST, Parsed, RowLinear, RowTest, columns_in
from certree.errors import RowError, SolverError
from certree.model.columns import Columns

# These keep a weight times the square of an exposure, or of a prediction, within float64.
LEAST_EXPOSURE, MOST_EXPOSURE = 1e-40, 1e40
_MOST_CELLS_NAMED = 5


class Features(NamedTuple):
    """What the rules must know of X, and of the fit."""

    columns: Columns
    exposure: int | None = None
    keeps_signs: bool = False  # whether the loss allows no negative target or prediction


class BoundRules:
    """A `feasible_set` is what the leaves must obey. `RowStep` does the rest for each row."""

    def __init__(
        self,
        texts: Sequence[str],
        n_targets: int,
        names: Sequence[str] | None,
        n_variables: int | None,
        features: Features | None = None,
    ) -> None:
        self.texts, self.names, self.n_variables, self.features = (
            texts,
            names,
            n_variables,
            features,
        )
        self.n_targets, self.n_helpers = n_targets, (n_variables or n_targets) - n_targets
        columns = features.columns if features else None
        self.exposure = features.exposure if features else None
        self.keeps_signs = bool(features and features.keeps_signs)
        self._by_rule = parse_rules(texts, Names(n_targets, names, self.n_helpers, columns))
        # The columns that every row must have, each with the first rule that names it.
        self._needed: dict[int, str | None] = {}
        for text, conditions in zip(texts, self._by_rule, strict=True):
            self._needed = dict.fromkeys(columns_in(conditions), text) | self._needed
        if self.exposure is not None:
            self._needed.setdefault(self.exposure, None)
        # A leaf's value that obeys the rules, once `check_satisfiable` has found one.
        self.allowed_point: Floats | None = None

    @property
    def row_columns(self) -> list[int]:
        """The places of the exposure, and of the columns that the rules name."""
        return sorted(self._needed)

    @cached_property
    def division(self) -> Division:
        size, has_helpers = self.n_targets + self.n_helpers, self.n_helpers > 0
        kinds = {"has_helpers": has_helpers, "takes_offsets": not self.keeps_signs}
        return divided(self._by_rule, size, self.exposure, **kinds)

    @cached_property
    def _for_leaves(self) -> Sequence[Sequence[Any]]:
        if not self._needed:
            return self._by_rule
        pairs = zip(self.division.scaled, self.division.equalities, strict=True)
        return [(*scaled, *map(through_zero, equalities)) for scaled, equalities in pairs]

    def feasible_set(
        self,
        criterion: str = "squared_error",
        rules: Iterable[int] | None = None,
        effort: Effort = "best",
    ) -> FeasibleSet:
        chosen = self._for_leaves if rules is None else [self._for_leaves[rule] for rule in rules]
        return FeasibleSet(_joined(chosen), self.n_targets, self.n_helpers, criterion, effort)

    def kept_by_leaves(self) -> FeasibleSet:
        """What a finished model's leaves obey. They have their mean offsets back by then."""
        by_rule = self.division.scaled if self._needed else self._by_rule
        return FeasibleSet(_joined(by_rule), self.n_targets, self.n_helpers)

    @property
    def allowed_range(self) -> tuple[float, float]:
        """The plain bounds on the first target."""
        region = self.feasible_set().as_one_region()
        return float(region.lower[0]), float(region.upper[0])

    def first_non_convex(self) -> str | None:
        """The first rule that the mean of two allowed predictions may break."""
        pairs = zip(self.texts, self._by_rule, strict=True)
        kinds = Linear, RowLinear, RowTest
        return next(
            (text for text, own in pairs if not all(isinstance(c, kinds) for c in own)), None
        )

    def known(self, values: NDArray[np.floating[Any]]) -> Known:
        """The rows' values in `row_columns`, once they are checked."""
        return self.checked({at: np.array(values[:, at], np.float64) for at in self.row_columns})

    def checked(self, known: Known) -> Known:
        """Raises `RowError` at the first value that is of no use."""
        faults = []
        for place, own in known.items():
            is_usable = abs(own) <= float(LARGEST)
            if place == self.exposure:
                is_usable = (own >= LEAST_EXPOSURE) & (own <= MOST_EXPOSURE)
            if not is_usable.all():
                faults.append((int(is_usable.argmin()), place))
        if faults:
            row, place = min(faults)
            raise self._unusable(row, place, float(known[place][row]))
        return known

    def _unusable(self, row: int, place: int, value: float) -> RowError:
        assert self.features
        name, rule = self.features.columns.name_of(place), self._needed[place]
        state = (
            "missing" if math.isnan(value) else "infinite" if math.isinf(value) else f"{value:g}"
        )
        if rule is None or (place == self.exposure and math.isfinite(value)):
            size = f" from {LEAST_EXPOSURE} to {MOST_EXPOSURE}" if 0 < value < math.inf else ""
            return RowError(
                row, f"{name!r} is {state}, but an exposure must be a positive number{size}"
            )
        size = f" of at most {LARGEST:g} in size" if math.isfinite(value) else ""
        return RowError(
            row, f"{name!r} is {state}, but the rule {quoted(rule)} needs a number{size}"
        )

    def violation(self, points: Floats, known: Known) -> Floats:
        """Of the rules as they are typed, in whole predictions. Infinite where they cannot hold."""
        measure = self._moves if self.n_helpers else violation_of
        return _by_case(_joined(self._by_rule), points, known, measure)

    def _moves(self, conditions: Sequence[Condition], points: Floats) -> Floats:
        feasible = FeasibleSet(conditions, self.n_targets, self.n_helpers)
        moves = abs(feasible.search(Means("squared_error", points)) - points).max(axis=1)
        moves[moves <= TOLERANCE / 1000 * abs(points).max(axis=1)] = 0  # the solver's own noise
        return np.where(np.isnan(moves), np.inf, moves)

    def obeyed_by(self, points: Floats, scale: float) -> NDArray[np.bool_]:
        """Tests values for leaves with the tolerance of predictions. `scale` is the largest."""
        if self.n_helpers:
            return np.asarray(self._moves(_joined(self._for_leaves), points) == 0)
        return self.feasible_set().plainly_contains(points, TOLERANCE * scale)

    def rows_breaking(self, points: Floats, known: Known) -> NDArray[np.int64] | None:
        """Counts the rows that break each rule. None with helpers, as the rules then interlock."""
        if self.n_helpers:
            return None
        measure = partial(violation_of, slack=TOLERANCE * abs(points).max())
        counts = [np.count_nonzero(_by_case(one, points, known, measure)) for one in self._by_rule]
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
        return self.named(self._clashing(lambda rules: self._any_point(goal, rules) is None))

    def why_impossible(self, known: Known) -> str:
        """For one row, which has no allowed prediction."""
        assert self.features
        goal = Means("squared_error", np.zeros((1, self.n_targets)))
        signs = not_negative(range(self.n_targets)) if self.keeps_signs else []

        def allow_nothing(rules: list[int]) -> bool:
            [(_, own)] = cases_of([*_joined(self._by_rule[rule] for rule in rules), *signs], known)
            if own is None:
                return True
            feasible = FeasibleSet(own, self.n_targets, self.n_helpers, effort="any")
            return bool(np.isnan(feasible.search(goal)).any())

        rules = self._clashing(allow_nothing)
        places = columns_in(_joined(self._by_rule[rule] for rule in rules))
        cells = [f"{self.features.columns.name_of(at)!r} is {known[at][0]:.15g}" for at in places]
        where = f", as {' and '.join(cells[:_MOST_CELLS_NAMED])}" if cells else ""
        return (
            f"no prediction{' of 0 or more' if signs else ''} can obey {self.named(rules)}{where}"
        )

    def _clashing(self, allow_nothing: Callable[[list[int]], bool]) -> list[int]:
        """A minimal set of rules that together allow no point, given that all of them do."""

        def clashes(rules: list[int]) -> bool:
            try:
                return allow_nothing(rules)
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
        return sorted(clashing)

    def named(self, rules: list[int]) -> str:
        named = [quoted(self.texts[rule]) for rule in rules]
        if len(named) == 1:
            return f"the rule {named[0]}"
        return f"the rules {', '.join(named[:-1])} and {named[-1]} together"


def _joined(by_rule: Iterable[Sequence[Any]]) -> list[Any]:
    return [condition for conditions in by_rule for condition in conditions]


def _by_case(
    conditions: Sequence[Parsed],
    points: Floats,
    known: Known,
    measure: Callable[[list[Condition], Floats], Floats],
) -> Floats:
    found = np.full(len(points), np.inf)
    for rows, own in cases_of(conditions, known) if len(points) else ():
        if own is not None:
            found[rows] = measure(own, points[rows])
    return found
