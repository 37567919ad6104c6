"""`method="reduced_space"` and `method="mip"`, against brute force and the default method."""

import itertools
import json
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from class_problems import make_case, noise, objective_of
from commands import FIT, assert_refused
from oracle import BruteForce
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.tree import DecisionTreeClassifier
from stop_signals import StopsAfter
from sweeps import sweep

import certree
from certree import OptimalTreeClassifier, OptimalTreeClassifierCV
from certree.problems.incumbent import Incumbent
from certree.reduced_space import groups, mip
from certree.reduced_space.formulation import Program
from certree.reduced_space.problem import FullTreeProblem
from certree.reduced_space.search import Options, ReducedSpaceMethod
from certree.reduced_space.trees import cart, counted

METHODS = "reduced_space", "mip"
SWITCHES = "closed_form_bound", "relaxed_bound", "group_bound", "sample_reduction"
TINY = [f"tiny-{seed}{kind}" for seed in range(30) for kind in ("", "-mixed")]


@cache
def plain_case(name, deepest=2):
    """With its categories and missing values, but no option that these methods refuse."""
    case = make_case(name)
    options = {
        key: case.options[key]
        for key in case.options.keys() & {"categorical_features", "category_splits"}
    }
    return replace(case, depth=min(case.depth, deepest), sample_weight=None, options=options)


def assert_optimal(case, **parameters):
    model = case.estimator(time_limit=None, **parameters).fit(case.X, case.y)
    result = model.result_
    assert (result.status, result.lower_bound) == ("optimal", result.objective)
    assert result.objective == pytest.approx(case.optimum, abs=1e-12)
    assert result.objective == pytest.approx(objective_of(model, case.X, case.y, case.penalty))
    return model


@sweep("name", [*TINY, "ties-3", "ties-4-mixed", "medium-1", "medium-2-mixed"])
def test_the_three_methods_agree_with_brute_force(name):
    case = plain_case(name)
    assert_optimal(case)
    size = max(2, len(case.y) // 2)
    assert_optimal(case, method="reduced_space", method_options={"group_size": size})
    if name in TINY:
        problem = FullTreeProblem(case.data, case.penalty, case.depth)
        reports = solve_program(problem.table)
        tree, bound, _ = reports[-1]
        assert counted(problem.table, tree).cost == bound == max(one[1] for one in reports)
        assert problem.objective_at(bound) == pytest.approx(case.optimum, abs=1e-12)


def solve_program(table, **limits):
    program, reports = Program(table), []
    program.start_from(cart(table).cuts)
    program.model.setParams({f"limits/{name}": limit for name, limit in limits.items()})
    program.solve(lambda *report: reports.append(report))
    return reports


@pytest.mark.parametrize("name", TINY[:24])
def test_deeper_trees(name):
    assert_optimal(plain_case(name, deepest=4), method="reduced_space")


@pytest.mark.parametrize("flags", list(itertools.product([False, True], repeat=4)))
def test_each_bound_and_the_reduction_can_be_switched_off(flags):
    rng = np.random.default_rng(1)
    X, y = rng.integers(3, size=(24, 2)).astype(float), rng.integers(2, size=24)
    case = replace(plain_case("tiny-1"), X=X, y=y, depth=2, penalty=0.01)
    options = dict(zip(SWITCHES, flags, strict=True), group_size=8)
    figures = assert_optimal(case, method="reduced_space", method_options=options).result_
    assert figures.statistics["boxes"] > figures.statistics["deepest_level"] > 3
    mean, largest = (figures.statistics[f"{kind}_settled_share"] for kind in ("mean", "largest"))
    assert 0 < mean < largest <= 1 if options["sample_reduction"] else mean == largest == 0


def test_threads_and_repeats_give_the_same_search_and_a_seed_another(monkeypatch):
    monkeypatch.setattr(groups, "_PAIRS_WORTH_A_THREAD", 0)
    X, y = noise(40, 2)
    searches = [
        OptimalTreeClassifier(
            2, method="reduced_space", method_options={"group_size": 20, "seed": seed}, n_jobs=jobs
        ).fit(X, y)
        for seed, jobs in [(0, None), (0, 2), (1, None)]
    ]
    one, two, other = [(model.to_text(), model.result_.statistics) for model in searches]
    assert one == two != other
    assert {model.result_.lower_bound for model in searches} == {
        BruteForce(X, y).optimum(2).round(9)
    }


@pytest.mark.parametrize("name", ["ties-3", "ties-4-mixed", "medium-1", "medium-2-mixed"])
def test_the_bound_is_true_wherever_the_search_stops(name):
    case = plain_case(name)
    problem = FullTreeProblem(case.data, case.penalty, case.depth)
    for n_looks in (0, 1, 2, 5, 20, 100, 500, 2000):
        best = Incumbent(counted(problem.table, {}), 0)
        ReducedSpaceMethod(problem.table, Options(group_size=15)).improve(best, StopsAfter(n_looks))
        assert problem.objective_at(best.lower_bound) <= case.optimum + 1e-12


def test_a_stopped_program_has_carts_tree_and_only_its_dual_bound():
    case = plain_case("medium-1")
    problem = FullTreeProblem(case.data, case.penalty, case.depth)
    tree, bound, _ = solve_program(problem.table, solutions=1)[-1]
    assert problem.objective_at(bound) < case.optimum
    assert counted(problem.table, tree).cost == cart(problem.table).cost


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("splits", "optimum"), [("single", 0.02), ("grouped", 0.01)])
def test_a_frame_is_fitted_shown_and_saved(method, splits, optimum, tmp_path, capsys):
    X = pd.DataFrame({"town": list("abcdefab"), "age": [1, 2, 3, np.nan, 5, 6, 7, np.nan]})
    y = ["no", "no", "yes", "yes", "no", "no", "no", "yes"]
    model = OptimalTreeClassifier(2, complexity_cost=0.01, method=method, verbose=True)
    model.set_params(category_splits=splits).fit(X, y, sample_weight=[1] * 7 + [0])
    assert (model.result_.status, model.result_.objective) == ("optimal", optimum)
    assert "gap 0.00%" in capsys.readouterr().err
    model.save(tmp_path / "model.json")
    loaded = certree.load(tmp_path / "model.json")
    assert (loaded.result_, loaded.get_params()) == (model.result_, clone(model).get_params())
    assert loaded.predict(X[:7]).tolist() == y[:7]


