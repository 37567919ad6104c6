"""Smoothing and the positive class, in predictions, tuning, files and exports."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from round_trips import onnx_outputs, reloaded
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from certree import DilemmaTreeClassifier, OptimalTreeClassifier, OptimalTreeClassifierCV
from certree.losses import CLASS_LOSSES

KINDS = {
    "optimal": partial(OptimalTreeClassifier, 2),
    "tuned": partial(OptimalTreeClassifierCV, 1, cv=2, complexity_costs=[0]),
    "dilemma": partial(DilemmaTreeClassifier, 3, max_iterations=3),
}
every_kind = pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
METRICS = {"brier": metrics.brier_score_loss, "log_loss": metrics.log_loss}
SHARE_LOSSES = sorted(CLASS_LOSSES.keys() - {"misclassification"})


def risks(labels=("bad", "good")):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((120, 2)), columns=["a", "b"])
    places = (len(labels) * X.a + rng.normal(0, 0.5, 120)).clip(0, len(labels) - 1).astype(int)
    return X, np.array(labels)[places]


@every_kind
@pytest.mark.parametrize("loss", CLASS_LOSSES)
@pytest.mark.parametrize("labels", ["ab", "abc"])
def test_smoothing_adds_rows_at_the_overall_shares_and_nothing_else(make, loss, labels, tmp_path):
    X, y = risks(list(labels))
    weights = np.random.default_rng(1).integers(0, 4, len(y)) * 0.3
    plain, model = (make(loss=loss, smoothing=rows).fit(X, y, weights) for rows in (0, 5))
    assert (model.to_text(), model.result_.objective) == (plain.to_text(), plain.result_.objective)
    assert (model.predict(X) == plain.predict(X)).all()

    by_row = pd.get_dummies(y).mul(weights, axis=0)
    added = 5 * weights[weights > 0].mean() * by_row.sum() / weights.sum()
    totals = by_row.groupby(model.apply(X)).transform("sum") + added
    expected = totals.div(totals.sum(axis=1), axis=0).to_numpy()
    for form in (model, reloaded(model, tmp_path), model.to_sklearn()):
        np.testing.assert_allclose(form.predict_proba(X), expected)
        assert (form.predict(X) == plain.predict(X)).all()
    np.testing.assert_array_equal(onnx_outputs(model, X)[1], model.predict_proba(X))
    np.testing.assert_array_equal(model.predict_proba(X[:1]), model.predict_proba(X)[:1])


def test_scikit_learn_keeps_a_class_that_smoothing_takes_below_one_half():
    X, y = np.arange(20)[:, np.newaxis], ["no"] * 18 + ["yes"] * 2
    model = OptimalTreeClassifier(1, smoothing=5).fit(X, y)
    assert model.predict_proba(X)[-1, 1] == pytest.approx(2.5 / 7)
    exported = pickle.loads(pickle.dumps(model.to_sklearn()))
    assert exported.predict(X).tolist() == y
    np.testing.assert_array_equal(exported.predict_proba(X), model.predict_proba(X))
    assert exported.fit(X, y[::-1]).predict(X).tolist() == y[::-1]
    assert type(model.set_params(smoothing=1).fit(X, y).to_sklearn()) is DecisionTreeClassifier


@every_kind
@pytest.mark.parametrize("loss", SHARE_LOSSES)
def test_costs_decide_only_the_predicted_class(make, loss):
    (X, y), costs = risks(), np.array([[0, 20], [1, 0]])
    plain, model = make(loss=loss).fit(X, y), make(loss=loss, cost_matrix=costs).fit(X, y)
    shares = model.predict_proba(X)
    np.testing.assert_array_equal(shares, plain.predict_proba(X))
    assert model.result_.objective == pytest.approx(METRICS[loss](y == "good", shares[:, 1]))
    assert (model.predict(X) == model.classes_[(shares @ costs).argmin(axis=1)]).all()
    assert (model.predict(X) != plain.predict(X)).any()


@pytest.mark.parametrize("loss", SHARE_LOSSES)
@pytest.mark.parametrize("smoothing", [0, 5])
def test_tuning_scores_the_probabilities_that_the_model_gives(loss, smoothing):
    (X, y), options = risks((0, 1)), {"loss": loss, "smoothing": smoothing}
    model = OptimalTreeClassifierCV(2, cv=3, complexity_costs=[0], **options).fit(X, y)
    scorer = metrics.make_scorer(METRICS[loss], response_method="predict_proba")
    for depth, found in enumerate(model.cv_results_["mean_test_score"], 1):
        single = OptimalTreeClassifier(depth, **options)
        assert -found == pytest.approx(cross_val_score(single, X, y, scoring=scorer, cv=3).mean())


@pytest.mark.parametrize("labels", [("bad", "good"), (0, 1), (1, 2), (False, True)])
@pytest.mark.parametrize("place", [None, 0])
@pytest.mark.parametrize("scoring", ["recall", "f1", "average_precision", "neg_brier_score"])
def test_named_scorers_refer_to_the_positive_class(labels, place, scoring):
    (X, y), given = risks(labels), None if place is None else labels[place]
    model = KINDS["tuned"](scoring=scoring, pos_label=given, smoothing=4).fit(X, y)
    assert model.pos_label_ == model.best_estimator_.pos_label_ == labels[place is None]
    single, folds = OptimalTreeClassifier(1, smoothing=4), list(StratifiedKFold(2).split(X, y))
    expected = cross_val_score(single, X, y == model.pos_label_, scoring=scoring, cv=folds)
    assert model.best_score_ == pytest.approx(expected.mean())


@every_kind
@pytest.mark.parametrize("labels", [("bad", "good"), (0, 1), (False, True)])
def test_a_file_keeps_the_positive_class(make, labels, tmp_path):
    X, y = risks(labels)
    model = make(pos_label=np.array(labels)[0]).fit(X, y)
    loaded = reloaded(model, tmp_path)
    assert (loaded.pos_label_, loaded.to_text()) == (labels[0], model.to_text())
    np.testing.assert_array_equal(model.predict_proba(X), make().fit(X, y).predict_proba(X))


@every_kind
@pytest.mark.parametrize(
    ("options", "labels", "cause"),
    [
        ({"smoothing": -1}, "ab", "smoothing must be"),
        ({"smoothing": np.inf}, "ab", "smoothing must be"),
        ({"smoothing": "auto"}, "ab", "smoothing must be"),
        ({"loss": "squared_error"}, "ab", "loss must be"),
        ({"pos_label": ["a"]}, "ab", "pos_label must be"),
        ({"pos_label": "c"}, "ab", "pos_label is 'c', but the classes are 'a', 'b'"),
        ({"pos_label": "c"}, "abc", "pos_label needs two classes, but there are 3"),
    ],
)
def test_a_bad_value_is_refused_by_name(make, options, labels, cause):
    model = make(**options)
    with pytest.raises(ValueError, match=cause):
        model.fit(*risks(list(labels)))
    assert not hasattr(model, "classes_")
