"""The search against brute force: finished, stopped early, and bound by bound."""

import functools
import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from class_problems import MIXED, NAMES, PLAIN, Case, make_case, noise
from exact_searches import ROUNDING, assert_true_throughout, optima_by_rank_column, search, solve
from oracle import BruteForce
from sklearn.tree import DecisionTreeClassifier
from sweeps import sweep

from certree import OptimalTreeClassifier, _core


def cart_objective(case):
    """Infinite where scikit-learn's tree has other splits, or no costs, to choose by."""
    if case.options.get("categorical_features") or "cost_matrix" in case.options:
        return math.inf
    # Ranks, because scikit-learn would merge values that are close.
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in case.X.T])
    ranks = np.where(np.isnan(case.X), np.nan, ranks)
    cart = DecisionTreeClassifier(
        max_depth=case.depth,
        max_leaf_nodes=case.max_leaves,
        min_samples_leaf=case.min_leaf,
        random_state=0,
    )
    present = case.weights > 0
    cart.fit(ranks[present], case.labels[present], case.weights[present])
    return case.objective_of(cart.predict(ranks), cart.get_n_leaves())


@sweep("name", NAMES)
def test_every_kernel_and_thread_count_finds_the_optimum(name, monkeypatch):
    case = make_case(name)
    single_thread_trees = set()
    for kernel in _core.kernels():
        monkeypatch.setenv("CERTREE_KERNEL", kernel)
        for n_threads in (1, 2):
            tree, result = search(case, n_threads)
            assert result.status == "optimal"
            assert result.objective == pytest.approx(case.optimum, abs=ROUNDING)
            assert_true_throughout(result, case.optimum)
            if n_threads == 1:
                single_thread_trees.add((tree.feature.tobytes(), tree.threshold.tobytes()))
    assert len(single_thread_trees) == 1


@sweep("name", NAMES)
def test_a_stopped_search_has_a_true_bound_and_matches_cart(name):
    case = make_case(name)
    carts = cart_objective(case)
    all_scans = search(case)[1].statistics["scans"]
    for step, share in enumerate([0, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1]):
        _, result = search(case, n_threads=1 + step % 2, scans=int(share * all_scans))
        assert result.status in {"optimal", "iteration_limit"}
        assert_true_throughout(result, case.optimum)
        assert result.objective <= carts + ROUNDING


