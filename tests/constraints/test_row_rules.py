"""Rules that name columns of X: what they mean, each row's nearest point, and their errors."""

import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from leaf_oracle import least_loss
from row_rule_sets import WAYS, random_rows, row_rule_set
from rule_sets import KINDS, obeys
from scipy.optimize import Bounds
from sweeps import sweep

from certree import (
    ConstrainedForestRegressor,
    ConstrainedTreeRegressor,
    Constraints,
    OptimalTreeRegressor,
    SolverError,
)
from certree.constraints import polytope, projections
from certree.constraints.bound_rules import Features
from certree.constraints.row_step import RowStep
from certree.constraints.rules import bind
from certree.errors import RowError
from certree.model.columns import Columns

LEARNERS = {
    "tree": lambda rules, **more: ConstrainedTreeRegressor(rules, max_depth=3, **more),
    "forest": lambda rules, **more: ConstrainedForestRegressor(
        rules, n_estimators=3, max_depth=3, random_state=0, **more
    ),
    "optimal": lambda rules, **more: OptimalTreeRegressor(2, constraints=rules, **more),
}
every_learner = pytest.mark.parametrize("make", LEARNERS.values(), ids=LEARNERS)


def step_for(rules, size, table):
    features = Features(Columns(table.shape[1], list(table)))
    return RowStep(bind(Constraints(rules), size, None, features))


def nearest(rules, points, **columns):
    table, points = pd.DataFrame(columns), np.array(points, dtype=float)
    return step_for(rules, points.shape[1], table).predict(points, table.to_numpy(float)).tolist()


@pytest.mark.parametrize(
    ("rule", "meaning"),
    [
        ("a + b == total", lambda a, b, total, rate: a + b == total),
        ("0 <= a <= 0.5 * total", lambda a, b, total, rate: 0 <= a <= total / 2),
        ("a * rate >= b - total", lambda a, b, total, rate: a * rate >= b - total),
        ("all <= (total - rate)**2 / 2", lambda *v: max(v[:2]) <= (v[2] - v[3]) ** 2 / 2),
        ("all >= X[0:2]", lambda a, b, total, rate: a >= total and b >= rate),
        ("-X[-1] == b", lambda a, b, total, rate: b == -rate),
        ("count_nonzero(all) <= total", lambda a, b, total, rate: (a != 0) + 1 * (b != 0) <= total),
        ("count_nonzero(all) < total", lambda a, b, total, rate: (a != 0) + 1 * (b != 0) < total),
        ("total > 1 or a == 0", lambda a, b, total, rate: total > 1 or a == 0),
        ("total != rate or a <= b", lambda a, b, total, rate: total != rate or a <= b),
        ("a <= total <= rate", lambda a, b, total, rate: a <= total <= rate),
        ("rate == 0 or a <= total / rate", lambda a, b, t, r: r == 0 or a <= t / r),
        ("a - a <= total or b == 1", lambda a, b, total, rate: total >= 0 or b == 1),
        ("0*a >= 1 or rate*b == total", lambda a, b, total, rate: rate * b == total),
    ],
)
def test_a_rule_allows_what_it_says(rule, meaning):
    grid = np.array(np.meshgrid(*[[-1, 0, 0.5, 1, 2]] * 4)).reshape(4, -1).T
    table = pd.DataFrame(grid, columns=["a", "b", "total", "rate"])
    expected = [bool(meaning(*row)) for row in grid]
    Y, X = table.iloc[:, :2], table.iloc[:, 2:]
    assert (Constraints(rule).violation(Y, X) == 0).tolist() == expected
    assert (
        Constraints(rule).violation(Y, pl.DataFrame(X.to_dict("list"))) == 0
    ).tolist() == expected
    if "X[" not in rule:
        assert (Constraints(rule, targets=["a", "b"]).violation(table) == 0).tolist() == expected


def test_a_violation_needs_the_columns():
    with pytest.raises(ValueError, match="'cap', which needs X"):
        Constraints("y[0] <= cap").violation([[1]])
    with pytest.raises(ValueError, match="a table of 1 rows"):
        Constraints("y[0] <= x0").violation([[1]], [[1], [2]])
    assert Constraints("2*y[0] <= x0").violation([[5]], [[4]]) == 6


