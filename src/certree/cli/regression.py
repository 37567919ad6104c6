"""A regression's losses, its held-out scores beside scikit-learn's, and its report."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from certree import (
    ConstrainedForestRegressor,
    ConstrainedTreeRegressor,
    DilemmaTreeRegressor,
    OptimalTreeRegressor,
    OptimalTreeRegressorCV,
)
from certree.cli.cart import encode_for_cart
from certree.cli.training_table import TrainingTable
from certree.constraints.feasible_set import TOLERANCE
from certree.export.wording import inert
from certree.losses import VALUE_LOSSES

Constrained: TypeAlias = ConstrainedTreeRegressor | ConstrainedForestRegressor
RuleBound: TypeAlias = Constrained | OptimalTreeRegressor | OptimalTreeRegressorCV
Regressor: TypeAlias = RuleBound | DilemmaTreeRegressor
Rows = NDArray[np.intp]

_SHARED_WITH_CART = (
    "criterion max_depth max_leaf_nodes min_samples_split min_samples_leaf max_features "
    "random_state n_estimators bootstrap max_samples n_jobs"
)
_FEATURES_SHOWN = 10


def describe_constrained(model: Constrained) -> str:
    if isinstance(model, ConstrainedTreeRegressor):
        meaning = VALUE_LOSSES[model.loss_].wording()
        loss = f"training loss  {model.training_loss_:.6g} ({meaning})"
        lines = [model.to_text(), "", loss, "status         greedy (not proven optimal)"]
    else:
        lines = _about_forest(model)
    return "\n".join(lines + about_rules(model))


def about_rules(model: RuleBound) -> list[str]:
    if (counts := model.rows_breaking_) is None:
        return ["", "Every prediction obeys:", *map(inert, model.constraints_.rules)]
    heading = ["", "Every prediction obeys these rules. Training rows that break them:"]
    lines = [f"{count:8,}  {inert(rule)}" for rule, count in counts.items()]
    return heading + lines if lines else []


def _about_forest(model: ConstrainedForestRegressor) -> list[str]:
    shares = model.feature_importances_
    names = getattr(model, "feature_names_in_", [f"x{place}" for place in range(len(shares))])
    largest = (-shares).argsort(kind="stable")[:_FEATURES_SHOWN]
    return [
        f"trees   {len(model.estimators_):,}",
        f"leaves  {model.get_n_leaves():,}",
        f"depth   {model.get_depth()}",
        "",
        "The features that lower the loss most:",
        *(f"{shares[place]:8.1%}  {inert(names[place])}" for place in largest if shares[place]),
    ]


def constrained_summary(model: Constrained, table: TrainingTable, train: Rows) -> dict[str, Any]:
    return {
        "objective": _loss(model, table, train, model.predict(table.features.iloc[train])),
        "lower_bound": None,
        "gap": None,
        "status": "greedy",
        "rows": len(train),
        "rows_breaking": model.rows_breaking_,
    }


def _loss(model: Regressor, table: TrainingTable, rows: Rows, predicted: Any) -> float | None:
    """None if it is infinite, which JSON cannot say."""
    weights = np.ones(len(rows)) if table.weights is None else table.weights[rows]
    actual, predicted = table.labels[rows], predicted.reshape(len(rows), -1)
    by_row = VALUE_LOSSES[model.loss_].row_losses(actual, predicted).mean(axis=1)
    loss = float(np.average(by_row[weights > 0], weights=weights[weights > 0]))
    return loss if math.isfinite(loss) else None


def regression_held_out(
    model: Regressor, table: TrainingTable, train: Rows, test: Rows
) -> tuple[dict[str, Any], list[str]]:
    """By model, and as the lines of a table."""
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.tree import DecisionTreeRegressor

    is_tree = not isinstance(model, ConstrainedForestRegressor)
    own = model.get_params() | getattr(model, "best_params_", {})
    has_rules = bool(own.get("constraints")) or isinstance(model, Constrained)
    limits = {name: own[name] for name in own.keys() & _SHARED_WITH_CART.split()}
    peer = DecisionTreeRegressor() if is_tree else RandomForestRegressor()
    peer.set_params(**{name: limits[name] for name in limits.keys() & peer.get_params().keys()})
    if model.max_leaf_nodes == 1:  # which scikit-learn refuses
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
        loss = _loss(model, table, test, predicted)
        scores[key] = {"loss": loss}
        lines.append(f"{title:12} {math.inf if loss is None else loss:10.6g}")
        if has_rules:
            n_breaking = int(np.count_nonzero(model.constraints_.violation(predicted) > slack))
            scores[key]["rows_breaking"] = n_breaking
            lines[-1] += f"  {n_breaking:29,}"
    return scores, lines
