"""`OptimalTreeRegressor` and its cross-validated form, as a user meets them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from round_trips import reloaded
from scipy.optimize import Bounds, LinearConstraint
from sklearn.datasets import load_diabetes
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from certree import Constraints, OptimalTreeRegressor, OptimalTreeRegressorCV
from certree.greedy.growth import Growth

X, Y = load_diabetes(return_X_y=True)
SHOPS = pd.DataFrame({"town": [*"aabbcc", None, "c"], "age": [1, 2, 1, 2, np.nan, 2, 1, 9]})
SALES = pd.DataFrame({"cash": [9, 8, 1, 0, 5, 5, 1, 7], "card": [2, 2, 9, 9, 6, 5, 8, 1]})
RULES = ["cash + card == 10", "cash == 0 or cash >= 4"]


@parametrize_with_checks(
    [OptimalTreeRegressor(2), OptimalTreeRegressor(2, constraints="all >= -1")]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@parametrize_with_checks([OptimalTreeRegressorCV(2, cv=2, complexity_costs=[0])])
def test_scikit_learn_checks_of_cross_validation(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [OptimalTreeRegressor, OptimalTreeRegressorCV])
def test_a_frame_under_rules_is_saved_and_pickled(kind, tmp_path):
    model = kind(2, constraints=RULES).fit(SHOPS, SALES)
    predicted = model.predict(SHOPS)
    assert model.constraints_.violation(predicted).max() < 1e-12
    assert model.training_loss_ == pytest.approx(((predicted - SALES) ** 2).mean(axis=None))
    assert model.rows_breaking_ == dict(zip(RULES, [5, 2], strict=True))
    for copy in (reloaded(model, tmp_path), pickle.loads(pickle.dumps(model))):
        assert (copy.result_, copy.to_text()) == (model.result_, model.to_text())
        assert vars(copy).keys() == vars(model).keys()
        np.testing.assert_array_equal(copy.predict(SHOPS), predicted)


def test_rules_with_helper_variables_give_the_same_optimum():
    matrix = [[1, 1, 0], [1, 0, -4], [1, 0, -10]]
    rows = LinearConstraint(matrix, [10, 0, -np.inf], [10, np.inf, 0])
    rules = Constraints.from_scipy(rows, Bounds(0, [10, 10, 1]), [0, 0, 1])
    by_matrix, by_text = (
        OptimalTreeRegressor(2, constraints=one).fit(SHOPS, SALES).result_ for one in (rules, RULES)
    )
    assert (by_matrix.status, by_matrix.objective) == ("optimal", pytest.approx(by_text.objective))


@pytest.mark.parametrize("kind", [OptimalTreeRegressor, OptimalTreeRegressorCV])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_missing_or_infinite_target_is_named_with_its_first_row(kind, value):
    sales = SALES.astype(float)
    sales.loc[[3, 5], "card"] = value
    with pytest.raises(ValueError, match=f"the target 'card' is {value} in row 3"):
        kind().fit(SHOPS, sales)


def test_contradictory_rules_are_named():
    with pytest.raises(ValueError, match=r"'all <= 3' and 'sum\(all\) == 10' together"):
        OptimalTreeRegressor(constraints=["all <= 3", "sum(all) == 10"]).fit(SHOPS, SALES)


def test_a_time_limit_gives_a_warning_and_a_tree_as_good_as_carts():
    with pytest.warns(ConvergenceWarning, match="gap of"):
        model = OptimalTreeRegressor(6, time_limit=0.2).fit(X, Y)
    cart = DecisionTreeRegressor(max_depth=6, random_state=0).fit(X, Y)
    assert model.result_.status == "time_limit"
    assert model.score(X, Y) >= cart.score(X, Y)


def test_ctrl_c_in_the_greedy_start_keeps_an_allowed_tree(monkeypatch):
    split = Growth._split

    def interrupt_below_the_root(growth, parents):
        if parents[0]:
            raise KeyboardInterrupt
        return split(growth, parents)

    monkeypatch.setattr(Growth, "_split", interrupt_below_the_root)
    model = OptimalTreeRegressor(constraints="integer(all)")
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    assert (model.result_.status, model.get_n_leaves()) == ("interrupted", 2)
    assert not (model.predict(X) % 1).any()


def test_a_perfect_fit_has_no_needless_split():
    features = np.random.default_rng(0).integers(4, size=(200, 4))
    y = 0.1 + 0.7 * ((features[:, 0] > 1) ^ (features[:, 1] > 0))
    model = OptimalTreeRegressor(4).fit(features, y)
    assert (model.result_.status, model.result_.objective, model.get_n_leaves()) == (
        "optimal",
        0,
        4,
    )


def test_a_deep_tree_is_proven_when_only_identical_rows_differ():
    rng = np.random.default_rng(0)
    features, y = rng.integers(3, size=(2000, 5)), rng.normal(size=2000)
    result = OptimalTreeRegressor(100).fit(features, y).result_
    means = pd.Series(y).groupby(features @ 3 ** np.arange(5)).transform("mean")
    assert (result.status, result.objective) == (
        "optimal",
        pytest.approx(((y - means) ** 2).mean()),
    )


@pytest.mark.parametrize("scoring", [None, "r2"])
def test_cross_validation_agrees_with_a_grid_search(scoring):
    grid = {"max_depth": [1, 2], "complexity_cost": [500.0, 0.0]}
    peer = GridSearchCV(OptimalTreeRegressor(), grid, scoring=scoring or "neg_mean_squared_error")
    model = OptimalTreeRegressorCV(2, complexity_costs=[0, 500], scoring=scoring).fit(X, Y)
    assert model.best_params_ == peer.fit(X, Y).best_params_
    assert model.best_score_ == pytest.approx(peer.best_score_)
    np.testing.assert_array_equal(model.best_estimator_.predict(X), peer.predict(X))


def test_weightless_rows_keep_their_place_in_the_folds():
    groups, weights = np.arange(len(Y)) % 3, np.arange(len(Y)) % 4
    kept = weights > 0
    folds = [(np.flatnonzero(groups != one), np.flatnonzero(groups == one)) for one in range(3)]
    whole = OptimalTreeRegressorCV(1, cv=folds).fit(X, Y, weights)
    part = OptimalTreeRegressorCV(1, cv=GroupKFold(3))
    part.fit(X[kept], Y[kept], weights[kept], groups[kept])
    assert whole.cv_results_["mean_test_loss"] == pytest.approx(part.cv_results_["mean_test_loss"])
