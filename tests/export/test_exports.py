"""Each export is run for real, and must answer exactly as `predict` does."""

import datetime
import pickle
import re
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from random_trees import FORESTS, TREES, probing_rows, random_model
from round_trips import (
    function_of,
    onnx_outputs,
    reloaded,
    run_duckdb,
    run_python,
    run_sql,
)
from sklearn.base import is_classifier
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, export_text
from sweeps import sweep

import certree
from certree import ConstrainedForestRegressor, ConstrainedTreeRegressor, OptimalTreeClassifier

FORMATS = ("text", "sql", "python", "dot", "svg", "html", "sklearn", "onnx")
SINGLE_TREES = [name for name in certree.__all__ if "TreeClass" in name or "TreeRegr" in name]


def without_twins_of_training_values(model, rows):
    """A training row that a tree left out may hold 0.3 where the tree asks for at most 0.3. The
    float32 nearest to it is a little more, but scikit-learn cannot tell the two apart."""
    for column, thresholds in model.columns_.thresholds_to_round.items():
        rows = rows[~rows.iloc[:, column].isin(np.float32(thresholds))]
    return rows


def test_the_random_trees_have_every_kind_of_split():
    text = "\n".join(random_model(seed)[0].to_text() for seed in TREES)
    for name in random_model(0)[1].columns.union(["few", "many", "grade", "code", "day", "time"]):
        assert re.search(rf"\|-- {name} .* or is missing", text) or name == "many", name
        assert re.search(rf"`-- {name} .* or is missing", text), name
    for words in ("real is missing", "grade is missing", "many is missing", "few in {"):
        assert words in text


@sweep("seed", TREES)
def test_databases_python_and_onnx_answer_as_predict(seed):
    model, X = random_model(seed)
    rows = probing_rows(model, X)
    expected = model.predict(rows).tolist()
    assert run_sql(model, rows) == expected
    assert run_duckdb(model, rows) == expected
    assert run_python(model, rows) == expected
    assert onnx_outputs(model, rows)[0].reshape(np.shape(expected)).tolist() == expected


@pytest.mark.parametrize("seed", TREES)
def test_scikit_learn_and_onnx_answer_as_predict_on_float32(seed):
    model, X = random_model(seed)
    rows, peer = probing_rows(model, X, np.float32), model.to_sklearn()
    expected, outputs = model.predict(rows), onnx_outputs(model, rows)
    assert_array_equal(peer.predict(rows), expected, strict=True)
    assert outputs[0].reshape(expected.shape).tolist() == expected.tolist()
    if is_classifier(model):
        assert_array_equal(peer.predict_proba(rows), model.predict_proba(rows))
        assert_array_equal(outputs[1], model.predict_proba(rows))
    if isinstance(peer, Pipeline):
        assert_array_equal(peer[-1].apply(peer[:-1].transform(rows)), model.apply(rows))
    else:
        assert_array_equal(peer.apply(rows), model.apply(rows))


@pytest.mark.parametrize("seed", FORESTS)
def test_a_forest_s_exports_answer_as_predict(seed):
    model, X = random_model(seed)
    rows = probing_rows(model, X, np.float32)
    expected = model.predict(rows)
    assert run_python(model, rows) == expected.tolist()
    assert_array_equal(onnx_outputs(model, rows)[0].reshape(expected.shape), expected)
    # scikit-learn sums the trees in its own way.
    for table in (X, without_twins_of_training_values(model, rows)):
        assert_allclose(model.to_sklearn().predict(table), model.predict(table), rtol=0, atol=1e-14)


@pytest.mark.parametrize("name", ["python", "sklearn", "onnx"])
def test_a_forest_whose_mean_takes_a_solver_to_mend_is_refused(name):
    rules = ["sum(all) == 10", "count_nonzero(all) <= 1"]
    targets = 10 * np.eye(2, 20)
    forest = ConstrainedForestRegressor(rules, n_estimators=2).fit([[0], [1]], targets)
    with pytest.raises(ValueError, match=r"cannot .* to obey .*count_nonzero\(all\) <= 1"):
        getattr(forest, f"to_{name}")()


