"""`evaluate`, against scikit-learn's metrics and SciPy's intervals."""

import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from round_trips import reloaded
from scipy import stats
from sklearn import metrics
from sklearn.base import clone

import certree
from certree import (
    ConstrainedForestRegressor,
    ConstrainedTreeRegressor,
    DilemmaTreeClassifier,
    DilemmaTreeRegressor,
    OptimalTreeClassifier,
    OptimalTreeClassifierCV,
    OptimalTreeRegressor,
    OptimalTreeRegressorCV,
)

RANDOM = np.random.default_rng(0)
X, NEW = (pd.DataFrame(RANDOM.normal(size=(300, 2)), columns=["a", "b"]) for _ in range(2))
SCORES, NEW_SCORES = (one.sum(axis=1).to_numpy() + RANDOM.normal(size=300) for one in (X, NEW))
Y, NEW_Y = (np.where(one > 0.5, "bad", "good") for one in (SCORES, NEW_SCORES))
WEIGHTS = RANDOM.choice([0, 0.5, 1, 3], 300)
with_and_without_weights = pytest.mark.parametrize(
    "weights", [None, WEIGHTS], ids=["plain", "weighted"]
)


def class_metrics(model, rows, y, weights):
    said, shares, own = model.predict(rows), model.predict_proba(rows), {"sample_weight": weights}
    expected = {
        "accuracy": metrics.accuracy_score(y, said, **own),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, said, **own),
        "log_loss": metrics.log_loss(y, shares, **own),
    }
    if (positive := model.pos_label_) is None:
        return expected | {
            "roc_auc": metrics.roc_auc_score(y, shares, multi_class="ovr", **own),
            "brier": metrics.brier_score_loss(y, shares, **own),
        }
    y, said, shares = (
        y == positive,
        said == positive,
        shares[:, list(model.classes_).index(positive)],
    )
    return expected | {
        "roc_auc": metrics.roc_auc_score(y, shares, **own),
        "brier": metrics.brier_score_loss(y, shares, **own),
        "recall": metrics.recall_score(y, said, **own),
        "specificity": metrics.recall_score(~y, ~said, **own),
        "precision": metrics.precision_score(y, said, zero_division=np.nan, **own),
        "f1": metrics.f1_score(y, said, **own),
        "positive_rate": np.average(said, weights=weights),
    }


def value_metrics(y, said, weights):
    own = {
        "mse": metrics.mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
    }
    return {name: metric(y, said, sample_weight=weights) for name, metric in own.items()}


def without_stability(found):
    return {name: value for name, value in found.metrics.items() if name != "population_stability"}


@with_and_without_weights
@pytest.mark.parametrize(
    ("model", "cuts"),
    [
        (OptimalTreeClassifier(2, loss="brier", smoothing=20, pos_label="c0"), [0.5]),
        (OptimalTreeClassifier(2, cost_matrix=[[0, 1], [4, 0]], class_weight="balanced"), [0.5]),
        (OptimalTreeClassifierCV(1, cv=2), [0.5]),
        (DilemmaTreeClassifier(7, max_iterations=1), [0.5]),
        (OptimalTreeClassifier(2, smoothing=5), [-1, 1]),
    ],
)
def test_a_classifier_s_metrics_are_scikit_learn_s(model, cuts, weights):
    y, new = (np.char.add("c", np.digitize(one, cuts).astype(str)) for one in (SCORES, NEW_SCORES))
    found = model.fit(X, y, weights).evaluate(NEW, new, weights)
    assert without_stability(found) == pytest.approx(class_metrics(model, NEW, new, weights))
    assert all(low <= found.metrics[name] <= high for name, (low, high) in found.intervals.items())


@with_and_without_weights
def test_the_baseline_is_a_single_leaf(weights):
    model = OptimalTreeClassifier(2, smoothing=5).fit(X, Y, weights)
    leaf = clone(model).set_params(max_leaf_nodes=1).fit(X, Y, weights)
    expected = class_metrics(leaf, NEW, NEW_Y, weights)
    assert model.evaluate(NEW, NEW_Y, weights).baseline == pytest.approx(expected, nan_ok=True)
    found = OptimalTreeRegressor(1).fit(X, SCORES, weights).evaluate(NEW, NEW_SCORES, weights)
    mean = np.full(300, np.average(SCORES, weights=weights))
    assert found.baseline == pytest.approx(value_metrics(NEW_SCORES, mean, weights))


