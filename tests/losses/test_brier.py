"""The optimal classifier under the Brier score, against brute force and scikit-learn's metric."""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pytest
from class_problems import KINDS, Case, make_case, noise
from commands import write
from oracle import RegressionBruteForce
from round_trips import reloaded, run_python, run_sql
from sklearn.datasets import load_wine
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import cross_val_score
from sweeps import sweep

from certree import CheckpointError, OptimalTreeClassifier, OptimalTreeClassifierCV
from certree.losses import brier
from certree.problems.coordinator import Limits
from certree.problems.native_problem import shape_of
from certree.problems.squared_error_problem import SquaredErrorProblem

ROUNDING = 1e-8
NAMES = [
    f"{kind}-{seed}{mixed}"
    for kind, shape in KINDS.items()
    for seed in range(shape[-1] // 4)
    for mixed in ("", "-mixed")
]
X, Y = load_wine(return_X_y=True, as_frame=True)


def brier_score(labels, shares, weights=None):
    squares = ((np.eye(shares.shape[1])[labels] - shares) ** 2).sum(axis=1)
    return np.average(squares, weights=weights) / (2 if shares.shape[1] == 2 else 1)


@dataclass
class BrierCase(Case):
    def oracle(self, X, **categories):
        # The oracle takes the mean over the columns, where the score is their sum or half of it.
        n_classes = self.labels.max() + 1
        one_hot = np.eye(n_classes)[self.labels] * (1 if n_classes == 2 else n_classes**0.5)
        options = {"weights": self.weights, "min_leaf": self.min_leaf}
        return RegressionBruteForce(X, one_hot, self.penalty, **options, **categories)

    def estimator(self, **more):
        return super().estimator(loss="brier", **more)

    def problem(self):
        data = self.data.without_weightless_rows()
        problem = SquaredErrorProblem(data, self.penalty, self.min_leaf)
        return problem, shape_of(self.depth, self.max_leaves, self.min_leaf, len(data.labels))


@cache
def brier_case(name):
    base = make_case(name)
    return BrierCase(base.X, base.y, base.depth, base.penalty, base.sample_weight, base.options)


@sweep("name", NAMES)
def test_it_finds_the_optimum(name):
    case = brier_case(name)
    model = case.estimator().fit(case.X, case.y, case.sample_weight)
    assert model.result_.status == "optimal"
    assert model.result_.objective == pytest.approx(case.optimum, abs=ROUNDING)
    score = brier_score(case.labels, model.predict_proba(case.X), case.weights)
    recounted = score + case.penalty * (model.get_n_leaves() - 1)
    assert model.result_.objective == pytest.approx(recounted, abs=1e-12)


@sweep("name", NAMES[::3])
def test_its_bound_is_true_after_an_early_stop(name):
    case = brier_case(name)
    for scans in 1, 30, 1000:
        result = case.coordinator(Limits(scans=scans)).run().result
        assert result.lower_bound - ROUNDING <= case.optimum <= result.objective + ROUNDING


def test_of_two_classes_it_is_scikit_learns_score():
    model = OptimalTreeClassifier(2, loss="brier").fit(X, Y == 1)
    expected = brier_score_loss(Y == 1, model.predict_proba(X)[:, 1])
    assert model.result_.objective == pytest.approx(expected)


def test_it_splits_where_only_the_risk_differs_and_costs_decide_only_the_class():
    rows, labels = np.repeat([[0], [1]], 10, axis=0), np.isin(range(20), [0, 10, 11, 12, 13])
    assert OptimalTreeClassifier(1).fit(rows, labels).get_n_leaves() == 1
    for costs, predicted in (None, [False, False]), ([[0, 1], [3, 0]], [False, True]):
        model = OptimalTreeClassifier(1, loss="brier", cost_matrix=costs).fit(rows, labels)
        assert model.predict_proba([[0], [1]])[:, 1] == pytest.approx([0.1, 0.4])
        assert model.result_.objective == pytest.approx((0.1 * 0.9 + 0.4 * 0.6) / 2)
        assert model.predict([[0], [1]]).tolist() == predicted


def test_it_saves_and_exports_as_any_classifier(tmp_path):
    model = OptimalTreeClassifier(2, loss="brier").fit(X, Y)
    loaded = reloaded(model, tmp_path)
    assert (loaded.loss, loaded.loss_, loaded.result_) == ("brier", "brier", model.result_)
    assert loaded.predict_proba(X).tolist() == model.predict_proba(X).tolist()
    assert model.to_sklearn().predict_proba(X) == pytest.approx(model.predict_proba(X))
    for run in run_sql, run_python:
        assert list(run(loaded, X)) == model.predict(X).tolist()
    assert "Brier score" in loaded.to_html()
    assert "misclassified" not in loaded.to_html()


def test_tuning_scores_by_the_same_loss():
    model = OptimalTreeClassifierCV(1, loss="brier", cv=3, complexity_costs=[0]).fit(X, Y == 1)
    single = OptimalTreeClassifier(1, loss="brier")
    expected = cross_val_score(single, X, Y == 1, cv=3, scoring="neg_brier_score")
    assert model.best_score_ == pytest.approx(expected.mean())
    assert model.best_estimator_.loss_ == "brier"


def test_a_checkpoint_is_for_one_loss(tmp_path):
    table, losses = noise(60, 3, 3), ["brier", "misclassification"]
    for made, other in losses, losses[::-1]:
        path = tmp_path / made
        first = OptimalTreeClassifier(loss=made).fit(*table, checkpoint=path).result_
        again = OptimalTreeClassifier(loss=made).fit(*table, checkpoint=path).result_
        assert (again.objective, again.statistics["scans"]) == (first.objective, 0)
        with pytest.raises(CheckpointError, match=f"loss='{made}', not '{other}'"):
            OptimalTreeClassifier(loss=other).fit(*table, checkpoint=path)


def test_what_it_cannot_take_is_refused(monkeypatch):
    with pytest.raises(ValueError, match='"mip" does not support loss="brier"'):
        OptimalTreeClassifier(loss="brier", method="mip").fit(X, Y)
    with pytest.raises(ValueError, match='loss must be "misclassification" or "brier"'):
        OptimalTreeClassifier(loss="squared_error").fit(X, Y)
    monkeypatch.setattr(brier, "MAX_CELLS", 500)
    with pytest.raises(ValueError, match="at most 500 rows times classes, not 534"):
        OptimalTreeClassifier(loss="brier").fit(X, Y)


def test_the_command_reports_it_and_scores_held_out_rows_by_it(run):
    table = pd.DataFrame({"x": np.repeat([0, 1], 40), "label": np.arange(80) % 2})
    write(table.to_csv(index=False))
    flags = "fit", "data.csv", "--target", "label", "--loss", "brier"
    assert "objective    0.25 (Brier score)" in run(*flags)[1]
    scores = json.loads(run(*flags, "--test-size", "0.5", "--max-leaf-nodes", "1", "--json")[1])
    assert [scores["held_out"][name]["loss"] for name in ("certree", "cart")] == [0.25, 0.25]
