"""A given root and excluded columns, against a list of all trees."""

import math

import numpy as np
import pandas as pd
import pytest
from coupled_problems import coupled_problem
from round_trips import reloaded, run_sql
from sklearn.base import clone
from sweeps import sweep

from certree import (
    DilemmaTreeClassifier,
    DilemmaTreeRegressor,
    OptimalTreeClassifier,
    OptimalTreeClassifierCV,
    OptimalTreeRegressor,
)
from certree.problems.coordinator import Limits
from certree.solve import searches

LOANS = pd.DataFrame(
    {
        "income": [10.5, 20.5, 30.5, 40.5, 50.5, np.nan],
        "town": list("aabbcc"),
        "grade": pd.Categorical(list("LLMMHH"), list("LMH"), ordered=True),
        "since": pd.date_range("2024-01-01", periods=6, freq="MS"),
        "owner": [True, False] * 3,
        "same": 1,
    }
)
LABELS = [0, 0, 1, 1, 0, 1]


def rooted_problem(seed):
    problem, random = coupled_problem("monotone", seed), np.random.default_rng(seed)
    root = name = str(random.choice([one for one in "abc" if problem.X[one].nunique() > 1]))
    if seed % 2:
        values = sorted(set(problem.X[name].dropna()))
        chosen = values[: random.integers(1, len(values))]
        root = name, chosen if isinstance(chosen[0], str) else chosen[-1] + 0.25
    return problem.with_parameters(monotonic_cst=None, root_split=root), name


def assert_starts_so(problem, name, model):
    tree = model._fitted().tree
    assert problem.X.columns[tree.feature[0]] == name
    if isinstance(problem.root_split, tuple) and not isinstance(problem.root_split[1], list):
        assert tree.threshold[0] == problem.root_split[1]
    assert model.result_.objective == pytest.approx(problem.objective_of(model), abs=1e-12)
    assert min(np.unique(model.apply(problem.X), return_counts=True)[1]) >= problem.min_samples_leaf
    assert model.get_n_leaves() <= (problem.max_leaf_nodes or math.inf)
    assert model.result_.lower_bound - 1e-9 <= problem.optimum <= model.result_.objective + 1e-9


@sweep("seed", range(240))
@pytest.mark.filterwarnings("ignore:SCIP")
def test_the_optimum_is_that_of_all_trees_that_start_so(seed, monkeypatch):
    problem, name = rooted_problem(seed)
    if problem.optimum == math.inf:
        with pytest.raises(ValueError, match="allows no split"):
            problem.fit()
        return
    model = problem.fit(n_jobs=1 + seed % 3 // 2)
    assert model.result_.status == "optimal"
    assert_starts_so(problem, name, model)
    learner = DilemmaTreeClassifier if problem.y.dtype == bool else DilemmaTreeRegressor
    improved = learner(**problem.parameters, max_iterations=20)
    assert_starts_so(problem, name, improved.fit(problem.X, problem.y, problem.weights))
    for scans in 0, 5, 30:
        monkeypatch.setattr(searches._Run, "limits", Limits(scans=scans))
        assert_starts_so(problem, name, problem.fit())


@pytest.mark.parametrize("depth", [4, None])
def test_a_given_test_leaves_two_independent_problems(depth, tmp_path):
    random = np.random.default_rng(0)
    X, y = random.integers(8, size=(90, 3)), random.integers(3, size=90)
    model = OptimalTreeClassifier(depth, root_split=(1, 2), complexity_cost=2.2 / 90)
    costs = [
        OptimalTreeClassifier(depth and depth - 1, complexity_cost=2.2 / side.sum())
        .fit(X[side], y[side])
        .result_.objective
        * side.sum()
        for side in (X[:, 1] <= 2, X[:, 1] > 2)
    ]
    for more in [{}, *[{"checkpoint": tmp_path / "saved"}] * 2]:
        assert model.fit(X, y, **more).result_.objective * 90 == pytest.approx(sum(costs) + 2.2)
        assert model.to_text().splitlines()[1].startswith("|-- x1 <= 2")
    with pytest.raises(ValueError, match="root_split"):
        model.set_params(root_split=(1, 3)).fit(X, y, checkpoint=tmp_path / "saved")


@pytest.mark.parametrize(
    ("root", "first_line"),
    [
        (("income", 21), "income <= 21"),
        (("town", "c"), "town = c"),
        (("town", ["a", "c"]), "town = b"),
        (("grade", "M"), "grade"),
        (("since", pd.Timestamp("2024-02-01")), "since < 2024-02-02 ->"),
        ("owner", "owner"),
    ],
)
def test_any_kind_of_column_can_start_and_is_saved(root, first_line, tmp_path):
    model = reloaded(OptimalTreeClassifier(1, root_split=root).fit(LOANS, LABELS), tmp_path)
    assert model.to_text().splitlines()[1].startswith(f"|-- {first_line}")
    assert "that starts as asked" in model.to_html()
    sizes = {"grade": [2, 4], "since": [2, 4]}.get(first_line.split()[0])
    assert sizes in (None, sorted(np.unique(model.apply(LOANS), return_counts=True)[1]))
    assert run_sql(model, LOANS) == model.predict(LOANS).tolist()


@pytest.mark.parametrize(
    "estimator",
    [
        OptimalTreeClassifier(1, method="reduced_space"),
        OptimalTreeClassifier(1, method="mip"),
        OptimalTreeClassifierCV(max_depth=2, cv=2),
    ],
)
def test_other_searches_do_without_an_excluded_column_too(estimator):
    y = np.arange(20) % 2
    X = np.column_stack([y, np.where(np.arange(20) < 3, 1 - y, y)])
    model = clone(estimator).set_params(excluded_features=[0]).fit(X, y)
    assert list(model.used_features_) == [1]
    assert model.result_.objective == pytest.approx(
        clone(estimator).fit(X[:, 1:], y).result_.objective
    )


def test_a_tuned_tree_starts_so_too():
    X, y = pd.concat([LOANS] * 4), LABELS * 4
    model = OptimalTreeClassifierCV(max_depth=2, cv=2, root_split="owner").fit(X, y)
    assert model.to_text().splitlines()[1].startswith("|-- owner")


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"root_split": "age"}, "'age', but X has no such column"),
        ({"root_split": ("income", 60)}, "at 60 leaves all the values of 'income' on one side"),
        ({"root_split": ("income", 1)}, "at 1 leaves all the values of 'income' on one side"),
        ({"root_split": ("income", "high")}, "'high', which is no number"),
        ({"root_split": ("income", [1, 2])}, "needs one threshold"),
        ({"root_split": ("income", math.nan)}, "root_split must be"),
        ({"root_split": ("town", "d")}, "'d', which is no level of it"),
        ({"root_split": ("since", "soon")}, "'soon', which is no date"),
        ({"root_split": "same"}, "all the rows have one value"),
        ({"root_split": ("income", 11), "min_samples_leaf": 3}, "allows no split"),
        ({"root_split": "town", "excluded_features": ["town"]}, "is in excluded_features"),
        ({"root_split": "town", "monotonic_cst": {"income": 1}}, "with monotonic_cst"),
        ({"root_split": "town", "constraints": ["all >= 0"]}, "with constraints"),
        ({"excluded_features": ["age"]}, "'age', but X has no such column"),
    ],
)
def test_a_bad_root_is_refused_by_name(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        OptimalTreeRegressor(**parameters).fit(LOANS, LABELS)