@with_and_without_weights
@pytest.mark.parametrize("n_targets", [1, 2])
@pytest.mark.parametrize(
    "model",
    [
        OptimalTreeRegressor(2),
        OptimalTreeRegressorCV(1, cv=2),
        DilemmaTreeRegressor(3, max_iterations=1),
        ConstrainedTreeRegressor(["all >= 0"], max_depth=2),
        ConstrainedForestRegressor(n_estimators=3, max_depth=2, random_state=0),
    ],
)
def test_a_regressor_s_metrics_are_scikit_learn_s(model, n_targets, weights, tmp_path):
    y, new = (
        pd.DataFrame({"u": one, "v": one**2}).iloc[:, :n_targets] for one in (SCORES, NEW_SCORES)
    )
    found = model.fit(X, y).evaluate(NEW, new.iloc[:, ::-1], weights)
    assert without_stability(found) == pytest.approx(
        value_metrics(new, model.predict(NEW), weights)
    )
    is_forest = isinstance(model, ConstrainedForestRegressor)
    assert len(found.leaves) == (0 if is_forest else model.get_n_leaves())
    assert np.isnan(found.metrics["population_stability"]) == is_forest == bool(found.notes)
    assert reloaded(model.keep_evaluation(found), tmp_path).to_html() == model.to_html()


def test_the_intervals_and_the_leaves_of_classes():
    model = OptimalTreeClassifier(2, loss="brier", min_samples_leaf=20, pos_label="bad").fit(X, Y)
    found, is_bad = model.evaluate(NEW, NEW_Y), NEW_Y == "bad"

    def wilson(hits):
        return pytest.approx(stats.binomtest(hits.sum(), len(hits)).proportion_ci(method="wilson"))

    assert found.intervals["accuracy"] == wilson(model.predict(NEW) == NEW_Y)
    assert found.intervals["recall"] == wilson(model.predict(NEW)[is_bad] == "bad")
    shares = model.predict_proba(NEW)[:, 0]
    student = stats.ttest_1samp((shares - is_bad) ** 2, 0).confidence_interval()
    assert found.intervals["brier"] == pytest.approx(student)
    # DeLong's interval, from every pair of a bad row and a good one.
    wins = (np.sign(shares[is_bad, None] - shares[~is_bad]) + 1) / 2
    reach = stats.norm.ppf(0.975) * np.hypot(*(stats.sem(wins.mean(axis)) for axis in (0, 1)))
    assert found.intervals["roc_auc"] == pytest.approx((wins.mean() - reach, wins.mean() + reach))

    assert len(found.leaves) == model.get_n_leaves() > 2
    for leaf in found.leaves.itertuples():
        old, new = Y[model.apply(X) == leaf.leaf] == "bad", is_bad[model.apply(NEW) == leaf.leaf]
        assert (leaf.training_rows, leaf.rows) == (len(old), len(new))
        assert (leaf.training_rate, leaf.observed_rate) == pytest.approx((old.mean(), new.mean()))
        assert (leaf.low, leaf.high) == wilson(new)
        assert leaf.rule == "; ".join(model.explain(X[model.apply(X) == leaf.leaf])[0])
    old, new = found.leaves["training_rows"], found.leaves["rows"]
    divergence = stats.entropy(old, new) + stats.entropy(new, old)
    assert found.metrics["population_stability"] == pytest.approx(divergence)
    # The scale of the weights changes no interval.
    scaled = model.evaluate(NEW, NEW_Y, np.full(300, 1e-80))
    assert scaled.intervals["roc_auc"] == pytest.approx(found.intervals["roc_auc"])
    with pytest.raises(dataclasses.FrozenInstanceError):
        found.metrics = {}


def test_the_leaves_of_numbers_and_an_empty_one():
    model = OptimalTreeRegressor(1).fit(X, SCORES)
    is_left = model.apply(NEW) == 1
    found = model.evaluate(NEW[is_left], NEW_SCORES[is_left])
    left, right = found.leaves.itertuples()
    assert (left.low, left.high) == pytest.approx(
        stats.ttest_1samp(NEW_SCORES[is_left], 0).confidence_interval()
    )
    assert left.training_mean == pytest.approx(SCORES[model.apply(X) == 1].mean())
    assert right.rows == 0
    assert np.isnan(right.observed_mean)
    assert 0.25 < found.metrics["population_stability"] < np.inf
    assert "very differently" in found.to_text()


def test_class_weights_are_no_part_of_the_training_rates():
    found = OptimalTreeClassifier(2, class_weight={"bad": 9}).fit(X, Y).evaluate(X, Y)
    assert found.leaves["training_rate"].tolist() == pytest.approx(found.leaves["observed_rate"])
    assert found.metrics["population_stability"] == 0
    assert ["class weights" in found.notes[0], "training rows" in found.notes[1]] == [True, True]


