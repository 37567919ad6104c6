"""The groups of targets that rules link, each of which can be solved apart from the others."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from certree.constraints.conditions import AnyOf, Cap, Whole


def linked_groups(
    conditions: Sequence[Any], n_targets: int
) -> Iterator[tuple[list[int], list[Any]]]:
    """Yields each group of targets that conditions link, with those conditions. The targets that
    are only bounded or whole form one group."""
    parts = []
    for one in conditions:
        parts += [Whole((v,)) for v in one.variables] if isinstance(one, Whole) else [one]
    group_of = np.full(n_targets, -1)
    for index, one in enumerate(parts):
        if len(one.variables) > 1 or isinstance(one, AnyOf | Cap):
            joined = group_of[list(one.variables)]
            group_of[np.isin(group_of, joined[joined >= 0])] = index
            group_of[list(one.variables)] = index
    by_group: dict[int, list[Any]] = {}
    for one in parts:
        by_group.setdefault(int(group_of[one.variables[0]]), []).append(one)
    for group, own in by_group.items():
        yield np.flatnonzero(group_of == group).tolist(), own
