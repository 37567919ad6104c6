"""What weights and costs mean. The tests of `exact` check that the search is exact under them."""

import numpy as np
import pandas as pd
import pytest
from class_problems import noise
from sklearn.exceptions import ConvergenceWarning

from certree import OptimalTreeClassifier

X, Y = [[1], [1], [1], [2]], ["good", "good", "bad", "good"]


def test_a_leaf_predicts_its_cheapest_class_not_its_likeliest():
    model = OptimalTreeClassifier(cost_matrix=[[0, 5], [1, 0]]).fit(X, Y)
    assert model.classes_.tolist() == ["bad", "good"]
    assert model.predict([[1], [2]]).tolist() == ["bad", "good"]
    assert model.predict_proba([[1]]).tolist() == [[1 / 3, 2 / 3]]
    assert model.result_.objective == 2 / 4


def test_a_leaf_may_predict_a_class_that_it_lacks():
    costs = [[0, 1, 9], [9, 0, 9], [9, 1, 0]]
    model = OptimalTreeClassifier(cost_matrix=costs).fit([[0], [0], [1]], [0, 2, 1])
    assert (model.predict([[0]]).tolist(), model.get_n_leaves()) == ([1], 1)


def test_a_row_of_weight_zero_is_absent():
    features, y = noise(80, 3, n_classes=3)
    weights = np.arange(80) % 2
    model = OptimalTreeClassifier(min_samples_leaf=4)
    kept = model.fit(features[1::2], y[1::2]).to_text()
    assert model.fit(features, y, weights).to_text() == kept
    assert not model.is_weighted_


def test_rows_of_weight_zero_do_not_count_towards_five_levels():
    regions = pd.DataFrame({"region": list("ABCDEFG")})
    model = OptimalTreeClassifier(1).fit(regions, [0, 1, 0, 1, 0, 1, 0], [1, 1, 1, 1, 1, 0, 0])
    assert model.result_.objective == 0


@pytest.mark.parametrize("scale", [1e-90, 1e-3, 7, 1e90])
def test_the_scale_of_weights_and_costs_changes_no_tree(scale):
    features, y = noise(80, 3, n_classes=3)
    weights, costs = 1 + np.arange(80) % 3, np.array([[0, 1, 4], [2, 0, 1], [5, 3, 0]])
    plain = OptimalTreeClassifier(cost_matrix=costs).fit(features, y, weights)
    scaled = OptimalTreeClassifier(cost_matrix=costs * scale).fit(features, y, weights * scale)
    assert scaled.result_.objective / scale == pytest.approx(plain.result_.objective, rel=1e-14)
    assert scaled.predict(features).tolist() == plain.predict(features).tolist()


def test_weights_too_uneven_to_see_give_no_proof():
    features, y = noise(60, 2)
    weights = np.where(np.arange(60) == 0, 1e30, 1.0)
    with pytest.warns(ConvergenceWarning, match="so uneven"):
        result = OptimalTreeClassifier().fit(features, y, weights).result_
    assert (result.status, result.lower_bound) == ("gap_reached", 0)


def test_a_share_of_the_rows_as_the_leaf_minimum():
    features, y = noise(101, 2)
    by_share, by_rows = (OptimalTreeClassifier(min_samples_leaf=size) for size in (0.2, 21))
    assert by_share.fit(features, y).to_text() == by_rows.fit(features, y).to_text()


@pytest.mark.parametrize(
    "limits", [{"max_leaf_nodes": 1}, {"min_samples_leaf": 3}, {"min_samples_leaf": 10**30}]
)
def test_limits_that_leave_one_leaf(limits):
    model = OptimalTreeClassifier(**limits).fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    assert (model.get_n_leaves(), model.result_.status) == (1, "optimal")


@pytest.mark.parametrize(
    ("parameters", "weights", "cause"),
    [
        ({}, [1, -1, 1, 1], "-1.0 in row 1"),
        ({}, [1, 1, np.nan, 1], "nan in row 2"),
        ({}, [1, 1], "X has 4 rows"),
        ({}, ["a"] * 4, "must hold numbers"),
        ({}, [0] * 4, "weight of zero"),
        ({}, [1e308] * 4, "rescale"),
        ({"class_weight": {"Bad": 5}}, None, "'Bad', but the classes are 'bad', 'good'"),
        (
            {"cost_matrix": np.ones((3, 3))},
            None,
            "each of the 2 classes, in the order 'bad', 'good'",
        ),
        (
            {"cost_matrix": pd.DataFrame([[0, 1], [5, 0]], ["good", "bad"], ["good", "bad"])},
            None,
            "rows and columns in the order 'bad', 'good'",
        ),
    ],
)
def test_bad_weights_and_costs_are_named(parameters, weights, cause):
    with pytest.raises(ValueError, match=cause):
        OptimalTreeClassifier(**parameters).fit(X, Y, weights)
