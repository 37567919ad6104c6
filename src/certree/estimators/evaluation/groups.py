"""The rows of each group that `sensitive_features` names."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.estimators.evaluation.sums import Places
from certree.estimators.target_columns import target_columns
from certree.model.validation import MAX_GROUPS, Estimate, Group

Members: TypeAlias = Sequence[tuple[Any, Places]]  # each group's name and rows

_MISSING = "(missing)"


def members_of(sensitive_features: Any, n_rows: int, kept: NDArray[np.bool_] | slice) -> Members:
    """Several columns make a group of each combination, as in Fairlearn. The rows are numbered
    among those that are `kept`."""
    if sensitive_features is None:
        return []
    try:
        columns = target_columns(sensitive_features)
    except ValueError:
        raise ValueError("sensitive_features must be a column or a table of groups") from None
    if len(columns[0]) != n_rows:
        raise ValueError(f"sensitive_features has {len(columns[0]):,} rows, but X has {n_rows:,}")
    factors = [pd.factorize(column.iloc[kept], sort=True) for column in columns]
    # A missing value has the code -1, which the remainder turns into the last.
    codes = pd.DataFrame({at: own % (len(names) + 1) for at, (own, names) in enumerate(factors)})
    groups = codes.groupby(list(codes.columns))
    if groups.ngroups > MAX_GROUPS:
        raise ValueError(
            f"the sensitive features make {groups.ngroups:,} groups, over the limit of "
            f"{MAX_GROUPS:,}; put their values into bands"
        )
    levels, members = [[*names.tolist(), _MISSING] for _, names in factors], []
    for _, part in groups:
        names = [own[code] for own, code in zip(levels, part.iloc[0], strict=True)]
        name = names[0] if len(names) == 1 else ", ".join(map(str, names))
        members.append((name, part.index.to_numpy()))
    return members


def figures_by_group(
    members: Members, metrics_of: Callable[[Places], Mapping[str, Estimate]]
) -> list[Group]:
    return [Group(name, len(rows), metrics_of(rows)) for name, rows in members]
