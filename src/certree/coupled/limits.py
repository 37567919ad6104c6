"""Requirements as limits on sums over the rows that a tree predicts positive.

A row's *cell* is its group and its true class. A tree's *usage* has an entry for each limit: the
sum, over its positive rows, of the row's weight times its cell's slope for that limit.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from certree.model.requirements import RATIOS, TOLERANCE, Confusion, Requirement

Floats = NDArray[np.float64]

# Each pair of groups is a limit of its own.
MAX_GROUPS = 16
# The core counts usage in whole numbers, at this many to 1. Its limits stay within 64 bits.
_SCALE, _NO_LIMIT, _ONE_SIDED = 2.0**60, 2**62, -1
# Precision is a ratio to a weight that may be small, so its linear form is given less room.
_PRECISION_TOLERANCE = 1e-15
_HAVE_MARGIN = {"recall", "specificity", "positive_rate"}
_ROWS_MEASURED = {"recall": "of the positive class", "specificity": "of the negative class"}


@dataclass(frozen=True)
class Cells:
    of_row: NDArray[np.intp]  # twice the group's number, plus 1 for the positive class
    weights: Floats  # by row; they sum to 1
    group_names: Sequence[Any]

    def totals(self, parts: NDArray[Any] | int = 0, n_parts: int = 1) -> Floats:
        """The weights by part, group and class. `parts` has each row's part."""
        n_cells = 2 * len(self.group_names)
        totals = np.bincount(parts * n_cells + self.of_row, self.weights, n_parts * n_cells)
        return np.asarray(totals, dtype=np.float64).reshape(n_parts, -1, 2)

    def confusion(self, is_predicted: NDArray[np.bool_]) -> Confusion:
        return np.moveaxis(self.totals(is_predicted, 2), 0, -1)


class _Limit(NamedTuple):
    slopes: Floats  # by group and class
    low: float
    high: float


