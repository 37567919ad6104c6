"""Rates of the positive class, the single leaf's loss, and thresholds on whole numbers."""

import numpy as np
import pandas as pd
import pytest
from round_trips import onnx_outputs, reloaded, run_python, run_sql

import certree
from certree import OptimalTreeClassifier

SMOKERS = pd.DataFrame({"smokes": [0] * 8 + [1] * 4})
ILL = ["ill"] + ["well"] * 7 + ["ill"] * 3 + ["well"]


def test_each_form_gives_the_rate_of_the_positive_class():
    model = OptimalTreeClassifier(1, pos_label="ill", smoothing=6).fit(SMOKERS, ILL)
    assert model.to_text().splitlines()[1:] == [
        "|-- smokes = 0 -> well  (8 rows, 1 wrong, 12.5% are ill)",
        "`-- smokes = 1 -> ill  (4 rows, 1 wrong, 75% are ill)",
    ]
    page = model.to_html()
    assert all("8 rows, 12.5% are ill" in form for form in (model.to_svg(), model.to_dot(), page))
    assert "The positive class is ill, with a rate of 33.3% overall" in page
    assert all(part in page for part in ("Rate of ill", ">21.4%<", "</b> is 0 ", "</b> is 1 "))


def test_a_rate_is_by_weight_and_needs_two_classes():
    model = OptimalTreeClassifier(1, class_weight={"ill": 3}).fit(SMOKERS, ILL)
    assert "(8 rows, 1 wrong, 70% by weight are well)" in model.to_text()
    model = OptimalTreeClassifier(1).fit(SMOKERS, [*ILL[:-1], "unsure"])
    assert (model.pos_label_, "(8 rows, 1 wrong)" in model.to_text()) == (None, True)
    model.set_params(class_weight={"ill": 3}).fit(SMOKERS, [*ILL[:-1], "unsure"])
    assert "(8 rows, 1 wrong, 30% by weight)" in model.to_text()


@pytest.mark.parametrize(
    "model",
    [
        OptimalTreeClassifier(1),
        OptimalTreeClassifier(1, cost_matrix=[[1, 2], [9, 0]]),
        OptimalTreeClassifier(1, loss="brier", smoothing=5),
        certree.OptimalTreeRegressor(1, constraints=["all >= 0.9"]),
    ],
)
def test_the_single_leaf_s_loss_is_that_of_a_fit_without_splits(model, tmp_path):
    data = SMOKERS, (np.array(ILL) == "ill") * 1, np.arange(1, 13)
    alone = model.set_params(max_leaf_nodes=1).fit(*data).result_.objective
    loaded = reloaded(model.set_params(max_leaf_nodes=None).fit(*data), tmp_path)
    assert loaded.single_leaf_loss_ == pytest.approx(alone)
    assert f"{alone:.6g}" in loaded.to_html().partition("Single leaf")[2][:60]


@pytest.mark.parametrize(
    ("values", "left", "last_whole"),
    [
        ([0, 1], "x = 0", 0),
        ([0, 1, np.nan], "x = 0", 0),
        ([1, 2], "x <= 1", 1),
        ([-1, 0], "x <= -1", -1),
        ([-8, -3], "x <= -6", -6),
        ([10, 15], "x <= 12", 12),
        ([10, 15, 15.5], "x <= 12.5", 12),
    ],
)
def test_every_form_agrees_on_a_whole_threshold(values, left, last_whole, tmp_path):
    X, y = pd.DataFrame({"x": values}), ["a"] + ["b"] * (len(values) - 1)
    model = reloaded(OptimalTreeClassifier(1).fit(X, y), tmp_path)
    assert f"|-- {left} -> a" in model.to_text()
    new = pd.DataFrame({"x": last_whole + np.array([-2, -0.25, 0, 0.25, 0.75, 1, 3])})
    threshold = 0 if left == "x = 0" else float(left.split()[-1])
    expected = np.where(new.x <= threshold, "a", "b").tolist()
    for form in (model, model.to_sklearn()):
        assert form.predict(new).tolist() == expected
    assert run_sql(model, new) == run_python(model, new) == expected
    assert onnx_outputs(model, new)[0].tolist() == expected


@pytest.mark.parametrize(
    "model",
    [
        certree.OptimalTreeRegressor(1),
        certree.DilemmaTreeRegressor(1),
        certree.ConstrainedTreeRegressor(),
    ],
)
def test_a_row_without_weight_does_not_make_a_column_fractional(model):
    model.fit([[0], [1], [0.5]], [3, 4, 5], [1, 1, 0])
    assert "x0 = 0 -> 3" in model.to_text()
