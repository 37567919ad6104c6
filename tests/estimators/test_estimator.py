"""The estimator as scikit-learn users meet it."""

import dataclasses
import pickle
import subprocess
import sys
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pytest
from class_problems import noise, objective_of
from oracle import BruteForce
from sklearn.datasets import load_iris, load_wine
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from certree import OptimalTreeClassifier, OptimalTreeClassifierCV
from certree.solve import searches

X, Y = load_iris(return_X_y=True, as_frame=True)


EXPECTED_FAILURES = {
    "check_class_weight_classifiers": "It wants a class of tiny weight to be all but never "
    "predicted, yet the optimal tree predicts it wherever no row of the heavy class is at stake."
}


@parametrize_with_checks(
    [OptimalTreeClassifier(), OptimalTreeClassifier(2, n_jobs=2), OptimalTreeClassifierCV(2, cv=2)],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_scikit_learn_column_name_check():
    check_dataframe_column_names_consistency("certree", OptimalTreeClassifier(2))


@pytest.mark.parametrize(("depth", "penalty"), [(1, 0), (2, 0), (3, 0), (3, 0.01), (3, 1e300)])
def test_iris(depth, penalty):
    model = OptimalTreeClassifier(depth, complexity_cost=penalty).fit(X, Y)
    result = model.result_
    assert result.objective == objective_of(model, X, Y, penalty) == result.lower_bound
    assert result.objective == pytest.approx(BruteForce(X, Y, penalty).optimum(depth))
    assert (result.status, result.gap) == ("optimal", 0)


def test_probabilities_are_the_leaves_class_shares():
    model = OptimalTreeClassifier(2).fit(X, Y)
    shares = pd.get_dummies(Y).groupby(model.apply(X)).transform("mean")
    np.testing.assert_allclose(model.predict_proba(X), shares)
    for leaf, label in zip(model.apply(X), model.predict(X), strict=True):
        assert f"-> {label} " in model.to_text().splitlines()[leaf]


def test_text_and_importances():
    frame = pd.DataFrame({"age": [20, 20, 20, 20, 60, 60, 60], "debt": [1, 1, 9, 9, 1, 9, 9]})
    y = ["ok", "ok", "bad", "bad", "ok", "ok", "ok"]
    model = OptimalTreeClassifier(2).fit(frame, y)
    assert model.to_text().splitlines() == [
        "all  (7 rows)",
        "|-- age <= 40  (4 rows)",
        "|   |-- debt <= 5 -> ok  (2 rows, 0 wrong, 100% are ok)",
        "|   `-- debt > 5 -> bad  (2 rows, 0 wrong, 0% are ok)",
        "`-- age > 40 -> ok  (3 rows, 0 wrong, 100% are ok)",
    ]
    # Rows times Gini impurity fall from 20/7 to 2 at the root, then to 0.
    np.testing.assert_allclose(model.feature_importances_, [0.3, 0.7])
    assert (model.get_depth(), model.get_n_leaves()) == (2, 3)


def test_the_result_is_frozen_and_survives_pickling():
    model = OptimalTreeClassifier().fit(X, Y)
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.result_.status = "time_limit"
    assert pickle.loads(pickle.dumps(model)).result_ == model.result_
    assert b"certree._core" not in pickle.dumps(model)


def test_max_gap_saves_work():
    exact, rough = (OptimalTreeClassifier(max_gap=gap).fit(*noise(300, 4)) for gap in (0, 0.3))
    assert rough.result_.status == "gap_reached"
    assert rough.result_.statistics["scans"] < exact.result_.statistics["scans"] / 2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("limit", "starts_cold"),
    [({}, True), ({"max_gap": 0.3}, False), ({"time_limit": 0.001}, False)],
)
def test_only_a_search_that_will_end_in_a_proof_goes_without_a_warm_start(limit, starts_cold):
    with mock.patch.object(searches, "IntervalMethod", wraps=searches.IntervalMethod) as method:
        OptimalTreeClassifier(**limit).fit(*noise(300, 4))
    assert method.call_args.kwargs["starts_cold"] == starts_cold


def test_frames_arrays_and_layouts_give_one_tree():
    wine, y = load_wine(return_X_y=True)
    names = [f"x{index}" for index in range(wine.shape[1])]
    tables = [
        wine,
        np.asfortranarray(wine),
        np.repeat(wine, 2, axis=1)[:, ::2],
        wine.tolist(),
        pd.DataFrame(wine, columns=names, dtype="Float64"),
        pl.DataFrame(wine, schema=names),
    ]
    assert len({OptimalTreeClassifier(2).fit(table, y).to_text() for table in tables}) == 1


