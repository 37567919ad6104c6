"""OptimalSurvivalTree."""

import math
from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from plain_trees import assert_proven, least_cost, random_limits, small_table
from round_trips import reloaded
from scipy import stats
from sweeps import sweep

from certree import OptimalSurvivalTree, inspection


@sweep("seed", range(320))
def test_it_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    X = small_table(rng, n_rows := int(rng.integers(4, 24)))
    times, events = rng.integers(0, [5, 100][seed % 2], n_rows), rng.random(n_rows) < 0.6
    events[0] = True
    weights = rng.uniform(0.1, 3, n_rows) if seed % 3 == 0 else np.ones(n_rows)
    jumps = weights * events / [weights[times >= time].sum() for time in times]
    hazards = np.array([jumps[times <= time].sum() for time in times])

    def leaf(rows):
        observed, expected = weights[rows] @ events[rows], weights[rows] @ hazards[rows]
        terms = (
            -weights[i] * math.log(hazards[i] * observed / expected) for i in rows[events[rows]]
        )
        return [(sum(terms) / weights.sum(), 0)]

    limits, options = random_limits(rng, 0.5)
    y = pd.DataFrame({"event": events * 1, "time": times})
    model = OptimalSurvivalTree(**options, n_jobs=1 + seed % 2).fit(X, y, weights)
    assert_proven(model, least_cost(X, leaf, *limits))

    pairs = [
        (i, j)
        for i, j in permutations(range(n_rows), 2)
        if events[i] and (times[i], 0) < (times[j], not events[j])
    ]
    risks = model.predict(X)
    right = [(1 + np.sign(risks[i] - risks[j])) / 2 for i, j in pairs]
    expected = np.average(right, weights=weights[pairs].prod(axis=1)) if pairs else np.nan
    assert model.score(X, y, weights) == pytest.approx(expected, nan_ok=True)


def patients(n_rows=500, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"age": rng.integers(30, 90, n_rows), "ward": rng.choice(list("abcdefg"), n_rows)}
    )
    until, seen = rng.exponential(np.where(X.age < 60, 900, 200)), rng.uniform(0, 1000, n_rows)
    return X, pd.DataFrame({"died": until < seen, "days": np.minimum(until, seen).round()})


X, Y = patients()


@pytest.fixture
def model():
    return OptimalSurvivalTree(complexity_cost="auto", min_samples_leaf="auto").fit(X, Y)


def test_it_finds_the_true_split_and_each_leafs_kaplan_meier_curve(model):
    assert (model.get_n_leaves(), model.used_features_) == (2, [0])
    curves = model.predict_survival_function(X)
    for _, own in Y.groupby(model.apply(X)):
        expected = stats.ecdf(stats.CensoredData.right_censored(own.days, ~own.died)).sf
        assert curves.loc[own.index[0]].to_numpy() == pytest.approx(
            expected.evaluate(curves.columns)
        )
    assert model.predict_survival_function(X[:1], [-1]).to_numpy() == 1


def test_the_forms_of_y_and_rows_without_weight_change_nothing(model):
    text = model.to_text()
    for y in Y.to_records(index=False), pl.DataFrame(Y[["days", "died"]].to_dict("list")):
        assert model.fit(X, y).to_text() == text
    more = (pd.concat(pair) for pair in zip((X, Y), patients(50, 1), strict=True))
    assert model.fit(*more, np.arange(550) < 500).to_text() == text


@pytest.mark.parametrize("most_plain", [0, 10**6])
def test_it_is_evaluated_saved_and_exported(most_plain, model, tmp_path, monkeypatch):
    monkeypatch.setattr("certree.model_file.MAX_PLAIN_SIZE", most_plain)
    trained = model.evaluate(X, Y)
    loss = model.result_.objective - model.complexity_cost_
    assert trained.metrics["half_deviance"] == pytest.approx(loss)
    assert trained.baseline == pytest.approx(
        {"concordance": 0.5, "half_deviance": model.single_leaf_loss_}
    )
    assert trained.leaves["observed_risk"].tolist() == pytest.approx(
        trained.leaves["training_risk"]
    )
    new, y = patients(seed=1)
    found = model.evaluate(new, y, sensitive_features=new.ward)
    low, high = found.intervals["concordance"]
    assert 0.6 < low < model.score(new, y) == found.metrics["concordance"] < high < 0.75
    loaded = reloaded(model.keep_evaluation(found), tmp_path)
    assert loaded.predict_survival_function(new).equals(model.predict_survival_function(new))
    assert loaded.to_html() == model.to_html()
    assert "Kaplan-Meier curves" in loaded.to_html()
    exec(loaded.to_python(), names := {})
    assert list(map(names["predict"], new.to_dict("records"))) == model.predict(new).tolist()
    assert loaded.to_sklearn().predict(new) == pytest.approx(model.predict(new))
    assert repr(float(model.predict(new)[0]))[:10] in loaded.to_sql()
    assert loaded.to_onnx().graph.output[0].name == "prediction"


def test_a_checkpoint_resumes_and_inspection_works(tmp_path):
    fit = partial(OptimalSurvivalTree().fit, checkpoint=tmp_path / "search")
    objective = fit(X, Y).result_.objective
    again = fit(X, Y).result_
    assert (again.objective, again.statistics["scans"]) == (objective, 0)
    found = inspection.compare(OptimalSurvivalTree(2), X, Y, n=2, n_resamples=2)
    assert found.prices.index[0] == "age"
    assert "Tree 2" in found.to_text()


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        ({"time": [1, -2], "event": [1, 0]}, "'time' is -2 in row 1"),
        ({"days": [np.nan, 2], "died": [True, False]}, "'days' is nan in row 0"),
        ({"time": [1, 2], "event": [1, 2]}, "'event' is 2 in row 1"),
        ({"time": [1, 2], "event": [0, 0]}, "'event' shows no event"),
        ({"days": [1, 0], "died": [1, 0]}, "only the event is boolean"),
    ],
)
def test_refusals(y, cause):
    with pytest.raises(ValueError, match=cause):
        OptimalSurvivalTree().fit([[0], [1]], pd.DataFrame(y))
