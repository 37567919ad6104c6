"""scikit-learn's conventions in cross-validation, and joblib's in forests."""

import joblib
import numpy as np
import pytest
import sklearn
from sklearn import metrics
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, cross_validate

from certree import (
    ConstrainedForestRegressor,
    OptimalTreeClassifier,
    OptimalTreeClassifierCV,
    OptimalTreeRegressorCV,
)
from certree.estimators import constrained_forest

RANDOM = np.random.default_rng(0)
X = RANDOM.random((60, 2))
Y = (X[:, 0] + RANDOM.normal(0, 0.3, 60) > 0.6).astype(int)
WEIGHTS, GROUPS = RANDOM.integers(1, 9, 60), np.arange(60) % 6
HALVES = list(StratifiedKFold(2).split(X, Y))


def tuned(scoring, cv=HALVES):
    return OptimalTreeClassifierCV(1, cv=cv, scoring=scoring, complexity_costs=[0])


def by_hand(score, y=Y, folds=HALVES, weights=None):
    """The mean of `score(tree, held-out rows)`."""
    scores = []
    for train, test in folds:
        own = None if weights is None else weights[train]
        scores.append(score(OptimalTreeClassifier(1).fit(X[train], y[train], own), test))
    return pytest.approx(np.mean(scores))


def accuracy_with(weights):
    return lambda tree, rows: tree.score(X[rows], Y[rows], weights[rows])


@pytest.fixture
def _routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@pytest.mark.usefixtures("_routing")
@pytest.mark.parametrize("kind", [OptimalTreeClassifierCV, OptimalTreeRegressorCV])
def test_groups_and_weights_are_routed_through_an_outer_search(kind):
    model = kind(1, cv=GroupKFold(2), complexity_costs=[0])
    model.set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
    metadata = {"groups": GROUPS, "sample_weight": WEIGHTS}
    found = cross_validate(model, X, Y, cv=KFold(2), params=metadata, return_estimator=True)
    with sklearn.config_context(enable_metadata_routing=False):
        expected = model.fit(X[30:], Y[30:], WEIGHTS[30:], GROUPS[30:]).best_score_
    assert found["estimator"][0].best_score_ == expected


@pytest.mark.usefixtures("_routing")
@pytest.mark.parametrize(
    ("request_", "metadata", "scored_with"),
    [
        (True, {}, WEIGHTS),
        (False, {}, np.ones(60)),
        ("stakes", {"stakes": list(GROUPS)}, GROUPS),
    ],
)
def test_a_scorer_gets_the_weights_that_it_requests(request_, metadata, scored_with):
    scorer = metrics.make_scorer(metrics.accuracy_score).set_score_request(sample_weight=request_)
    model = tuned(scorer).fit(X, Y, WEIGHTS, **metadata)
    assert model.best_score_ == by_hand(accuracy_with(scored_with), weights=WEIGHTS)


@pytest.mark.usefixtures("_routing")
def test_a_scorer_that_cannot_request_gets_the_weights_and_one_that_can_must_say():
    expected = by_hand(accuracy_with(WEIGHTS), weights=WEIGHTS)
    assert tuned("accuracy").fit(X, Y, WEIGHTS).best_score_ == expected
    assert tuned(None).fit(X, Y).best_score_ == by_hand(accuracy_with(np.ones(60)))
    undecided = metrics.make_scorer(metrics.accuracy_score).set_score_request(sample_weight=None)
    with pytest.raises(UnsetMetadataPassedError):
        tuned(undecided).fit(X, Y, WEIGHTS)
    with pytest.raises(TypeError, match="stakes"):
        tuned(None).fit(X, Y, stakes=WEIGHTS)


def test_metadata_needs_routing():
    with pytest.raises(TypeError, match="'stakes' only with metadata routing"):
        tuned(None).fit(X, Y, stakes=WEIGHTS)