def test_the_work_limit_stops_searches_part_way():
    case = make_case("distinct_deep-2")
    finished = search(case)[1]
    stopped = search(case, scans=finished.statistics["scans"] * 3 // 4)[1]
    assert stopped.status == "iteration_limit"
    assert 0 < stopped.lower_bound < finished.lower_bound


@sweep("name", NAMES[::3])
@pytest.mark.parametrize("max_gap", [0.05, 0.3, 1.0])
def test_max_gap_is_met_with_a_true_bound(name, max_gap):
    case = make_case(name)
    _, result = search(case, gap=max_gap)
    assert result.status in {"optimal", "gap_reached"}
    assert result.gap <= max_gap
    assert_true_throughout(result, case.optimum)


@sweep("name", NAMES)
def test_bounds_by_root_feature_hold_under_any_cutoff_and_stop(name):
    """These are the bounds that subtrees hand on to their neighbours."""
    case = make_case(name)
    problem, _ = case.problem()
    optima_by_root = optima_by_rank_column(case)
    best = solve(case).tree.cost
    for cutoff in (best // 2, best * 19 // 20, best - 1, best + 1, math.inf):
        for work_limit in (1, 7, 40, None):
            solution = solve(case, cutoff, work_limit)
            for bound, optimum in zip(solution.bounds_by_root, optima_by_root, strict=True):
                assert problem.objective_at(bound) <= optimum + ROUNDING
            assert problem.objective_at(solution.lower_bound) <= case.optimum + ROUNDING
            if work_limit is None:
                assert solution.lower_bound >= min(cutoff, solution.tree.cost)


@pytest.mark.parametrize("penalty", [0, 0.002])
def test_the_bound_for_a_constant_root_allows_for_added_rows(penalty):
    """It has no cut here, but a neighbour with one more row could split on it.

    The bound is at its tightest where one stump explains the labels.
    """
    for seed in range(1000):
        rng = np.random.default_rng(seed)
        X = np.column_stack([np.zeros(200), rng.random((200, 4))])
        y = ((X[:, 1] > 0.9) ^ (rng.random(200) < 0.1)).astype(int)
        solution = solve(Case(X, y, 2, penalty))
        one_sided = penalty + BruteForce(X, y, penalty).optimum(1)
        assert solution.bounds_by_root[0] / len(X) <= one_sided + ROUNDING


@pytest.mark.parametrize("kernel", _core.kernels())
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("n_rows", [127, 128, 254, 255, 32_767, 32_768, 70_000])
def test_counts_do_not_overflow_their_lanes(kernel, n_classes, n_rows, monkeypatch):
    monkeypatch.setenv("CERTREE_KERNEL", kernel)
    rng = np.random.default_rng(n_rows)
    X = rng.integers(20, size=(n_rows, 2)).astype(float)
    # One class fills nearly every lane, in runs far longer than a block.
    y = np.where((X[:, 0] > 17) & (X[:, 1] > 14), 1, 0)
    y[rng.choice(n_rows, 9, replace=False)] = np.arange(9) % n_classes
    for labels in (y, n_classes - 1 - y):
        solution = solve(Case(X, labels, 2))
        errors = round(BruteForce(X, labels).optimum(2) * n_rows)
        assert solution.tree.cost == solution.lower_bound == errors


@pytest.mark.parametrize("kernel", _core.kernels())
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    ("heaviest", "total"),
    [
        (100, 2**15 - 1),
        (100, 2**15),
        (258, 2**17),
        (259, 2**17),
        (2**21, 2**30 - 1),
        (2**21, 2**30),
    ],
)
def test_weights_do_not_overflow_their_lanes(kernel, n_classes, heaviest, total, monkeypatch):
    monkeypatch.setenv("CERTREE_KERNEL", kernel)
    n_heavy, n_light = divmod(total - 9, heaviest)
    weights = np.array([heaviest] * n_heavy + [n_light] + [1] * 9, dtype=float)
    rng = np.random.default_rng(total)
    X = rng.integers(20, size=(len(weights), 2)).astype(float)
    y = np.where((X[:, 0] > 17) & (X[:, 1] > 14), 1, 0)
    y[-9:] = np.arange(9) % n_classes
    for labels in (y, n_classes - 1 - y):
        for options in ({}, {"min_samples_leaf": 5, "categorical_features": [1]}):
            case = Case(X, labels, 2, sample_weight=weights, options=options)
            solution = solve(case)
            assert solution.tree.cost == solution.lower_bound == round(case.optimum * total)


def test_many_features_and_many_classes():
    X, y = noise(50, 19, n_classes=25)
    result = OptimalTreeClassifier(max_depth=2, n_jobs=2).fit(X, y).result_
    assert result.status == "optimal"
    assert result.objective == pytest.approx(BruteForce(X, y).optimum(2))


def test_a_deep_tree_is_proven_when_only_contradictory_rows_are_wrong():
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(2000, 6)), rng.integers(3, size=2000)
    votes = np.zeros((3**6, 3), dtype=int)
    np.add.at(votes, (X @ 3 ** np.arange(6), y), 1)
    result = OptimalTreeClassifier(max_depth=100).fit(X, y).result_
    assert result.status == "optimal"
    assert result.objective == (len(y) - votes.max(axis=1).sum()) / len(y)


