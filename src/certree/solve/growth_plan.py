"""Turns a constrained regression's parameters into a plan."""

import math
from typing import Any

from certree.greedy.plan import Plan
from certree.problems.ruled_set import RuledSet
from certree.solve.options import Settings, count_of
from certree.table.ranks import rows_by_rank

MAX_MIP_CELLS = 50_000


def growth_plan(data: RuledSet, settings: Settings) -> Plan:
    """`data` has no rows of weight zero."""
    values, columns, targets, rules = data.values, data.columns, data.targets, data.rules
    if settings.split_search == "mip" and values.size > MAX_MIP_CELLS:
        raise ValueError(
            f'split_search="mip" takes at most {MAX_MIP_CELLS:,} rows times columns, not '
            f'{values.size:,}; "exact" finds the same splits far sooner'
        )

    ranked, n_rows = data.ranked(), len(targets)
    return Plan(
        values=values,
        columns=columns,
        ranked=ranked,
        order=rows_by_rank(ranked.ranks),
        targets=targets,
        weights=data.weights,
        rules=rules,
        other_labels=data.other_labels,
        medoids=rules.obeyed_by(targets, abs(targets).max()) if settings.leaf == "medoid" else None,
        criterion=settings.criterion,
        split_search=settings.split_search,
        max_depth=min(settings.max_depth or n_rows, n_rows),
        max_leaves=settings.max_leaf_nodes,
        min_split=min(count_of(settings.min_samples_split, n_rows), n_rows + 1),
        min_leaf=min(count_of(settings.min_samples_leaf, n_rows), n_rows),
        n_features_tried=_features_tried(settings.max_features, columns.count),
    )


def _features_tried(max_features: Any, n_features: int) -> int:
    if max_features in {"sqrt", "log2"}:
        max_features = int((math.sqrt if max_features == "sqrt" else math.log2)(n_features))
    elif isinstance(max_features, float):
        max_features = int(max_features * n_features)
    return n_features if max_features is None else max(1, min(int(max_features), n_features))
