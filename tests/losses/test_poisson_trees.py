"""Optimal and dilemma-first trees under the Poisson deviance."""

import math
from functools import partial

import numpy as np
import pandas as pd
import pytest
from plain_trees import assert_proven, least_cost, random_limits, small_table
from round_trips import reloaded
from sklearn.metrics import mean_poisson_deviance
from sklearn.tree import DecisionTreeRegressor
from sweeps import sweep

from certree import DilemmaTreeRegressor, OptimalTreeRegressor, OptimalTreeRegressorCV, _core
from certree.problems.coordinator import Limits
from certree.solve import searches

Poisson = partial(OptimalTreeRegressor, loss="poisson")


def problem(seed):
    rng = np.random.default_rng(seed)
    X = small_table(rng, n_rows := int(rng.integers(4, 26)))
    years = rng.choice([0.01, 0.5, 1, 3], n_rows) if seed % 2 else np.ones(n_rows)
    y = rng.poisson([0.3, 4, 1e4][seed % 3] * years * rng.choice([1, 2], n_rows)).astype(float)
    y *= rng.random(n_rows) if seed % 5 == 0 else 1
    weights = 10 ** rng.uniform(-3, 3, n_rows) if seed % 4 == 3 else np.ones(n_rows)

    def leaf(rows):
        means = years[rows] * (weights[rows] @ y[rows]) / (weights[rows] @ years[rows])
        terms = [m - c + (c and c * math.log(c / m)) for c, m in zip(y[rows], means, strict=True)]
        return [(2 * weights[rows] @ terms / weights.sum(), 0)]

    limits, options = random_limits(rng, max(leaf(np.arange(n_rows))[0][0], 0))
    options |= {"exposure": "years", "excluded_features": ["years"]}
    return (X.assign(years=years), y, weights), options, least_cost(X, leaf, *limits)


@sweep("seed", range(480))
def test_it_agrees_with_brute_force(seed, monkeypatch):
    monkeypatch.setenv("CERTREE_KERNEL", _core.kernels()[seed // 8 % len(_core.kernels())])
    rows, options, optimum = problem(seed)
    assert_proven(Poisson(**options, n_jobs=1 + seed % 2).fit(*rows), optimum)


@sweep("seed", range(48))
def test_an_early_stop_has_a_true_bound(seed, monkeypatch):
    rows, options, optimum = problem(seed)
    for scans in 0, 5, 40, 300:
        monkeypatch.setattr(searches, "Limits", partial(Limits, scans=scans))
        monkeypatch.setattr("certree.estimators.fitting.announce_stop", lambda *_: None)
        result = Poisson(**options).fit(*rows).result_
        assert result.lower_bound <= optimum * (1 + 1e-7) + 1e-11
        assert result.objective >= optimum * (1 - 1e-7) - 1e-11


def claims(n_rows=600):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"age": rng.integers(18, 80, n_rows), "car": rng.choice(list("abcdefg"), n_rows)}
    )
    X["years"] = rng.uniform(0.1, 2, n_rows)
    return X, rng.poisson(X.years * np.where(X.age < 30, 2, 0.4))


@pytest.mark.parametrize("min_leaf", [1, 20])
def test_many_cuts_agree_with_brute_force(min_leaf):
    X, y = claims(150)

    def leaf(rows):
        return [
            (
                len(rows)
                / len(y)
                * mean_poisson_deviance(y[rows], [y[rows].mean() or 1e-300] * len(rows)),
                0,
            )
        ]

    X = X[["age", "years"]].round(1)
    assert_proven(
        Poisson(2, min_samples_leaf=min_leaf).fit(X, y), least_cost(X, leaf, 2, 0, min_leaf)
    )


@pytest.mark.parametrize("kind", [OptimalTreeRegressor, DilemmaTreeRegressor])
def test_the_automatic_penalty_finds_the_one_true_split(kind, tmp_path):
    X, y = claims()
    model = kind(3, loss="poisson", exposure="years", complexity_cost="auto").fit(X, y)
    assert (model.get_n_leaves(), model.used_features_) == (2, [0, 2])
    deviance = mean_poisson_deviance(y, model.predict(X))
    assert model.result_.objective == pytest.approx(deviance + model.complexity_cost_)
    model.keep_evaluation(model.evaluate(X, y))
    loaded = reloaded(model, tmp_path)
    assert loaded.evaluation_.metrics["poisson_deviance"] == pytest.approx(deviance)
    assert (loaded.loss, loaded.to_text()) == ("poisson", model.to_text())


def test_it_is_no_worse_than_scikit_learns_and_resumes(tmp_path):
    X, y = claims()
    X = X[["age", "years"]]
    cart = DecisionTreeRegressor(criterion="poisson", max_depth=3).fit(X, y)
    first, second = (Poisson().fit(X, y, checkpoint=tmp_path / "search").result_ for _ in range(2))
    assert first.objective == second.objective < mean_poisson_deviance(y, cart.predict(X))
    assert second.statistics["scans"] == 0
    with pytest.raises(ValueError, match="loss"):
        OptimalTreeRegressor().fit(X, y, checkpoint=tmp_path / "search")


def test_tuning_scores_by_the_deviance(tmp_path):
    X, y = claims(200)
    model = OptimalTreeRegressorCV(2, loss="poisson", exposure="years", cv=3).fit(X, y)
    assert model.get_n_leaves() == 2
    assert reloaded(model, tmp_path).best_params_ == model.best_params_


@pytest.mark.parametrize(
    ("options", "y", "cause"),
    [
        ({}, pd.Series([1, -2], name="claims"), r"'claims' is -2 in row 1"),
        ({}, [[1, 2], [3, 4]], "several targets"),
        ({"constraints": ["y[0] <= 2"]}, [1, 2], "constraints"),
        ({"monotonic_cst": [1]}, [1, 2], "monotonic_cst"),
    ],
)
def test_refusals(options, y, cause):
    with pytest.raises(ValueError, match=cause):
        Poisson(**options).fit([[0], [1]], y)