@sweep("name", NAMES[::2])
def test_every_split_earns_its_place(name):
    case = make_case(name)
    for scans in (0, None):
        tree, _ = search(case, scans=scans)
        for node in tree.splits:
            leaves, pending = [], [node]
            while pending:
                below = pending.pop()
                if below in tree.splits:
                    pending += [tree.left[below], tree.right[below]]
                else:
                    leaves.append(below)
            weights = tree.counts.table_of(tree.counts.weight)
            losses = (weights * case.costs.T[tree.node_class]).sum(axis=1)
            assert losses[leaves].sum() < losses[node]
            assert len(set(tree.node_class[leaves])) > 1


@pytest.mark.parametrize("seed", range(20))
def test_no_subtree_can_take_its_parents_place(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(4, size=(600, 4))
    y = (X[:, 0] > 1) ^ (rng.random(600) < 0.1 * (X[:, 1] + 1))
    tree, _ = search(Case(X, y, depth=6), scans=0)

    def errors(node, rows):
        if node not in tree.splits:
            return np.count_nonzero(y[rows] != tree.node_class[node])
        return sum(errors(*side) for side in sides(node, rows))

    def sides(node, rows):
        goes_left = X[rows, tree.feature[node]] <= tree.threshold[node]
        return [(tree.left[node], rows[goes_left]), (tree.right[node], rows[~goes_left])]

    assert tree.n_leaves > 2
    rows_at = {0: np.arange(len(y))}
    for node in tree.splits:
        rows = rows_at[node]
        rows_at.update(sides(node, rows))
        for child in (tree.left[node], tree.right[node]):
            assert errors(child, rows) > errors(node, rows)


def test_a_split_whose_sides_repeat_one_rule_is_dropped():
    # Gini prefers to part the noisy rows from the clean ones, though both follow x0.
    X = np.repeat([[0, 0], [1, 0], [0, 1], [1, 1]], [400, 10, 100, 100], axis=0)
    y = np.repeat([0, 1, 0, 1, 0, 1], [400, 10, 51, 49, 49, 51])
    assert DecisionTreeClassifier(max_depth=2).fit(X, y).tree_.feature[0] == 1
    assert OptimalTreeClassifier(max_depth=2).fit(X, y).get_n_leaves() == 2


@sweep("name", PLAIN[:60] + MIXED[:60])
def test_the_oracle_agrees_with_plain_recursion(name):
    case = replace(make_case(name), depth=min(make_case(name).depth, 3))
    X, everyone = np.nan_to_num(case.X, nan=-1), np.flatnonzero(case.weights).tolist()

    def left_sides(feature):
        """As sets of values, with -1 for a missing one."""
        levels = sorted(set(X[everyone, feature]))
        if feature not in case.options.get("categorical_features", []):
            lowest = [set(levels[:size]) for size in range(len(levels) + 1)]
            return lowest + [side - {-1} for side in lowest if -1 in levels]
        sizes = range(1, 2 if len(levels) > 5 else len(levels))
        subsets = [set(side) for size in sizes for side in itertools.combinations(levels, size)]
        return subsets + case.groups.get(feature, [])

    @functools.cache
    def best_by_leaves(rows, depth):
        losses = sum(case.weights[row] * case.costs[case.labels[row]] for row in rows)
        best = {1: min(losses) / case.weights.sum()}
        for feature in range(X.shape[1] if depth else 0):
            for side in left_sides(feature):
                left = tuple(row for row in rows if X[row, feature] in side)
                right = tuple(row for row in rows if X[row, feature] not in side)
                if min(len(left), len(right)) < case.min_leaf:
                    continue
                both = (
                    best_by_leaves(left, depth - 1).items(),
                    best_by_leaves(right, depth - 1).items(),
                )
                for (n, one), (m, other) in itertools.product(*both):
                    best[n + m] = min(best.get(n + m, math.inf), case.penalty + one + other)
        return best

    by_leaves = best_by_leaves(tuple(everyone), case.depth)
    expected = min(cost for n, cost in by_leaves.items() if n <= (case.max_leaves or n))
    assert case.optimum == pytest.approx(expected)
