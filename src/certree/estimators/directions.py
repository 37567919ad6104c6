"""Puts `monotonic_cst` and `missing_as` on the columns, and refuses what cannot be monotone."""

from dataclasses import replace
from typing import Any

import numpy as np

from certree.constraints.bound_rules import BoundRules
from certree.constraints.parser import quoted
from certree.losses import VALUE_LOSSES
from certree.model.columns import Columns
from certree.solve.checks import refuse_any
from certree.solve.options import Settings
from certree.table.training_set import TrainingSet


def with_directions(columns: Columns, settings: Settings) -> Columns:
    signs = settings.monotonic_cst
    if isinstance(signs, list):
        if len(signs) != columns.count:
            raise ValueError(
                f"monotonic_cst has {len(signs):,} entries, but X has {columns.count:,} columns"
            )
        signs = dict(enumerate(signs))
    types = dict(columns.types)
    for place, sign in _by_place("monotonic_cst", signs, columns).items():
        types[place] = replace(columns.type_of(place), direction=int(sign))
    for place, end in _by_place("missing_as", settings.missing_as, columns).items():
        types[place] = replace(types.get(place, columns.type_of(place)), missing_as=end)
    return replace(columns, types=types)


def _by_place(option: str, given: dict[Any, Any] | None, columns: Columns) -> dict[int, Any]:
    """Signs of 0 are left out."""
    found: dict[int, Any] = {}
    for key, entry in (given or {}).items():
        place = columns.place_of(key, option)
        name = repr(columns.name_of(place))
        if found.setdefault(place, entry) != entry:
            raise ValueError(
                f"{option} gives the column {name} both {found[place]!r} and {entry!r}"
            )
        if entry and columns.type_of(place).kind == "category":
            raise ValueError(
                f"{option} gives the column {name} {entry!r}, but its levels have no order; make "
                "it an ordered category, or leave it out"
            )
    return {place: entry for place, entry in found.items() if entry}


def check_monotone_classes(data: TrainingSet) -> None:
    if not data.columns.directions:
        return
    if (n_classes := len(data.classes)) > 2:
        raise ValueError(f"monotonic_cst needs two classes, but there are {n_classes:,}")
    # The cheapest class could then fall as the probability rises.
    if data.costs is not None and (data.costs < np.diag(data.costs)[:, np.newaxis]).any():
        raise ValueError(
            "monotonic_cst needs a cost_matrix in which no mistake costs less than the right "
            f"answer; got {data.costs.tolist()}"
        )


def check_monotone_values(columns: Columns, rules: BoundRules, settings: Settings) -> None:
    if not columns.directions:
        return
    if rules.n_targets > 1:
        raise ValueError(f"monotonic_cst needs one target, but there are {rules.n_targets:,}")
    refused = {
        f'criterion="{settings.loss}"': not VALUE_LOSSES[settings.loss].is_bregman,
        'leaf="medoid"': settings.leaf == "medoid",
        'split_search="mip"': settings.split_search == "mip",
        "constraints that have helper variables": rules.n_helpers > 0,
    }
    refuse_any("monotonic_cst does not work with", refused)
    if text := rules.first_non_convex():
        raise ValueError(
            f"monotonic_cst does not work with the rule {quoted(text)}; with it, constraints "
            "may only give the target a lower and an upper bound"
        )
    for place in columns.directions.keys() & rules.row_columns:
        role = "the exposure" if place == rules.exposure else "named by a rule"
        raise ValueError(
            f"monotonic_cst cannot give {columns.name_of(place)!r} a direction, as it is {role}, "
            "and so moves predictions within a leaf"
        )
