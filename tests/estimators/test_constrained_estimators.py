"""Constrained trees and forests as their users meet them."""

import sqlite3
import subprocess
import sys
from contextlib import closing, nullcontext

import numpy as np
import pandas as pd
import polars as pl
import pytest
from leaf_oracle import least_loss
from round_trips import reloaded
from rule_sets import KINDS, as_text, obeys, random_table, random_targets, rule_set
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)
from sweeps import sweep

from certree import ConstrainedForestRegressor, ConstrainedTreeRegressor, Constraints
from certree.estimators.constrained_regressor import ConstrainedRegressor

RULES = ["all >= 0", "a + b == total", "count_nonzero(a, b) <= 1"]
TABLE = random_table(np.random.default_rng(0), 60)
TARGETS = pd.DataFrame(
    random_targets(np.random.default_rng(1), TABLE, 3, "squared_error"), columns=["a", "b", "total"]
)
BOTH = pytest.mark.parametrize(
    "model",
    [
        ConstrainedTreeRegressor(RULES, max_depth=4),
        ConstrainedForestRegressor(RULES, n_estimators=3, max_depth=3, random_state=0),
    ],
    ids=["tree", "forest"],
)


def expected_failures(estimator):
    reason = "A repeated row is drawn more often than a heavier one, as in scikit-learn's forests."
    is_drawn = getattr(estimator, "bootstrap", False)
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return dict.fromkeys(checks, reason) if is_drawn else {}


