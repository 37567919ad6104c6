"""The splits of constrained trees, against solving every candidate."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from leaf_oracle import loss_of
from level_oracle import groups_of_levels
from rule_sets import KINDS, as_text, obeys, random_table, random_targets, rule_set
from sklearn.tree import DecisionTreeRegressor
from sweeps import sweep

from certree import ConstrainedTreeRegressor, Constraints
from certree.constraints.goals import Means, Rows
from certree.constraints.rules import bind
from certree.greedy import growth

CRITERIA = ["squared_error", "absolute_error", "poisson"]


def grouped_sides(table, targets, weights):
    """A mask of the table's rows for each grouped split."""
    for _, column in table.select_dtypes(exclude=float).items():
        codes = pd.factorize(column)[0]
        for group in groups_of_levels(codes, targets, weights, weights):
            yield np.isin(codes, list(group))


def divisions(table, rows, grouped):
    """Every legal way to part these rows, as the mask of one side."""
    yield from (side[rows] for side in grouped)
    for _, whole in table.items():
        if whole.dtype.kind == "f":
            column = whole.to_numpy()[rows]
            for value in np.unique(column[~np.isnan(column)]):
                yield from (column <= value, ~(column > value))
        else:
            column, levels = whole.fillna("?").to_numpy()[rows], whole.fillna("?").unique()
            for count in (1, 2) if len(levels) <= 5 else (1,):
                yield from (np.isin(column, some) for some in combinations(levels, count))


def check_every_node(model, table, targets, weights, best_point, tolerance=1e-9):
    """`best_point` gives the prediction that splits are judged by, for some rows."""
    tree, leaves, known = model._predictor.tree, model.apply(table), {}
    grouped = list(grouped_sides(table, targets, weights))

    def loss(rows):
        if (key := rows.tobytes()) not in known:
            point = best_point(targets[rows], weights[rows])
            known[key] = loss_of(model.criterion, targets[rows], weights[rows], point)
        return known[key] * weights[rows].sum()

    def rows_under(node):
        if tree.left[node] < 0:
            return np.flatnonzero(leaves == node)
        return np.union1d(rows_under(tree.left[node]), rows_under(tree.right[node]))

    def check(node, depth):
        rows = rows_under(node)
        assert tree.node_rows[node] == len(rows) >= model.min_samples_leaf
        if depth == model.max_depth:
            return
        sides = [(rows[left], rows[~left]) for left in divisions(table, rows, grouped)]
        legal = [pair for pair in sides if min(map(len, pair)) >= model.min_samples_leaf]
        least = min((loss(left) + loss(right) for left, right in legal), default=loss(rows))
        children = [tree.left[node], tree.right[node]] if tree.left[node] >= 0 else []
        if children or model.split_search != "repair":
            found = sum(loss(rows_under(one)) for one in children or [node])
            assert found == pytest.approx(least, abs=tolerance * loss(rows) + 1e-11)
        for child in children:
            check(child, depth + 1)

    check(0, 0)


def solver_of(rules, size, criterion):
    """The projections, which have tests of their own and know nothing of the search's bounds."""
    feasible = bind(Constraints(rules), size, None).feasible_set(criterion)

    def best_point(rows, weights):
        means = np.average(rows, axis=0, weights=weights)[np.newaxis]
        goal = Means(criterion, means)
        if criterion == "absolute_error":
            goal = Rows.of(rows, weights, np.arange(len(rows)), np.array([len(rows)]))
        return feasible.best(goal)[0]

    return best_point


def check_random_tree(kind, criterion, seed, search="exact", n_rows=30, depth=3):
    random = np.random.default_rng([seed, KINDS.index(kind), CRITERIA.index(criterion)])
    size, conditions = rule_set(kind, random)
    table = random_table(random, n_rows)
    targets = random_targets(random, table, size, criterion)
    weights = random.choice([1, 1, 3, 0.2], n_rows) if random.random() < 0.5 else np.ones(n_rows)
    rules = list(map(as_text, conditions))
    model = ConstrainedTreeRegressor(rules, criterion=criterion, split_search=search)
    model.set_params(max_depth=depth, min_samples_leaf=int(random.choice([1, 1, 3])))
    model.fit(table, targets, weights)

    assert all(obeys(conditions, point) for point in model.predict(table))
    solve = solver_of(rules, size, criterion)
    judge = solver_of([], size, criterion) if search == "repair" else solve
    check_every_node(model, table, targets, weights, judge, 1e-4 if search == "mip" else 1e-9)
    leaves, total = model.apply(table), 0
    for rows in (leaves == leaf for leaf in np.unique(leaves)):
        own = criterion, targets[rows], weights[rows]
        least = loss_of(*own, solve(*own[1:]))
        assert loss_of(*own, model.predict(table[rows])[0]) == pytest.approx(least, abs=1e-9)
        total += least * weights[rows].sum() / weights.sum() / size
    assert model.training_loss_ == pytest.approx(total * (2 if criterion == "poisson" else 1))


