"""Times `evaluate` on a million rows, beside `predict` and scikit-learn's metrics."""

from typing import Any

import numpy as np
from harness import Table, median_seconds, run
from sklearn import metrics
from sklearn.base import is_classifier

from certree import ConstrainedTreeRegressor, DilemmaTreeClassifier, OptimalTreeClassifier

N_ROWS, N_TRAINING_ROWS, N_COLUMNS = 1_000_000, 5_000, 20


def with_scikit_learn(model: Any, X: Any, y: Any, weights: Any) -> None:
    """The metrics alone: no intervals, baseline, leaves or charts."""
    predicted = model.predict(X)
    if not is_classifier(model):
        for metric in (metrics.mean_squared_error, metrics.mean_absolute_error, metrics.r2_score):
            metric(y, predicted, sample_weight=weights)
        return
    for metric in (
        metrics.accuracy_score,
        metrics.balanced_accuracy_score,
        metrics.precision_recall_fscore_support,
    ):
        metric(y, predicted, sample_weight=weights)
    probabilities = model.predict_proba(X)[:, 1]
    for metric in (metrics.roc_auc_score, metrics.brier_score_loss, metrics.log_loss):
        metric(y, probabilities, sample_weight=weights)


def main() -> None:
    random = np.random.default_rng(0)
    X = random.normal(size=(N_ROWS, N_COLUMNS))
    scores = X[:, :5].sum(axis=1) + random.normal(size=N_ROWS)
    models = {
        "Classes, depth 2": OptimalTreeClassifier(2),
        "Classes, depth 8": DilemmaTreeClassifier(8, max_iterations=1),
        "Regression, depth 3": ConstrainedTreeRegressor(max_depth=3),
        "Regression, depth 16": ConstrainedTreeRegressor(max_depth=16),
    }
    table = Table("Model", ["Without weights", "With weights"])
    for name, model in models.items():
        y = (scores > 0).astype(int) if is_classifier(model) else scores
        model.fit(X[:N_TRAINING_ROWS], y[:N_TRAINING_ROWS])
        cells = []
        for weights in (None, random.uniform(0.5, 2, N_ROWS)):
            ours = median_seconds(model.evaluate, X, y, weights, budget=2)
            theirs = median_seconds(with_scikit_learn, model, X, y, weights, budget=2)
            cells.append(f"{ours / theirs:.2f} ({1000 * ours:.0f} ms)")
        table.add(name, *cells)


if __name__ == "__main__":
    run(main, "scikit-learn")
