"""The step from a leaf's values to a row's prediction, as formulas that an export can write out.

Besides the arithmetic of rules, they use the signs "leaf" (a target's value in the leaf), "abs",
"max", "min", "floor", "ceil", "where", "and", "or" and the comparisons. A format that has loops
also gets "nearest", which is `row_functions.nearest`, with "list" and "item".
"""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain, combinations, islice, product
from typing import NamedTuple, TypeGuard

import numpy as np

from certree.constraints.bound_rules import LEAST_EXPOSURE, MOST_EXPOSURE
from certree.constraints.conditions import AnyOf, Cap, Linear, Whole
from certree.constraints.formulas import Amount, Formula, apply, column, plain
from certree.constraints.leaf_conditions import as_system, is_plain_equality, is_plain_linear
from certree.constraints.predictions import step_of
from certree.constraints.row_cases import WHOLE_SLACK
from certree.constraints.row_conditions import LARGEST, Parsed, RowCap, RowLinear, RowTest
from certree.model.predictor import Predictor, Values

_MOST_CASES, _MOST_LINKED_TARGETS = 16, 100
_ZERO, _HALF, _SLACK = Decimal(0), Decimal("0.5"), Decimal(repr(WHOLE_SLACK))
_NO_LIMIT = Decimal("1e300")  # as SQL has no infinity


class RowFormulas(NamedTuple):
    is_allowed: Amount | None  # whether the row has a prediction; None if every row does
    outputs: list[Amount]  # by target


class _Point(NamedTuple):
    """The nearest point of a set, which exists in a row that passes the tests."""

    tests: list[Amount]
    values: dict[int, Amount]  # by target


class _NeedsSolverError(Exception):
    pass


def row_formulas(predictor: Predictor, name: str, *, has_loops: bool = False) -> RowFormulas | None:
    """None if the leaves' outputs are the predictions. `name` is the format's, for a refusal."""
    if not isinstance(predictor, Values) or (step := step_of(predictor)).is_idle:
        return None
    rules, exposure = step.rules, predictor.exposure
    values: dict[int, Amount] = {at: Formula("leaf", (at,)) for at in range(rules.n_targets)}
    tests = [_is_number(column(place)) for place in rules.row_columns if place != exposure]
    if exposure is not None:
        values = {target: value * column(exposure) for target, value in values.items()}
        least, most = map(_amount, (LEAST_EXPOSURE, MOST_EXPOSURE))
        tests += [apply("<=", least, column(exposure)), apply("<=", column(exposure), most)]
    # A product keeps its sign however it is rounded, but a forest's mean may not.
    bounds = [one for one in step.bounds if predictor.is_forest or isinstance(one, RowLinear)]
    for conditions, named in [*step.open_groups, (bounds, [])]:
        targets = sorted({variable for one in conditions for variable in one.variables})
        try:
            if named and (len(targets) > _MOST_LINKED_TARGETS or not set(targets) <= values.keys()):
                raise _NeedsSolverError
            start = {target: values[target] for target in targets}
            point = _best_of([_nearest(one, start, has_loops) for one in _cases(conditions)], start)
        except _NeedsSolverError:
            raise ValueError(
                f"{name} cannot express how each prediction is moved to obey {rules.named(named)}, "
                "as that takes a solver; deploy the saved model"
            ) from None
        tests, values = tests + point.tests, values | point.values
    return RowFormulas(_all(list(dict.fromkeys(tests))), list(values.values()))


def refuse_row_step(predictor: Predictor, name: str) -> None:
    """For a format whose answers are the leaves' own outputs, or their mean."""
    if not isinstance(predictor, Values) or (step := step_of(predictor)).is_idle:
        return
    if predictor.exposure is not None:
        what = f"multiply by the exposure {predictor.columns.name_of(predictor.exposure)!r}"
    else:
        what = f"move each prediction to obey {step.rules.named(step.open_groups[0][1])}"
    raise ValueError(f"{name} cannot {what}; try another export, or deploy the saved model")


