"""Projections and proofs against exact arithmetic, with targets from 1e-9 to 1e12."""

import math

import daqp
import numpy as np
import pytest
from exact_rules import KINDS, SIZES, RandomRules
from scipy.optimize import LinearConstraint
from sklearn.exceptions import ConvergenceWarning
from sweeps import sweep

from certree import ConstrainedTreeRegressor, Constraints, OptimalTreeRegressor, SolverError
from certree.constraints import branching, convex, scip


def margin(loss, Y):
    """The manual's: a share of the loss, and what the predictions' last bits can change."""
    last_bits = 1e-14 * abs(Y).max()
    return 1e-7 * loss + last_bits * (2 * math.sqrt(loss) + last_bits)


def assert_allowed(rules, points, Y):
    for point in np.unique(points, axis=0):
        assert rules.least_distance(point) <= (1e-13 * max(abs(Y).max(), abs(point).max())) ** 2


def check_leaf(rules):
    Y, model = rules.targets(1), ConstrainedTreeRegressor(rules.constraints)
    if (least := rules.least_distance(Y[0]) / Y.size) == math.inf:
        with pytest.raises(ValueError, match="no prediction can obey"):
            model.fit([[0]], Y)
        return
    point = model.fit([[0]], Y).predict([[0]])
    assert_allowed(rules, point, Y)
    assert abs(((point - Y) ** 2).mean() - least) <= margin(least, Y)


def check_proof(rules, n_rows=5, depth=2):
    X, Y = rules.random.integers(3, size=(n_rows, 2)), rules.targets(n_rows)
    if rules.least_distance(Y[0]) == math.inf:
        return None
    model = OptimalTreeRegressor(depth, constraints=rules.constraints).fit(X, Y)
    least, result = float(rules.least_loss(X, Y, depth)), model.result_
    assert_allowed(rules, model.predict(X), Y)
    assert result.objective == pytest.approx(((model.predict(X) - Y) ** 2).mean(), rel=1e-9, abs=0)
    assert result.lower_bound <= least + margin(least, Y)
    assert result.status != "optimal" or abs(result.objective - least) <= margin(least, Y)
    return result.status


@sweep("kind", KINDS)
def test_a_leaf_is_the_nearest_allowed_point(kind):
    for seed, size in enumerate(SIZES * 2):
        check_leaf(RandomRules(kind, seed, *size))


@sweep("kind", KINDS)
def test_a_proof_is_true(kind):
    for seed, size in list(enumerate(SIZES))[KINDS.index(kind) % 2 :: 2]:
        assert check_proof(RandomRules(kind, seed, *size), n_rows=4) in {"optimal", None}


@pytest.mark.parametrize("fault", ["infeasible", "failed", "no step", "too far"])
@pytest.mark.parametrize("kind", ["linear", "whole", "continuous helpers"])
def test_a_solver_that_errs_is_overruled(kind, fault, monkeypatch):
    solve = daqp.solve

    def erring(*problem, **options):
        step, cost, flag, details = solve(*problem, **options)
        flag = {"infeasible": -1, "failed": -2}.get(fault, flag)
        return step * (1.01 if fault == "too far" else 0), cost, flag, details

    monkeypatch.setattr(daqp, "solve", erring)
    monkeypatch.setattr("scipy.optimize.nnls", lambda A, *_, **__: (np.ones(A.shape[1]), 0))
    for seed, size in enumerate(SIZES[::2]):
        check_leaf(RandomRules(kind, seed, *size))


def test_a_helper_with_a_large_coefficient_does_not_magnify_rounding():
    assert check_proof(RandomRules("mixture", 6177, 1e12, 0)) == "optimal"