# A cap would make the Poisson deviance of these targets infinite.
WITHOUT_CAPS = ["box", "affine", "one row", "whole sum", "polytope", "few choices"]
PAIRS = [
    *product(KINDS, ["squared_error"]),
    *product(WITHOUT_CAPS, ["poisson"]),
    *product(["box", "capped box", "one row", "table", "polytope"], ["absolute_error"]),
]
SLOW_PAIRS = {("few choices", "poisson"), ("whole sum", "poisson"), ("polytope", "absolute_error")}


@pytest.mark.parametrize("seed", range(2))
@sweep(("kind", "criterion"), PAIRS)
def test_exact_search_finds_the_best_of_all_splits(kind, criterion, seed):
    # Solving every candidate is slow where each takes a search or Newton's method.
    is_slow = kind in {"many choices", "nested"} or (kind, criterion) in SLOW_PAIRS
    check_random_tree(kind, criterion, seed, **({"n_rows": 12, "depth": 2} if is_slow else {}))


def test_exact_search_finds_the_best_of_all_splits_in_large_nodes():
    check_random_tree("one row", "squared_error", 0, n_rows=1500, depth=2)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_rows_far_lighter_than_the_rest_change_no_split(criterion):
    random = np.random.default_rng(0)
    table, rules = random_table(random, 60), ["all >= 1", "sum(all) == 9"]
    targets, weights = random_targets(random, table, 3, criterion), random.uniform(0.1, 1, 60)
    weights[table["number"].abs() > 0.7] = 1e-30
    model = ConstrainedTreeRegressor(rules, criterion=criterion, max_depth=1)
    model.fit(table, targets, weights)
    check_every_node(model, table, targets, weights, solver_of(rules, 3, criterion))


@pytest.mark.parametrize("criterion", CRITERIA)
def test_repair_splits_as_if_there_were_no_rules(criterion):
    check_random_tree("one row", criterion, 0, "repair")


@pytest.mark.parametrize("criterion", CRITERIA)
@sweep("kind", ["one row", "whole sum", "few choices"])
def test_the_mip_finds_the_best_of_all_splits(kind, criterion):
    check_random_tree(kind, criterion, 0, "mip", n_rows=12, depth=2)


@pytest.mark.parametrize("criterion", CRITERIA)
@sweep("seed", range(2))
def test_exact_search_agrees_with_trying_every_point_of_a_small_set(seed, criterion):
    random = np.random.default_rng(seed)
    points = np.array([p for p in product(range(1, 8), repeat=3) if sum(p) == 9], dtype=float)
    table = random_table(random, 40)
    targets, weights = random_targets(random, table, 3, criterion), random.uniform(0.1, 2, 40)
    rules = ["integer(all)", "all >= 1", "sum(all) == 9"]
    model = ConstrainedTreeRegressor(rules, criterion=criterion, max_depth=2)

    def best_point(rows, weights):
        return min(points, key=lambda point: loss_of(criterion, rows, weights, point))

    check_every_node(model.fit(table, targets, weights), table, targets, weights, best_point)


