"""Alternatives and prices, against the optimum of every set of columns."""

import math
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from coupled_problems import coupled_problem
from round_trips import reloaded
from sklearn.base import clone
from sweeps import sweep

from certree import (
    DilemmaTreeClassifier,
    OptimalTreeClassifier,
    OptimalTreeClassifierCV,
    OptimalTreeRegressor,
)
from certree.inspection import alternatives, column_prices, compare, solves, stability
from certree.problems.coordinator import Limits
from certree.solve import searches


def used(model, X):
    return frozenset(X.columns[model.used_features_])


def assert_right(estimator, X, y, optimum_without, n, is_proven=True, **about_rows):
    """Where trees tie, any of them may come first, so each is judged after those that came."""
    models, earlier = alternatives(estimator, X, y, n=n, **about_rows), []
    every_set = [frozenset(one) for k in range(X.shape[1] + 1) for one in combinations(X, k)]

    def next_optimum():
        return min(
            (optimum_without(one) for one in every_set if all(one & own for own in earlier)),
            default=math.inf,
        )

    for model in models:
        result, optimum = model.result_, next_optimum()
        assert all(own - used(model, X) for own in earlier)
        assert result.lower_bound - 1e-9 <= optimum <= result.objective + 1e-9
        assert result.status == "optimal" or not is_proven
        assert result.status != "optimal" or result.objective == pytest.approx(optimum, abs=1e-9)
        earlier.append(used(model, X))
    assert len(models) == n or next_optimum() == math.inf or not is_proven

    prices = column_prices(estimator, X, y, **about_rows)
    for name, line in prices.iterrows():
        optimum = optimum_without(frozenset([name]))
        assert line["lower_bound"] <= optimum + 1e-9
        if is_proven:
            assert line["status"] == ("infeasible" if optimum == math.inf else "optimal")
            assert line["objective"] == pytest.approx(optimum, abs=1e-9)
            assert line["price"] == pytest.approx(optimum - optimum_without(frozenset()), abs=1e-9)
    return models


@pytest.mark.parametrize("kind", ["free", "rooted", "rates", "monotone"])
@sweep("seed", range(60))
def test_they_agree_with_a_list_of_all_trees(kind, seed):
    problem = coupled_problem("rates" if kind == "rates" else "monotone", seed)
    if kind in {"free", "rooted"}:
        root = "a" if kind == "rooted" else None
        problem = problem.with_parameters(monotonic_cst=None, root_split=root)
    if problem.optimum == math.inf:
        with pytest.raises(ValueError, match=r"which is proven|allows no split"):
            alternatives(problem.estimator(), problem.X, problem.y, **problem.about_rows)
        return

    @cache
    def optimum_without(names):
        return problem.with_parameters(excluded_features=sorted(names)).optimum

    arguments = problem.estimator(), problem.X, problem.y, optimum_without, 8
    for model in assert_right(*arguments, **problem.about_rows):
        assert model.result_.objective == pytest.approx(problem.objective_of(model), abs=1e-12)


@cache
def larger_problem(seed):
    """Six columns, of which two are twins, and the optima of separate fits that carry nothing."""
    random, n_rows = np.random.default_rng(seed), 70
    X = pd.DataFrame(random.integers([25, 12, 3, 2], size=(n_rows, 4)), columns=list("abcd"))
    X["twin"], X["town"] = -X["b"], random.choice(list("stuvwxyz"), n_rows)
    X["a"] = X["a"].mask(random.random(n_rows) < 0.1 * (seed % 2))
    score = X["b"] / 6 + X["c"] * (X["town"] < "w") + random.normal(size=n_rows)
    parameters = {
        "max_depth": [3, 3, 3, 4][seed % 4],
        "min_samples_leaf": int(random.choice([1, 1, 4])),
        "max_leaf_nodes": random.choice([None, None, 5]),
        "complexity_cost": float(random.choice([0.02] if seed % 4 == 3 else [0, 0.01])),
    }
    loss = random.choice(["misclassification", "brier", "log_loss", "squares", "rules"])
    if loss in {"squares", "rules"}:
        rules = ["all >= 1"] if loss == "rules" else None
        parameters["max_depth"] = 3 if rules else parameters["max_depth"]
        estimator, y = OptimalTreeRegressor(**parameters, constraints=rules), score
    else:
        estimator, y = OptimalTreeClassifier(**parameters, loss=str(loss)), score.clip(0, 2) // 1
    weights = random.integers(1, 4, n_rows) / 3 if seed % 3 == 0 else None

    @cache
    def optimum_without(names):
        return (
            clone(estimator).fit(X.assign(**dict.fromkeys(names, 0)), y, weights).result_.objective
        )

    return estimator, X, y, optimum_without, weights


@sweep("seed", range(32))
@pytest.mark.filterwarnings("ignore:SCIP")
def test_inherited_bounds_give_the_optima_of_separate_fits(seed, monkeypatch):
    estimator, X, y, optimum_without, weights = larger_problem(seed)
    estimator = clone(estimator).set_params(n_jobs=1 + seed % 2)
    assert_right(estimator, X, y, optimum_without, 5, sample_weight=weights)
    for names in (frozenset(one) for k in range(7) for one in combinations(X, k)):
        optimum_without(names)
    for scans in 30, 1000:
        limits = property(lambda run, n=scans: Limits(scans=n, ceiling=run.series.ceiling))
        monkeypatch.setattr(searches._Run, "limits", limits)
        assert_right(estimator, X, y, optimum_without, 4, is_proven=False, sample_weight=weights)


def patients():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(10, size=(200, 3)), columns=["age", "score", "noise"])
    X["rough"] = X["score"] + (random.random(200) < 0.4)
    return X, (X["age"] > 4) & (X["score"] > 2) ^ (random.random(200) < 0.1)


