"""`--test-size`: rows kept from the fit, and the scores on them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split

from certree import ConstrainedForestRegressor, Evaluation
from certree.cli.cart import cart_predictions, encode_for_cart
from certree.cli.held_out_rates import Rates
from certree.cli.outcomes import as_given
from certree.cli.report import Classifier, Constrained, Model, Regressor, settings_of
from certree.cli.training_table import TrainingTable
from certree.constraints.feasible_set import TOLERANCE
from certree.export.markup import Cell, Figure
from certree.export.result_wording import priced_conditions
from certree.export.validation.text import aligned
from certree.losses import CLASS_LOSSES, VALUE_LOSSES
from certree.losses.base import ClassOutput

Rows = NDArray[np.intp]
_Scores = tuple[dict[str, Any], list[str]]  # the scores by model, and the same as lines of a table

_SHARED_WITH_CART = (
    "criterion max_depth max_leaf_nodes min_samples_split min_samples_leaf max_features "
    "random_state n_estimators bootstrap max_samples n_jobs"
)
_TITLES = {"certree": "certree", "cart": "CART", "cart_same_size": "CART, same size"}
_CLASS_FIGURES = {"leaves": "d", "accuracy": ".4f", "balanced_accuracy": ".4f", "loss": "#7.4g"}


def split_rows(table: TrainingTable, test_size: float, seed: int) -> tuple[Rows, Rows]:
    """Returns the training and the test rows, stratified if possible. Each class is trained on."""
    is_regression = table.labels.ndim > 1
    classes = np.zeros(len(table.labels)) if is_regression else table.labels
    labels = np.unique(classes, return_inverse=True)[1]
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
    # A class that fell wholly into the test rows gives its first row back.
    classes, firsts = np.unique(labels[test], return_index=True)
    test = np.setdiff1d(test, test[firsts[~np.isin(classes, labels[train])]])
    if not len(test) or (table.weights is not None and not table.weights[test].any()):
        raise ValueError("--test-size leaves no row with weight to test on; raise it")
    return np.setdiff1d(rows, test), test


def evaluate_held_out(model: Model, table: TrainingTable, test: Rows) -> Evaluation:
    weights = None if table.weights is None else table.weights[test]
    features, groups = table.features.iloc[test], table.groups_of(test)
    y = as_given(model, table.labels[test], table.targets)
    return model.evaluate(features, y, weights, sensitive_features=groups)


def score_held_out(
    model: Model, table: TrainingTable, train: Rows, test: Rows
) -> tuple[dict[str, Any], str]:
    """Scores the model beside scikit-learn's. Returns that for the JSON report, and as text."""
    if isinstance(model, Regressor):
        scores, lines = _regression_scores(model, table, train, test)
    elif isinstance(model, Classifier):
        scores, lines = _class_scores(model, table, train, test)
    else:  # scikit-learn has no tree for this question.
        return {"held_out": {"rows": len(test)}}, ""
    if names := priced_conditions(model.get_params()):
        lines.append(f"CART was fitted without {names}.")
    heading = f"Fitted to {len(train):,} rows, and scored on the other {len(test):,}:"
    return {"held_out": {"rows": len(test)} | scores}, "\n".join(["\n", heading, *lines])