@pytest.mark.parametrize("way", WAYS)
@sweep("kind", KINDS)
def test_each_rows_point_is_the_one_that_scip_finds(kind, way):
    n_solved = 0
    for seed in range(3):
        random = np.random.default_rng([seed, KINDS.index(kind), WAYS.index(way)])
        size, rules, in_row = row_rule_set(kind, way, random)
        table, starts = random_rows(random, 8, size), random.normal(3, 4, (8, size))
        conditions = [in_row(row) for _, row in table.iterrows()]
        pairs = zip(conditions, starts, strict=True)
        least = np.array([least_loss(c, "squared_error", s[None], np.ones(1)) for c, s in pairs])
        step, values, has_point = (
            step_for(rules, size, table),
            table.to_numpy(float),
            least < np.inf,
        )
        if not has_point.all():
            with pytest.raises(RowError, match=f"in row {has_point.argmin()} .* no prediction can"):
                step.predict(starts.copy(), values)
        # Leaves obey the rules that name no column, and the step relies on that.
        [rows], for_leaves = has_point.nonzero(), step.rules.feasible_set()
        is_open = np.isin(
            range(size), [v for own, _ in step.open_groups for c in own for v in c.variables]
        )
        if len(rows):
            settled = for_leaves.best(projections.Means("squared_error", starts[rows]))
            points = step.predict(np.where(is_open, starts[rows], settled), values[rows])
            assert all(map(obeys, [conditions[row] for row in rows], points))
            distances = ((points - starts[rows]) ** 2).sum(axis=1)
            assert distances == pytest.approx(least[rows], rel=1e-5, abs=1e-5)
        n_solved += len(rows)
    assert n_solved


def wards(n_rows, seed=0, reach=1):
    random = np.random.default_rng(seed)
    beds = np.ceil(random.uniform(20, 90, n_rows) * reach ** random.uniform(-0.1, 1, n_rows))
    X = pd.DataFrame({"beds": beds, "age": random.normal(size=n_rows) * reach})
    X["nurses"] = np.floor(beds * random.uniform(0.34, 0.6, n_rows)) + 1
    shares = random.dirichlet([6, 3, 1], n_rows) + np.outer(X["age"] > 0, [-0.2, 0.2, 0])
    return X, pd.DataFrame(shares * beds[:, np.newaxis], columns=["day", "late", "night"])


@pytest.mark.parametrize("exposure", [None, "beds"])
@every_learner
def test_no_prediction_breaks_a_rule_in_a_million_rows_far_from_the_training_range(make, exposure):
    rules = ["sum(all) == beds", "0 <= all <= nurses", "night >= 0.1 * nurses", "integer(all)"]
    model = make(rules, exposure=exposure).fit(*wards(80))
    X, _ = wards(1_000_000, seed=1, reach=1e9)
    found, beds, nurses = model.predict(X), X["beds"].to_numpy(), X["nurses"].to_numpy()
    assert (found.sum(axis=1) == beds).all()
    assert (found == np.rint(found)).all()
    assert (found >= 0).all()
    assert (found <= nurses[:, np.newaxis]).all()
    assert (10 * found[:, 2] >= nurses).all()


@every_learner
def test_a_bound_holds_as_the_user_would_compute_it(make):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"income": random.uniform(1, 9, 5000), "debt": random.uniform(0, 1, 5000)})
    y = pd.DataFrame({"a": X["income"], "b": X["income"]})
    rules = ["a <= 0.8 * (income - debt)", "b <= income / 3"]
    for exposure in (None, "income"):
        a, b = make(rules, exposure=exposure).fit(X[:50], y[:50]).predict(X).T
        assert (a <= 0.8 * (X["income"] - X["debt"])).all()
        assert (b <= X["income"] / 3).all()


def test_a_limit_on_whole_numbers_is_not_lost_to_rounding():
    assert 0.29 * 100 < 29
    assert nearest(["y[0] <= 0.29 * n", "integer(all)"], [[50]] * 2, n=[100, 99]) == [[29], [28]]
    assert nearest(["sum(all) == 0.29 * n", "integer(all)"], [[0, 3]], n=[100]) == [[13, 16]]


def test_a_small_total_is_met_from_far_away():
    [point] = nearest(["sum(all) == t", "all >= 0"], [[3e15, 3e15 + 1, 0]], t=[0.001])
    assert sum(point) == pytest.approx(0.001, rel=1e-13)


def test_helper_variables_go_with_columns():
    matrices = Constraints.from_scipy(([1, -5], 0, 0), Bounds(0, 100), [0, 1])
    rules = Constraints([*matrices.rules, "y[0] <= cap"], n_variables=2)
    model = ConstrainedTreeRegressor(rules).fit(pd.DataFrame({"cap": [99]}), [41])
    assert model.predict(pd.DataFrame({"cap": [99, 38, 4]})).tolist() == [40, 35, 0]


def test_equal_rows_are_solved_once(monkeypatch):
    solved, solve = [], projections.best_of_any
    monkeypatch.setattr(projections, "best_of_any", lambda *all: solved.append(1) or solve(*all))
    totals = np.tile([7, 12, 31], 40_000)
    found = nearest(["2*y[0] + 3*y[1] == t", "integer(all)"], [[0.2, 0.2]] * len(totals), t=totals)
    assert found == [[2, 1], [3, 2], [5, 7]] * 40_000
    assert len(solved) == 3


