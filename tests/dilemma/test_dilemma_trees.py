"""Dilemma-first trees against CART, plain scoring and brute force."""

import functools
import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from class_problems import NAMES, Case, make_case, noise
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sweeps import sweep

from certree import DilemmaTreeClassifier, DilemmaTreeRegressor, OptimalTreeClassifier, _core
from certree.dilemma import node_evaluator as evaluator
from certree.dilemma import subtrees
from certree.dilemma.head_start import search_here
from certree.dilemma.method import Budget, DilemmaMethod
from certree.dilemma.subtrees import Branching, Subtree
from certree.estimators import parameters
from certree.estimators.regression_inputs import regression_set
from certree.exact.interval_method import cart_tree
from certree.problems.coordinator import Coordinator, Limits
from certree.problems.incumbent import Incumbent
from certree.problems.squared_error_problem import SquaredErrorProblem
from certree.solve import searches

ROUNDING = 1e-12
PRIORITIES = "default", "published", "random"
TINY = [name for name in NAMES if name.startswith("tiny")]
LARGER = [name for name in NAMES if name.startswith(("ties", "medium"))]
FOR_EVER = {"time_limit": math.inf}


def classifier(case, **more):
    """Fitted, and checked against the case's limits."""
    model = DilemmaTreeClassifier(case.depth, complexity_cost=case.penalty, **case.options)
    model.set_params(random_state=0, **more).fit(case.X, case.y, case.sample_weight)
    predicted = np.searchsorted(model.classes_, model.predict(case.X))
    assert_within_limits(model, case, case.objective_of(predicted, model.get_n_leaves()))
    return model


def regressor(case, targets, **more):
    options = {
        name: case.options[name] for name in case.options if not name.startswith(("cl", "co"))
    }
    model = DilemmaTreeRegressor(case.depth, complexity_cost=case.penalty, **options)
    model.set_params(random_state=0, **more).fit(case.X, targets, case.weights)
    errors = (model.predict(case.X).reshape(targets.shape) - targets) ** 2
    loss = np.average(errors.mean(axis=1), weights=case.weights)
    assert_within_limits(model, case, loss + case.penalty * (model.get_n_leaves() - 1))
    return model


def assert_within_limits(model, case, objective):
    result = model.result_
    assert result.objective == pytest.approx(objective, abs=ROUNDING)
    assert model.get_depth() <= case.depth
    assert model.get_n_leaves() <= (case.max_leaves or math.inf)
    sizes = np.unique(model.apply(case.X)[case.weights > 0], return_counts=True)[1]
    assert len(sizes) == model.get_n_leaves()
    assert len(sizes) == 1 or sizes.min() >= case.min_leaf
    objectives = [entry.objective for entry in result.history]
    assert objectives == sorted(objectives, reverse=True)
    assert objectives[-1] == result.objective
    assert (result.status == "optimal") == (result.gap == 0)


def targets_for(case, seed):
    rng = np.random.default_rng(seed)
    return case.y[:, None] + rng.integers(3, size=(len(case.y), 1 + seed % 2)) / 2


def first_rows(case, count):
    """Up to eight rows, so few that every cut is a candidate."""
    options = {name: case.options[name] for name in case.options.keys() - {"class_weight"}}
    if "cost_matrix" in options:
        present = np.unique(case.labels[:count])
        options["cost_matrix"] = options["cost_matrix"][np.ix_(present, present)]
    weights = case.weights[:count] + (np.arange(len(case.y)) == 0)[:count]
    return Case(case.X[:count], case.y[:count], min(case.depth, 4), case.penalty, weights, options)