@pytest.mark.xdist_group("shap")
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:shap")
@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 5, 8, 9, 30, 31])
def test_shap_values_add_up_to_the_prediction(seed):
    import shap

    model, X = random_model(seed)
    rows = without_twins_of_training_values(model, probing_rows(model, X, np.float32))
    peer = model.to_sklearn()
    expected = model.predict_proba(rows) if is_classifier(model) else model.predict(rows)
    if isinstance(peer, Pipeline):
        rows, peer = peer[:-1].transform(rows), peer[-1]
    explainer = shap.TreeExplainer(peer)
    values = explainer.shap_values(rows.to_numpy(float, na_value=np.nan))
    assert_allclose(values.sum(axis=1) + explainer.expected_value, expected, atol=1e-9)


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error", "poisson"])
def test_a_greedy_tree_becomes_the_one_that_scikit_learn_grows(criterion):
    random = np.random.default_rng(0)
    X, y = random.integers(0, 30, (201, 3)), random.gamma(2, size=201)
    limits = {"criterion": criterion, "max_depth": 2, "min_samples_leaf": 15}
    ours = ConstrainedTreeRegressor(**limits).fit(X, y).to_sklearn()
    theirs = DecisionTreeRegressor(**limits).fit(X, y)
    assert type(ours) is DecisionTreeRegressor
    for part in ("children_left", "feature", "impurity", "n_node_samples", "value"):
        assert_allclose(getattr(ours.tree_, part), getattr(theirs.tree_, part))
    assert_allclose(ours.feature_importances_, theirs.feature_importances_)


def test_scikit_learn_s_objects_are_its_own_and_pickle():
    for seed, kind in ((4, DecisionTreeClassifier), (32, RandomForestRegressor)):
        model, X = random_model(seed)
        pickled = pickle.dumps(model.to_sklearn())
        assert b"certree" not in pickled
        peer = pickle.loads(pickled)
        assert type(peer) is kind
        assert peer.feature_names_in_.tolist() == X.columns.tolist()
        assert_allclose(peer.feature_importances_, model.feature_importances_)


def test_a_pipeline_names_its_features_and_outlives_a_later_fit():
    X = pd.DataFrame({"sex": ["f", "m", "m", "m"], "age": [1, 1, 2, 2], "port": "S"})
    model = OptimalTreeClassifier(2).fit(X, [1, 1, 0, 0])
    assert model.to_sklearn()[:-1].get_feature_names_out()[-1] == "port is missing"
    pipeline = pickle.loads(pickle.dumps(peer := model.fit(X, [1, 0, 0, 0]).to_sklearn()))
    assert "sex = f <= 0.50" in export_text(
        pipeline[-1], feature_names=pipeline[-1].feature_names_in_
    )
    model.fit([[0], [1]], [0, 1])
    assert peer.predict(X).tolist() == pipeline.predict(X).tolist() == [1, 0, 0, 0]


def test_a_leaf_whose_cheapest_class_is_not_its_most_probable():
    X, y = pd.DataFrame({"x": [1] * 3 + [2] * 9}), ["bad"] + ["good"] * 11
    model = OptimalTreeClassifier(1, cost_matrix=[[0, 5], [1, 0]]).fit(X, y)
    assert model.to_sklearn().predict(X).tolist() == ["bad"] * 3 + ["good"] * 9
    labels, shares = onnx_outputs(model, X)
    assert labels.tolist() == run_python(model, X) == ["bad"] * 3 + ["good"] * 9
    assert shares[0].tolist() == [1 / 3, 2 / 3]


@pytest.mark.parametrize(
    ("levels", "cause"),
    [(["", None, "a"], "empty string"), ([2**53 + 1, 2**53, 2**53], "float64 cannot tell")],
)
def test_levels_that_onnx_cannot_tell_apart_are_named(levels, cause):
    model = OptimalTreeClassifier(categorical_features=["x"])
    with pytest.raises(ValueError, match=f"cannot express the split x = .*{cause}"):
        model.fit(pd.DataFrame({"x": levels}), [1, 0, 0]).to_onnx()


def test_onnx_s_own_names_give_way_to_the_columns():
    X = pd.DataFrame({"label": ["a", "b"], "step1": [0.0, 0.0], "": [1.0, 1.0]})
    model = OptimalTreeClassifier().fit(X, [3, 4])
    assert [one.name for one in model.to_onnx().graph.input] == ["label", "step1", "_"]
    assert onnx_outputs(model, X)[0].tolist() == [3, 4]


@pytest.mark.parametrize("values", [(0.1, 0.7), (1 / 3, np.nextafter(1 / 3, 1)), (-3e-9, -1e-9)])
def test_threshold_side(values):
    model = OptimalTreeClassifier().fit(pd.DataFrame({"x": values}), ["low", "high"])
    printed = re.search(r"x <= (\S+)", model.to_text())[1]
    beside = pd.DataFrame({"x": np.nextafter(float(printed), [-1, float(printed), 1])})
    assert run_duckdb(model, beside) == run_python(model, beside) == ["low", "low", "high"]
    assert f"is at most {printed} " in model.to_html()
    assert all(printed in picture for picture in (model.to_svg(), model.to_dot()))


