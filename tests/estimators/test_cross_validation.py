"""OptimalTreeClassifierCV."""

import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from class_problems import noise
from round_trips import reloaded
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold

from certree import OptimalTreeClassifier, OptimalTreeClassifierCV
from certree.estimators import cross_validation, tuning
from certree.solve.searches import find_tree


def noisy_quadrant(n_rows=200):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(n_rows), "kind": rng.choice(list("abcd"), n_rows)})
    X["z"] = rng.random(n_rows)
    y = ((X.x > 0.4) & X.kind.isin(["a", "c"])) ^ (rng.random(n_rows) < 0.08)
    return X, y.to_numpy()


X, Y = noisy_quadrant()


def test_it_finds_the_size_of_the_true_rule():
    model = OptimalTreeClassifierCV().fit(X, Y)
    assert (model.best_params_["max_depth"], model.get_n_leaves()) == (2, 3)
    refitted = OptimalTreeClassifier(**model.best_params_).fit(X, Y)
    assert model.to_text() == model.best_estimator_.to_text() == refitted.to_text()
    assert model.best_estimator_.get_params() == refitted.get_params()
    assert model.result_.objective == refitted.result_.objective


@pytest.mark.parametrize("scoring", [None, "balanced_accuracy", "roc_auc"])
def test_its_scores_are_a_grid_searchs(scoring):
    model = OptimalTreeClassifierCV(2, cv=3, scoring=scoring, complexity_costs=[0, 0.05, 0.2])
    results = model.fit(pl.DataFrame(X.to_dict("list")), Y).cv_results_
    grid = [{name: [value] for name, value in pair.items()} for pair in results["params"]]
    expected = GridSearchCV(OptimalTreeClassifier(), grid, cv=3, scoring=scoring).fit(X, Y)
    assert len(grid) == 6
    for name in ("split0_test_score", "mean_test_score", "std_test_score", "rank_test_score"):
        np.testing.assert_allclose(results[name], expected.cv_results_[name], atol=1e-12)
    assert model.best_score_ == pytest.approx(expected.best_score_)


def test_held_out_losses_have_weights_and_costs():
    weights, costs = np.arange(len(Y)) % 4, np.array([[0, 1], [5, 0]])
    shared = {"cost_matrix": costs, "class_weight": {False: 3}, "min_samples_leaf": 5}
    model = OptimalTreeClassifierCV(1, cv=2, complexity_costs=[0], **shared).fit(X, Y, weights)
    losses = []
    for train, test in StratifiedKFold(2).split(X, Y):
        tree = OptimalTreeClassifier(1, **shared).fit(X.iloc[train], Y[train], weights[train])
        by_row = costs[Y[test] * 1, tree.predict(X.iloc[test]) * 1]
        losses.append(np.average(by_row, weights=weights[test] * np.where(Y[test], 1, 3)))
    assert model.cv_results_["mean_test_loss"] == pytest.approx([np.mean(losses)])
    assert model.best_score_ == pytest.approx(-np.mean(losses))


