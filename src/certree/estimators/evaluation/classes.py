"""A classifier's figures.

All the rows of one class in one leaf get the same answer. Each such *cell* is therefore scored as
one row that has their weight, which gives the same metrics from far fewer rows.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from certree.estimators.evaluation.groups import Members, figures_by_group
from certree.estimators.evaluation.leaves import bands, population_stability
from certree.estimators.evaluation.sums import Places, Sums, Z, only
from certree.estimators.targets import class_labels
from certree.export.wording import listed
from certree.losses import CLASS_LOSSES
from certree.losses.base import ClassOutput, Floats
from certree.model.disclosure import private_leaves
from certree.model.predictor import Classes
from certree.model.validation import Estimate, Validation

_BATCH = 2**22  # cells times classes


class _Cells(NamedTuple):
    nodes: Places
    labels: Places
    sums: Sums


def label_places(predictor: Classes, y: Any) -> Places:
    """Each row's place among the model's classes."""
    codes, distinct = pd.factorize(class_labels(y))
    places = {label: place for place, label in enumerate(predictor.labels.tolist())}
    if unknown := [label for label in distinct.tolist() if label not in places]:
        raise ValueError(
            f"y has {listed(map(repr, unknown), 3)}, which the model never saw; its classes are "
            f"{listed(map(repr, places))}"
        )
    return np.array([places[label] for label in distinct.tolist()]).take(codes)


def validate_classes(
    predictor: Classes,
    nodes: Places,
    labels: Places,
    weights: Floats | None,
    members: Members,
    training_sizes: Floats,
) -> Validation:
    def cells_of(rows: Places | slice) -> _Cells:
        sets, keys = pd.factorize(nodes[rows] * len(predictor.labels) + labels[rows])
        sums = Sums.counting(None if weights is None else weights[rows], sets, len(keys))
        return _Cells(*np.divmod(keys, len(predictor.labels)), sums)

    cells, leaves = cells_of(slice(None)), predictor.tree.leaves
    is_rated = cells.labels == predictor.rated_classes[cells.nodes]
    by_leaf = cells.sums.with_values(is_rated).pooled(leaves.searchsorted(cells.nodes), len(leaves))
    metrics = _metrics(predictor, cells)
    baseline = _metrics(predictor, cells._replace(nodes=np.zeros_like(cells.nodes)))
    metrics["population_stability"] = Estimate(population_stability(training_sizes, by_leaf))
    observed = np.flatnonzero(by_leaf.rows)
    said = predictor.rated_probabilities[leaves]
    return Validation(
        rows=len(labels),
        is_weighted=weights is not None,
        metrics=metrics,
        baseline={name: one.value for name, one in baseline.items()},
        notes=list(_notes(predictor, cells, metrics)),
        leaf_rows=by_leaf.rows.astype(np.int64),
        observed_leaves=observed,
        leaf_figures=by_leaf[observed].as_rates()[:, np.newaxis],
        calibration=[bands(said, by_leaf, private_leaves(by_leaf.rows), Sums.as_rates)],
        groups=figures_by_group(members, lambda rows: _metrics(predictor, cells_of(rows))),
    )


def _metrics(predictor: Classes, cells: _Cells) -> dict[str, Estimate]:
    nodes, labels, sums = cells
    said = predictor.tree.node_class[nodes]
    # A table by cell and class could be too large with thousands of classes.
    distinct, places = np.unique(nodes, return_inverse=True)
    shares = predictor.tree.probabilities(distinct, predictor.smoothing)
    is_right = sums.with_values(said == labels)
    recalls = is_right.pooled(labels, len(predictor.labels)).as_rates()
    metrics = {
        "roc_auc": _area_under_roc(labels, shares, places, sums),
        "accuracy": only(is_right.pooled().as_rates()),
        "balanced_accuracy": _mean_of_rates(recalls[~np.isnan(recalls[:, 0])]),
    }
    batches = np.array_split(np.arange(len(labels)), 1 + len(labels) * shares.shape[1] // _BATCH)

    def shares_of(batch: Places) -> NDArray[np.float64]:
        return shares[places[batch]]

    outputs = [ClassOutput(said[one], partial(shares_of, one)) for one in batches]
    for name in ("brier", "log_loss"):
        by_batch = zip(batches, outputs, strict=True)
        losses = np.concatenate(
            [CLASS_LOSSES[name].row_losses(labels[one], output, None) for one, output in by_batch]
        )
        metrics[name] = only(sums.with_values(losses).pooled().as_means(least=0))
    if (positive := predictor.positive) is None:
        return metrics
    is_said = said == positive
    # F1 is 2 J / (1 + J), where J is the share that is right of the rows that are positive or are
    # predicted so. J is a plain rate, so its interval carries over.
    jaccard = is_right[is_said | (labels == positive)].pooled().as_rates()
    return metrics | {
        "recall": only(recalls[[positive]]),
        "specificity": only(recalls[[1 - positive]]),
        "precision": only(is_right[is_said].pooled().as_rates()),
        "f1": only(2 * jaccard / (1 + jaccard)),
        "positive_rate": only(sums.with_values(is_said).pooled().as_rates()),
    }


def _mean_of_rates(rates: Floats) -> Estimate:
    """Adds the reaches of independent intervals in squares, as Newcombe's method does."""
    if len(rates) < 2:
        return Estimate()
    mean = float(rates[:, 0].mean())
    below, above = (np.linalg.norm(rates[:, 1:] - rates[:, :1], axis=0) / len(rates)).tolist()
    return Estimate(mean, mean - below, mean + above)


def _area_under_roc(labels: Places, shares: Floats, places: Places, sums: Sums) -> Estimate:
    """With more than two classes, the mean of each class's area against the rest. `places` has each
    cell's line of `shares`."""
    n_classes = shares.shape[1]
    if not 2 <= len(np.unique(labels)) == n_classes:
        return Estimate()

    def area_of(label: int) -> float:
        own = shares[places, label]
        return float(roc_auc_score(labels == label, own, sample_weight=sums.weight))

    if n_classes > 2:
        return Estimate(float(np.mean([area_of(label) for label in range(n_classes)])))
    area = area_of(1)
    # DeLong's variance is that of each class's mean placement. A row's placement is the share of
    # the other class that scores below it, with a tie as one half.
    scores, ranks = np.unique(shares[places, 1], return_inverse=True)
    variance = 0.0
    for own in (labels == 0, labels == 1):
        others = np.bincount(ranks[~own], sums.weight[~own], len(scores))
        placements = (others.cumsum() - others / 2) / others.sum()
        variance += sums[own].with_values(placements[ranks[own]]).pooled().variance_of_mean[0]
    reach = Z * float(np.sqrt(variance))
    # Where the classes do not overlap, the variance is zero, however few the rows.
    if not reach > 1e-12:
        return Estimate(area)
    return Estimate(area, max(area - reach, 0.0), min(area + reach, 1.0))


def _notes(predictor: Classes, cells: _Cells, metrics: dict[str, Estimate]) -> Iterator[str]:
    blanks = [name for name, one in metrics.items() if np.isnan(one.value) and name != "precision"]
    if absent := np.delete(predictor.labels, cells.labels).tolist():
        yield (
            f"No row is of class {listed(map(repr, absent))}, so these are blank: {listed(blanks)}."
        )
        if "balanced_accuracy" not in blanks:
            yield "The balanced accuracy is over the classes that have rows."
    elif len(predictor.labels) == 1:
        yield f"The model has only one class, so these are blank: {listed(blanks)}."
    if "precision" in metrics and np.isnan(metrics["precision"].value):
        yield "No row is predicted to be positive, so precision is blank."