def test_python_takes_values_as_programs_hold_them():
    X = pd.DataFrame(
        {"x": [0.0, 0.2, None, 0.2], "day": pd.to_datetime(["2024-01-01"] * 3 + ["2024-01-03"])}
    )
    model = OptimalTreeClassifier(2).fit(X, ["low", "high", "low", "late"])
    predict = function_of(model.to_python())
    for missing in (None, float("nan"), pd.NA, np.float32("nan")):
        assert predict({"x": missing, "day": "2024-01-01"}) == "low"
    assert predict([Decimal("0.1"), "2024-01-01"]) == "low"
    assert predict([np.float32(0.1), "2024-01-01"]) == "high"  # which is a little over 0.1
    for day in ("2024-01-02", datetime.date(2024, 1, 2), np.datetime64("2024-01-02T00:00", "ns")):
        assert predict(pd.Series({"day": day, "x": 1})) == "late"
    with pytest.raises(KeyError, match="day"):
        predict({"x": 1})
    with pytest.raises(ValueError, match="shorter"):
        predict([1])


def test_python_runs_with_the_standard_library_alone(tmp_path):
    model, X = random_model(2)
    row = X.astype(object).where(X.notna(), None).iloc[0]
    plain = [str(value) if isinstance(value, pd.Timestamp) else value for value in row.tolist()]
    source = f"{model.to_python()}print(predict({plain!r}))\n"
    ran = subprocess.run(
        [sys.executable, "-I", "-S", "-"], input=source.encode(), capture_output=True
    )
    assert ran.stdout.decode().strip() == str(model.predict(X)[0])


def test_a_tree_hundreds_of_levels_deep():
    X, y = pd.DataFrame({"x": np.arange(250.0)}), 4.0 ** np.arange(-125, 125)
    model = ConstrainedTreeRegressor().fit(X, y)
    assert model.get_depth() > 200
    expected = model.predict(X).tolist()
    assert run_python(model, X) == model.to_sklearn().predict(X).tolist() == expected
    assert onnx_outputs(model, X)[0].ravel().tolist() == expected
    assert "leaves not drawn</text>" in model.to_html()


@pytest.mark.parametrize(
    "X", [np.zeros((2, 1)), pd.DataFrame({"x": ["a", "a"]})], ids=["array", "text"]
)
def test_a_single_leaf(X):
    model = OptimalTreeClassifier().fit(X, ["only", "only"])
    assert model.to_sklearn().predict(X).tolist() == ["only"] * 2
    assert onnx_outputs(model, pd.DataFrame(X))[0].tolist() == ["only"] * 2
    assert function_of(model.to_python())([0]) == "only"
    assert all("only" in getattr(model, f"to_{name}")() for name in ("dot", "svg", "html"))


@pytest.mark.parametrize("estimator", SINGLE_TREES)
def test_every_tree_has_every_format_also_when_reloaded(estimator, tmp_path):
    model = getattr(certree, estimator)(max_depth=1)
    for name in FORMATS:
        with pytest.raises(NotFittedError):
            getattr(model, f"to_{name}")()
    X = np.arange(20.0).reshape(-1, 1)
    again = reloaded(model.fit(X, (X[:, 0] > 9).astype(int)), tmp_path)
    for name in set(FORMATS) - {"sklearn"}:
        assert getattr(again, f"to_{name}")() == getattr(model, f"to_{name}")()
    assert_array_equal(again.to_sklearn().predict(X), model.predict(X))
    assert list(map(function_of(again.to_python()), X)) == model.predict(X).tolist()


@pytest.mark.parametrize(
    ("method", "module", "extra"),
    [("to_onnx", "onnx", "onnx"), ("plot", "matplotlib.axes", "plot")],
)
def test_a_missing_extra_is_named(method, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    for own in ("certree.export.onnx", "certree.export.pictures.plot"):
        monkeypatch.delitem(sys.modules, own, raising=False)
    with pytest.raises(ImportError, match=re.escape(f"certree[{extra}]")):
        getattr(random_model(2)[0], method)()


@pytest.mark.parametrize("seed", TREES)
def test_rows_are_routed_as_by_walking_the_tree(seed):
    model, X = random_model(seed)
    tree, values = model._predictor.tree, model._values_of(probing_rows(model, X))

    def leaf_of(row, node=0):
        while tree.left[node] >= 0:
            value = float(row[tree.feature[node]])
            is_left = value <= tree.threshold[node] or value in tree.named_levels(node)
            is_left = tree.missing_left[node] if np.isnan(value) else is_left
            node = tree.left[node] if is_left else tree.right[node]
        return node

    for table in (values, np.ascontiguousarray(values, np.float32)[::-1]):
        assert tree.apply(table).tolist() == list(map(leaf_of, table))