def _cases(conditions: Sequence[Parsed]) -> list[list[Parsed]]:
    """Lists of conditions without `or` or a cap, of which one must hold."""

    def ways(one: Parsed) -> Iterator[list[Parsed]]:
        if isinstance(one, RowCap):
            raise _NeedsSolverError
        if isinstance(one, AnyOf):
            yield from chain.from_iterable(map(_cases, one.alternatives))
        elif isinstance(one, Cap):
            for kept in combinations(one.variables, one.most):
                yield [Linear((v,), (1.0,), 0, 0, 1) for v in one.variables if v not in kept]
        else:
            yield [one]

    each = [list(islice(ways(one), _MOST_CASES + 1)) for one in conditions]
    if math.prod(map(len, each)) > _MOST_CASES:
        raise _NeedsSolverError
    return [list(chain(*parts)) for parts in product(*each)]


def _best_of(points: list[_Point], start: dict[int, Amount]) -> _Point:
    """The first of the nearest."""
    if len(points) == 1:
        return points[0]

    def distance(point: _Point) -> Amount:
        moves = [point.values[at] - start[at] for at in start if point.values[at] is not start[at]]
        squares = _joined("+", [move * move for move in moves] or [_ZERO])
        return _where(_all(point.tests), squares, _NO_LIMIT)

    # A case that moves nothing wins wherever it holds.
    points = sorted(points, key=lambda point: point.values != start)
    distances, values = list(map(distance, points)), points[-1].values
    for at in reversed(range(len(points) - 1)):
        wins = _all(points[at].tests)
        if points[at].values != start:
            wins = apply("<=", distances[at], _joined("min", distances[at + 1 :]))
        values = {v: _where(wins, points[at].values[v], later) for v, later in values.items()}
    holds = [_all(point.tests) for point in points]
    return _Point([] if None in holds else [_joined("or", list(filter(None, holds)))], values)


class _Range(NamedTuple):
    lows: list[Amount]
    highs: list[Amount]

    def ends(self, is_whole: bool) -> tuple[Amount, Amount]:
        lows, highs = self
        if is_whole:
            lows = [
                apply("ceil", x - _SLACK) if _varies(x) else Decimal(math.ceil(plain(x)))
                for x in lows
            ]
            highs = [
                apply("floor", x + _SLACK) if _varies(x) else Decimal(math.floor(plain(x)))
                for x in highs
            ]
        return _joined("max", lows or [-_NO_LIMIT]), _joined("min", highs or [_NO_LIMIT])

    def clip(self, value: Amount, is_whole: bool, tests: list[Amount]) -> Amount:
        low, high = self.ends(is_whole)
        if low == high:
            return low
        if self.lows and self.highs and (_varies(low) or _varies(high) or plain(low) > plain(high)):
            tests.append(apply("<=", low, high))
        value = apply("max", value, low) if self.lows else value
        value = apply("min", value, high) if self.highs else value
        return apply("ceil", value - _HALF) if is_whole else value