def test_a_scorer_without_weights_scores_the_rows_that_have_any():
    model = tuned(lambda tree, X, y: tree.score(X, y))
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        model.fit(X, Y, GROUPS)
    assert model.best_score_ == by_hand(accuracy_with(GROUPS > 0), weights=GROUPS)
    regressor = OptimalTreeRegressorCV(1, cv=2, scoring="neg_max_error", complexity_costs=[0])
    assert regressor.fit(X, Y, np.full(60, 2)).best_score_ == regressor.fit(X, Y).best_score_


@pytest.mark.parametrize(
    "scoring", ["f1", "precision", "recall", "jaccard", "average_precision", "neg_brier_score"]
)
def test_the_positive_class_is_one_or_else_the_last(scoring):
    scorer = metrics.get_scorer(scoring)
    expected = by_hand(lambda tree, rows: scorer(tree, X[rows], Y[rows]))
    for classes in ["no", "yes"], [2, 4], [-1, 1]:
        model = tuned(scoring).fit(X, np.array(classes)[Y])
        assert (model.best_score_, model.classes_.tolist()) == (expected, classes)


def test_one_is_positive_on_request_where_it_is_the_first_class():
    expected = by_hand(lambda tree, rows: metrics.f1_score(Y[rows], tree.predict(X[rows])))
    assert tuned("f1").set_params(pos_label=1).fit(X, 2 - Y).best_score_ == expected


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_the_log_loss_is_defined_where_every_fold_lacks_a_class(weights):
    y = np.where(np.arange(60) < 5, 2, Y)
    folds = [(np.r_[0:30], np.r_[30:60]), (np.r_[0:5, 30:60], np.r_[5:30])]

    def score(tree, rows):
        own = {"labels": [0, 1, 2], "sample_weight": None if weights is None else weights[rows]}
        return -metrics.log_loss(y[rows], tree.predict_proba(X[rows]), **own)

    model = tuned("neg_log_loss", folds).fit(X, y, weights)
    assert model.best_score_ == by_hand(score, y, folds, weights)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@pytest.mark.parametrize(
    ("scoring", "n_classes"), [("roc_auc", 2), ("roc_auc_ovr", 3), ("roc_auc_ovo", 3)]
)
def test_a_fold_is_left_out_where_its_score_is_undefined(scoring, n_classes):
    y = np.arange(60) % n_classes
    whole, lacking = (np.r_[0:30], np.r_[30:60]), (np.r_[30:60], np.flatnonzero(y[:30] != 1))
    model = OptimalTreeClassifierCV(1, cv=[lacking, whole], scoring=scoring)
    results = model.fit(X, y).cv_results_
    np.testing.assert_equal(results, model.set_params(cv=[whole]).fit(X, y).cv_results_)
    with pytest.raises(ValueError, match="undefined on these folds"):
        model.set_params(cv=[lacking]).fit(X, y)


def forest_of(n_trees, n_jobs):
    rules = ["y[0] + y[1] <= 1", "all >= 0.2"]
    return ConstrainedForestRegressor(
        rules, n_estimators=n_trees, max_depth=3, n_jobs=n_jobs, random_state=0
    )


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.parametrize("backend", ["multiprocessing", "threading", "sequential"])
@pytest.mark.parametrize("n_jobs", [None, 2])
def test_a_forest_is_the_same_under_any_backend(backend, n_jobs):
    expected = forest_of(5, None).fit(X, X).predict(X)
    with joblib.parallel_config(backend=backend):
        np.testing.assert_array_equal(forest_of(5, n_jobs).fit(X, X).predict(X), expected)


def test_ctrl_c_leaves_the_finished_trees_under_a_backend_without_generators(monkeypatch):
    grow, model, calls = constrained_forest.grow_tree, forest_of(5, None), iter(range(5))

    def interrupted_at_the_fourth(*arguments):
        if next(calls) == 3:
            raise KeyboardInterrupt
        return grow(*arguments)

    monkeypatch.setattr(constrained_forest, "grow_tree", interrupted_at_the_fourth)
    with joblib.parallel_config(backend="multiprocessing"), pytest.raises(KeyboardInterrupt):
        model.fit(X, X)
    assert len(model.estimators_) == 3