def test_an_alternative_is_a_whole_model_that_says_what_it_does_without(tmp_path):
    X, y = patients()
    first, second = alternatives(OptimalTreeClassifier(2, complexity_cost=0.02), X, y, n=2)
    assert (used(first, X), used(second, X)) == ({"age", "score"}, {"age", "rough"})
    second = reloaded(second, tmp_path)
    assert "that does without score" in second.to_html()
    assert clone(second).fit(X, y).predict(X).tolist() == second.predict(X).tolist()


def test_within_stops_the_list_and_names_the_needed_columns():
    (X, y), estimator = patients(), OptimalTreeClassifier(2, complexity_cost=0.02)
    best, second, *_ = (one.result_.objective for one in alternatives(estimator, X, y))
    assert len(alternatives(estimator, X, y, within=second / best - 1)) == 2
    assert len(alternatives(estimator, X, y, within=second / best - 1.001)) == 1
    found = compare(estimator, X, y, within=second / best - 1, n_resamples=0)
    assert found.needed == ["age"]
    assert found.prices.loc["score", "replaced_by"] == ["rough"]
    answers = [model.predict(X) for model in found.models]
    assert found.trees["differs"].tolist() == [0, (answers[0] != answers[1]).mean()]


@pytest.mark.parametrize("learner", [OptimalTreeClassifier, OptimalTreeRegressor])
def test_stability_counts_the_trees_of_the_resamples(learner, monkeypatch):
    (X, y), drawn, search = patients(), [], solves.find_tree
    monkeypatch.setattr(
        solves, "find_tree", lambda rows, *a, **k: drawn.append(rows) or search(rows, *a, **k)
    )
    found = stability(learner(2), X, y * 1, n_resamples=6, random_state=0)
    best, *models = (learner(2).fit(rows.values, rows.y) for rows in drawn)
    assert len({rows.values.tobytes() for rows in drawn}) == 7
    assert found.resamples["objective"].tolist() == [one.result_.objective for one in models]
    apart = [abs(one.predict(X.to_numpy()) - best.predict(X.to_numpy())) for one in models]
    assert found.rows == pytest.approx(np.mean(np.array(apart) > 0.1 * y.std(ddof=0), axis=0))
    for place, name in enumerate(X):
        roots = [one.to_text().split()[4] == f"x{place}" for one in models]
        uses = [place in one.used_features_ for one in models]
        assert found.columns.loc[name].tolist() == pytest.approx([np.mean(uses), np.mean(roots)])
    again = stability(learner(2), X, y * 1, n_resamples=6, random_state=0)
    assert again.rows.tolist() == found.rows.tolist()


def test_resamples_keep_the_requirements():
    X, y = patients()
    estimator = OptimalTreeClassifier(2, requirements=["gap(recall) <= 0.05"])
    found = stability(estimator, X, y, sensitive_features=X["noise"] > 4, n_resamples=2)
    assert found.resamples["status"].tolist() == ["optimal"] * 2


@pytest.mark.parametrize("n_searches", [1, 2, 4])
def test_ctrl_c_leaves_what_was_found(n_searches, monkeypatch):
    (X, y), calls, search = patients(), [], solves.find_tree

    def interrupted(*arguments, **more):
        if len(calls) == n_searches:
            raise KeyboardInterrupt
        calls.append(1)
        return search(*arguments, **more)

    monkeypatch.setattr(solves, "find_tree", interrupted)
    found = compare(OptimalTreeClassifier(2, complexity_cost=0.02), X, y)
    assert found.trees["status"][0] == "optimal"
    assert (found.prices["status"] == "interrupted").sum() == max(0, 3 - n_searches)
    assert (found.prices["lower_bound"] >= found.trees["objective"][0]).all()
    assert found.stability.resamples.empty
    assert "Tree 1" in found.to_text()
    assert "Tree 1" in found.to_html()


def test_without_time_each_column_still_has_a_true_bound():
    X, y = patients()
    prices = column_prices(OptimalTreeClassifier(3, time_limit=1e-9), X, y)
    assert set(prices["status"]) == {"time_limit"}
    for name, bound in prices["lower_bound"].items():
        assert bound <= OptimalTreeClassifier(3).fit(X.drop(columns=name), y).result_.objective


def test_progress_names_each_search(capsys):
    column_prices(OptimalTreeClassifier(1, verbose=True), *patients())
    assert "Without age:" in capsys.readouterr().err


def test_what_cannot_be_inspected_is_refused():
    X, y = patients()
    for estimator in DilemmaTreeClassifier(), OptimalTreeClassifierCV():
        with pytest.raises(TypeError, match=type(estimator).__name__):
            alternatives(estimator, X, y)
    tuned = OptimalTreeClassifierCV(max_depth=2, cv=2).fit(X, y)
    assert alternatives(tuned, X, y, n=1)[0].result_.objective == tuned.result_.objective
    with pytest.raises(ValueError, match="score"):
        column_prices(tuned, X.drop(columns="score"), y)
    for arguments in {"n": 0}, {"within": -1}, {"n_resamples": 1.5}:
        with pytest.raises(ValueError, match=f"{min(arguments)} must be"):
            compare(tuned, X, y, **arguments)


def test_resamples_side_by_side_are_the_same_ones():
    one, two = (
        stability(OptimalTreeClassifier(2, n_jobs=n), *patients(), n_resamples=7, random_state=0)
        for n in (1, 2)
    )
    pd.testing.assert_frame_equal(one.resamples, two.resamples)
    pd.testing.assert_frame_equal(one.columns, two.columns)