def _nearest(conditions: list[Parsed], start: dict[int, Amount], has_loops: bool) -> _Point:
    tests: list[Amount] = []
    whole = {v for one in conditions if isinstance(one, Whole) for v in one.variables}
    bounds = {target: _Range([], []) for target in start}
    rows: dict[tuple[tuple[int, ...], tuple[Amount, ...]], _Range] = {}
    for one in conditions:
        if isinstance(one, RowTest | RowLinear):
            tests += [_is_number(x) for x in one.amounts if _varies(x) and x.depth]
        if isinstance(one, RowTest):
            tests.append(apply(one.sign, one.left, one.right))
        elif isinstance(one, RowLinear) and len(one.variables) == 1 and not is_plain_linear(one):
            _divide_into(bounds[one.variables[0]], one, tests)
        elif isinstance(one, Linear | RowLinear):
            key = one.variables, tuple(map(_amount, one.coefficients))
            own = rows.setdefault(key, _Range([], [])) if key[0][1:] else bounds[key[0][0]]
            for ends, end in zip(own, (one.low, one.high), strict=True):
                ends += [] if end in {None, math.inf, -math.inf} else [_amount(end)]

    linked = sorted({variable for variables, _ in rows for variable in variables})
    values = {
        at: bounds[at].clip(start[at], at in whole, tests) for at in start if at not in linked
    }
    sums = [one for one in conditions if isinstance(one, Linear | RowLinear) and one.variables[1:]]
    is_free = not any(at in whole or any(bounds[at]) for at in linked)
    if not rows:
        return _Point(tests, values)
    if is_free and len(rows) > 1 and all(map(is_plain_equality, sums)):
        return _Point(tests, values | _onto_equalities(sums, linked, start))
    if len(rows) > 1:
        raise _NeedsSolverError
    [((_, row), limits)] = rows.items()
    if is_free and not any(map(_varies, row)):
        total = _joined("+", [size * start[at] for size, at in zip(row, linked, strict=True)])
        shift = (limits.clip(total, False, tests) - total) / _amount(
            sum(plain(size) ** 2 for size in row)
        )
        return _Point(
            tests,
            values | {at: start[at] + size * shift for size, at in zip(row, linked, strict=True)},
        )
    is_whole = bool(whole.intersection(linked))
    if not has_loops or (is_whole and not (whole >= set(linked) and set(row) <= {1, -1})):
        raise _NeedsSolverError
    lower, upper = zip(*(bounds[at].ends(is_whole) for at in linked), strict=True)
    lists = (apply("list", *one) for one in ([start[at] for at in linked], lower, upper, row))
    point = apply("nearest", *lists, *limits.ends(is_whole), Decimal(is_whole))
    items = {at: apply("item", point, Decimal(place)) for place, at in enumerate(linked)}
    return _Point([*tests, apply("==", items[linked[0]], items[linked[0]])], values | items)


def _divide_into(bounds: _Range, condition: RowLinear, tests: list[Amount]) -> None:
    """For c * p <= limit, or equal to it, where c has another sign in some rows."""
    [size], limit, is_equality = condition.coefficients, condition.limit, condition.low is not None
    tests.append(
        apply("or", apply("!=", size, _ZERO), apply("==" if is_equality else "<=", _ZERO, limit))
    )
    sign = "!=" if is_equality else "<"
    bounds.lows.append(_where(apply(sign, size, _ZERO), limit / size, -_NO_LIMIT))
    bounds.highs.append(_where(apply(sign, _ZERO, size), limit / size, _NO_LIMIT))


def _onto_equalities(
    equalities: list[Linear | RowLinear], targets: list[int], start: dict[int, Amount]
) -> dict[int, Amount]:
    """v + pinv(A) (b - A v)."""
    matrix, inverse, totals = as_system(equalities, max(targets) + 1)
    if np.linalg.matrix_rank(matrix) < len(matrix):  # A row's totals could then disagree.
        raise _NeedsSolverError

    def times(row: Sequence[float], amounts: dict[int, Amount]) -> Amount:
        terms = [_amount(row[at]) * one for at, one in amounts.items() if row[at]]
        return _joined("+", terms or [_ZERO])

    own = {at: start[at] for at in targets}
    gaps = {at: total - times(matrix[at], own) for at, total in enumerate(totals)}
    return {at: start[at] + times(inverse[at], gaps) for at in targets}


def _varies(amount: Amount) -> TypeGuard[Formula]:
    return isinstance(amount, Formula)


def _amount(number: Amount | float) -> Amount:
    return number if isinstance(number, Formula | Decimal) else Decimal(repr(float(number)))


def _is_number(amount: Amount) -> Amount:
    return apply("<=", apply("abs", amount), LARGEST)


def _where(test: Amount | None, value: Amount, otherwise: Amount) -> Amount:
    return value if test is None else apply("where", test, value, otherwise)


def _all(tests: list[Amount]) -> Amount | None:
    return _joined("and", tests) if tests else None


def _joined(sign: str, parts: list[Amount]) -> Amount:
    """In halves, so that a long list makes a shallow formula."""
    if len(parts) == 1:
        return parts[0]
    middle = (len(parts) + 1) // 2
    return apply(sign, _joined(sign, parts[:middle]), _joined(sign, parts[middle:]))
