"""`--test-size`: rows kept from the fit, and the scores on them."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split

from certree.cli.cart import cart_predictions, encode_for_cart
from certree.cli.report import Classifier, settings_of
from certree.cli.training_table import TrainingTable
from certree.losses import CLASS_LOSSES
from certree.losses.base import ClassOutput

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Scores:
    leaves: int
    accuracy: float
    balanced_accuracy: float
    loss: float


def split_rows(table: TrainingTable, test_size: float, seed: int) -> tuple[Rows, Rows]:
    """Stratified where the classes allow it. Every class keeps a training row."""
    is_regression = table.labels.ndim > 1
    labels = (
        np.zeros(len(table.labels), np.intp)
        if is_regression
        else np.unique(table.labels, return_inverse=True)[1]
    )
    rows, sizes = np.arange(len(labels)), np.bincount(labels)
    n_test = math.ceil(test_size * len(rows)) if 0 < test_size < 1 else test_size
    if not (1 <= n_test < len(rows) and n_test % 1 == 0):
        raise ValueError(
            "--test-size must be a share such as 0.25, or a number of rows, and leave some of the "
            f"{len(rows)} rows to train on; got {test_size:g}"
        )
    can_stratify = (
        not is_regression and sizes.min() > 1 and len(sizes) <= min(n_test, len(rows) - n_test)
    )
    train, test = train_test_split(
        rows, test_size=int(n_test), random_state=seed, stratify=labels if can_stratify else None
    )
    classes, firsts = np.unique(labels[test], return_index=True)
    test = np.setdiff1d(test, test[firsts[~np.isin(classes, labels[train])]])
    if not len(test) or (table.weights is not None and not table.weights[test].any()):
        raise ValueError("--test-size leaves no row with weight to test on; raise it")
    return np.setdiff1d(rows, test), test


def classification_held_out(
    model: Classifier, table: TrainingTable, train: Rows, test: Rows
) -> tuple[dict[str, Any], list[str]]:
    """By tree, and as the lines of a table."""
    scores = _score_beside_cart(model, table, train, test)
    titles = {"certree": "certree", "cart": "CART", "cart_same_size": "CART, same size"}
    lines = [f"{'':15}  leaves  accuracy  balanced accuracy     loss"] + [
        f"{titles[name]:15}  {own.leaves:6}  {own.accuracy:8.4f}  "
        f"{own.balanced_accuracy:17.4f}  {own.loss:#7.4g}"
        for name, own in scores.items()
    ]
    return {name: asdict(own) for name, own in scores.items()}, lines


def _score_beside_cart(
    model: Classifier, table: TrainingTable, train: Rows, test: Rows
) -> dict[str, Scores]:
    labels = np.searchsorted(model.classes_, table.labels)
    own_weights = np.ones(len(labels)) if table.weights is None else table.weights
    weights = own_weights * _class_weights(model, labels[train], own_weights[train])[labels]
    costs = None if model.cost_matrix is None else np.array(model.cost_matrix, dtype=np.float64)
    truth = labels[test]

    def scores(output: ClassOutput, n_leaves: int) -> Scores:
        is_right = output.classes == truth
        totals, right = (np.bincount(truth, own_weights[test] * part) for part in (1, is_right))
        losses = CLASS_LOSSES[model.loss_].row_losses(truth, output, costs)
        return Scores(
            leaves=n_leaves,
            accuracy=float(right.sum() / totals.sum()),
            balanced_accuracy=float(np.mean(right[totals > 0] / totals[totals > 0])),
            loss=float(losses @ weights[test] / (weights[test].sum() or 1)),
        )

    values, training_weights = encode_for_cart(table.features, train), weights.copy()
    training_weights[test] = 0

    def cart_scores(depth: int, leaves: int | None) -> Scores:
        limits: dict[str, Any] = {"max_depth": depth, "max_leaf_nodes": leaves}
        limits["min_samples_leaf"] = min(model.min_samples_leaf, len(train))
        return scores(*cart_predictions(values, labels, training_weights, costs, test, **limits))

    rows = table.features.iloc[test]
    predicted = np.searchsorted(model.classes_, model.predict(rows))
    output = ClassOutput(predicted, lambda: model.predict_proba(rows))
    found = {"certree": scores(output, model.get_n_leaves())}
    leaf_limit = model.max_leaf_nodes and min(model.max_leaf_nodes, len(train))
    found["cart"] = cart_scores(model.max_depth, leaf_limit)
    if found["cart"].leaves > model.get_n_leaves():
        found["cart_same_size"] = cart_scores(settings_of(model).max_depth, model.get_n_leaves())
    return found


def _class_weights(
    model: Classifier, labels: Rows, weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    if model.class_weight == "balanced":
        totals = np.bincount(labels, weights)
        return np.asarray(totals.mean() / np.where(totals > 0, totals, np.inf))
    return np.array([(model.class_weight or {}).get(label, 1.0) for label in model.classes_])