def test_grid_search():
    grid = GridSearchCV(OptimalTreeClassifier(n_jobs=-1), {"max_depth": np.arange(1, 3)}).fit(X, Y)
    assert grid.best_params_ == {"max_depth": 2}


def test_verbose_logs_to_standard_error(capsys):
    OptimalTreeClassifier(verbose=True).fit(X, Y)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert printed.err.endswith("best 0.006667  bound 0.006667  gap 0.00%\n")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("max_depth", [0, -1, 2.5, "3", None, True, 101, 10**30]),
        ("complexity_cost", [-0.1, np.nan, np.inf, "0", None, 10**400]),
        ("max_leaf_nodes", [0, 2.5, "3"]),
        ("min_samples_leaf", [0, 1.0, 2.5, None, np.nan]),
        ("class_weight", ["even", {0: -1}, {0: np.inf}, [1, 2, 3]]),
        ("cost_matrix", [[0, 1], [[0, 1]], [[0, -1], [1, 0]], [[0, np.nan], [1, 0]], "0,1;1,0"]),
        ("categorical_features", ["auto", None, [0.5]]),
        ("time_limit", [0, -1, np.nan, "60"]),
        ("max_gap", [-0.1, 5, np.nan, None]),
        ("cache_size", [0, -1, np.nan, np.inf, "1", None, True]),
        ("n_jobs", [0, 1.5, "all"]),
        ("verbose", ["yes", None]),
    ],
)
def test_bad_parameters_are_named(name, values):
    for value in values:
        with pytest.raises(ValueError, match=f"{name} must be"):
            OptimalTreeClassifier(**{name: value}).fit(X, Y)


@pytest.mark.parametrize(
    ("features", "labels", "cause"),
    [
        ([[1, 2], [3, np.inf]], [0, 1], "infinity in column 1, row 1"),
        (pd.DataFrame({"a": [-np.inf, 1]}), [0, 1], "infinity in column 'a', row 0"),
        (pd.DataFrame({"a": [1, "one"]}), [0, 1], "column 'a' mixes values such as"),
        (np.zeros((10_001, 1)), np.arange(10_001), "10,001 classes, over the limit of 10,000"),
        (
            pd.DataFrame({"id": np.arange(100_001).astype(str)}),
            np.arange(100_001) % 2,
            "column 'id' has 100,001 levels, over the limit of 100,000",
        ),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), [0, 1], "unique column names"),
        (np.empty((0, 2)), [], "0 sample"),
        (np.empty((2, 0)), [0, 1], "0 feature"),
        (pd.DataFrame(), [], "no columns"),
        ([1, 2], [0, 1], "Expected 2D array"),
        ([[1], [2], [3]], [0, 1], r"inconsistent numbers of samples: \[3, 2\]"),
        ([[1], [2]], [0, np.nan], "missing label .* row 1"),
        ([[1], [2]], ["a", None], "missing label .* row 1"),
        ([[1], [2]], ["a", np.nan], "missing label .* row 1"),
        ([[1], [2]], np.array(["a", pd.NA]), "missing label .* row 1"),
        ([[1], [2]], pd.Series([pd.NA, 1], dtype="Int64"), "missing label .* row 0"),
        ([[1], [2]], np.array(["a", 1], dtype=object), "mixes text"),
        ([[1], [2]], [0.5, 1.5], "continuous"),
        ([[1], [2]], [[0, 1], [1, 0]], "1d array"),
    ],
)
def test_bad_input_names_its_cause_and_spoils_no_earlier_fit(features, labels, cause):
    model = OptimalTreeClassifier(1).fit(X, Y)
    before = model.predict(X)
    with pytest.raises(ValueError, match=cause):
        model.fit(features, labels)
    np.testing.assert_array_equal(model.predict(X), before)


def test_an_unknown_kernel_is_refused(monkeypatch):
    monkeypatch.setenv("CERTREE_KERNEL", "abacus")
    with pytest.raises(ValueError, match=r"'abacus'.*portable"):
        OptimalTreeClassifier().fit(X, Y)


@pytest.mark.parametrize("method", ["to_text", "to_sql", "get_depth", "get_n_leaves"])
def test_an_unfitted_model_says_so(method):
    with pytest.raises(NotFittedError):
        getattr(OptimalTreeClassifier(), method)()


def test_importing_the_command_loads_nothing_heavy():
    code = "import sys, certree.cli.main; print({'sklearn', 'pandas', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
