"""The best monotone leaves for given splits, against a brute force."""

import numpy as np
import pytest
from monotone_oracle import SIGNS, best_values, leaf_of, mixed_table, ordered_leaves
from scipy.optimize import isotonic_regression as along_a_line
from sklearn.base import clone

from certree import ConstrainedTreeRegressor, DilemmaTreeClassifier
from certree.estimators import parameters
from certree.model.isotonic import isotonic_regression
from certree.table.monotone import made_monotone

ENDS = [None, {"amount": "lowest", "count": "lowest"}, {"amount": "highest", "grade": "lowest"}]


def free_tree_and_data(model, X, y, weights, signs):
    tree = model.fit(X, y, weights)._predictor.tree
    signed = clone(model).set_params(monotonic_cst=signs)
    return tree, signed._data_of(X, y, weights, parameters.checked(signed))


def weights_for(seed, n_rows):
    return np.exp(np.random.default_rng(seed).normal(size=n_rows) * [0, 1, 6][seed // 3 % 3])


def expected_by_row(tree, data, targets, weights):
    leaves = [leaf_of(tree, row) for row in data.values]
    values = best_values(leaves, targets, weights, ordered_leaves(tree, data.columns))
    return leaves, np.array([values[leaf] for leaf in leaves])


def test_leaves_out_of_order_are_pooled():
    X, y = np.arange(4.0)[:, np.newaxis], np.array([1.0, 3, 2, 4])
    tree = made_monotone(*free_tree_and_data(ConstrainedTreeRegressor(), X, y, None, [1]))
    assert tree.node_value[tree.apply(X), 0].tolist() == [1, 2.5, 2.5, 4]
    assert tree.loss == pytest.approx(0.125)


def test_without_directions_the_tree_stays():
    tree, data = free_tree_and_data(ConstrainedTreeRegressor(), [[0], [1]], [1, 0], None, [0])
    assert made_monotone(tree, data) is tree


@pytest.mark.parametrize("seed", range(27))
def test_values_are_the_best_monotone_ones(seed):
    (X, y), weights = mixed_table(seed, 60), weights_for(seed, 60)
    is_poisson, low, high = seed % 4 == 1, *((0.3, 2.0) if seed % 5 == 2 else (-99, 99))
    y = y.clip(0) if is_poisson else y
    model = ConstrainedTreeRegressor(
        [f"all >= {low}", f"all <= {high}"],
        criterion="poisson" if is_poisson else "squared_error",
        max_leaf_nodes=9,
        missing_as=ENDS[seed % 3],
    )
    free, data = free_tree_and_data(model, X, y, weights, SIGNS)
    tree = made_monotone(free, data)
    leaves, expected = expected_by_row(tree, data, y, weights)
    assert tree.node_value[leaves, 0] == pytest.approx(expected.clip(low, high), abs=1e-11)
    assert data.training_loss(tree) == pytest.approx(data.loss_of_tree(tree), rel=1e-12)
    assert tree.node_loss[0] == pytest.approx(free.node_loss[0], rel=1e-9)
    values = tree.node_value[:, 0]
    assert all(values[a] <= values[b] for a, b in ordered_leaves(tree, data.columns))


@pytest.mark.parametrize("seed", range(27))
def test_shares_and_classes_are_the_best_monotone_ones(seed):
    (X, y), weights = mixed_table(seed, 80), weights_for(seed, 80)
    loss, positive = ["misclassification", "brier", "log_loss"][seed % 3], seed % 2
    costs = np.array([[0, 1], [1, 0]] if seed % 4 < 2 else [[0.5, 1.5], [3, 0]])
    labels = np.where(y > 0, positive, 1 - positive)
    model = DilemmaTreeClassifier(
        5,
        loss=loss,
        max_iterations=0,
        max_leaf_nodes=9,
        cost_matrix=costs,
        pos_label=positive,
        missing_as=ENDS[seed // 2 % 3],
    )
    free, data = free_tree_and_data(model, X, labels, weights, SIGNS)
    tree = made_monotone(free, data)
    leaves, rates = expected_by_row(tree, data, y > 0, weights)
    assert tree.probabilities(np.array(leaves), 0)[:, positive] == pytest.approx(rates, abs=1e-11)

    shares = np.column_stack([1 - rates, rates][:: 1 if positive else -1])
    own = shares[np.arange(80), labels]
    by_row = {
        "misclassification": costs[labels, (shares @ costs).argmin(axis=1)],
        "brier": (1 - own) ** 2,
        "log_loss": -np.log(own),
    }[loss]
    assert data.training_loss(tree) == pytest.approx(np.average(by_row, weights=weights), abs=1e-12)
    nodes = np.arange(len(tree.feature))
    answers = [tree.probabilities(nodes, rows)[:, positive] for rows in (0, 5)]
    for answer in [*answers, tree.node_class == positive]:
        assert all(answer[a] <= answer[b] for a, b in ordered_leaves(tree, data.columns))


def test_a_long_chain_agrees_with_scipy():
    random = np.random.default_rng(0)
    values, weights = np.arange(2000) / 200 + random.normal(size=2000), random.random(2000) + 1e-6
    pairs = np.stack([np.arange(1999), np.arange(1, 2000)])
    fitted = isotonic_regression(values, weights, pairs)
    assert fitted == pytest.approx(along_a_line(values, weights=weights).x, abs=1e-12)
    assert (np.diff(fitted) >= 0).all()
