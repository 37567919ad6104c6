"""What follows from the rows' leaves: population stability, and the bands of a calibration."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.estimators.evaluation.sums import Places, Sums
from certree.losses.base import Floats
from certree.model.disclosure import LEAST_ROWS_TO_DISCLOSE, private_leaves
from certree.model.tree import ValueTree
from certree.model.validation import Band, Estimate, Validation

_MOST_BANDS = 20


def population_stability(training: Floats, sums: Sums) -> float:
    """The sum over the leaves of (a - e) ln(a / e), for their shares a now and e in training.

    An empty leaf would make that infinite, so it has half a row, or its e if that is less.
    """
    expected, actual = training / training.sum(), sums.weight / sums.weight.sum()
    actual = np.where(actual > 0, actual, np.minimum(expected, 0.5 / sums.rows.sum()))
    return float((actual - expected) @ np.log(actual / expected))


def bands(
    predicted: Floats, sums: Sums, is_private: NDArray[np.bool_], figures: Callable[[Sums], Floats]
) -> list[Band]:
    """Pools sets of rows in the order of their predictions.

    Private leaves are pooled only with each other, since a band less the leaves whose figures are
    known would give theirs away.
    """
    found = []
    least = sums.rows.sum() / _MOST_BANDS if np.count_nonzero(sums.rows) > _MOST_BANDS else 0
    for part in (is_private, ~is_private):
        if (chosen := part & (sums.rows > 0)).any():
            own, said = sums[chosen], predicted[chosen]
            into = _bands_of(said, own.rows, max(least, LEAST_ROWS_TO_DISCLOSE))
            means, pooled = (s.pooled(into, into.max() + 1) for s in (own.with_values(said), own))
            table = np.column_stack(
                [pooled.weight / sums.weight.sum(), means.mean, figures(pooled)]
            )
            found += [Band(*line) for line in table.tolist()]
    return sorted(found, key=lambda band: band.predicted)


def _bands_of(predicted: Floats, rows: Floats, least: float) -> Places:
    """Each set's band. Equal predictions share one, and each has `least` rows if all do."""
    _, ranks = np.unique(predicted, return_inverse=True)
    reached = np.bincount(ranks, rows).cumsum()
    ends, done = [], 0.0
    while (end := reached.searchsorted(done + least)) < len(reached):
        ends.append(end)
        done = reached[end]
    # The rows that are left over join the last band.
    return np.searchsorted(ends[:-1], ranks)


def leaf_validation(
    tree: ValueTree,
    sizes: Sums,
    observed: Sums,
    figures: Callable[[Sums], Floats],
    training_sizes: Floats,
    metrics: dict[str, Estimate],
    **more: Any,
) -> Validation:
    """Of a tree whose leaves each have one value. The three after it are by leaf."""
    stability = Estimate(population_stability(training_sizes, sizes))
    values, is_private = tree.node_value[tree.leaves, 0], private_leaves(sizes.rows)
    return Validation(
        rows=int(sizes.rows.sum()),
        metrics=metrics | {"population_stability": stability},
        leaf_rows=sizes.rows.astype(np.int64),
        observed_leaves=np.flatnonzero(sizes.rows),
        leaf_figures=figures(observed)[sizes.rows > 0, np.newaxis],
        calibration=[bands(values, observed, is_private, figures)],
        **more,
    )
