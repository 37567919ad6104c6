"""Which conditions a leaf can obey for all its rows at once, and which are left to each row.

A prediction is the leaf's value times the row's exposure, moved to the nearest point that the row
allows. A search can count that prediction's loss exactly under two kinds of condition:

- One that *scales* holds in every row if it holds for the leaf. Without an exposure, that is any
  that names no column. With one, it is any whose limits are multiples of the exposure.
- An equality with plain coefficients, A p = b, fixes the part of p that A sees: p = v + pinv(A) b
  for a leaf v with A v = 0. So the row's *offset* pinv(A) b is taken off its targets beforehand.

The search leaves out all other conditions.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple, TypeGuard

import numpy as np

from certree.constraints.conditions import AnyOf, Cap, Condition, Floats, Linear, Whole
from certree.constraints.formulas import Amount, as_power, plain
from certree.constraints.groups import apart, group_numbers
from certree.constraints.row_conditions import Parsed, RowLinear, linear_of

_RANK_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Group:
    """Some targets that conditions link, with those conditions."""

    conditions: list[Parsed]
    rules: list[int]  # that they come from
    for_leaves: list[Condition] | None  # the same per unit of exposure, if they all scale


class Division(NamedTuple):
    groups: list[Group]
    scaled: list[tuple[Condition, ...]]  # by rule, what the leaves obey, per unit of exposure
    equalities: list[tuple[Linear | RowLinear, ...]]  # by rule, those that give rows an offset
    left_out: list[int]  # the rules that have a condition which the search does not count


def divided(
    by_rule: Sequence[Sequence[Parsed]],
    n_variables: int,
    exposure: int | None,
    *,
    has_helpers: bool,
    takes_offsets: bool,
) -> Division:
    parts = [(rule, one) for rule, own in enumerate(by_rule) for one in apart(own)]
    numbers = group_numbers([one for _, one in parts], n_variables)
    by_group: dict[int | None, list[tuple[int, Parsed]]] = {}
    for rule, one in parts:
        key = None if not one.variables else 0 if has_helpers else int(numbers[one.variables[0]])
        by_group.setdefault(key, []).append((rule, one))

    groups, left_out = [], set()
    scaled: list[list[Condition]] = [[] for _ in by_rule]
    equalities: list[list[Linear | RowLinear]] = [[] for _ in by_rule]
    for key, members in by_group.items():
        conditions = [one for _, one in members]
        for_leaves = [_per_unit(one, exposure) for one in conditions]
        settled = None if None in for_leaves else list(filter(None, for_leaves))
        groups.append(Group(conditions, sorted({rule for rule, _ in members}), settled))
        if key is None:  # These tests can refuse a row, but move no prediction.
            continue
        pairs = zip(conditions, for_leaves, strict=True)
        has_offset = any(is_plain_equality(one) and not own for one, own in pairs)
        has_offset &= takes_offsets and not has_helpers
        for (rule, one), own in zip(members, for_leaves, strict=True):
            if has_offset and is_plain_equality(one):
                equalities[rule].append(one)
            elif own and not has_offset:
                scaled[rule].append(own)
            else:
                left_out.add(rule)
    return Division(groups, [*map(tuple, scaled)], [*map(tuple, equalities)], sorted(left_out))


def is_plain_linear(condition: Parsed) -> TypeGuard[Linear | RowLinear]:
    """Whether it is linear, and no coefficient names a column."""
    return isinstance(condition, Linear) or (
        isinstance(condition, RowLinear) and condition.has_plain_coefficients
    )


def is_plain_equality(condition: Parsed) -> TypeGuard[Linear | RowLinear]:
    return is_plain_linear(condition) and condition.low == condition.high


def through_zero(equality: Linear | RowLinear) -> Linear:
    return Linear(equality.variables, tuple(map(plain, equality.coefficients)), 0, 0, 1)


def as_system(
    equalities: Sequence[Linear | RowLinear], size: int
) -> tuple[Floats, Floats, list[Amount]]:
    """Returns A, pinv(A) and b."""
    matrix = np.zeros((len(equalities), size))
    for row, one in zip(matrix, equalities, strict=True):
        row[list(one.variables)] = through_zero(one).coefficients
    lengths = np.linalg.norm(matrix, axis=1)
    inverse = np.linalg.pinv(matrix / lengths[:, np.newaxis], rcond=_RANK_TOLERANCE) / lengths
    inverse[~matrix.any(axis=0)] = 0
    totals = [Decimal(one.low) if isinstance(one, Linear) else one.limit for one in equalities]
    return matrix, inverse, totals


def _per_unit(condition: Parsed, exposure: int | None) -> Condition | None:
    """The condition on a leaf's value that is the same as this one in every row, if any is."""
    match condition:
        case Cap():
            return condition
        case Whole():
            return condition if exposure is None else None
        case Linear(_, _, low, high):
            is_cone = {low, high} <= {-math.inf, 0, math.inf}
            return condition if exposure is None or is_cone else None
        case AnyOf(alternatives):
            each = [tuple(_per_unit(one, exposure) for one in own) for own in alternatives]
            return None if any(None in own for own in each) else AnyOf(tuple(each))
        case RowLinear(variables, _, low, high) if exposure is not None:
            powers = [as_power(one, exposure) for one in condition.amounts]
            if len(known := [one for one in powers if one]) < len(powers):
                return None
            *terms, (limit, degree) = known
            # Every term of the rule must hold the same power of the exposure. A target holds one.
            degrees = {own + 1 for _, own in terms} | ({degree} if limit else set())
            if len(degrees) > 1 or not all(value for value, _ in terms):
                return None
            sign = -1 if high is None else 1
            values: list[Amount] = [sign * value for value, _ in terms]
            scaled = linear_of([*zip(variables, values, strict=True)], sign * limit, low != high)
            assert isinstance(scaled, Linear)
            return scaled
    return None
