"""Dilemma-first trees as their users meet them, in Python and on the command line."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from class_problems import noise
from commands import FIT, assert_refused, predictions, write
from round_trips import reloaded, run_sql
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import certree
from certree import DilemmaTreeClassifier, DilemmaTreeRegressor

BOTH = pytest.mark.parametrize("kind", [DilemmaTreeClassifier, DilemmaTreeRegressor])
DILEMMA = *FIT, "--learner", "dilemma"
PRICES = "rooms,area,label\n1,north,10.5\n1,south,20\n2,north,20\n2,south,10.5\n"


@parametrize_with_checks(
    [DilemmaTreeClassifier(max_iterations=5), DilemmaTreeRegressor(max_iterations=5)],
    expected_failed_checks=lambda _: {
        "check_class_weight_classifiers": "A class of tiny weight is still predicted wherever no "
        "row of the heavy class is at stake."
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@BOTH
def test_scikit_learn_column_name_check(kind):
    check_dataframe_column_names_consistency("certree", kind(2, max_iterations=1))


@BOTH
def test_a_mixed_table_gives_the_same_answers_from_a_file_and_in_sql(kind, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "few": rng.choice(["a", "b", "c", None], 400),
            "many": rng.choice(list("stuvwxyz"), 400),
            "gaps": np.where(rng.random(400) < 0.2, np.nan, rng.random(400)),
            "flag": rng.random(400) < 0.5,
        }
    )
    y = rng.integers(4, size=400)
    model = kind(12, max_iterations=40, priority="published", depth_weight=0.1).fit(frame, y)
    assert model.get_depth() == 12
    loaded = reloaded(model, tmp_path)
    assert (loaded.get_params(), loaded.result_) == (model.get_params(), model.result_)
    assert vars(loaded).keys() == vars(model).keys()
    assert loaded.to_text() == model.to_text()
    assert run_sql(loaded, frame) == pytest.approx(model.predict(frame), rel=1e-15)


@BOTH
@pytest.mark.parametrize(
    ("X", "y"), [([[1]], [3]), ([[1], [2]], [3, 3]), ([[1, 2]] * 4, [0, 1, 1, 1])]
)
def test_a_table_with_nothing_to_split_gives_one_leaf(kind, X, y, tmp_path):
    model = reloaded(kind().fit(X, y), tmp_path)
    assert (model.get_n_leaves(), model.result_.status) == (1, "optimal")


@BOTH
@pytest.mark.parametrize("low", [0.0, 1.7e9, 1e308])
def test_adjacent_doubles_are_told_apart(kind, low):
    X = np.repeat([[low], [np.nextafter(low, np.inf)]], 2, axis=0)
    assert kind().fit(X, [0, 0, 1, 1]).predict(X).tolist() == [0, 0, 1, 1]


def test_every_node_of_a_regression_has_its_rows_mean_and_loss():
    X, _ = noise(200, 3)
    rng = np.random.default_rng(1)
    Y, weights = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"]), rng.random(200)
    model = DilemmaTreeRegressor(4, max_iterations=20).fit(X, Y, weights)
    tree, leaves = model._predictor.tree, model.apply(X)
    ends = {0: len(tree.left)}
    for node in range(len(tree.left)):
        ends |= {tree.left[node]: tree.right[node], tree.right[node]: ends[node]}
        rows = (leaves >= node) & (leaves < ends[node])
        mean = np.average(Y[rows], axis=0, weights=weights[rows])
        loss = np.average(((Y[rows] - mean) ** 2).mean(axis=1), weights=weights[rows])
        assert (*tree.node_value[node], tree.node_loss[node]) == pytest.approx((*mean, loss))
    assert (model.target_names_, model.training_loss_) == (["a", "b"], model.result_.objective)


@pytest.mark.parametrize(("scale", "offset"), [(2.0**-300, 0), (2.0**300, 0), (1, 2.0**30)])
def test_a_regression_does_not_depend_on_the_targets_unit(scale, offset):
    X, _ = noise(200, 3)
    y = np.random.default_rng(1).integers(2**20, size=200) / 2**20
    plain, moved = (
        DilemmaTreeRegressor(3, max_iterations=30, min_samples_leaf=5).fit(X, targets)
        for targets in (y, y * scale + offset)
    )
    np.testing.assert_allclose((moved.predict(X) - offset) / scale, plain.predict(X), atol=1e-6)


@BOTH
def test_a_row_that_is_lost_in_rounding_is_not_called_optimal(kind):
    model = kind(1).fit([[0], [1], [2]], [0, 1, 0], [1e100, 1e100, 1e-200])
    assert model.predict([[0], [1]]).tolist() == [0, 1]
    assert model.result_.lower_bound <= model.result_.objective
    assert model.result_.objective > 0


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (DilemmaTreeClassifier(None), "max_depth must be a whole number from 1 to 100"),
        (DilemmaTreeClassifier(criterion="squared_error"), '"entropy" or "gini"'),
        (DilemmaTreeRegressor(criterion="poisson"), 'criterion must be "squared_error"; got'),
        (DilemmaTreeRegressor(max_iterations=-1), "max_iterations must be"),
        (DilemmaTreeRegressor(priority="best"), '"default" or "published" or "random"'),
        (DilemmaTreeRegressor(depth_weight=1), 'only to priority="published"'),
        (DilemmaTreeClassifier(exact_depth=4), "exact_depth must be"),
    ],
)
def test_a_bad_parameter_is_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit([[0], [1]], [0, 1])


def test_a_missing_target_is_named():
    with pytest.raises(ValueError, match="the target 'price' is nan in row 1"):
        DilemmaTreeRegressor().fit([[0], [1]], pd.Series([1, None], name="price"))


def test_the_command_classifies(run):
    code, out, err = run(*DILEMMA, "--criterion", "gini", "--out", "model.json")
    assert (code, "task:" in err) == (0, False)
    assert "status       optimal (no tree of depth 6 or less does better)" in out
    assert run("show", "model.json")[1] == out
    assert predictions(run("predict", "model.json", "data.csv")[1]) == ["refusé"] * 2 + ["ok"] * 4
    assert "'label' is taken as 2 classes" in run(*DILEMMA)[2]


def test_the_command_passes_on_its_flags_and_scores_held_out_rows(run):
    X, y = noise(200, 3)
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv("data.csv", index=False)
    flags = "--max-iterations 9 --priority published --depth-weight 0.5 --depth 5 --test-size 0.2"
    flags += " --complexity-cost 0 --min-samples-leaf 1"
    for task in (["--loss", "misclassification"], ["--task", "regression"]):
        arguments = *DILEMMA, *flags.split(), "--exact-depth", "1", *task
        summary = json.loads(run(*arguments, "--json", "--out", "model.json")[1])
        assert (summary["status"], summary["iterations"]) == ("iteration_limit", 9)
        assert (summary["rows"], summary["held_out"]["cart"]["loss"] > 0) == (160, True)
        model = certree.load("model.json")
        assert (model.priority, model.depth_weight, model.get_depth()) == ("published", 0.5, 5)
        assert model.exact_depth == 1
        assert "a higher --max-iterations may do better" in run(*arguments)[1]


@pytest.mark.parametrize(
    "content",
    [
        PRICES,
        PRICES.replace(",", ";").replace(".", ","),
        PRICES.replace("h,", "h,$"),
        PRICES.replace("0\n", "0 mm\n").replace("5\n", "5 mm\n"),
    ],
)
def test_a_target_with_fractions_is_regressed(run, content):
    write(content)
    _, out, err = run(*DILEMMA, "--complexity-cost", "0", "--out", "model.json")
    assert "'label' is taken as a regression" in err
    assert "objective    0 (mean squared error)" in out
    assert predictions(run("predict", "model.json", "data.csv")[1]) == ["10.5", "20", "20", "10.5"]


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (PRICES, ["--class-weight", "balanced"], "unless --task is regression"),
        (PRICES, ["--class-weight", "balanced", "--task", "regression"], "dilemma in a regression"),
        (PRICES, ["--task", "classification"], "unless --task is regression"),
        (PRICES, ["--rule", "label >= 0"], "--rule does not apply to --learner dilemma"),
        (PRICES, ["--target", "rooms", "--task", "classification"], "has one target"),
        (PRICES, ["--learner", "greedy", "--task", "classification"], "does no classification"),
        (PRICES, ["--learner", "optimal", "--priority", "random"], "--priority does not apply"),
        (PRICES, ["--scheduler", "tcp://127.0.0.1:1"], "--scheduler does not apply"),
        (PRICES, ["--tune"], "--tune does not apply"),
        (PRICES + "3,north,\n", [], "is a missing target"),
        (PRICES + "3,north,inf\n", [], "row 6, column 'label'"),
        (PRICES + "3,north,#DIV/0!\n", [], "row 6, column 'label'"),
        (PRICES + "3,north,about 12\n", [], "row 6, column 'label'"),
    ],
)
def test_the_command_refuses(run, content, flags, cause):
    write(content)
    assert_refused(run(*DILEMMA, *flags, "--out", "model.json"), cause)
    assert not Path("model.json").exists()