def _class_scores(model: Classifier, table: TrainingTable, train: Rows, test: Rows) -> _Scores:
    labels = np.searchsorted(model.classes_, table.labels)
    own_weights = np.ones(len(labels)) if table.weights is None else table.weights
    weights = own_weights * _class_weights(model, labels[train], own_weights[train])[labels]
    costs = None if model.cost_matrix is None else np.array(model.cost_matrix, dtype=np.float64)
    truth = labels[test]
    rates = Rates(model, truth, own_weights[test], table.groups_of(test))

    def scores(output: ClassOutput, n_leaves: int) -> dict[str, Any]:
        totals = np.bincount(truth, own_weights[test])
        right = np.bincount(truth, np.where(output.classes == truth, own_weights[test], 0))
        losses = CLASS_LOSSES[model.loss_].row_losses(truth, output, costs)
        return {
            "leaves": n_leaves,
            "accuracy": float(right.sum() / totals.sum()),
            "balanced_accuracy": float(np.mean(right[totals > 0] / totals[totals > 0])),
            "loss": float(losses @ weights[test] / (weights[test].sum() or 1)),
        } | rates.scores(output.classes)

    values, training_weights = encode_for_cart(table.features, train), weights.copy()
    training_weights[test] = 0

    def cart_scores(depth: int | None, leaves: int | None) -> dict[str, Any]:
        limits: dict[str, Any] = {"max_depth": depth, "max_leaf_nodes": leaves}
        limits["min_samples_leaf"] = min(model.min_samples_leaf_ or 1, len(train))
        return scores(*cart_predictions(values, labels, training_weights, costs, test, **limits))

    rows = table.features.iloc[test]
    predicted = np.searchsorted(model.classes_, model.predict(rows))
    output = ClassOutput(predicted, lambda: model.predict_proba(rows))
    found = {"certree": scores(output, model.get_n_leaves())}
    leaf_limit = model.max_leaf_nodes and min(model.max_leaf_nodes, len(train))
    found["cart"] = cart_scores(model.max_depth, leaf_limit)
    if found["cart"]["leaves"] > model.get_n_leaves():
        found["cart_same_size"] = cart_scores(settings_of(model).max_depth, model.get_n_leaves())
    headings = [*(name.replace("_", " ") for name in _CLASS_FIGURES), *rates.headings()]
    lines: list[list[Cell]] = [[" " * max(map(len, _TITLES.values())), *map(Figure, headings)]]
    for name, own in found.items():
        figures = [format(own[key], form) for key, form in _CLASS_FIGURES.items()]
        lines.append([_TITLES[name], *map(Figure, [*figures, *rates.cells(own)])])
    return found, aligned(lines)


def _class_weights(
    model: Classifier, labels: Rows, weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    if model.class_weight == "balanced":
        totals = np.bincount(labels, weights)
        return np.asarray(totals.mean() / np.where(totals > 0, totals, np.inf))
    return np.array([(model.class_weight or {}).get(label, 1.0) for label in model.classes_])


def mean_loss(model: Regressor, table: TrainingTable, rows: Rows, predicted: Any) -> float | None:
    """Returns None for an infinite loss, which JSON cannot hold."""
    weights = np.ones(len(rows)) if table.weights is None else table.weights[rows]
    actual, predicted = table.labels[rows], predicted.reshape(len(rows), -1)
    by_row = VALUE_LOSSES[model.loss_].row_losses(actual, predicted).mean(axis=1)
    loss = float(np.average(by_row[weights > 0], weights=weights[weights > 0]))
    return loss if math.isfinite(loss) else None


def _regression_scores(model: Regressor, table: TrainingTable, train: Rows, test: Rows) -> _Scores:
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.tree import DecisionTreeRegressor

    is_tree = not isinstance(model, ConstrainedForestRegressor)
    own = model.get_params() | getattr(model, "best_params_", {})
    own["min_samples_leaf"] = model.min_samples_leaf_ or model.min_samples_leaf
    own["criterion"] = model.loss_
    has_rules = bool(own.get("constraints")) or isinstance(model, Constrained)
    peer = DecisionTreeRegressor(random_state=0) if is_tree else RandomForestRegressor()
    shared = own.keys() & peer.get_params().keys() & set(_SHARED_WITH_CART.split())
    peer.set_params(**{name: own[name] for name in shared})
    if (
        model.max_leaf_nodes == 1
    ):  # scikit-learn refuses that limit, so no split is allowed instead.
        peer.set_params(max_leaf_nodes=None, min_samples_split=len(train) + 1)
    values = encode_for_cart(table.features, train)
    targets = table.labels[train] if model.n_outputs_ > 1 else table.labels[train, 0]
    peer.fit(values[train], targets, None if table.weights is None else table.weights[train])

    slack = TOLERANCE * abs(targets).max()
    scores: dict[str, Any] = {}
    lines = [f"{'':12}       loss" + ("  predictions that break a rule" if has_rules else "")]
    for key, title, predicted in (
        ("certree", "certree", model.predict(table.features.iloc[test])),
        ("cart", "CART" if is_tree else "CART forest", peer.predict(values[test])),
    ):
        loss = mean_loss(model, table, test, predicted)
        scores[key] = {"loss": loss}
        lines.append(f"{title:12} {math.inf if loss is None else loss:10.6g}")
        if has_rules:
            violations = model.constraints_.violation(predicted, table.features.iloc[test])
            n_breaking = int(
                np.count_nonzero(violations > max(slack, TOLERANCE * abs(predicted).max()))
            )
            scores[key]["rows_breaking"] = n_breaking
            lines[-1] += f"  {n_breaking:29,}"
    return scores, lines