@parametrize_with_checks(
    [
        ConstrainedTreeRegressor(["all <= 1000"]),
        ConstrainedForestRegressor(["all <= 1000"], n_estimators=3),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [ConstrainedTreeRegressor, ConstrainedForestRegressor])
def test_scikit_learn_column_name_check(kind):
    check_dataframe_column_names_consistency("certree", kind(max_depth=1))


@pytest.mark.parametrize(
    ("rules", "mean", "expected"),
    [
        (["all >= 0", "sum(all) == 10"], [-2, 5, 9], [0, 3, 7]),
        (["integer(all)", "sum(all) == 10"], [3.45, 3.35, 3.2], [4, 3, 3]),
        (["all >= 0", "sum(all) == 200", "sum(all) == 200"], [-1] * 200, [1] * 200),
        (
            ["all >= 0", "sum(all) == 200", "sum(y[:99]) + sum(y[99:]) >= 200"],
            [-1] * 200,
            [1] * 200,
        ),
    ],
    ids=["projection", "integers", "repeated rule", "implied rule"],
)
def test_a_leaf_predicts_the_nearest_allowed_point(rules, mean, expected):
    rows = np.add.outer([-1, 1], mean)
    assert ConstrainedTreeRegressor(rules).fit([[0], [0]], rows).predict([[0]]).tolist() == [
        expected
    ]


def test_a_forest_never_averages_its_way_out_of_the_rules():
    rules, n_even = ["sum(all) == 10", "count_nonzero(all) <= 1"], 0
    for seed in range(8):
        model = ConstrainedForestRegressor(rules, n_estimators=2, max_samples=1, random_state=seed)
        model.fit([[0], [0]], [[10, 0], [0, 10]])
        n_even += (sum(tree.predict([[0]]) for tree in model.estimators_) == 10).all()
        assert model.predict([[0]]).tolist() in ([[10, 0]], [[0, 10]])
    assert n_even


@sweep("kind", KINDS)
def test_a_forest_predicts_the_allowed_point_nearest_to_its_trees_mean(kind):
    random = np.random.default_rng(KINDS.index(kind))
    size, conditions = rule_set(kind, random)
    rules, new = list(map(as_text, conditions)), random_table(random, 8)
    model = ConstrainedForestRegressor(rules, n_estimators=3, max_depth=2, random_state=0)
    model.set_params(split_search="repair")
    model.fit(TABLE, random_targets(random, TABLE, size, "squared_error"))
    means = np.mean([tree.predict(new) for tree in model.estimators_], axis=0)
    for point, mean in zip(model.predict(new), means, strict=True):
        assert obeys(conditions, point)
        least = least_loss(conditions, "squared_error", mean[np.newaxis], np.ones(1))
        assert ((point - mean) ** 2).sum() == pytest.approx(least, rel=1e-5, abs=1e-5)


@sweep(
    ("kind", "criterion"),
    [
        *((kind, "squared_error") for kind in ("affine", "one row", "polytope", "few choices")),
        ("one row", "absolute_error"),
        ("one row", "poisson"),
    ],
)
def test_scaled_targets_and_rules_give_the_same_tree(kind, criterion):
    random = np.random.default_rng(2)
    size, conditions = rule_set(kind, random)
    targets = random_targets(random, TABLE, size, criterion)

    def fit(scale):
        rules = [as_text(one, scale) for one in conditions]
        model = ConstrainedTreeRegressor(rules, criterion=criterion, max_depth=3)
        return model.fit(TABLE, targets * scale).apply(TABLE), model.predict(TABLE) / scale

    leaves, predicted = fit(1)
    assert len(set(leaves)) > 2
    for scaled_leaves, scaled in map(fit, (1e-6, 1e9)):
        np.testing.assert_array_equal(scaled_leaves, leaves)
        np.testing.assert_allclose(scaled, predicted, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error", "poisson"])
def test_a_weight_is_a_number_of_copies(criterion):
    copies = np.random.default_rng(0).integers(0, 4, len(TABLE))
    rows, targets = np.repeat(np.arange(len(TABLE)), copies), TARGETS.abs()
    model = ConstrainedTreeRegressor(RULES[:2], criterion=criterion, max_depth=3)
    weighted = model.fit(TABLE, targets, copies).predict(TABLE)
    repeated = model.fit(TABLE.iloc[rows], targets.iloc[rows]).predict(TABLE)
    np.testing.assert_allclose(weighted, repeated, atol=1e-12)


@BOTH
def test_polars_gives_what_pandas_gives(model):
    expected = clone(model).fit(TABLE, TARGETS).predict(TABLE)
    table, targets = pl.from_pandas(TABLE), pl.from_pandas(TARGETS)
    np.testing.assert_array_equal(clone(model).fit(table, targets).predict(table), expected)


@BOTH
def test_unseen_levels_and_missing_values_get_allowed_predictions(model):
    model = clone(model).fit(TABLE, TARGETS)
    new = TABLE.assign(number=np.nan, few="new", many=None)
    assert model.constraints_.violation(model.predict(new)).max() < 1e-14


@BOTH
def test_a_model_comes_back_whole_with_its_rules(model, tmp_path):
    model = clone(model).fit(TABLE, TARGETS, np.linspace(0, 1, len(TABLE)))
    loaded = reloaded(model, tmp_path)
    assert loaded.get_params() == model.get_params()
    assert (loaded.constraints_, loaded.rows_breaking_) == (
        model.constraints_,
        model.rows_breaking_,
    )
    np.testing.assert_array_equal(loaded.predict(TABLE), model.predict(TABLE))
    np.testing.assert_array_equal(loaded.feature_importances_, model.feature_importances_)


def test_rules_with_helpers_are_saved_too(tmp_path):
    twice_a_whole_number = Constraints.from_scipy(([1, 0, 0, -2], 0, 0), integrality=[0, 0, 0, 1])
    model = ConstrainedForestRegressor(twice_a_whole_number, n_estimators=2, max_depth=1)
    loaded = reloaded(model.fit(TABLE, TARGETS), tmp_path)
    assert (loaded.constraints, loaded.rows_breaking_) == (twice_a_whole_number, None)
    np.testing.assert_array_equal(loaded.predict(TABLE), model.predict(TABLE))
    assert not (loaded.predict(TABLE)[:, 0] % 2).any()


def test_rows_that_break_each_rule_are_counted():
    targets = pd.DataFrame({"a": [0.1, -1, 1], "b": [0.2, 0, 1], "total": [0.3, 5, 1]})
    model = ConstrainedTreeRegressor(RULES).fit([[0], [1], [2]], targets)
    assert model.rows_breaking_ == dict(zip(RULES, [1, 2, 2], strict=True))


def test_sql_gives_each_target_and_keeps_names_as_text():
    names = ['a" FROM x; --', "b\x1b[31m", "total"]
    model = ConstrainedTreeRegressor(["y[0] + y[1] == y[2]"], max_depth=4)
    model.fit(TABLE, TARGETS.set_axis(names, axis="columns"))
    with closing(sqlite3.connect(":memory:")) as database:
        TABLE.to_sql("data", database, index=False)
        found = pd.read_sql(f"SELECT {model.to_sql()} FROM data", database)
    assert list(found) == names
    np.testing.assert_allclose(found, model.predict(TABLE), rtol=1e-15)
    assert "\x1b" not in model.to_text()


def test_one_target_goes_by_the_name_of_its_series():
    model = ConstrainedTreeRegressor(["integer(a)"], max_depth=2).fit(TABLE, TARGETS["a"])
    assert model.predict(TABLE).shape == (len(TABLE),)
    assert not (model.predict(TABLE) % 1).any()


def test_a_forest_depends_on_its_seed_alone():
    def predictions(seed, n_jobs):
        model = ConstrainedForestRegressor(RULES, n_estimators=4, max_depth=3, max_features=2)
        model.set_params(random_state=seed, n_jobs=n_jobs)
        return model.fit(TABLE, TARGETS).predict(TABLE).tolist()

    assert predictions(0, 1) == predictions(0, 2) != predictions(1, 1)


def test_a_node_draws_more_features_if_the_first_allow_no_split():
    X = np.column_stack([np.zeros((8, 5)), np.arange(8)])
    model = ConstrainedTreeRegressor(max_features=1, random_state=0).fit(X, np.arange(8))
    assert model.predict(X).tolist() == list(range(8))


def test_a_grid_search_takes_rules():
    search = GridSearchCV(ConstrainedTreeRegressor(Constraints(RULES)), {"max_depth": [1, 2]}, cv=2)
    assert (
        Constraints(RULES, targets=TARGETS)
        .violation(search.fit(TABLE, TARGETS).predict(TABLE))
        .max()
        < 1e-14
    )


@BOTH
def test_ctrl_c_leaves_a_smaller_model_that_obeys_the_rules(model, monkeypatch):
    def interrupt(count):
        if count > 1:
            raise KeyboardInterrupt

    whole, model = clone(model).fit(TABLE, TARGETS), clone(model)
    monkeypatch.setattr(ConstrainedRegressor, "_counting", lambda *_: nullcontext(interrupt))
    with pytest.raises(KeyboardInterrupt):
        model.fit(TABLE, TARGETS)
    assert 1 < model.get_n_leaves() < whole.get_n_leaves()
    assert model.constraints_.violation(model.predict(TABLE)).max() < 1e-14


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"criterion": "gini"}, "criterion must be"),
        ({"split_search": "best"}, "split_search must be"),
        ({"leaf": "mean"}, "leaf must be"),
        ({"n_estimators": 0}, "n_estimators must be"),
        ({"max_features": "half"}, "max_features must be"),
        ({"max_samples": 61}, "over the 60 rows"),
        ({"max_samples": 5, "bootstrap": False}, "needs bootstrap"),
    ],
)
def test_a_bad_parameter_is_named(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        ConstrainedForestRegressor(**parameters).fit(TABLE, TARGETS)


@pytest.mark.parametrize("value", [np.nan, np.inf, None, "many"])
def test_a_target_that_is_no_number_is_named(value):
    with pytest.raises(ValueError, match=r"the target 'b' is .* in row 1"):
        ConstrainedTreeRegressor().fit([[0], [1]], pd.DataFrame({"a": [1, 2], "b": [1, value]}))


def test_a_table_too_large_for_the_mip_is_refused():
    with pytest.raises(ValueError, match="at most 50,000 rows times columns"):
        ConstrainedTreeRegressor(split_search="mip").fit(np.zeros((5001, 10)), np.zeros(5001))


def test_common_rules_load_no_solver():
    code = (
        "import sys, certree; certree.ConstrainedTreeRegressor(['all >= 0', 'sum(all) == 1'])"
        ".fit([[0], [1]], [[1, 2], [5, 3]]); print({'daqp', 'pyscipopt'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