def least_squared_error(case, targets):
    """By plain recursion over the oracle's splits."""
    oracle, weights = case.full_oracle, case.weights / case.weights.sum()

    @functools.cache
    def best(rows, depth, leaves):
        rows = np.array(rows)
        mean = np.average(targets[rows], axis=0, weights=weights[rows])
        least = weights[rows] @ ((targets[rows] - mean) ** 2).mean(axis=1)
        for feature in range(case.X.shape[1] if depth else 0):
            for is_left in oracle.splits(feature, rows):
                left, right = tuple(rows[is_left]), tuple(rows[~is_left])
                if min(len(left), len(right)) < case.min_leaf:
                    continue
                shares = [(n, leaves - n) for n in range(1, leaves)] if leaves else [(0, 0)]
                for n, m in shares:
                    sides = best(left, depth - 1, n) + best(right, depth - 1, m)
                    least = min(least, case.penalty + sides)
        return least

    return best(tuple(oracle.all_rows), case.depth, case.max_leaves or 0)


@sweep("seed", range(len(TINY) // 2))
def test_an_exhausted_search_is_optimal(seed):
    case = first_rows(make_case(TINY[2 * seed + seed // 4 % 2]), 8)
    options = FOR_EVER | {"priority": PRIORITIES[seed % 3]}
    result = classifier(case, exact_depth=seed % 4, **options).result_
    assert result.objective == pytest.approx(case.optimum, abs=ROUNDING)
    assert result.status == "optimal" or result.statistics["exhausted"]

    case = replace(case, depth=min(case.depth, 3))
    result = regressor(case, targets := targets_for(case, seed), **options).result_
    assert result.objective == pytest.approx(least_squared_error(case, targets), abs=ROUNDING)
    assert result.lower_bound <= result.objective


@sweep("seed", range(len(TINY) // 2))
def test_threads_exhaust_the_same_search(seed, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 4)
    case = first_rows(make_case(TINY[2 * seed]), 8)
    more = {"exact_depth": seed % 3, "priority": PRIORITIES[seed // 3 % 3], "n_jobs": 4}
    result = classifier(case, **more, **FOR_EVER).result_
    assert result.objective == pytest.approx(case.optimum, abs=ROUNDING)
    assert result.lower_bound <= case.optimum + ROUNDING


@sweep("name", LARGER[1::5])
def test_threads_keep_to_the_budget_and_to_true_bounds(name, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 4)
    monkeypatch.setattr("certree.dilemma.method.MAX_STATES", 60)
    case = make_case(name)
    result = classifier(case, max_iterations=100, exact_depth=len(name) % 4, n_jobs=4).result_
    assert result.lower_bound - ROUNDING <= case.optimum <= result.objective + ROUNDING
    assert result.statistics["iterations"] <= 100


@pytest.mark.parametrize("n_columns", [8, 9, 19])
def test_roots_that_are_held_a_few_at_a_time_give_true_bounds(n_columns, monkeypatch):
    monkeypatch.setattr(subtrees, "_ROOTS_HELD", 4)
    case = Case(*noise(40, n_columns), depth=2)
    problem, shape = case.problem()
    for scans in (*range(0, 400, 7), None):
        method = DilemmaMethod(problem, shape, Budget())
        result = Coordinator(problem, method, Limits(scans=scans)).run().result
        assert result.lower_bound - ROUNDING <= case.optimum <= result.objective + ROUNDING
    assert result.status == "optimal"


@sweep("name", LARGER[::5])
def test_the_bound_is_true_wherever_it_stops_and_three_levels_end_in_a_proof(name):
    case = replace(make_case(name), depth=min(make_case(name).depth, 3))
    finished = classifier(case, **FOR_EVER).result_
    assert finished.status == "optimal"
    assert finished.objective == pytest.approx(case.optimum, abs=ROUNDING)
    problem, shape = case.problem()
    for scans in (0, 3, 10, 30, 100, 300, 1000):
        method = DilemmaMethod(problem, shape, Budget())
        result = Coordinator(problem, method, Limits(scans=scans)).run().result
        assert result.lower_bound - ROUNDING <= case.optimum <= result.objective + ROUNDING


@pytest.mark.parametrize("seed", range(30))
def test_a_longer_search_is_never_worse_and_a_limit_is_repeatable(seed):
    case = replace(make_case(LARGER[seed * 12 + seed % 2]), depth=5)
    for fit in (classifier, functools.partial(regressor, targets=targets_for(case, seed))):
        *models, again = (
            fit(case, max_iterations=limit, priority=PRIORITIES[seed % 3])
            for limit in (0, 1, 6, 30, 30)
        )
        for shorter, longer in itertools.pairwise(models):
            assert longer.result_.objective <= shorter.result_.objective + ROUNDING
            assert longer.result_.history[0][1] == pytest.approx(models[0].result_.objective)
        assert again.to_text() == models[-1].to_text()
        assert again.result_.statistics["iterations"] <= 30


@pytest.mark.parametrize("criterion", ["entropy", "gini", "squared_error"])
@pytest.mark.parametrize("seed", range(4))
def test_the_first_answer_is_scikit_learns(criterion, seed):
    rng = np.random.default_rng(seed)
    X = rng.random((600, 5)).astype(np.float32)
    y = X @ rng.normal(size=5) + rng.normal(size=600) / 3
    weights = rng.lognormal(size=600) if seed else None
    kinds = DilemmaTreeRegressor, DecisionTreeRegressor
    if criterion != "squared_error":
        y, kinds = (y * 2 // 1 % 3).astype(int), (DilemmaTreeClassifier, DecisionTreeClassifier)
    limits = {"max_depth": 4, "criterion": criterion, "min_samples_leaf": 15}
    ours, cart = kinds[0](**limits, max_iterations=0), kinds[1](**limits, random_state=0)
    predicted = [one.fit(X, y, weights).predict(X) for one in (ours, cart)]
    # Whole counts tie, and scikit-learn keeps the splits that then save nothing.
    assert ours.score(X, y, weights) == pytest.approx(cart.score(X, y, weights), abs=ROUNDING)
    assert weights is None or np.allclose(*predicted)
    ours.set_params(max_iterations=100).fit(X, y, weights)
    assert ours.score(X, y, weights) > cart.score(X, y, weights)


@pytest.mark.parametrize("seed", range(10))
def test_even_the_shortest_search_matches_cart_by_gini(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.random((300, 4)).astype(np.float32), rng.integers(3, size=300)
    cart = DecisionTreeClassifier(max_depth=5, random_state=0).fit(X, y)
    model = DilemmaTreeClassifier(5, time_limit=1e-9).fit(X, y)
    assert (model.result_.status, model.score(X, y) >= cart.score(X, y)) == ("time_limit", True)


def impurity(criterion, targets, weights):
    if criterion == "variance":
        return weights @ ((targets - np.average(targets, axis=0, weights=weights)) ** 2).sum(axis=1)
    shares = np.bincount(targets, weights) / weights.sum()
    shares = shares[shares > 0]
    return weights.sum() * (shares @ (1 - shares if criterion == "gini" else -np.log2(shares)))


@pytest.mark.parametrize("name", LARGER[4::13])
@pytest.mark.parametrize("criterion", ["entropy", "gini", "variance"])
def test_each_columns_best_score_is_its_largest_fall_in_impurity(name, criterion):
    case = make_case(name)
    case = replace(case, options={k: v for k, v in case.options.items() if k != "cost_matrix"})
    data, problem, targets = case.data.without_weightless_rows(), case.problem()[0], case.labels
    weights = case.weights[case.weights > 0]
    if criterion == "variance":
        model, targets = DilemmaTreeRegressor(), targets_for(case, 1)
        settings = replace(parameters.checked(model), **case.options)
        # The offset would swamp sums of squares that were not measured from the mean.
        own = regression_set(model, case.X, targets + 1e6, case.weights, settings)
        data = own.without_weightless_rows()
        problem = SquaredErrorProblem(data, 0, case.min_leaf)
    targets = targets[case.weights > 0]

    ranked, falls = data.ranked(), {}
    for column, ranks in enumerate(ranked.ranks):
        for rank in np.unique(ranks).tolist():
            is_left = ranks == rank if ranked.by_level[column] else ranks <= rank
            if min(is_left.sum(), (~is_left).sum()) >= case.min_leaf:
                sides = [impurity(criterion, targets[s], weights[s]) for s in (is_left, ~is_left)]
                fall = impurity(criterion, targets, weights) - sum(sides)
                falls[column, rank] = fall / weights.sum()

    brancher = getattr(_core, f"by_{criterion}")(problem.objective, _core.StopSignal())
    for per_column in (1, 8):
        cuts = brancher.cuts(problem.all_rows, per_column, 0, 1000)
        assert cuts == sorted(cuts, key=lambda scored: -scored[1])
        assert len(dict(cuts)) == len(cuts)
        assert all(score <= falls[cut] + 1e-8 for cut, score in cuts)
        for column in {column for column, _ in falls}:
            cut, score = next(scored for scored in cuts if scored[0][0] == column)
            best = max(fall for (own, _), fall in falls.items() if own == column)
            assert (score, falls[cut]) == pytest.approx((best, best), abs=1e-8)


@pytest.mark.parametrize("leaves", [None, 7])
@pytest.mark.parametrize("priority", PRIORITIES)
def test_no_node_is_given_the_same_split_twice(leaves, priority, monkeypatch):
    taken, parts = [], Subtree.parts

    def recorded(self, action):
        made = parts(self, action)
        if isinstance(action, Branching):
            taken.append((self, action.cut, action.leaves_on_left))
        return made

    monkeypatch.setattr(Subtree, "parts", recorded)
    case = Case(*noise(120, 3), depth=4, options={"max_leaf_nodes": leaves})
    classifier(case, max_iterations=400, priority=priority, exact_depth=0)
    assert len(set(taken)) == len(taken) >= 400


def test_rows_that_were_dropped_from_memory_are_found_again(monkeypatch):
    case = Case(*noise(400, 4), depth=6)
    roomy = classifier(case, max_iterations=150)
    monkeypatch.setattr(evaluator, "_KEPT_CELLS", 0)
    assert classifier(case, max_iterations=150).to_text() == roomy.to_text()


def test_the_search_goes_on_after_forgetting(monkeypatch):
    monkeypatch.setattr(searches, "DilemmaMethod", functools.partial(DilemmaMethod, max_states=100))
    case = Case(*noise(400, 4), depth=6)
    early, late = (classifier(case, max_iterations=limit).result_ for limit in (60, 400))
    assert 0 < early.statistics["states_forgotten"] < late.statistics["states_forgotten"]
    assert late.objective < early.objective


def test_the_default_budget_counts_iterations_and_work(monkeypatch):
    case = Case(*noise(200, 3), depth=5)
    assert classifier(case).result_.statistics["iterations"] == 1000
    monkeypatch.setattr(searches, "_DEFAULT_BUDGET", Budget(1000, 10**6))
    first, second = (classifier(case).result_ for _ in range(2))
    assert first.status == "iteration_limit"
    assert 1 < first.statistics["iterations"] == second.statistics["iterations"] < 100


def test_a_head_start_ends_by_itself_with_the_same_better_tree():
    problem, shape = Case(*noise(500, 5), depth=5).problem()
    stop, costs = _core.StopSignal(), []
    start = cart_tree(problem, shape, stop)
    for _ in range(2):
        search_here(problem, shape, best := Incumbent(start, 0), stop, 100 * 500)
        costs.append(best.tree.cost)
    assert costs[0] == costs[1] < 0.85 * start.cost


def test_the_optimal_estimator_asks_for_it_from_depth_four(monkeypatch):
    depths = []
    monkeypatch.setattr(
        searches, "head_start", lambda _, shape, *__: iter(depths.append(shape.depth) or ())
    )
    for depth in (2, 3, 4, 5):
        OptimalTreeClassifier(depth).fit(*noise(80, 2))
    assert depths == [4, 5]