def test_a_fold_may_lack_a_class():
    y = np.where(np.arange(len(Y)) < 3, 2, Y)
    model = OptimalTreeClassifierCV(2, cv=GroupKFold(4), cost_matrix=2 - 2 * np.eye(3))
    assert model.fit(X, y, groups=np.arange(len(Y)) // 50).get_n_leaves() == 3


def test_size_against_error():
    model = OptimalTreeClassifierCV(2, complexity_costs=[0.5, 0.4, 0.05]).fit(X, Y)
    heading, *lines, last = model.size_against_error().splitlines()
    assert heading.split()[:3] == ["depth", "penalty", "leaves"]
    leaves = [float(line.split()[2]) for line in lines]
    assert leaves == sorted(leaves)
    assert lines[0].split()[:3] == ["1", "0.5", "1.0"]
    assert lines[-1].endswith(f"{model.best_score_:#.4g}  <- chosen")
    assert last.endswith(f"{6 - len(lines)} of 6 pairs.")


def test_it_comes_back_whole(tmp_path):
    model = OptimalTreeClassifierCV(2, scoring="f1", class_weight={True: 2}).fit(X, Y)
    loaded = reloaded(model, tmp_path)
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    np.testing.assert_equal(loaded.cv_results_, model.cv_results_)
    assert loaded.best_estimator_.predict(X).tolist() == model.predict(X).tolist()
    assert vars(loaded).keys() == vars(model).keys()
    assert reloaded(model.set_params(cv=StratifiedKFold(2)).fit(X, Y), tmp_path).cv is None


def test_the_fits_share_one_time_limit(monkeypatch):
    starts, deadlines = [], []

    def recorded(data, settings, started, *more):
        starts.append(started)
        deadlines.append(started + settings.time_limit)
        return find_tree(data, settings, started, *more)

    for module in tuning, cross_validation:
        monkeypatch.setattr(module, "find_tree", recorded)
    features, y = noise(1500, 10)
    with pytest.warns(ConvergenceWarning) as caught:
        model = OptimalTreeClassifierCV(6, time_limit=2).fit(features, y)
    assert "cross-validation tried" in str(caught[-1].message)
    assert max(deadlines[:-1]) <= starts[0] + 1.5
    assert model.result_.lower_bound <= model.result_.objective
    assert len(model.predict(features)) == len(y)


def test_with_no_time_for_folds_it_still_gives_a_tree(tmp_path):
    with pytest.warns(ConvergenceWarning):
        model = OptimalTreeClassifierCV(2, time_limit=1e-9).fit(X, Y)
    assert model.best_params_ == {"max_depth": 2, "complexity_cost": 0}
    assert "no time" in reloaded(model, tmp_path).size_against_error()


def test_ctrl_c_keeps_the_best_choice_so_far(monkeypatch):
    def interrupted_at_depth_three(data, settings, started, ctrl_c, *more):
        if settings.max_depth == 3:
            ctrl_c.stop()
        return find_tree(data, settings, started, ctrl_c, *more)

    for module in tuning, cross_validation:
        monkeypatch.setattr(module, "find_tree", interrupted_at_depth_three)
    model = OptimalTreeClassifierCV()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    assert (model.best_params_["max_depth"], model.result_.status) == (2, "interrupted")
    assert model.score(X, Y) > 0.8


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"cv": 1}, "cv must be"),
        ({"cv": 500}, "n_splits=500"),
        ({"cv": []}, "no fold"),
        ({"scoring": "beauty"}, "'beauty' is not a valid scoring"),
        ({"scoring": lambda *_: np.nan}, "undefined on these folds"),
        ({"complexity_costs": []}, "complexity_costs must be"),
        ({"complexity_costs": [-1]}, "complexity_costs must be"),
    ],
)
def test_bad_parameters_are_named(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        OptimalTreeClassifierCV(1, **parameters).fit(X, Y)


@pytest.fixture
def four_processors(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 4)


@pytest.mark.filterwarnings("ignore:Only one class is present")
@pytest.mark.parametrize("scoring", [None, "roc_auc"])
def test_fits_side_by_side_give_the_same_table(scoring, four_processors):
    # The second fold's held-out rows lack a class, so that "roc_auc" leaves it out.
    rows = np.arange(len(Y))
    tests = rows[:60], rows[Y][:20], rows[60:120], rows[120:]
    folds = [(np.setdiff1d(rows, test), test) for test in tests]
    one, many = (
        OptimalTreeClassifierCV(2, cv=folds, scoring=scoring, n_jobs=n).fit(X, Y) for n in (1, 3)
    )
    assert many.size_against_error() == one.size_against_error()
    assert many.best_score_ == one.best_score_


def test_ctrl_c_reaches_the_fits_on_other_threads(four_processors, ctrl_c, monkeypatch):
    all_have_begun, statuses = threading.Barrier(3, action=ctrl_c), []

    def endless_from_depth_two(data, settings, started, *more):
        if settings.max_depth == 1:
            return find_tree(data, settings, started, *more)
        all_have_begun.wait(30)
        outcome = find_tree(data, replace(settings, max_depth=9), started, *more)
        statuses.append(outcome.result.status)
        return outcome

    monkeypatch.setattr(tuning, "find_tree", endless_from_depth_two)
    model = OptimalTreeClassifierCV(2, cv=3, complexity_costs=[0], time_limit=None, n_jobs=3)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*noise(3000, 8))
    assert statuses == ["interrupted"] * 3
    assert model.result_.status in {"interrupted", "optimal"}
    assert not [one for one in threading.enumerate() if one.name.startswith("certree")]
