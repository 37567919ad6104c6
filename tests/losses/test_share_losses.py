"""The Brier score and log loss, against brute force and scikit-learn's metrics."""

import json
from dataclasses import dataclass, replace
from functools import cache
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from class_problems import KINDS, Case, draw_columns, draw_options, make_case, noise
from commands import write
from oracle import LogLossBruteForce, RegressionBruteForce
from round_trips import reloaded, run_python, run_sql
from sklearn.datasets import load_wine
from sklearn.metrics import brier_score_loss, log_loss
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier
from sweeps import sweep

from certree import CheckpointError, OptimalTreeClassifier, OptimalTreeClassifierCV, _core
from certree.problems import share_problem
from certree.problems.coordinator import Limits
from certree.problems.native_problem import shape_of

ROUNDING = 1e-8
NAMES = [
    f"{kind}-{seed}{mixed}"
    for kind, shape in KINDS.items()
    for seed in range(shape[-1] // 4)
    for mixed in ("", "-mixed")
]
METRICS = {"brier": brier_score_loss, "log_loss": log_loss}
X, Y = load_wine(return_X_y=True, as_frame=True)
each_loss = pytest.mark.parametrize("loss", METRICS)


@dataclass
class ShareCase(Case):
    loss: str = "brier"
    rows_to_screen: int = 1

    def oracle(self, X, **categories):
        options = {"weights": self.weights, "min_leaf": self.min_leaf, **categories}
        if self.loss == "log_loss":
            return LogLossBruteForce(X, self.labels, self.penalty, **options)
        # The oracle takes the mean over the columns, where the score is their sum or half of it.
        n_classes = self.labels.max() + 1
        one_hot = np.eye(n_classes)[self.labels] * (1 if n_classes == 2 else n_classes**0.5)
        return RegressionBruteForce(X, one_hot, self.penalty, **options)

    def estimator(self, **more):
        return super().estimator(loss=self.loss, **more)

    def problem(self):
        data = self.data.without_weightless_rows()
        with mock.patch.object(share_problem, "ROWS_TO_SCREEN", self.rows_to_screen):
            problem = share_problem.ShareProblem(data, self.penalty, self.min_leaf)
        return problem, shape_of(self.depth, self.max_leaves, self.min_leaf, len(data.labels))


@cache
def share_case(name, loss):
    base = make_case(name)
    parts = base.X, base.y, base.depth, base.penalty, base.sample_weight, base.options
    return ShareCase(*parts, loss=loss)


@each_loss
@sweep("name", NAMES)
def test_it_finds_the_optimum(name, loss):
    case = share_case(name, loss)
    model = case.estimator().fit(case.X, case.y, case.sample_weight)
    assert model.result_.status == "optimal"
    assert model.result_.objective == pytest.approx(case.optimum, abs=ROUNDING)
    if len(model.classes_) > 1:
        shares, labels = model.predict_proba(case.X), range(len(model.classes_))
        score = METRICS[loss](case.labels, shares, sample_weight=case.weights, labels=labels)
        recounted = score + case.penalty * (model.get_n_leaves() - 1)
        assert model.result_.objective == pytest.approx(recounted, abs=1e-12)


@each_loss
@sweep("name", NAMES[::3])
def test_its_bound_is_true_after_an_early_stop(name, loss):
    case = share_case(name, loss)
    for scans in 1, 30, 1000:
        result = case.coordinator(Limits(scans=scans), 1 + scans % 2).run().result
        assert result.lower_bound - ROUNDING <= case.optimum <= result.objective + ROUNDING


def long_case(seed, loss):
    """Depth 2, with columns long enough for blocks that are divided more than once."""
    rng = np.random.default_rng([7, seed])
    n_rows, n_classes = rng.integers(150, 700), rng.choice([2, 2, 3, 7, 45])
    n_values = rng.choice([2, 12, 40, 300], size=3)
    X = rng.integers(n_values, size=(n_rows, 3)) / n_values
    signal = X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=n_rows) * rng.choice([0.01, 0.2, 5])
    y = np.searchsorted(np.quantile(signal, np.sort(rng.random(n_classes - 1))), signal)
    case = ShareCase(X, y, 2, rng.choice([0, 2 / n_rows]), loss=loss)
    if seed % 4:
        draw_columns(case, rng)
        draw_options(case, rng)
    if seed % 5 < 2:
        case.options["min_samples_leaf"] = int(rng.integers(2, n_rows // 5))
    return case


@each_loss
@sweep("seed", range(60))
def test_each_kernel_gives_true_bounds_for_every_root(seed, loss, monkeypatch):
    case = long_case(seed, loss)
    for kernel in _core.kernels():
        monkeypatch.setenv("CERTREE_KERNEL", kernel)
        for rows_to_screen in 1, 10**6:
            problem, shape = replace(case, rows_to_screen=rows_to_screen).problem()
            solver = problem.objective.solver(_core.StopSignal(), _core.SubsetStore(0))
            rows = problem.all_rows
            found = solver.solve(rows, shape, np.inf, [0.0] * rows.features)
            for cost in found.tree.cost, found.lower_bound:
                assert problem.objective_at(cost) == pytest.approx(case.optimum, abs=ROUNDING)
            if rows.features == case.X.shape[1]:
                bounds = [problem.objective_at(one) for one in found.bounds_by_root]
                assert (np.array(bounds) <= np.array(case.optima_by_root) + ROUNDING).all()


@each_loss
@pytest.mark.parametrize("ratio", [1e3, 1e8, 1e12])
def test_light_rows_count_beside_heavy_ones(loss, ratio):
    rng = np.random.default_rng(0)
    rows, labels = rng.random((80, 2)), rng.integers(2, size=80)
    weights = np.where(rng.random(80) < 0.2, ratio, 1) * rng.uniform(1, 2, 80)
    case = ShareCase(rows, labels, 2, 0, weights, loss=loss)
    result = case.estimator().fit(rows, labels, weights).result_
    assert result.status == "optimal"
    assert result.objective == pytest.approx(case.optimum, rel=1e-7, abs=1e-14)


@pytest.mark.parametrize(("loss", "criterion"), [("brier", "gini"), ("log_loss", "entropy")])
def test_a_search_that_is_stopped_at_once_is_no_worse_than_cart(loss, criterion):
    rows, labels = noise(300, 4, 3)
    result = ShareCase(rows, labels, 4, loss=loss).coordinator(Limits(seconds=1e-9)).run().result
    cart = DecisionTreeClassifier(max_depth=4, criterion=criterion, random_state=0)
    shares = cart.fit(rows, labels).predict_proba(rows)
    assert result.objective <= METRICS[loss](labels, shares) + ROUNDING


def test_it_splits_where_only_the_risk_differs_and_costs_decide_only_the_class():
    rows, labels = np.repeat([[0], [1]], 10, axis=0), np.isin(range(20), [0, 10, 11, 12, 13])
    assert OptimalTreeClassifier(1).fit(rows, labels).get_n_leaves() == 1
    for costs, predicted in (None, [False, False]), ([[0, 1], [3, 0]], [False, True]):
        model = OptimalTreeClassifier(1, loss="brier", cost_matrix=costs).fit(rows, labels)
        assert model.predict_proba([[0], [1]])[:, 1] == pytest.approx([0.1, 0.4])
        assert model.result_.objective == pytest.approx((0.1 * 0.9 + 0.4 * 0.6) / 2)
        assert model.predict([[0], [1]]).tolist() == predicted


@pytest.mark.parametrize(("loss", "words"), [("brier", "Brier score"), ("log_loss", "log loss")])
def test_it_saves_and_exports_as_any_classifier(tmp_path, loss, words):
    model = OptimalTreeClassifier(2, loss=loss).fit(X, Y)
    loaded = reloaded(model, tmp_path)
    assert (loaded.loss, loaded.loss_, loaded.result_) == (loss, loss, model.result_)
    assert loaded.predict_proba(X).tolist() == model.predict_proba(X).tolist()
    assert model.to_sklearn().predict_proba(X) == pytest.approx(model.predict_proba(X))
    for run in run_sql, run_python:
        assert list(run(loaded, X)) == model.predict(X).tolist()
    assert words in loaded.to_html()
    assert "misclassified" not in loaded.to_html()


def test_tuning_scores_by_the_same_loss():
    model = OptimalTreeClassifierCV(1, loss="brier", cv=3, complexity_costs=[0]).fit(X, Y == 1)
    single = OptimalTreeClassifier(1, loss="brier")
    expected = cross_val_score(single, X, Y == 1, cv=3, scoring="neg_brier_score")
    assert model.best_score_ == pytest.approx(expected.mean())
    assert model.best_estimator_.loss_ == "brier"


def test_a_checkpoint_is_for_one_loss(tmp_path):
    table, losses = noise(60, 3, 3), ["brier", "log_loss", "misclassification"]
    for made, other in zip(losses, losses[1:] + losses[:1], strict=True):
        path = tmp_path / made
        first = OptimalTreeClassifier(loss=made).fit(*table, checkpoint=path).result_
        again = OptimalTreeClassifier(loss=made).fit(*table, checkpoint=path).result_
        assert (again.objective, again.statistics["scans"]) == (first.objective, 0)
        with pytest.raises(CheckpointError, match=f"loss='{made}', not '{other}'"):
            OptimalTreeClassifier(loss=other).fit(*table, checkpoint=path)


def test_what_it_cannot_take_is_refused(monkeypatch):
    with pytest.raises(ValueError, match='"mip" does not support loss="brier"'):
        OptimalTreeClassifier(loss="brier", method="mip").fit(X, Y)
    with pytest.raises(
        ValueError, match='loss must be "misclassification" or "brier" or "log_loss"'
    ):
        OptimalTreeClassifier(loss="squared_error").fit(X, Y)
    monkeypatch.setattr(share_problem, "MAX_CELLS", 500)
    assert OptimalTreeClassifier(1, loss="brier").fit(X, Y).result_.status == "optimal"
    monkeypatch.setattr(share_problem, "MANY_CLASSES", 2)
    with pytest.raises(ValueError, match="at most 500 rows times classes, not 534"):
        OptimalTreeClassifier(loss="brier").fit(X, Y)


def test_the_command_reports_it_and_scores_held_out_rows_by_it(run):
    table = pd.DataFrame({"x": np.repeat([0, 1], 40), "label": np.arange(80) % 2})
    write(table.to_csv(index=False))
    flags = "fit", "data.csv", "--target", "label", "--loss", "brier", "--complexity-cost", "0"
    assert "objective    0.25 (Brier score)" in run(*flags)[1]
    scores = json.loads(run(*flags, "--test-size", "0.5", "--max-leaf-nodes", "1", "--json")[1])
    assert [scores["held_out"][name]["loss"] for name in ("certree", "cart")] == [0.25, 0.25]
