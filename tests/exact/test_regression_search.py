"""The exact search for squared errors against brute force, with and without rules."""

import functools
from fractions import Fraction

import numpy as np
import pytest
from exact_searches import assert_shape_allowed, optima_by_rank_column, solve
from oracle import RegressionBruteForce
from regression_problems import FREE, NAMES, RULED, RegressionCase, regression_case
from sweeps import sweep

from certree import ConstrainedTreeRegressor, OptimalTreeRegressor, _core
from certree.constraints import projections
from certree.constraints.feasible_set import FeasibleSet
from certree.problems.coordinator import Limits
from certree.problems.leaf_rules import LeafRules

# Of the oracle's sums, and what the search may pass over. Objectives here are about 1.
ROUNDING = 1e-8


def assert_sound(case, tree, result):
    leaves = tree.apply(case.data.values)
    recounted = case.objective_of(tree.node_value[leaves], tree.n_leaves)
    assert result.objective == pytest.approx(recounted, rel=1e-12, abs=1e-25)
    assert_shape_allowed(case, tree, leaves)
    assert case.data.rules.violation(tree.node_value, {}).max() <= 1e-12

    _, objectives, bounds = map(list, zip(*result.history, strict=True))
    assert (objectives, bounds) == (sorted(objectives, reverse=True), sorted(bounds))
    assert result.lower_bound - ROUNDING <= case.optimum <= result.objective + ROUNDING
    assert (result.status == "optimal") == (result.gap == 0)


def search(case, n_threads=1, **limits):
    tree, result, _ = case.coordinator(Limits(**limits), n_threads).run()
    assert_sound(case, tree, result)
    return result


@sweep("name", NAMES)
def test_every_kernel_finds_the_optimum_and_every_stop_has_a_true_bound(name, monkeypatch):
    case = regression_case(name)
    turn = NAMES.index(name)
    # Kernels know nothing of rules, so the slower problems with rules take them in turn.
    kernels = [(_core.kernels() * len(NAMES))[turn]] if case.rules else _core.kernels()
    for place, kernel in enumerate(kernels, turn):
        monkeypatch.setenv("CERTREE_KERNEL", kernel)
        result = search(case, n_threads=1 + place % 2)
        assert result.status == "optimal"
    for share in [turn % 10 / 10] if case.rules else [0, 0.2, 0.6, 0.95]:
        search(case, scans=int(share * result.statistics["scans"]))
    assert turn % 3 or search(case, gap=0.2).gap <= 0.2


@sweep("name", NAMES[::2] + NAMES[1::6])
def test_bounds_by_root_feature_hold_under_any_cutoff_and_stop(name):
    case = regression_case(name)
    problem, optima = case.problem()[0], optima_by_rank_column(case)

    best = solve(case).tree.cost
    for cutoff, work_limit in [(best / 2, None), (best * 0.98, None), (best * 2, 9), (best, 60)]:
        solution = solve(case, cutoff, work_limit)
        for bound, optimum in zip(solution.bounds_by_root, optima, strict=True):
            assert problem.objective_at(bound) <= optimum + ROUNDING
        if work_limit is None:
            assert solution.lower_bound >= min(cutoff, solution.tree.cost) * (1 - 1e-12)


def test_a_constant_root_has_a_true_bound_where_no_second_split_can_pay():
    """The first root's stump costs less than two splits, so the next is scanned with fewer
    children. Its sides then say nothing of the best stump on all the rows."""
    X = np.array([[0.0, 0, 0], [1, 0, 0], [2, 1, 0]])
    y = np.array([[0.0], [3], [3.3]])
    case = RegressionCase(X, y, 2, 0.2)
    problem = case.problem()[0]
    bound = problem.objective_at(solve(case).bounds_by_root[2])
    assert bound <= 0.2 + RegressionBruteForce(X, y, 0.2).optimum(1) + ROUNDING


@pytest.mark.parametrize("name", FREE[::7] + RULED[1::2])
def test_offset_and_scaled_targets_have_the_same_optimum(name):
    case = regression_case(name)
    for scale, offset in [(1.0, 1e9), (1e-9, 0.0)]:
        if (case.rules == "counts" and scale != 1) or (
            case.rules in {"counts", "sparse"} and offset
        ):
            continue  # those rules cannot be moved
        model = case.estimator(scale, offset)
        result = model.fit(case.X, case.y * scale + offset, case.sample_weight).result_
        assert result.status == "optimal"
        # Predictions near 1e9 are multiples of 1e-7.
        near = pytest.approx(case.optimum, abs=2e-6 if offset and case.rules else ROUNDING)
        assert result.objective / scale**2 == near
        predicted = (model.predict(case.X) - offset) / scale
        assert case.objective_of(predicted, model.get_n_leaves()) == near