def test_helpers_that_have_not_settled_are_not_taken_for_the_best(monkeypatch):
    monkeypatch.setattr(convex, "_SLACKNESS", 1e-9)
    for seed, size in enumerate(SIZES):
        check_leaf(RandomRules("continuous helpers", seed, *size))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_projection_without_a_proof_leaves_a_gap_and_a_true_bound(monkeypatch):
    run = branching._Search.run

    def until_any_point(search, n_parts):
        while search.cost == math.inf and not search.is_over:
            run(search, 1)

    monkeypatch.setattr(branching._Search, "run", until_any_point)
    monkeypatch.setattr(branching, "_PLAIN_DIVISIONS", 0)
    monkeypatch.setattr(scip, "promising_part", lambda *_: None)
    statuses = {check_proof(RandomRules("whole", seed, *SIZES[2]), 4) for seed in range(8)}
    assert "iteration_limit" in statuses


def test_a_gap_that_the_rules_leave_is_announced(monkeypatch):
    monkeypatch.setitem(branching.PARTS_BEFORE_SCIP, "squared_error", 1)
    monkeypatch.setattr(branching, "MOST_PARTS", 0)
    model = OptimalTreeRegressor(1, constraints=["2*y[0] + 3*y[1] <= 7.5", "integer(all)"])
    with pytest.warns(ConvergenceWarning, match="could not be proven"):
        result = model.fit([[0]], [[5.0, 5.0]]).result_
    assert (result.status, result.objective) == ("iteration_limit", 12.5)
    assert result.lower_bound == pytest.approx(17.5**2 / 13 / 2)


def test_rules_are_not_called_contradictory_without_a_proof(monkeypatch):
    """An odd and an even number differ, but no finite number of parts shows that here."""
    monkeypatch.setitem(branching.PARTS_BEFORE_SCIP, "squared_error", 10)
    monkeypatch.setattr(branching, "MOST_PARTS", 10)
    rules = ["y[0] == 2*y[1]", "y[0] == 2*y[2] + 1", "integer(y[1], y[2])"]
    with pytest.raises(SolverError, match="could not prove that there is none"):
        ConstrainedTreeRegressor(rules).fit([[0]], [[0.0, 0.0, 0.0]])


@pytest.mark.parametrize("sizes", [(6, 10), (1994, 2018)])
@pytest.mark.parametrize("odd", [1e6 + 1, 1e9 + 1, 1e12 + 1])
def test_packs_of_even_sizes_miss_an_odd_number_by_one(odd, sizes, monkeypatch):
    monkeypatch.setitem(branching.PARTS_BEFORE_SCIP, "squared_error", 30)
    packs = LinearConstraint([[-1, *sizes]], 0, 0)
    rules = Constraints.from_scipy(packs, integrality=[0, 1, 1])
    model = OptimalTreeRegressor(1, constraints=rules).fit([[0]], [odd])
    assert abs(model.predict([[0]])[0] - odd) == pytest.approx(1, abs=1e-14 * odd)
    assert model.result_.status == "optimal"


def test_a_whole_row_with_a_limit_between_its_values_is_proven():
    rules = ["3*y[1] - 0.3*y[3] + 3*y[2] - 0.3*y[0] <= 15700000", "integer(all)"]
    model = OptimalTreeRegressor(1, constraints=rules)
    result = model.fit([[0]], [[6333333.3, 2433333.3, 5.1e6, 4833333.3]]).result_
    assert result.status == "optimal"
    assert result.objective * 4 == pytest.approx(138641365698.894 * 5, rel=1e-9)


@pytest.mark.parametrize("ratio", [1e9, 1e12, 1e15])
def test_a_sliver_is_no_contradiction(ratio):
    rules = [f"y[0] >= {ratio}*y[1] + 1", f"y[0] <= {2 * ratio}*y[1]", "y[0] + y[2] >= 0"]
    [point] = ConstrainedTreeRegressor(rules).fit([[0]], [[0.0, 0.0, 0.0]]).predict([[0]])
    assert point == pytest.approx([2, 1 / ratio, 0], rel=1e-9, abs=1e-30)
