"""The groups of targets that rules link, each of which can be solved apart from the others."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from certree.constraints.conditions import AnyOf, Cap, Condition, Whole
from certree.constraints.row_conditions import Parsed

_Kind = TypeVar("_Kind", bound=Parsed)


def group_numbers(conditions: Sequence[Parsed], n_targets: int) -> NDArray[np.intp]:
    """By target. One that is only bounded or whole has a negative number of its own."""
    group_of = -1 - np.arange(n_targets)
    for index, one in enumerate(conditions):
        links = len(one.variables) > 1 and not isinstance(one, Whole)
        if links or isinstance(one, AnyOf | Cap):
            group_of[np.isin(group_of, group_of[list(one.variables)])] = index
    return group_of


def linked_groups(
    conditions: Sequence[Condition], n_targets: int
) -> Iterator[tuple[list[int], list[Condition]]]:
    """Yields each group's targets and conditions. Those that nothing links form one group."""
    group_of = np.maximum(group_numbers(conditions, n_targets), -1)
    by_group: dict[int, list[Condition]] = {}
    for one in apart(conditions):
        by_group.setdefault(int(group_of[one.variables[0]]), []).append(one)
    for group, own in by_group.items():
        yield np.flatnonzero(group_of == group).tolist(), own


def apart(conditions: Sequence[_Kind]) -> Iterator[_Kind | Whole]:
    """With a `Whole` for each of the whole targets, as it does not link them."""
    for one in conditions:
        yield from [Whole((v,)) for v in one.variables] if isinstance(one, Whole) else [one]
