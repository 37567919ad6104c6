"""OptimalPolicyTree, and the rewards that it is fitted to."""

import sqlite3
from functools import partial

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from plain_trees import assert_proven, least_cost, random_limits, small_table
from round_trips import reloaded
from scipy.stats import sem
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sweeps import sweep

from certree import OptimalPolicyTree, _core, doubly_robust_rewards, inspection
from certree.problems import class_problem
from certree.problems.coordinator import Limits
from certree.solve import searches


def problem(seed, has_budget=False):
    rng = np.random.default_rng(seed)
    X = small_table(rng, n_rows := int(rng.integers(4, 16 if has_budget else 26)))
    rewards = rng.normal(size=(n_rows, int(rng.integers(2, 7))))
    rewards = [rewards, rewards.round(), (rewards > 0) * 1.0, 1e6 + 100 * rewards.round(2)][
        seed % 4
    ]
    weights = rng.integers(1, 4, n_rows) if seed % 3 == 0 else np.ones(n_rows, dtype=int)
    regrets = (rewards.max(axis=1, keepdims=True) - rewards) * weights[:, None] / weights.sum()
    limits, options = random_limits(rng, regrets.sum(axis=0).min())
    limited, most = None, 0
    if has_budget:
        limited, most = int(rng.integers(rewards.shape[1])), int(rng.integers(weights.sum() // 2))
        rewards[:, limited] += (lead := np.ptp(rewards).round() / 4)
        regrets = (rewards.max(axis=1, keepdims=True) - rewards) * weights[:, None] / weights.sum()
        options["budget"] = {limited: most / weights.sum()}
        assert lead >= 0

    def leaf(rows):
        costs = enumerate(regrets[rows].sum(axis=0))
        return [(cost, weights[rows].sum() * (action == limited)) for action, cost in costs]

    return (X, rewards, weights), options, least_cost(X, leaf, *limits, most)


def assert_right(model, rows, optimum):
    X, rewards, weights = rows
    assert_proven(model, optimum)
    regret = np.average(rewards.max(axis=1), weights=weights) - model.score(*rows)
    penalty = model.complexity_cost * (model.get_n_leaves() - 1)
    assert regret + penalty == pytest.approx(optimum, abs=1e-8)
    for action, share in (model.budget or {}).items():
        assert np.average(model.predict(X) == action, weights=weights) <= share + 1e-12


@sweep("seed", range(640))
def test_it_agrees_with_brute_force(seed, monkeypatch):
    monkeypatch.setenv("CERTREE_KERNEL", _core.kernels()[seed // 8 % len(_core.kernels())])
    if seed % 5 < 3:  # Small tables are otherwise counted, and never thinned or screened.
        shortcuts = class_problem.Shortcuts(0, [0, 10**6][seed % 2], 1, 0, 0, 6)
        monkeypatch.setattr(class_problem, "SHORTCUTS", shortcuts)
    rows, options, optimum = problem(seed)
    assert_right(OptimalPolicyTree(**options, n_jobs=1 + seed % 2).fit(*rows), rows, optimum)


@sweep("seed", range(400))
def test_a_budget_agrees_with_brute_force(seed):
    rows, options, optimum = problem(seed, has_budget=True)
    assert_right(OptimalPolicyTree(**options).fit(*rows), rows, optimum)


@sweep("seed", range(64))
def test_an_early_stop_has_a_true_bound(seed, monkeypatch):
    rows, options, optimum = problem(seed, has_budget=seed % 3 == 1)
    monkeypatch.setattr("certree.estimators.fitting.announce_stop", lambda *_: None)
    for scans in 0, 5, 40, 300:
        monkeypatch.setattr(searches, "Limits", partial(Limits, scans=scans))
        result = OptimalPolicyTree(**options).fit(*rows).result_
        assert result.lower_bound - 1e-8 <= optimum <= result.objective + 1e-8


def trial(n_rows, seed=0):
    """Mail earns 1 for the young, and loses 1 for the others, who are mailed more often."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"age": rng.integers(18, 62, n_rows), "town": rng.choice(list("abcdefg"), n_rows)}
    )
    chance = np.where(X.age < 40, 0.3, 0.7)
    arm = pd.Series(np.where(rng.random(n_rows) < chance, "mail", "none"), name="arm")
    y = X.age / 10 + (arm == "mail") * np.where(X.age < 40, 1, -1) + rng.normal(size=n_rows)
    return X, arm, y, pd.DataFrame({"none": 1 - chance, "mail": chance})


@pytest.fixture(scope="module")
def fitted():
    X, arm, y, _ = trial(2000)
    rewards = doubly_robust_rewards(X, arm, y, random_state=0)
    return OptimalPolicyTree(complexity_cost="auto").fit(X, rewards), X, rewards


def test_it_finds_the_true_rule_in_a_confounded_log(fitted):
    model, X, _ = fitted
    assert model.get_n_leaves() == 2
    assert (model.predict(X) == np.where(X.age < 40, "mail", "none")).all()


def test_rewards_follow_the_formula_and_no_row_predicts_itself():
    X, arm, y, chances = trial(60)
    X = X[["age"]] + np.arange(60)[:, None] / 100
    how = {"propensity": chances, "estimator": KNeighborsRegressor(1), "random_state": 0}
    rewards = doubly_robust_rewards(X, arm, y, **how)
    for row, got in enumerate(arm):
        other, chance = {"mail": "none", "none": "mail"}[got], chances[got][row]
        assert rewards[other][row] in set(y[arm == other])
        predicted = (rewards[got][row] - y[row] / chance) / (1 - 1 / chance)
        assert np.isclose(predicted, y[arm == got].drop(row)).any()


def test_true_propensities_make_up_for_a_wrong_model():
    X, arm, y, chances = trial(20_000)
    how = {"estimator": LinearRegression(fit_intercept=False), "random_state": 0}
    own = np.where(arm == "mail", chances["mail"], chances["none"])
    rewards = doubly_robust_rewards(X[["age"]], arm, y, propensity=own, **how)
    effects = (rewards["mail"] - rewards["none"]).groupby(X.age < 40).mean()
    assert effects.tolist() == pytest.approx([-1, 1], abs=0.08)


def test_evaluate_gives_each_gain_with_its_standard_error(fitted, tmp_path):
    model, X, rewards = fitted
    found = model.evaluate(X, rewards[["none", "mail"]], sensitive_features=X.town)
    earned = np.where(model.predict(X) == "mail", rewards["mail"], rewards["none"])
    for name, terms in {"mean_reward": earned, "gain_over_mail": earned - rewards["mail"]}.items():
        assert found.metrics[name] == pytest.approx(terms.mean())
        assert found.metrics[f"standard_error_of_{name}"] == pytest.approx(sem(terms))
    assert len(found.groups) == 7
    assert found.leaves["prediction"].tolist() == ["mail", "none"]
    assert "earns clearly more than" in found.to_text()
    loaded = reloaded(model.keep_evaluation(found), tmp_path)
    assert loaded.evaluation_.metrics == found.metrics
    assert loaded.to_html() == model.to_html()


@pytest.mark.parametrize("most_plain", [0, 10**6])
def test_a_budget_is_saved_and_exported(most_plain, fitted, tmp_path, monkeypatch):
    monkeypatch.setattr("certree.model_file.MAX_PLAIN_SIZE", most_plain)
    _, X, rewards = fitted
    rewards = rewards.rename(columns={"mail": "<b>'mail"})
    model = reloaded(OptimalPolicyTree(budget={"<b>'mail": 0.2}).fit(X, rewards), tmp_path)
    expected = model.predict(X).tolist()
    assert 0.15 < expected.count("<b>'mail") / len(X) == model.action_shares_["<b>'mail"] <= 0.2
    exec(model.to_python(), names := {})
    assert list(map(names["predict"], X.to_dict("records"))) == expected
    X.to_sql("people", database := sqlite3.connect(":memory:"))
    query = f"SELECT {model.to_sql(dialect='sqlite')} FROM people"
    assert [action for [action] in database.execute(query)] == expected
    database.close()
    session = onnxruntime.InferenceSession(model.to_onnx().SerializeToString())
    inputs = {"age": X[["age"]].to_numpy(float), "town": X[["town"]].to_numpy(object)}
    assert session.run(None, inputs)[0].tolist() == expected
    assert "At most 20" in model.to_html()
    assert "<b>'mail" not in model.to_html() + model.to_svg()
    for refused in model.to_sklearn, partial(model.reasons, X), partial(model.to_sql, "proba"):
        with pytest.raises(ValueError, match=r"policy|actions"):
            refused()


def test_a_checkpoint_resumes_and_inspection_works(fitted, tmp_path):
    _, X, rewards = fitted
    fit = partial(OptimalPolicyTree(3).fit, checkpoint=tmp_path / "search")
    objective = fit(X, rewards).result_.objective
    again = fit(X, rewards).result_
    assert (again.objective, again.statistics["scans"]) == (objective, 0)
    with pytest.raises(ValueError, match="data"):
        fit(X, rewards * 2)
    found = inspection.compare(OptimalPolicyTree(), X, rewards, n=2, n_resamples=2)
    assert found.prices.index[0] == "age"
    assert "Tree 2" in found.to_text()


TWO = pd.DataFrame({"mail": [1.0, 2], "none": [0.0, 3]})


@pytest.mark.parametrize(
    ("options", "rewards", "cause"),
    [
        ({}, TWO.mask(TWO == 3), "the reward 'none' is nan in row 1"),
        ({}, [1, 2], "2 to 1,000 actions"),
        ({"budget": {"call": 0.2}}, TWO, "budget names 'call'"),
        ({"budget": {"mail": 2}}, TWO, "budget must be"),
        ({"budget": {"mail": 0.5}, "root_split": 0}, TWO, "root_split cannot be used with budget"),
        ({"budget": {0: 0.5}}, np.eye(2, 7), "at most 6 actions"),
    ],
)
def test_refusals(options, rewards, cause):
    with pytest.raises(ValueError, match=cause):
        OptimalPolicyTree(**options).fit([[0], [1]], rewards)


def test_rewards_name_the_column_and_the_row_of_a_fault():
    X, arm, y, chances = trial(40)
    for changes, cause in [
        ({"treatment": arm.mask(arm.index == 7)}, "'arm' is missing in row 7"),
        ({"outcome": y.rename("spend").mask(y.index == 3)}, "outcome 'spend' is nan in row 3"),
        (
            {"treatment": arm.astype(pd.CategoricalDtype([*set(arm), "call"]))},
            "'call' of 'arm' has 0",
        ),
        (
            {"propensity": chances.assign(mail=chances["mail"] * (arm.index != 5))},
            "'mail' is 0 in row 5",
        ),
        ({"propensity": {"mail": 0.3, "none": 0.3, "call": 0.4}}, "'call', which has no rows"),
        ({"propensity": {"mail": 0.3, "none": 0.3}}, "add up to 0.6"),
    ]:
        with pytest.raises(ValueError, match=cause):
            doubly_robust_rewards(X, **{"treatment": arm, "outcome": y} | changes)
