"""Splits of a category into groups of levels."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from level_oracle import groups_of_levels
from oracle import BruteForce, RegressionBruteForce
from round_trips import onnx_outputs, reloaded, run_duckdb, run_python, run_sql
from sklearn.base import clone, is_classifier
from sklearn.model_selection import KFold
from sweeps import sweep

from certree import (
    ConstrainedForestRegressor,
    ConstrainedTreeRegressor,
    DilemmaTreeClassifier,
    DilemmaTreeRegressor,
    OptimalTreeClassifier,
    OptimalTreeClassifierCV,
    OptimalTreeRegressor,
    OptimalTreeRegressorCV,
    model_file,
)
from certree.estimators.parameters import checked

DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


def table_of(codes):
    return pd.DataFrame({"shop": [None if np.isnan(c) else f"s{c:04.0f}" for c in codes]})


def draw(seed):
    """A column with common, small and rare levels, a stump for it, its targets and weights."""
    rng = np.random.default_rng(seed)
    n_rows, n_levels, width = rng.choice([30, 200, 600]), rng.choice([6, 9, 40, 90]), 1 + seed % 6
    levels = (rng.random(n_rows) ** rng.choice([1, 3]) * n_levels).astype(int)
    effects = rng.normal(size=(n_levels, width + 1)) * rng.choice([0, 0.5, 3])
    scores = effects[levels] + rng.normal(size=(n_rows, width + 1))
    codes = np.where(levels == rng.choice([0, 5, -1]), np.nan, levels)
    weights = rng.integers(4, size=n_rows).astype(float)
    if seed // 6 % 2:
        return codes, OptimalTreeRegressor(1), scores[:, 1:].round(1), weights
    labels = np.unique(scores.argmax(axis=1), return_inverse=True)[1]
    return codes, OptimalTreeClassifier(1), labels, weights


def orders_of(model, X, y, weights=None):
    data = model._data_of(X, y, weights, checked(model)).without_weightless_rows()
    return [order.ranks for order in data.level_orders().get(0, [])]


def splits_of(model, X, y, weights, codes):
    """Each grouped split, as the set of its two sets of codes."""
    codes = np.nan_to_num(codes if weights is None else codes[weights > 0], nan=-1)
    return {
        frozenset([frozenset(codes[ranks <= rank]), frozenset(codes[ranks > rank])])
        for ranks in orders_of(model, X, y, weights)
        for rank in range(ranks.max())
    }


@pytest.mark.parametrize("weeks", [1, 10])
@pytest.mark.parametrize(
    "model",
    [
        OptimalTreeClassifier(1),
        OptimalTreeClassifier(1, loss="brier"),
        OptimalTreeClassifier(1, method="reduced_space"),
        OptimalTreeClassifier(1, method="mip"),
        OptimalTreeClassifierCV(1, cv=KFold(2), complexity_costs=[0]),
        OptimalTreeRegressor(1),
        OptimalTreeRegressor(1, constraints=["all <= 1"]),
        OptimalTreeRegressorCV(1, cv=2, complexity_costs=[0]),
        DilemmaTreeClassifier(1),
        DilemmaTreeRegressor(1),
        ConstrainedTreeRegressor(max_depth=1),
        ConstrainedTreeRegressor(["all <= 1"], max_depth=1, split_search="mip"),
        ConstrainedForestRegressor(max_depth=1, n_estimators=2, bootstrap=False),
    ],
    ids=repr,
)
def test_every_learner_tells_the_weekend_from_the_rest(model, weeks):
    X, y = pd.DataFrame({"day": DAYS * weeks}), [0, 0, 0, 0, 0, 1, 1] * weeks
    assert model.fit(X, y).predict(X).tolist() == y
    assert model.predict(pd.DataFrame({"day": ["holiday", None]})).tolist() == [0, 0]
    assert clone(model).set_params(category_splits="single").fit(X, y).predict(X).tolist() != y


@sweep("seed", range(120))
def test_the_splits_and_the_optimum_are_those_of_brute_force(seed):
    codes, model, y, given = draw(seed)
    given = [given, np.ones(len(y)), given * np.random.default_rng(0).random(len(y))][seed % 5 % 3]
    weights, lines, X = given, y, table_of(codes)
    if is_classifier(model):
        lines = np.eye(y.max() + 1)[y]
        model.set_params(class_weight={0: (factor := 1 + seed % 4 * 2.5)})
        weights = given * np.where(y == 0, factor, 1)
    groups = groups_of_levels(codes, lines, weights, given)
    levels = frozenset(np.nan_to_num(codes[weights > 0], nan=-1))
    expected = {frozenset([frozenset(one), levels - one]) for one in groups if one != levels}
    assert splits_of(model, X, y, given, codes) == expected

    kinds = {"one_level" if len(levels) > 5 else "subsets": [0], "groups": {0: groups}}
    brute_force = BruteForce if is_classifier(model) else RegressionBruteForce
    oracle = brute_force(codes[:, None], y, weights=weights, min_leaf=1 + seed % 3, **kinds)
    result = model.set_params(max_depth=2, min_samples_leaf=1 + seed % 3).fit(X, y, given).result_
    assert (result.status, result.objective) == ("optimal", pytest.approx(oracle.optimum(2)))


@sweep("seed", range(90))
def test_only_the_weighted_rows_decide_the_splits(seed):
    codes, model, y, weights = draw(seed)
    X, rng = table_of(codes), np.random.default_rng(seed)
    expected = splits_of(model, X, y, weights, codes)
    rows = rng.permutation(np.arange(len(y)).repeat(weights.astype(int)))
    assert splits_of(model, X.iloc[rows], y[rows], None, codes[rows]) == expected
    for scale in (1e-90, 0.1, 7, 1e90):
        assert splits_of(model, X, y, weights * scale, codes) == expected
    respelt = pl.DataFrame(table_of(1000 - codes).replace({np.nan: None}).to_dict("list"))
    assert splits_of(model, respelt, y, weights, codes) == expected
    if not is_classifier(model):
        assert splits_of(model, X, y * -1e-40, weights, codes) == expected
        assert splits_of(model, X, (y * 10).round() + 2**40, weights, codes) == expected


def test_a_fold_orders_the_levels_by_its_own_rows():
    rng = np.random.default_rng(0)
    X, y = table_of(rng.integers(20, size=200).astype(float)), rng.normal(size=200)
    tuned = OptimalTreeRegressorCV(1, cv=4, complexity_costs=[0]).fit(X, y)
    [trial] = tuned._record.trials
    for loss, (train, test) in zip(trial.losses, KFold(4).split(X), strict=True):
        alone = OptimalTreeRegressor(1).fit(X.iloc[train], y[train])
        assert " in {" in alone.to_text()
        assert loss == pytest.approx(np.mean((alone.predict(X.iloc[test]) - y[test]) ** 2))


@pytest.mark.parametrize("class_weight", [None, "balanced", {1: 10}])
@pytest.mark.parametrize("rows_each", [1, 2, 4, 5, 10])
def test_an_identifier_is_not_learnt_by_heart(rows_each, class_weight):
    rng = np.random.default_rng(rows_each)
    X = table_of(np.arange(3000.0) // rows_each).assign(x=rng.random(3000))
    y = (rng.random(3000) < np.where(X["x"] > 0.7, 0.6, 0.05)).astype(int)
    model = OptimalTreeClassifier(1, class_weight=class_weight)
    assert orders_of(model, X, y) == []
    assert model.fit(X, y).used_features_ == [1]


@pytest.mark.parametrize(("n_classes", "n_orders"), [(1, 0), (2, 1), (3, 3), (9, 4), (150, 4)])
def test_the_orders_are_few(n_classes, n_orders):
    codes = np.arange(3000) % 300
    X, y = table_of(codes.astype(float)), codes % n_classes
    assert len(orders_of(OptimalTreeClassifier(), X, y)) == n_orders


def test_the_heaviest_of_very_many_classes_gets_an_order():
    codes = np.arange(3000) % 300
    X, y = table_of(codes.astype(float)), np.minimum(codes, 200)
    model = OptimalTreeClassifier(1, loss="brier").fit(X, y)
    assert ((model.predict(X) == 200) == (y == 200)).all()


def test_new_levels_go_with_the_rare_ones_which_no_file_names(tmp_path):
    common, rare = [f"c{n}" for n in range(8)], [f"person{n}" for n in range(20)]
    X = pd.DataFrame({"who": common * 20 + rare})
    y = np.array(([1, 1] + [0] * 6) * 20 + [1] * 19 + [0])
    model = reloaded(OptimalTreeClassifier(1).fit(X, y), tmp_path)
    assert "who in {c2, c3, c4, c5, c6, c7} -> 0" in model.to_text()
    assert "person" not in (tmp_path / "model.json").read_text()
    assert model.predict(pd.DataFrame({"who": ["new", None, *rare]})).all()


def test_levels_that_a_node_lacks_go_to_its_heavier_side():
    X = pd.DataFrame({"day": DAYS[:6] * 2 + DAYS * 4, "open": [1] * 12 + [0] * 28})
    y = np.where(X["open"], 10 + X["day"].isin(["Fri", "Sat"]), 0)
    model = ConstrainedTreeRegressor(max_depth=2).fit(X, y + 0.1 * (X["day"] == "Sun"))
    assert "day in {Fri, Sat}" in model.to_text()
    assert model.predict(pd.DataFrame({"day": ["Sun"], "open": [1]})).tolist() == [10]


@pytest.mark.parametrize("is_compact", [False, True])
@pytest.mark.parametrize("n_levels", [12, 17, 300])
def test_long_lists_of_levels_give_one_answer(n_levels, is_compact, tmp_path, monkeypatch):
    rng = np.random.default_rng(n_levels)
    codes = np.append(rng.integers(n_levels, size=n_levels * 15), n_levels + np.arange(9))
    X = table_of(np.where(codes == 3, np.nan, codes)).assign(x=rng.integers(2, size=len(codes)))
    y = rng.integers(2, size=n_levels + 9)[codes] + 2 * X["x"] * (codes % 3 == 0)
    model = OptimalTreeClassifier(3).fit(X, y)
    tree = model._predictor.tree
    assert tree.levels.sizes.max() > n_levels / 5
    leaves, sizes = np.unique(model.apply(X), return_counts=True)
    assert sizes.tolist() == tree.node_rows[leaves].tolist()

    new = table_of(np.append(np.arange(n_levels + 12.0), np.nan).repeat(2))
    new["x"] = np.arange(len(new)) % 2
    expected = model.predict(new).tolist()
    if is_compact:
        monkeypatch.setattr(model_file, "MAX_PLAIN_SIZE", 0)
    saved = reloaded(model, tmp_path)
    assert saved.to_text() == model.to_text()
    for one in (model, saved):
        assert one.predict(new).tolist() == one.to_sklearn().predict(new).tolist() == expected
        assert run_sql(one, new) == run_duckdb(one, new) == run_python(one, new) == expected
        assert onnx_outputs(one, new)[0].ravel().tolist() == expected
        assert all("shop" in text for text in (one.to_html(), one.to_svg(), one.to_dot()))


@pytest.mark.parametrize("splits", ["grouped", "single"])
def test_a_file_that_names_no_splits_means_single(splits, tmp_path):
    model = OptimalTreeClassifier(1, category_splits=splits).fit([[0], [1]], [0, 1])
    assert reloaded(model, tmp_path).category_splits == splits
    parameters = json.loads((tmp_path / "model.json").read_text())["parameters"]
    assert ("category_splits" in parameters) == (splits == "grouped")
