"""Puts rows' own numbers into the conditions that name columns."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from certree.constraints.conditions import AnyOf, Cap, Condition, Floats, Linears, Whole
from certree.constraints.formulas import Amount, fold
from certree.constraints.row_conditions import (
    COMPARISONS,
    LARGEST,
    Parsed,
    RowCap,
    RowLinear,
    RowTest,
)

# By place in X, the values that some rows have in a column.
Known: TypeAlias = Mapping[int, Floats]
Rows: TypeAlias = NDArray[np.intp] | slice

# A limit on whole numbers that is this near to one is taken for it. So 0.29 * 100 allows 29.
WHOLE_SLACK = 1e-9
_ARITHMETIC: dict[str, Any] = {
    "number": np.float64,
    "negative": np.negative,
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
}


def computed(amount: Amount, known: Known) -> Any:
    """By row, or one number if the amount names no column. It may be NaN or infinite."""
    with np.errstate(all="ignore"):
        return fold(amount, _ARITHMETIC | {"column": known.__getitem__})


def of_rows(known: Known, rows: Rows) -> Known:
    return {place: values[rows] for place, values in known.items()}


def cases_of(
    conditions: Sequence[Parsed], known: Known
) -> Iterator[tuple[Rows, list[Condition] | None]]:
    """Divides the rows into cases, within which the conditions differ only in their numbers.

    Yields each case's rows and conditions, which are None if they plainly cannot hold.
    """
    pending: list[Rows] = [slice(None)]
    while pending:
        rows = pending.pop()
        try:
            yield rows, _Case(of_rows(known, rows)).all_of(conditions, frozenset())
        except _RowsDifferError as error:
            [kinds] = error.args
            numbers = np.arange(len(kinds)) if isinstance(rows, slice) else rows
            pending += [numbers[kinds == kind] for kind in np.unique(kinds)]


class _RowsDifferError(Exception):
    """The form of a condition depends on something, by row, that these rows do not share."""


def _shared(by_row: Any) -> Any:
    if by_row.min() != by_row.max():
        raise _RowsDifferError(by_row)
    return by_row.flat[0]


def _is_number(values: Any) -> bool:
    return bool(_shared(abs(values) <= float(LARGEST)))


def _snapped(limits: Any) -> Any:
    nearest = np.rint(limits)
    return np.where(abs(limits - nearest) <= WHOLE_SLACK, nearest, limits)[()]


class _Case:
    """Its methods give None for a condition that cannot hold. One that divides by zero, say, does
    not hold, though another alternative of an `or` still may."""

    def __init__(self, known: Known) -> None:
        self._known = known
        self._values: dict[tuple[Amount, bool], Any] = {}

    def _value(self, amount: Amount, is_on_whole: bool = False) -> Any:
        if (key := (amount, is_on_whole)) not in self._values:
            own = computed(amount, self._known)
            self._values[key] = (_snapped(own) if is_on_whole else own) if _is_number(own) else None
        return self._values[key]

    def all_of(self, conditions: Sequence[Parsed], whole: frozenset[int]) -> list[Condition] | None:
        whole = whole.union(*(one.variables for one in conditions if isinstance(one, Whole)))
        found: list[Condition] = []
        for condition in conditions:
            if (own := self._one(condition, whole)) is None:
                return None
            found += own
        return found

    def _one(self, condition: Parsed, whole: frozenset[int]) -> list[Condition] | None:
        match condition:
            case RowTest(left, sign, right):
                if (first := self._value(left)) is None or (second := self._value(right)) is None:
                    return None
                return [] if _shared(COMPARISONS[sign](first, second)) else None
            case RowCap(variables, limit, is_strict):
                if (values := self._value(limit, is_on_whole=True)) is None:
                    return None
                most = np.ceil(values) - 1 if is_strict else np.floor(values)
                if (count := int(_shared(most.clip(-1, len(variables))))) < 0:
                    return None
                return [Cap(variables, count)] if count < len(variables) else []
            case RowLinear(variables, coefficients, low, high) if condition.has_plain_coefficients:
                if (limits := self._value(condition.limit, whole.issuperset(variables))) is None:
                    return None
                ends = -np.inf if low is None else limits, np.inf if high is None else limits
                return [Linears(variables, np.array(coefficients, float), *ends, condition.factor)]
            case RowLinear():
                return self._scaled(condition, whole)
            case AnyOf(alternatives):
                possible = []
                for alternative in alternatives:
                    if (own := self.all_of(alternative, whole)) == []:
                        return []
                    possible += [] if own is None else [tuple(own)]
                if len(possible) > 1:
                    return [AnyOf(tuple(possible))]
                return list(possible[0]) if possible else None
        return [condition]

    def _scaled(self, condition: RowLinear, whole: frozenset[int]) -> list[Condition] | None:
        """For one whose coefficients name columns. Each row's are scaled as in `Linear`."""
        *values, limits = map(self._value, condition.amounts)
        if any(one is None for one in (*values, limits)):
            return None
        is_equality = condition.low is not None
        signs = [_shared(np.sign(one)) for one in values]
        if not (variables := tuple(compress(condition.variables, signs))):
            return [] if _shared(limits == 0 if is_equality else limits >= 0) else None
        terms, sign = (
            np.array(np.broadcast_arrays(*compress(values, signs))),
            next(filter(None, signs)),
        )
        factor = abs(terms).min(axis=0)
        with np.errstate(over="ignore"):
            terms, limits = terms / (sign * factor), limits / (sign * factor)
        if not (_is_number(abs(terms).max(axis=0)) and _is_number(limits)):
            return None
        limits = _snapped(limits) if whole.issuperset(variables) else limits
        low = limits if is_equality or sign < 0 else -np.inf
        high = limits if is_equality or sign > 0 else np.inf
        return [Linears(variables, terms.T, low, high, factor)]
