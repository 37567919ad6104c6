"""How the best tree changes when its rows are drawn again."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_random_state, resample

from certree.errors import NoTreeError
from certree.inspection.solves import Solves
from certree.model.tree import LEAF
from certree.problems.coordinator import Outcome
from certree.problems.ruled_set import Data
from certree.table.training_set import TrainingSet

# Two predictions of a number differ if they are this share of its standard deviation apart.
_NOTICEABLE = 0.1


@dataclass(frozen=True)
class Stability:
    """What `stability` found. The shares are of the resamples that gave a tree, or NaN if none did.

    Attributes
    ----------
    columns : DataFrame
        By column, the share of the trees in which it is `used`, and in which it is the `root`.
    rows : ndarray of shape (n_samples,)
        For each row, the share of the trees whose prediction differs from the best tree's own.
    resamples : DataFrame
        The `objective`, `lower_bound` and `status` of each resample that was begun.
    """

    columns: pd.DataFrame
    rows: NDArray[np.float64]
    resamples: pd.DataFrame


def differs(tree: Any, other: Any, data: Data) -> NDArray[np.bool_]:
    """By row, whether two trees predict other classes, or noticeably other numbers."""
    leaves, others = tree.apply(data.values), other.apply(data.values)
    if isinstance(data, TrainingSet):
        return np.asarray(tree.node_class[leaves] != other.node_class[others])
    mean = np.average(data.targets, axis=0, weights=data.weights)
    spread = np.sqrt(np.average((data.targets - mean) ** 2, axis=0, weights=data.weights))
    apart = abs(tree.node_value[leaves] - other.node_value[others])
    return np.asarray((apart > _NOTICEABLE * spread).any(axis=1))


def resampled(solves: Solves, n_resamples: int, random_state: Any, ends_at: float) -> Stability:
    best = solves.best(solves.share_of_time(1 / 2, ends_at)).outcome
    assert best
    random, data = check_random_state(random_state), solves.data
    uses, changes = np.zeros((data.columns.count, 2)), np.zeros(len(data.values))
    lines: list[tuple[float, float, str]] = []
    for outcome in _searched(solves, n_resamples, random, ends_at):
        if isinstance(outcome, NoTreeError):
            is_proven = outcome.status == "optimal"
            lines.append(
                (math.inf, math.inf, "infeasible") if is_proven else (math.nan, 0, outcome.status)
            )
            continue
        tree, result = outcome.tree, outcome.result
        uses[tree.feature[tree.splits], 0] += 1
        uses[tree.feature[0], 1] += tree.feature[0] != LEAF
        changes += differs(best.tree, tree, data)
        lines.append((result.objective, result.lower_bound, result.status))
    n_trees = sum(math.isfinite(objective) for objective, *_ in lines) or math.nan
    names = pd.Index(solves.names(frozenset(range(len(uses)))), name="column")
    columns = pd.DataFrame(uses / n_trees, names, ["used", "root"])
    return Stability(
        columns.sort_values(["used", "root"], ascending=False, kind="stable"),
        changes / n_trees,
        pd.DataFrame(lines, columns=["objective", "lower_bound", "status"]),
    )


def _searched(
    solves: Solves, n_resamples: int, random: np.random.RandomState, ends_at: float
) -> list[Outcome[Any] | NoTreeError]:
    """Of the resamples that there is time to begin."""
    pool = solves.pool(n_resamples)

    def fit(number: int, rows: Data, groups: Any) -> Outcome[Any] | NoTreeError | None:
        own_end = solves.share_of_time(pool.share_of_time(n_resamples - number), ends_at)
        title = f"Resample {number + 1} of {n_resamples}:"
        try:
            return solves.search(title, own_end, rows, pool.settings, groups=groups)
        except NoTreeError as error:
            return error.with_traceback(None)  # which would keep the rows
        except KeyboardInterrupt:  # It came before there was a tree.
            solves.ctrl_c.stop()
            return None

    numbers = takewhile(lambda _: not solves.is_over(ends_at), range(n_resamples))
    outcomes: list[Outcome[Any] | NoTreeError] = []
    try:
        for outcome in pool.run(partial(fit, one, *_drawn(solves, random)) for one in numbers):
            outcomes += [outcome] if outcome else []
    except KeyboardInterrupt:
        solves.ctrl_c.stop()
    return outcomes


def _drawn(solves: Solves, random: np.random.RandomState) -> tuple[Data, Any]:
    """With replacement. Each class of each group keeps its size, so every rate stays defined."""
    rows = solves.rows
    group_of = np.zeros(len(rows.values), dtype=np.intp)
    for number, (_, members) in enumerate(solves.groups):
        group_of[members] = number
    strata = group_of * len(rows.classes) + rows.labels if isinstance(rows, TrainingSet) else None
    drawn = np.sort(resample(np.arange(len(group_of)), stratify=strata, random_state=random))
    groups = [
        (name, np.flatnonzero(group_of[drawn] == number))
        for number, (name, _) in enumerate(solves.groups)
    ]
    return rows.subset(drawn), groups
