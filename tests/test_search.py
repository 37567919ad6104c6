"""The search against brute force: finished, stopped early, and bound by bound."""

import math

import numpy as np
import pytest
from oracle import BruteForce
from problems import NAMES, make_case, noise, objective_of
from sklearn.tree import DecisionTreeClassifier

from certree import OptimalTreeClassifier, _core
from certree.exact.coordinator import Coordinator, Limits
from certree.exact.problem import Problem

ROUNDING = 1e-12


def search(case, n_threads=1, **limits):
    """Below the estimator, which caps threads at the processors and has no work limit."""
    problem = Problem(case.X, case.labels, case.penalty)
    tree, result, _ = Coordinator(problem, case.depth, Limits(**limits), n_threads=n_threads).run()
    error_rate = np.mean(tree.node_class[tree.apply(case.X)] != case.labels)
    assert result.objective == pytest.approx(error_rate + case.penalty * (tree.n_leaves - 1))
    assert tree.depth <= case.depth
    return tree, result


def assert_true_throughout(result, optimum):
    seconds, objectives, bounds = map(list, zip(*result.history, strict=True))
    assert seconds == sorted(seconds)
    assert objectives == sorted(objectives, reverse=True)
    assert bounds == sorted(bounds)
    assert (objectives[-1], bounds[-1]) == (result.objective, result.lower_bound)
    assert result.lower_bound - ROUNDING <= optimum <= result.objective + ROUNDING
    assert (result.status == "optimal") == (result.gap == 0)


@pytest.mark.parametrize("name", NAMES)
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


@pytest.mark.parametrize("name", NAMES)
def test_a_stopped_search_has_a_true_bound_and_matches_cart(name):
    case = make_case(name)
    # Ranks, because scikit-learn would merge values that are close.
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in case.X.T])
    cart = DecisionTreeClassifier(max_depth=case.depth, random_state=0).fit(ranks, case.y)
    cart_objective = objective_of(cart, ranks, case.y, case.penalty)
    all_scans = search(case)[1].statistics["scans"]
    for step, share in enumerate([0, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1]):
        _, result = search(case, n_threads=1 + step % 2, scans=int(share * all_scans))
        assert result.status in {"optimal", "iteration_limit"}
        assert_true_throughout(result, case.optimum)
        assert result.objective <= cart_objective + ROUNDING


def test_the_work_limit_stops_searches_part_way():
    case = make_case("distinct_deep-2")
    finished = search(case)[1]
    stopped = search(case, scans=finished.statistics["scans"] * 3 // 4)[1]
    assert stopped.status == "iteration_limit"
    assert 0 < stopped.lower_bound < finished.lower_bound


@pytest.mark.parametrize("name", NAMES[::3])
@pytest.mark.parametrize("max_gap", [0.05, 0.3, 1.0])
def test_max_gap_is_met_with_a_true_bound(name, max_gap):
    case = make_case(name)
    _, result = search(case, gap=max_gap)
    assert result.status in {"optimal", "gap_reached"}
    assert result.gap <= max_gap
    assert_true_throughout(result, case.optimum)


@pytest.mark.parametrize("name", NAMES)
def test_bounds_by_root_feature_hold_under_any_cutoff_and_stop(name):
    """These are the bounds that subtrees hand on to their neighbours."""
    case = make_case(name)
    n_rows, n_features = case.X.shape
    problem = Problem(case.X, case.labels, case.penalty)
    best = round(case.optimum * n_rows)
    for cutoff in (best // 2, best - 1, best + 1, math.inf):
        for work_limit in (1, 7, 40, None):
            solver = _core.Solver(problem.objective, _core.StopSignal(work_limit))
            solution = solver.solve(problem.all_rows, case.depth, cutoff, [0] * n_features)
            by_root = np.array(solution.bounds_by_root) / n_rows
            assert (by_root <= case.optima_by_root + ROUNDING).all()
            assert solution.lower_bound / n_rows <= case.optimum + ROUNDING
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
        problem = Problem(X, y, penalty)
        solver = _core.Solver(problem.objective, _core.StopSignal())
        solution = solver.solve(problem.all_rows, 2, math.inf, [0] * 5)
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
        problem = Problem(X, labels, 0.0)
        solver = _core.Solver(problem.objective, _core.StopSignal())
        solution = solver.solve(problem.all_rows, 2, math.inf, [0, 0])
        errors = round(BruteForce(X, labels).optimum(2) * n_rows)
        assert solution.tree.cost == solution.lower_bound == errors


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


@pytest.mark.parametrize("name", NAMES[::2])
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
            assert tree.node_errors[leaves].sum() < tree.node_errors[node]
            assert len(set(tree.node_class[leaves])) > 1


def test_a_split_whose_sides_repeat_one_rule_is_dropped():
    # Gini prefers to part the noisy rows from the clean ones, though both follow x0.
    X = np.repeat([[0, 0], [1, 0], [0, 1], [1, 1]], [400, 10, 100, 100], axis=0)
    y = np.repeat([0, 1, 0, 1, 0, 1], [400, 10, 51, 49, 49, 51])
    assert DecisionTreeClassifier(max_depth=2).fit(X, y).tree_.feature[0] == 1
    assert OptimalTreeClassifier(max_depth=2).fit(X, y).get_n_leaves() == 2


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("tiny")][:60])
def test_the_oracle_agrees_with_plain_recursion(name):
    case = make_case(name)

    def optimum(rows, depth):
        labels = [label for _, label in rows]
        best = (len(rows) - max(map(labels.count, labels))) / len(case.y)
        for feature in range(case.X.shape[1] if depth else 0):
            for threshold in sorted({values[feature] for values, _ in rows})[:-1]:
                left = [row for row in rows if row[0][feature] <= threshold]
                right = [row for row in rows if row[0][feature] > threshold]
                sides = optimum(left, depth - 1) + optimum(right, depth - 1)
                best = min(best, case.penalty + sides)
        return best

    depth = min(case.depth, 3)
    expected = optimum(list(zip(case.X.tolist(), case.y.tolist(), strict=True)), depth)
    assert BruteForce(case.X, case.y, case.penalty).optimum(depth) == pytest.approx(expected)