@pytest.mark.parametrize("name", RULED[::3])
def test_a_search_out_of_time_is_no_worse_than_the_greedy_constrained_tree(name, recwarn):
    case = regression_case(name)
    model = case.estimator(time_limit=1e-9).fit(case.X, case.y, case.sample_weight)
    assert_sound(case, model._predictor.tree, model.result_)
    greedy = ConstrainedTreeRegressor(model.constraints, max_depth=case.depth, **case.options)
    greedy.fit(case.X, case.y, case.sample_weight)
    its_objective = case.objective_of(greedy.predict(case.X), greedy.get_n_leaves())
    assert model.result_.objective <= its_objective + 1e-12
    assert len(recwarn) == (model.result_.status == "time_limit")


def optimum_in_fractions(X, y, weights, depth):
    rows = [
        (x, Fraction(one), Fraction(weight)) for x, one, weight in zip(X, y, weights, strict=True)
    ]

    @functools.cache
    def best(chosen, depth):
        own = [rows[row] for row in chosen]
        mean = sum(y * w for _, y, w in own) / sum(w for _, _, w in own)
        least = sum(w * (y - mean) ** 2 for _, y, w in own)
        for feature in range(X.shape[1] * (depth > 0)):
            for value in sorted({x[feature] for x, _, _ in own})[:-1]:
                left = frozenset(row for row in chosen if X[row, feature] <= value)
                least = min(least, best(left, depth - 1) + best(chosen - left, depth - 1))
        return least

    return float(best(frozenset(range(len(y))), depth) / sum(w for _, _, w in rows))


@pytest.mark.parametrize("seed", range(12))
def test_far_clusters_and_uneven_weights_do_not_hide_small_errors(seed):
    """Sums of squares would lose the noise beside the step, and light rows beside heavy ones."""
    rng = np.random.default_rng(seed)
    X = rng.integers(20, size=(22, 2)).astype(float)
    y = rng.normal(size=22) + (X[:, 0] > 9) * 10.0 ** [9, 0, 7][seed % 3]
    weights = 10.0 ** (rng.integers(-30, 30, size=22) * (seed % 3 > 0))
    result = OptimalTreeRegressor(2).fit(X, y, weights).result_
    assert result.status == "optimal"
    assert result.objective == pytest.approx(
        optimum_in_fractions(X, y, weights, 2), rel=1e-7, abs=0
    )


def test_the_oracle_agrees_with_fractions():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X, y, weights = rng.integers(5, size=(14, 2)), rng.normal(size=14), rng.random(14)
        optimum = RegressionBruteForce(X, y[:, None], weights=weights).optimum(3)
        assert optimum == pytest.approx(optimum_in_fractions(X, y, weights, 3))


@pytest.fixture
def _in_python(monkeypatch):
    monkeypatch.setattr(FeasibleSet, "direct_blocks", None)


@pytest.fixture
def questions(monkeypatch):
    asked, distances = [], LeafRules.distances

    def counting(rules, means):
        asked.extend(found := distances(rules, means))
        return found

    monkeypatch.setattr(LeafRules, "distances", counting)
    return asked


def sloping(rules, n_rows=150):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, 2))
    return RegressionCase(X, 4 * X - 1 + rng.normal(size=X.shape), 2, rules=rules)


def test_equalities_need_no_projection_in_the_search(questions):
    assert search(sloping("affine")).status == "optimal"
    assert not questions


def test_the_core_projects_onto_common_rules_by_itself(questions):
    assert search(sloping("sparse")).status == search(sloping("either")).status == "optimal"
    assert not questions


@pytest.mark.usefixtures("_in_python")
def test_few_leaves_are_projected(questions):
    assert search(sloping("sparse")).status == "optimal"
    assert 0 < len(questions) < 0.1 * 2 * 300**2


def test_slow_projections_are_asked_singly_and_remembered(questions, monkeypatch):
    solved, solve = [], projections.best_of_any
    monkeypatch.setattr(projections, "_MOST_PIECES", 0)
    monkeypatch.setattr(projections, "best_of_any", lambda *all: solved.append(1) or solve(*all))
    assert search(sloping("either", 20), n_threads=2).status == "optimal"
    assert 0 < len(solved) < len(questions)


@pytest.mark.usefixtures("_in_python")
def test_a_failing_projection_ends_the_search(monkeypatch):
    def fail(*_):
        raise ZeroDivisionError

    monkeypatch.setattr(LeafRules, "distances", fail)
    with pytest.raises(ZeroDivisionError):
        search(sloping("sparse"), n_threads=2)