@pytest.mark.parametrize("method", METHODS)
def test_a_time_limit_leaves_a_tree_as_good_as_carts(method):
    X, y = noise(3000, 8)
    with pytest.warns(ConvergenceWarning, match="time limit of 0.5 s"):
        model = OptimalTreeClassifier(3, method=method, time_limit=0.5).fit(X, y)
    carts = objective_of(DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, y), X, y)
    assert model.result_.status == "time_limit"
    assert model.result_.lower_bound < model.result_.objective == objective_of(model, X, y) <= carts


def test_a_gap_ends_the_search():
    X, y = noise(90, 2)
    model = OptimalTreeClassifier(2, max_gap=0.3, method="reduced_space")
    result = model.set_params(method_options={"group_size": 30}).fit(X, y).result_
    optimum = OptimalTreeClassifier(2).fit(X, y).result_.objective
    assert result.status == "gap_reached"
    assert 0.7 * result.objective <= result.lower_bound <= optimum


def test_a_solver_that_dies_is_reported(monkeypatch):
    monkeypatch.setattr(mip, "_COMMAND", [sys.executable, "-c", "raise MemoryError"])
    with pytest.raises(certree.SolverError, match=r"code 1\. MemoryError"):
        OptimalTreeClassifier(2, method="mip").fit(*noise(5000, 4))


def test_cross_validation_passes_the_method_on():
    model = OptimalTreeClassifierCV(2, cv=2, method="reduced_space").fit(*noise(30, 2))
    assert model.best_estimator_.method == "reduced_space"
    assert "boxes" in model.result_.statistics


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "given",
    [
        {"class_weight": "balanced"},
        {"cost_matrix": [[0, 1], [2, 0]]},
        {"max_leaf_nodes": 3},
        {"min_samples_leaf": 2},
        {"max_depth": 7},
        {"max_depth": None},
        {"sample_weight": [1, 2] * 5},
    ],
)
def test_an_unsupported_option_is_refused_by_name(method, given):
    [name], parameters = given, dict(given)
    weights = parameters.pop("sample_weight", None)
    with pytest.raises(ValueError, match=name):
        OptimalTreeClassifier(method=method, **parameters).fit(*noise(10, 2), weights)


@pytest.mark.parametrize(
    ("method", "more", "message"),
    [
        ("mip", {"n_jobs": 2}, "does not support n_jobs"),
        ("mip", {"max_depth": 6}, "at most 5,000,000 routing coefficients"),
        ("mip", {"method_options": {"seed": 1}}, "'seed'.* applies only to"),
        ("interval", {"method_options": {"group_size": 9}}, "'group_size'.* applies only to"),
        ("reduced_space", {"method_options": {"groups": 9}}, "'groups'.* is unknown"),
        ("reduced_space", {"method_options": {"group_size": 0}}, "'group_size'.* must be"),
        ("reduced_space", {"method_options": {"group_bound": "no"}}, "True or False"),
        ("reduced_space", {"method_options": {"group_size": 9999}}, "group_size can be 5000"),
        ("reduced_space", {"method_options": ["seed"]}, "None or a dict"),
        ("cplex", {}, "method must be"),
    ],
)
def test_a_bad_option_is_named(method, more, message):
    with pytest.raises(ValueError, match=message):
        OptimalTreeClassifier(method=method, **more).fit(*noise(6000, 4))


def test_the_command_takes_the_method_and_its_options(run):
    flags = "--method", "reduced_space", "--method-options", "group-size=2, relaxed_bound=False"
    assert json.loads(run(*FIT, *flags, "--json", "--out", "m.json")[1])["status"] == "optimal"
    options = certree.load("m.json").method_options
    assert (options, type(options["relaxed_bound"])) == (
        {"group_size": 2, "relaxed_bound": False},
        bool,
    )
    assert "\nboxes  " in run("show", "m.json")[1]
    assert_refused(run(*FIT, *flags[:3], "seed"), "needs NAME=true")
    assert_refused(run(*FIT, *flags, "--learner", "dilemma"), "--method does not apply")
