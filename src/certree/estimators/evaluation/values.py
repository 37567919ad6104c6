"""A regressor's figures."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree.constraints.predictions import predictions, single_leaf_predictions
from certree.estimators.evaluation.groups import Members, figures_by_group
from certree.estimators.evaluation.leaves import bands, population_stability
from certree.estimators.evaluation.sums import Places, Sums, only
from certree.export.pictures.chart import round_step
from certree.losses import VALUE_LOSSES
from certree.losses.base import Floats
from certree.model.disclosure import private_leaves
from certree.model.predictor import Values
from certree.model.validation import Bar, Estimate, Validation

_CONSTANT = "A target has the same value in every row, so r2 is blank."
_INFINITE = "A target is negative, or above 0 where 0 is predicted, so poisson_deviance is blank."
_FOREST = "A forest has no one set of leaves, so population_stability is blank."


class _Leaves(NamedTuple):
    """The figures that only a single tree has."""

    rows: Places
    figures: Floats
    stability: float


def validate_values(
    predictor: Values,
    values: NDArray[np.floating[Any]],
    targets: Floats,
    weights: Floats | None,
    members: Members,
    training_sizes: Floats,
) -> Validation:
    nodes = None if predictor.is_forest else predictor.tree.apply(values)
    predicted = predictions(predictor, values, nodes)
    errors, moments = targets - predicted, _moments(targets, weights)
    metrics = _metrics(errors, moments, weights)
    notes = [_CONSTANT] if np.isnan(metrics["r2"].value) else []
    root = single_leaf_predictions(predictor, values)

    def of_counts(said: Floats, rows: Places | slice = slice(None)) -> dict[str, Estimate]:
        if predictor.loss != "poisson":
            return {}
        losses = VALUE_LOSSES[predictor.loss].row_losses(targets, said).mean(axis=1)[rows]
        found = only(Sums.of_all(losses, None if weights is None else weights[rows]).as_means(0))
        return {"poisson_deviance": found if np.isfinite(found.value) else Estimate()}

    metrics |= (own_loss := of_counts(predicted))
    notes += [_INFINITE for one in own_loss.values() if np.isnan(one.value)]

    if nodes is None:
        notes.append(_FOREST)
        calibration = []
        for said, own in zip(predicted.T, targets.T, strict=True):
            distinct, sets = np.unique(said, return_inverse=True)
            sums = Sums.of(own, weights, sets, len(distinct))
            calibration.append(bands(distinct, sums, np.zeros(len(distinct), bool), Sums.as_means))
        leaves = _Leaves(np.zeros(0, np.int64), np.zeros((0, targets.shape[1], 3)), np.nan)
    else:
        tree = predictor.tree

        def by_leaf(table: Floats, weights: Floats | None) -> list[Sums]:
            return [Sums.of(own, weights, nodes, len(tree.left))[tree.leaves] for own in table.T]

        observed = by_target = by_leaf(targets, weights)
        means = tree.node_value[tree.leaves].T
        if predictor.outputs.by_row:
            means = np.array([sums.mean for sums in by_leaf(predicted, weights)])
        if predictor.exposure is not None:  # The leaves' rates are observed as they were fitted.
            exposures = values[:, predictor.exposure].astype(np.float64)
            sizes = (exposures / exposures.max()) ** VALUE_LOSSES[predictor.loss].degree
            sizes *= 1 if weights is None else weights
            observed = by_leaf(targets / exposures[:, np.newaxis], sizes)
        is_private = private_leaves(by_target[0].rows)
        calibration = [
            bands(said, sums, is_private, Sums.as_means)
            for said, sums in zip(means, by_target, strict=True)
        ]
        leaves = _Leaves(
            by_target[0].rows.astype(np.int64),
            np.stack([sums.as_means() for sums in observed], axis=1),
            population_stability(training_sizes, by_target[0]),
        )

    def of_group(rows: Places) -> dict[str, Estimate]:
        own = None if weights is None else weights[rows]
        return _metrics(errors[rows], _moments(targets[rows], own), own) | of_counts(
            predicted, rows
        )

    return Validation(
        rows=len(targets),
        is_weighted=weights is not None,
        metrics=metrics | {"population_stability": Estimate(leaves.stability)},
        baseline=_baseline(root, targets, moments, weights)
        | {name: one.value for name, one in of_counts(root).items()},
        notes=notes,
        leaf_rows=leaves.rows.astype(np.int64),
        observed_leaves=np.flatnonzero(leaves.rows),
        leaf_figures=leaves.figures[leaves.rows > 0],
        calibration=calibration,
        residuals=[_histogram(own, weights) for own in errors.T],
        groups=figures_by_group(members, of_group),
    )


class _Moments(NamedTuple):
    """By target. A constant one has no variance, whatever rounding would give."""

    means: Floats
    variances: Floats

    def r2(self, squared_errors: Floats) -> float:
        """The mean of the targets' own, as in scikit-learn."""
        r2 = float(1 - np.mean(squared_errors / self.variances))
        return r2 if np.isfinite(r2) else np.nan


def _moments(targets: Floats, weights: Floats | None) -> _Moments:
    sums = [Sums.of_all(own, weights) for own in targets.T]
    varies = np.array([own.min() < own.max() for own in targets.T])
    variances = np.concatenate([one.scatter / one.weight for one in sums])
    return _Moments(np.concatenate([one.mean for one in sums]), variances * varies)


def _means(values: Floats, weights: Floats | None) -> Floats:
    """Over the rows. Unlike `np.average`, it makes no copy."""
    return np.asarray(values.mean(axis=0) if weights is None else weights @ values / weights.sum())


def _baseline(
    root: Floats, targets: Floats, moments: _Moments, weights: Floats | None
) -> dict[str, float]:
    """The metrics of predicting `root`, which has a line for each row or one for all."""
    errors = targets - root
    is_one = root.ndim == 1
    squared = (
        moments.variances + (moments.means - root) ** 2 if is_one else _means(errors**2, weights)
    )
    mae = _means(np.abs(errors, out=errors), weights).mean()
    return {"mse": float(squared.mean()), "mae": float(mae), "r2": moments.r2(squared)}


def _metrics(errors: Floats, moments: _Moments, weights: Floats | None) -> dict[str, Estimate]:
    def mean(losses: Floats) -> Estimate:
        by_row = losses[:, 0] if losses.shape[1] == 1 else losses.mean(axis=1)
        return only(Sums.of_all(by_row, weights).as_means(least=0))

    mae = mean(losses := abs(errors))
    losses *= losses
    return {"mse": mean(losses), "mae": mae, "r2": Estimate(moments.r2(_means(losses, weights)))}


def _histogram(errors: Floats, weights: Floats | None) -> list[Bar]:
    """Its edges are round numbers out to three times the typical error, so none is a row's."""
    terms = errors**2
    reach = 3 * float(np.sqrt(_means(terms, weights)))
    step = round_step(reach, 10)
    n_each_side = max(1, int(np.ceil(reach / step)))
    np.divide(errors, step, out=terms)
    terms += n_each_side
    places = terms.clip(0, 2 * n_each_side - 1, out=terms).astype(np.intp)
    totals = np.bincount(places, weights, 2 * n_each_side)
    shares = enumerate((totals / totals.sum()).tolist(), -n_each_side)
    return [Bar(place * step, (place + 1) * step, share) for place, share in shares]
