"""Each way to find a leaf's best prediction, against SCIP on seeded random sets."""

import daqp
import numpy as np
import pytest
from leaf_oracle import exactly_nearest, least_loss, loss_of
from rule_sets import KINDS, as_text, obeys, rule_set
from scipy.optimize import Bounds, LinearConstraint
from sweeps import sweep

from certree import ConstrainedTreeRegressor, Constraints, SolverError
from certree.constraints import branching, polytope, scip

CRITERIA = ["squared_error", "absolute_error", "poisson"]


def leaf(rules, rows, weights=None, **parameters):
    model = ConstrainedTreeRegressor(rules, **parameters)
    return np.ravel(model.fit(np.zeros((len(rows), 1)), rows, weights).predict([[0]]))


def check_random_leaf(kind, criterion, seed):
    random = np.random.default_rng([seed, KINDS.index(kind), CRITERIA.index(criterion)])
    size, conditions = rule_set(kind, random)
    rows = random.normal(random.normal(3, 3, size), 2, (random.integers(1, 7), size))
    rows = rows.round() if random.random() < 0.3 else rows
    if criterion == "poisson":
        rows = rows.clip(0) * (random.random(size) < (0.5 if "cap" in str(conditions) else 0.9))
    weights = random.choice([1, 1, 2, 0.3], len(rows))
    rules, least = list(map(as_text, conditions)), least_loss(conditions, criterion, rows, weights)
    if least == np.inf:
        with pytest.raises(ValueError, match="Poisson deviance is infinite"):
            leaf(rules, rows, weights, criterion=criterion)
        return
    point = leaf(rules, rows, weights, criterion=criterion)
    assert obeys(conditions, point)
    assert loss_of(criterion, rows, weights, point) == pytest.approx(least, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("criterion", CRITERIA)
@sweep("kind", KINDS)
def test_a_leaf_agrees_with_scip(kind, criterion):
    for seed in range(8):
        check_random_leaf(kind, criterion, seed)


@pytest.mark.parametrize("criterion", CRITERIA)
@sweep("kind", ["many choices", "mixed integer", "nested"])
def test_the_general_solver_agrees_too(kind, criterion, monkeypatch):
    monkeypatch.setitem(branching.PARTS_BEFORE_SCIP, criterion, 1)
    for seed in range(8, 14):
        check_random_leaf(kind, criterion, seed)


@pytest.mark.parametrize("parts", [1, 1000], ids=["scip", "branching"])
@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
@sweep("big_m", [110, 1e4, 1e6])
def test_binary_helpers_with_any_big_m_give_what_the_rule_gives(
    big_m, criterion, parts, monkeypatch
):
    monkeypatch.setitem(branching.PARTS_BEFORE_SCIP, criterion, parts)
    links = LinearConstraint(np.hstack([np.eye(3), -big_m * np.eye(3)]), ub=0)
    at_most_one = LinearConstraint([0, 0, 0, 1, 1, 1], ub=1)
    bounds = Bounds(0, [100, 100, 100, 1, 1, 1])
    matrices = Constraints.from_scipy([links, at_most_one], bounds, [0, 0, 0, 1, 1, 1])
    for rows in np.random.default_rng(0).uniform(-10, 110, (6, 3, 3)):
        expected = leaf(["0 <= all <= 100", "count_nonzero(all) <= 1"], rows, criterion=criterion)
        found = leaf(matrices, rows, criterion=criterion)
        assert found == pytest.approx(expected, rel=1e-10, abs=0)
        assert matrices.violation([found]) == 0


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("scale", [1e-6, 1, 1e9])
def test_continuous_helpers_give_what_the_rules_give(scale, criterion):
    """Two helpers cap |y0 - y1| + |y1 - y2|."""
    gaps = np.array([[1, -1, 0], [-1, 1, 0], [0, 1, -1], [0, -1, 1]])
    links = np.hstack([gaps, -np.eye(2).repeat(2, axis=0)]), -np.inf, 0
    matrices = Constraints.from_scipy([links, ([0, 0, 0, 1, 1], 0, 2 * scale)])
    signs = [(a, b) for a in (1, -1) for b in (1, -1)]
    rules = [f"{a}*(y[0] - y[1]) + {b}*(y[1] - y[2]) <= {2 * scale}" for a, b in signs]
    for rows in np.random.default_rng(0).uniform(0, 9 * scale, (5, 3, 3)):
        found, expected = (leaf(one, rows, criterion=criterion) for one in (matrices, rules))
        assert Constraints(rules).violation([found]) <= 1e-9 * scale
        least = loss_of(criterion, rows, None, expected)
        assert loss_of(criterion, rows, None, found) == pytest.approx(least, rel=1e-8)


def check_uneven_polytope(seed, spread):
    random = np.random.default_rng(seed)
    units = 10.0 ** random.integers(0, spread + 1, 3)
    inside, mean = random.integers(1, 7, 3), random.normal(3, 5, 3) * units
    rows = np.vstack([np.eye(3), random.choice([-2, -1, 0, 1, 1, 3], (3, 3))])
    rows = rows[rows.any(axis=1)]
    lows = np.where(np.arange(len(rows)) < 3, 0, rows @ inside - random.integers(1, 3, len(rows)))
    rows, lows = rows * units.max() / units, lows * units.max()
    conditions = [("row", row, low, np.inf) for row, low in zip(rows, lows, strict=True)]
    found = leaf(list(map(as_text, conditions)), [mean])
    assert obeys(conditions, found, 1e-9 * units.max())
    assert found == pytest.approx(exactly_nearest(rows, lows, mean), abs=1e-6 * units.max())


@pytest.mark.parametrize("spread", [3, 6, 9, 12])
def test_targets_of_very_different_sizes_agree_with_exact_arithmetic(spread):
    for seed in range(30):
        check_uneven_polytope(seed, spread)


def test_a_poisson_leaf_is_nearest_in_its_own_divergence():
    assert leaf(["sum(all) == 20"], [[1, 9]], criterion="poisson") == pytest.approx([2, 18], 1e-12)
    assert leaf(["sum(all) == 20"], [[1, 9]]) == pytest.approx([6, 14], 1e-12)


@pytest.mark.parametrize("tiny", [1e-9, 1e-16, 1e-90])
@pytest.mark.parametrize("kind", ["affine", "one row", "polytope"])
def test_a_poisson_mean_that_is_all_but_zero_acts_as_zero(kind, tiny):
    for random in map(np.random.default_rng, range(4)):
        size, conditions = rule_set(kind, random)
        rows = random.uniform(0.5, 8, (1, size)) * (np.arange(size) != 1)
        point = leaf(list(map(as_text, conditions)), np.maximum(rows, tiny), criterion="poisson")
        assert obeys(conditions, point)
        least = least_loss(conditions, "poisson", rows, np.ones(1))
        assert loss_of("poisson", rows, None, point) == pytest.approx(least, rel=1e-5, abs=1e-5)


POLYTOPE = ["y[0] + y[1] <= 1", "y[1] + y[2] <= 1"]


@pytest.mark.parametrize("flag", [-1, -2])
def test_a_solve_that_gives_up_gets_a_second_opinion(flag, monkeypatch):
    monkeypatch.setattr(daqp, "solve", lambda *_, **__: (np.zeros(3), 0, flag, {}))
    monkeypatch.setattr(polytope, "exactly_nearest", lambda *_: pytest.fail("it is too slow"))
    assert leaf(POLYTOPE, [[5, 5, 5]]) == pytest.approx([2, -1, 2])


@pytest.mark.parametrize(("answer", "cause"), [(5, "breaks the rules"), (np.nan, "no prediction")])
def test_a_wrong_answer_for_a_leaf_is_an_error(answer, cause, monkeypatch):
    """The root's mean obeys the rules, so only a leaf meets the solver."""
    monkeypatch.setattr(polytope, "nearest", lambda _, points: np.full_like(points, answer))
    model = ConstrainedTreeRegressor(POLYTOPE)
    with pytest.raises(SolverError, match=cause):
        model.fit([[0], [1]], [[5, 5, 5], [-5, -5, -5]])
    assert not hasattr(model, "n_features_in_")


@pytest.mark.parametrize(("seconds", "weight"), [(0, 1), (600, 1e30)], ids=["late", "refused"])
def test_a_leaf_is_found_without_scips_help(seconds, weight, monkeypatch):
    monkeypatch.setitem(branching.PARTS_BEFORE_SCIP, "squared_error", 1)
    monkeypatch.setattr(scip, "MOST_SECONDS", seconds)
    rules = [f"{weight}*y[0] + y[1] <= 1", "y[1] + y[2] <= 1", "integer(all)"]
    assert not Constraints(rules).violation([leaf(rules, [[5.2, 5.9, 5.1]])])