@sweep(
    ("rules", "criterion", "share"),
    [
        (["all >= 3", "sum(all) == 14"], "squared_error", 0.01),
        (["all >= 3", "sum(all) == 14"], "poisson", 0.01),
        (["all >= 0", "sum(all) == 14", "integer(all)"], "squared_error", 0.1),
        (["all >= 0", "count_nonzero(all) <= 2"], "squared_error", 0.2),
    ],
)
def test_exact_search_solves_few_of_many_splits(rules, criterion, share):
    random = np.random.default_rng(1)
    table = random_table(random, 600)
    targets = random_targets(random, table, 4, criterion)
    model = ConstrainedTreeRegressor(rules, criterion=criterion, max_depth=1).fit(table, targets)
    check_every_node(model, table, targets, np.ones(600), solver_of(rules, 4, criterion))
    sides = divisions(table, np.arange(600), grouped_sides(table, targets, np.ones(600)))
    n_splits = len({(left == left[0]).tobytes() for left in sides})
    assert 0 < model.n_cuts_solved_ < share * n_splits


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("limits", [{"max_depth": 4}, {"max_leaf_nodes": 9}])
def test_without_rules_it_is_scikit_learns_tree(limits, criterion):
    random = np.random.default_rng(0)
    X = random.integers(0, 1000, (300, 4)).astype(float)
    targets, weights = random.gamma(2, 1 + X[:, :2] / 200), random.uniform(0.5, 2, 300)
    ours, theirs = (
        kind(criterion=criterion, min_samples_leaf=8, **limits).fit(X, targets, weights)
        for kind in (ConstrainedTreeRegressor, DecisionTreeRegressor)
    )
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)


@pytest.mark.parametrize("criterion", ["squared_error", "poisson"])
def test_theorem_1_feasible_rows_of_a_convex_set_need_no_repair(criterion):
    random = np.random.default_rng(0)
    X, shares = random.normal(size=(200, 3)), random.dirichlet([1, 2, 3], 200)
    shares = np.sort(shares, axis=1)
    rules = ["all >= 0", "sum(all) == 1", "y[0] <= y[1] <= y[2]"]
    model = ConstrainedTreeRegressor(rules, criterion=criterion, max_depth=4).fit(X, shares)
    free = ConstrainedTreeRegressor(criterion=criterion, max_depth=4).fit(X, shares)
    means = pd.DataFrame(shares).groupby(model.apply(X)).transform("mean")
    assert not any(model.rows_breaking_.values())
    np.testing.assert_array_equal(model.predict(X), free.predict(X))
    np.testing.assert_allclose(model.predict(X), means, rtol=1e-13)


def test_remark_1_the_median_of_feasible_rows_can_be_infeasible():
    corners, rules, X = np.eye(3), Constraints(["all >= 0", "sum(all) == 1"]), np.zeros((3, 1))
    assert not rules.violation(corners).any()
    assert rules.violation([np.median(corners, axis=0)]) == 1
    model = ConstrainedTreeRegressor(rules, criterion="absolute_error").fit(X, corners)
    assert rules.violation(model.predict(X)).max() < 1e-15
    assert model.training_loss_ == pytest.approx(4 / 9)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_medoid_is_the_allowed_row_of_least_loss_or_else_the_projection(criterion):
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(80, 2)), random.uniform(0.5, 2, 80)
    targets = random.gamma(4, 1, (80, 2)) + 6 * (X[:, :1] > 0.5)
    model = ConstrainedTreeRegressor(["sum(all) <= 9"], criterion=criterion, max_depth=3)
    projected, leaves = model.fit(X, targets, weights).predict(X), model.apply(X)
    medoids = model.set_params(leaf="medoid").fit(X, targets, weights).predict(X)
    has_medoid = []
    for rows in (leaves == leaf for leaf in np.unique(leaves)):
        allowed = [row for row in targets[rows] if row.sum() <= 9]
        has_medoid.append(bool(allowed))
        own = criterion, targets[rows], weights[rows]
        best = min(allowed, key=lambda row: loss_of(*own, row), default=projected[rows][0])
        assert (medoids[rows] == best).all()
    assert set(has_medoid) == {True, False}


def test_a_split_that_saves_nothing_stays_only_for_the_sake_of_later_ones():
    X, rules = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), ["integer(all)"]
    assert ConstrainedTreeRegressor(rules).fit(X, [0, 1, 1, 0]).get_n_leaves() == 4
    assert ConstrainedTreeRegressor(rules).fit(X, [0.1, 0.2, 0.3, 0.4]).get_n_leaves() == 1


def test_the_size_of_a_batch_changes_nothing(monkeypatch):
    random = np.random.default_rng(0)
    table = random_table(random, 100)
    targets = random_targets(random, table, 3, "squared_error")
    model = ConstrainedTreeRegressor(["count_nonzero(all) <= 2"])
    whole = model.fit(table, targets).to_text()
    monkeypatch.setattr(growth, "_BATCH_CELLS", 20)
    assert model.fit(table, targets).to_text() == whole