class Limits:
    def __init__(
        self, requirements: Sequence[Requirement], cells: Cells, confidence: float | None = None
    ) -> None:
        self._cells, self._totals = cells, cells.totals()[0]
        for requirement in requirements:
            self._check(requirement)
        self.requirements = [self._with_margin(one, confidence) for one in requirements]
        # Limits on one sum are joined. The core compares subtrees best on its last limit.
        joined: dict[bytes, _Limit] = {}
        for requirement in sorted(self.requirements, key=lambda one: one.is_gap):
            for slopes, low, high in self._linear_forms(requirement):
                held = joined.get(key := slopes.tobytes(), _Limit(slopes, low, high))
                joined[key] = _Limit(slopes, max(low, held.low), min(high, held.high))
        limits = [
            _Limit(-one.slopes, -math.inf, -one.low) if one.high == math.inf else one
            for one in joined.values()
        ]
        self.count = len(limits)
        self.slopes = np.reshape([one.slopes for one in limits], (self.count, self._totals.size)).T
        self.low, self.high = np.reshape([one[1:] for one in limits], (self.count, 2)).T

    def are_met_by(self, confusion: Confusion) -> bool:
        return all(one.is_met_by(one.value_at(confusion)) for one in self.requirements)

    def for_core(self, merged: NDArray[np.int64], n_merged: int) -> dict[str, Any]:
        """The arguments of `_core.search_coupled`. `merged` has each row's line in its table."""
        cells, n_cells = self._cells, self._totals.size
        rounding = len(cells.weights)  # each row's usage is rounded to a whole number
        low = np.clip(self.low * _SCALE, -_NO_LIMIT, _NO_LIMIT).astype(np.int64) - rounding
        high = np.clip(self.high * _SCALE, -_NO_LIMIT, _NO_LIMIT).astype(np.int64) + rounding
        is_one_sided = self.low == -math.inf
        window = np.where(is_one_sided, _ONE_SIDED, np.maximum(high - low, 0))
        floor = np.where(is_one_sided & (self.slopes <= 0).all(axis=0), high, -_NO_LIMIT)
        limits, slopes = [np.column_stack([low, high, window, floor])], [self.slopes]
        # A gap in precision is not linear. The core gets each group's true and all its positives.
        gaps = [one.limit for one in self.requirements if one.is_gap and one.measure == "precision"]
        if gaps:
            slopes.append(np.kron(np.eye(n_cells // 2), [[0, 1], [1, 1]]))
            limits.append(np.tile([-_NO_LIMIT, _NO_LIMIT, 0, -_NO_LIMIT], (n_cells, 1)))
        by_cell = np.hstack(slopes) * _SCALE
        usage = np.zeros((n_merged, by_cell.shape[1]), dtype=np.int64)
        for sums, own in zip(usage.T, by_cell.T, strict=True):
            np.add.at(sums, merged, np.rint(own[cells.of_row] * cells.weights).astype(np.int64))
        ratio_gap = self.count, min(gaps, default=1) + TOLERANCE
        return {"usage": usage, "limits": np.vstack(limits), "ratio_gap": ratio_gap}

    def _check(self, requirement: Requirement) -> None:
        names, start = self._cells.group_names, f"the requirement {requirement.text!r}"
        if requirement.is_gap and not 2 <= len(names) <= MAX_GROUPS:
            raise ValueError(
                f"{start} needs from 2 to {MAX_GROUPS} groups, but the sensitive features make "
                f"{len(names):,}"
            )
        wholes = self._totals @ np.array(RATIOS[requirement.measure][1])[:, 1]
        if requirement.is_gap and not wholes.all():
            rows = _ROWS_MEASURED[requirement.measure]
            name = names[wholes.argmin()]
            raise ValueError(f"{start} is undefined, as the group {name!r} has no rows {rows}")

    def _with_margin(self, requirement: Requirement, confidence: float | None) -> Requirement:
        """The Wilson bound of a rate from n rows is t where the rate lies z standard errors,
        sqrt(t (1 - t) / n), from t. Weighted rows count as Kish's effective number."""
        if confidence is None or requirement.is_gap or requirement.measure not in _HAVE_MARGIN:
            return requirement
        cells, limit = self._cells, requirement.limit
        weights = cells.weights * np.array(RATIOS[requirement.measure][1])[cells.of_row % 2, 1]
        weights = weights / weights.max()
        n_rows = weights.sum() ** 2 / (weights**2).sum()
        sign, z = 1 if requirement.is_minimum else -1, float(ndtri(confidence))
        needed = limit + sign * z * math.sqrt(limit * (1 - limit) / n_rows)
        # Even a rate of 1 has a bound of only n / (n + z^2), and likewise for a rate of 0.
        if (limit if requirement.is_minimum else 1 - limit) > n_rows / (n_rows + z * z):
            raise ValueError(
                f"no tree can meet {requirement.text!r} with requirement_confidence={confidence:g}"
                f", as {n_rows:,.0f} rows are too few to show it"
            )
        return requirement._replace(limit=needed)

    def _linear_forms(self, requirement: Requirement) -> Iterator[_Limit]:
        _, measure, is_gap, is_minimum, limit = requirement
        part, whole = (np.array(cells, dtype=np.float64) for cells in RATIOS[measure])
        totals = self._totals

        def one_sided(by_class: Floats, limit: float, tolerance: float) -> _Limit:
            ends = (limit - tolerance, math.inf) if is_minimum else (-math.inf, limit + tolerance)
            return _Limit(np.broadcast_to(by_class, totals.shape), *ends)

        if measure == "precision":
            if not is_gap:
                yield one_sided((part - limit * whole)[:, 1], 0, _PRECISION_TOLERANCE)
            if is_minimum and limit > 0:
                # No positives at all pass that test, but have a precision of 0.
                lightest = self._cells.weights[self._cells.of_row % 2 == 1].min()
                yield one_sided(part[:, 1], lightest, lightest / 2)
            return
        # The other measures are a start, where no row is positive, plus a slope for each row.
        starts, wholes, slopes = totals @ part[:, 0], totals @ whole[:, 0], part[:, 1] - part[:, 0]
        if not is_gap:
            yield one_sided(slopes / wholes.sum(), limit - starts.sum() / wholes.sum(), TOLERANCE)
            return
        for pair in combinations(range(len(totals)), 2):
            signs = np.zeros(len(totals))
            signs[list(pair)] = 1, -1
            start, room = float(signs @ (starts / wholes)), limit + TOLERANCE
            yield _Limit(np.outer(signs / wholes, slopes), -room - start, room - start)