def test_a_wrong_answer_for_a_row_is_an_error_that_names_it(monkeypatch):
    monkeypatch.setattr(polytope, "nearest_if_proven", lambda _, goal: goal.centres)
    with pytest.raises(SolverError, match=r"in row 2 of X.*breaks the rules"):
        nearest(["y[0] + y[1] <= t", "y[1] + y[2] <= t"], [[1, 1, 1]] * 4, t=[5, 4, 1, 3])


@every_learner
@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"beds": np.nan}, "'beds' is missing, but the rule 'sum(all) == beds' needs a number"),
        ({"nurses": np.inf}, "The rule '0 <= all <= nurses' needs a number"),
        ({"nurses": 1e200}, "'nurses' is 1e+200, but the rule '0 <= all <= nurses' needs"),
        (
            {"beds": 40.5},
            "the rules 'sum(all) == beds' and 'integer(all)' together, as 'beds' is 40.5",
        ),
        ({"nurses": -1}, "can obey the rule '0 <= all <= nurses', as 'nurses' is -1"),
        ({"nurses": 2}, "the rules 'sum(all) == beds' and '0 <= all <= nurses' together"),
    ],
)
def test_a_row_without_a_prediction_is_named_with_its_rule(make, cells, cause):
    X, y = wards(30)
    X["nurses"] += 9
    model = make(["sum(all) == beds", "0 <= all <= nurses", "integer(all)"])
    bad = X.copy()
    bad.loc[[7, 20], list(cells)] = list(cells.values())
    with pytest.raises(ValueError, match=r"row 7\b") as caught:
        model.fit(bad, y, np.arange(30) != 2)
    assert cause in str(caught.value)
    assert not hasattr(model, "n_features_in_")
    model.fit(X, y)
    for use in (model.predict, lambda X: model.evaluate(X, y, np.arange(30) != 2)):
        with pytest.raises(ValueError, match=r"row 7\b") as caught:
            use(bad)
        assert cause in str(pickle.loads(pickle.dumps(caught.value)))


def test_a_row_of_weight_zero_needs_no_prediction():
    X, y = wards(30)
    X.loc[3, "beds"] = np.nan
    model = LEARNERS["optimal"](["sum(all) == beds"], exposure="beds").fit(X, y, X.index != 3)
    without = LEARNERS["optimal"](["sum(all) == beds"], exposure="beds").fit(X.drop(3), y.drop(3))
    assert model.to_text() == without.to_text()


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("a <= Beds", "not a column of X and not a target; did you mean beds?"),
        ("a <= town", "names the column 'town', which holds levels and not numbers"),
        ("a <= opened", "which holds dates and not numbers"),
        ("a <= X[3]", "not among X[0] to X[2]"),
        ("beds >= 0", "names no target"),
        ("integer(beds)", "plain targets"),
        ("beds / a <= 1", "is not linear"),
        ("a < beds", "needs ==, <= or >="),
        ("a <= " + " + ".join(["beds"] * 200), "in over 100 steps"),
        ("a <= 1 / (beds - 4)", "no prediction can obey"),
    ],
)
def test_a_bad_rule_is_refused(rule, cause):
    X = pd.DataFrame({"beds": [4], "town": ["x"], "opened": pd.to_datetime(["2020-01-01"])})
    with pytest.raises(ValueError, match=re.escape(cause)):
        ConstrainedTreeRegressor([rule]).fit(X, pd.DataFrame({"a": [1]}))


def test_a_targets_name_wins_and_a_boolean_is_0_or_1():
    X = pd.DataFrame({"a": [0, 0], "is open": [True, False]})
    model = ConstrainedTreeRegressor(["b <= a * `is open`"], max_leaf_nodes=1)
    found = model.fit(X, pd.DataFrame({"a": [2, 2], "b": [4, 4]})).predict(X)
    assert found.tolist() == [[3, 3], [2, 0]]
    assert model.used_features_ == model.row_features_ == [1]
    assert model.rows_breaking_ == {"b <= a * `is open`": 2}


def test_a_long_sum_of_targets_is_not_taken_for_one_of_columns():
    names = [f"t{place}" for place in range(300)]
    assert Constraints(" + ".join(names) + " == 0").violation(pd.DataFrame(1, [0], names)) == 300


def test_poisson_predictions_are_never_moved_below_zero():
    X, y = pd.DataFrame({"t": [10, 10]}), [[1, 9], [1, 9]]
    model = ConstrainedTreeRegressor(["sum(all) == t"], criterion="poisson").fit(X, y)
    assert model.predict(pd.DataFrame({"t": [2]})).tolist() == [[0, 2]]
    with pytest.raises(ValueError, match="no prediction of 0 or more can obey"):
        model.predict(pd.DataFrame({"t": [-2]}))