@with_and_without_weights
def test_each_group_has_the_metrics_of_its_rows(weights):
    groups = pd.Series(np.resize(["m", "f", None], 300), index=np.arange(300)[::-1])
    for model, y, new in (
        (OptimalTreeClassifier(2), Y, NEW_Y),
        (OptimalTreeRegressor(2), SCORES, NEW_SCORES),
    ):
        found = model.fit(X, y).evaluate(NEW, new, weights, sensitive_features=groups).groups
        assert found["group"].tolist() == ["f", "m", "(missing)"]
        for line, start in zip(found.to_dict("records"), [1, 0, 2], strict=True):
            own = model.evaluate(
                NEW[start::3], new[start::3], None if weights is None else weights[start::3]
            )
            assert line["rows"] == own.rows
            assert {name: line[name] for name in own.baseline} == pytest.approx(
                without_stability(own)
            )
    both = np.column_stack([np.arange(300) % 2, np.arange(300) // 150])
    found = model.evaluate(NEW, new, sensitive_features=both).groups
    assert found["group"].tolist() == ["0, 0", "0, 1", "1, 0", "1, 1"]


def test_what_the_rows_leave_undefined_is_a_stated_blank():
    model = OptimalTreeClassifier(2, pos_label="bad").fit(X, Y)
    found = model.evaluate(NEW[NEW_Y == "good"], NEW_Y[NEW_Y == "good"])
    blanks = [name for name, value in found.metrics.items() if np.isnan(value)]
    assert blanks == ["roc_auc", "balanced_accuracy", "recall"]
    assert found.notes == [f"No row is of class 'bad', so these are blank: {', '.join(blanks)}."]
    assert found.notes[0] in found.to_text()
    assert "ROC curve" not in found.to_html()
    constant = OptimalTreeRegressor(1).fit(X, SCORES).evaluate(NEW, np.full(300, 0.1))
    assert np.isnan(constant.metrics["r2"])
    assert "r2 is blank" in constant.to_html()


@pytest.mark.parametrize("scale", [0, 1e-99, 1e99])
@pytest.mark.parametrize("n_rows", [1, 300])
def test_one_row_and_targets_of_any_size(scale, n_rows):
    model, y = OptimalTreeRegressor(1).fit(X, SCORES * scale), NEW_SCORES[:n_rows] * scale
    found = model.evaluate(NEW[:n_rows], y)
    assert found.metrics["mae"] == pytest.approx(abs(y - model.predict(NEW[:n_rows])).mean(), abs=0)
    assert "nan" not in found.to_html() + found.to_text()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": np.resize(["bad", "ugly"], 300)}, "'ugly', which the model never saw"),
        ({"y": np.zeros(300, int)}, "0, which the model never saw"),
        ({"y": None}, "needs each row's target"),
        ({"y": Y[:9]}, "y has 9 rows"),
        ({"sample_weight": np.zeros(300)}, "weight of zero"),
        ({"sensitive_features": [1, 2]}, "sensitive_features has 2 rows"),
    ],
)
def test_bad_input_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        OptimalTreeClassifier(1).fit(X, Y).evaluate(**{"X": X, "y": Y} | change)


def test_a_kept_evaluation_tells_of_no_single_row(tmp_path):
    rows = pd.DataFrame({"x": np.repeat([0, 1, 2, 3], 10)})
    model = OptimalTreeRegressor(2).fit(rows, rows["x"] * 100)
    new = pd.DataFrame({"x": np.repeat([0, 1, 2, 3], [1, 6, 7, 8])})
    y = new["x"] * 100 + np.resize([7654.321, 1, 2], len(new))
    found = model.evaluate(new, y, sensitive_features=np.resize(["Ann", "Bob"], len(new)))
    assert found.leaves["observed_mean"][0] == 7654.321
    kept = reloaded(model.keep_evaluation(found), tmp_path).evaluation_
    assert kept.metrics == found.metrics
    # The second leaf is withheld too, or the first would be the total less the others.
    assert kept.leaves["observed_mean"].isna().tolist() == [True, True, False, False]
    text = (tmp_path / "model.json").read_text()
    assert "7654.3" not in text
    assert "Ann" not in text
    bands = json.loads(text)["validation"]["calibration"][0]
    assert [round(share * len(new)) for share, *_ in bands] == [7, 7, 8]

    with pytest.raises(ValueError, match="fewer than 5 rows"):
        model.keep_evaluation(model.evaluate(new[:4], y[:4]))
    assert model.fit(new, y).evaluation_ is None
    with pytest.raises(ValueError, match="an earlier fit"):
        model.keep_evaluation(found)


@pytest.mark.parametrize(
    "change",
    [{"metrics": {}}, {"leaf_rows": [1] * 9}, {"observed_leaves": [0, 7]}, {"calibration": [[]]}],
)
def test_a_damaged_validation_is_refused(change, tmp_path):
    model, path = OptimalTreeClassifier(1).fit(X, Y), tmp_path / "model.json"
    model.keep_evaluation(model.evaluate(NEW, NEW_Y)).save(path)
    document = json.loads(path.read_text())
    document["validation"] |= change
    path.write_text(json.dumps(document))
    with pytest.raises(certree.ModelFileError, match="validation"):
        certree.load(path)
