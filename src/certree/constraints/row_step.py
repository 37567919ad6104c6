"""From the leaves' values to each row's prediction: times its exposure, and then to the nearest
point that its own rules allow."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.constraints.bound_rules import BoundRules
from certree.constraints.conditions import Floats, Linear, not_negative
from certree.constraints.deadline import Stopped, check_deadline
from certree.constraints.feasible_set import FeasibleSet
from certree.constraints.goals import Means
from certree.constraints.leaf_conditions import Group, as_system, is_plain_linear
from certree.constraints.row_cases import Known, cases_of, computed, of_rows
from certree.constraints.row_conditions import Parsed
from certree.errors import RowError, SolverError

# Rows are projected in batches of about this many numbers, which stay in the processor's cache.
_BATCH_CELLS = 2**17
_LEAST_BATCH_ROWS = 1024


class RowStep:
    def __init__(self, rules: BoundRules, is_forest: bool = False) -> None:
        self.rules = rules
        groups = rules.division.groups
        # The conditions and rules of each group that a leaf's value, or a mean of some, may break.
        self.open_groups = [
            ([*one.conditions, *self._signs(one.conditions)], one.rules)
            for one in groups
            if not _is_settled(one, is_forest)
        ]
        # A product or a mean is rounded, and may pass any other bound by a hair.
        self.bounds: list[Parsed] = [
            one
            for group in groups
            if (is_forest or rules.exposure is not None) and _is_settled(group, is_forest)
            for one in group.conditions
            if is_plain_linear(one)
            and len(one.variables) == 1
            and one.variables[0] < rules.n_targets
        ]
        self._conditions = [*(one for own, _ in self.open_groups for one in own), *self.bounds]
        has_helpers = any(
            max(one.variables, default=0) >= rules.n_targets for one in self._conditions
        )
        self._n_helpers = rules.n_helpers if has_helpers else 0

    @property
    def is_idle(self) -> bool:
        """Whether it changes no output by more than its rounding."""
        return self.rules.exposure is None and not self.open_groups

    def predict(self, outputs: Floats, values: NDArray[np.floating[Any]]) -> Floats:
        """Turns the outputs of the rows' leaves into predictions, in place."""
        known = self.rules.known(values)
        if self.rules.exposure is not None:
            outputs *= known[self.rules.exposure][:, np.newaxis]
        self._project(outputs, known)
        return outputs

    def least_squares(self, points: Floats, values: NDArray[np.floating[Any]]) -> Floats:
        """By row, a proven lower bound on the point's squared distance from any prediction."""
        gaps = self._project(nearest := points.copy(), self.rules.known(values))
        return np.asarray(np.maximum(((nearest - points) ** 2).sum(axis=1) - gaps, 0))

    def offsets(self, values: NDArray[np.floating[Any]]) -> Floats:
        """By row and target, the part of any prediction that the row's equalities fix."""
        equalities = [one for own in self.rules.division.equalities for one in own]
        _, inverse, totals = as_system(equalities, self.rules.n_targets)
        known, by_row = self.rules.known(values), np.empty((len(values), len(totals)))
        for place, total in enumerate(totals):
            by_row[:, place] = computed(total, known)
        return by_row @ inverse.T

    def _signs(self, conditions: Sequence[Parsed]) -> list[Linear]:
        targets = {v for one in conditions for v in one.variables if v < self.rules.n_targets}
        return not_negative(sorted(targets)) if self.rules.keeps_signs else []

    def _project(self, points: Floats, known: Known) -> Floats:
        """In place. Returns how far each squared distance may be above the least."""
        gaps, is_left = np.zeros(len(points)), np.zeros(len(points), dtype=np.bool_)
        if not self._conditions:
            return gaps
        # The core solves a row in less time than it takes to look for an equal one.
        for rows, feasible in self._cases(known, len(points)):
            if feasible is None:
                points[rows] = np.nan
            elif feasible.direct_blocks is None:
                is_left[rows] = True
            else:
                points[rows] = feasible.search(_goal(points[rows]))
        if len(left := np.flatnonzero(is_left)):
            kinds = pd.DataFrame(np.column_stack([points[left], *of_rows(known, left).values()]))
            numbers = kinds.groupby(list(kinds), sort=False).ngroup().to_numpy()
            firsts = left[np.unique(numbers, return_index=True)[1]]
            self._solve(points, gaps, known, firsts)
            points[left], gaps[left] = points[firsts[numbers]], gaps[firsts[numbers]]
        if np.isnan(points.min(initial=0)):
            row = int(np.isnan(points).any(axis=1).argmax())
            raise RowError(row, self.rules.why_impossible(of_rows(known, np.array([row]))))
        return gaps

    def _solve(self, points: Floats, gaps: Floats, known: Known, chosen: NDArray[np.intp]) -> None:
        for places, feasible in self._cases(of_rows(known, chosen), len(chosen)):
            assert feasible
            rows = chosen[places]
            try:
                points[rows], gaps[rows] = feasible.search_with_gaps(_goal(points[rows]))
            except Stopped:
                raise
            except SolverError as error:
                if len(rows) == 1:
                    raise SolverError(f"in row {rows[0]} of X, counting from 0, {error}") from None
                for half in np.array_split(rows, 2):  # which finds the row
                    self._solve(points, gaps, known, half)

    def _cases(self, known: Known, n_rows: int) -> Iterator[tuple[Any, FeasibleSet | None]]:
        """Yields rows that can be solved together, with their set unless it is plainly empty."""
        n_targets = self.rules.n_targets
        size = max(_BATCH_CELLS // n_targets, _LEAST_BATCH_ROWS)
        for start in range(0, n_rows, size):
            check_deadline()
            batch = slice(start, start + size)
            for rows, own in cases_of(self._conditions, of_rows(known, batch)):
                feasible = None if own is None else FeasibleSet(own, n_targets, self._n_helpers)
                yield batch if isinstance(rows, slice) else start + rows, feasible


def _goal(points: Floats) -> Means:
    # With a few targets, NumPy is far quicker down a column than along a row.
    return Means("squared_error", np.asfortranarray(points))


def _is_settled(group: Group, is_forest: bool) -> bool:
    if group.for_leaves is None:
        return False
    return not is_forest or all(isinstance(one, Linear) for one in group.for_leaves)
