"""Counts, policies and survival from the command."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import assert_refused, predictions

import certree

FIXTURES = Path(__file__).parent.parent / "fixtures"
POLICY = "fit", "mail.csv", "--treatment", "ARM", "--target", "spend"
SURVIVAL = "fit", "ward.csv", "--target", "days", "--event", "died"


@pytest.fixture
def ages(run):
    rng, ages = np.random.default_rng(0), np.resize([25, 35, 55, 65], 400)
    arm, until = rng.choice(["mail", "none"], 400), rng.exponential(np.where(ages < 40, 900, 100))
    spend = (arm == "mail") * np.where(ages < 40, 3, -3) + rng.normal(size=400)
    pd.DataFrame({"age": ages, "arm": arm, "spend": spend}).to_csv("mail.csv", index=False)
    ward = {
        "age": ages,
        "days": until.clip(0, 500).round(),
        "died": np.where(until < 500, "Yes", "no"),
    }
    pd.DataFrame(ward).to_csv("ward.csv", index=False)
    return ages


def test_a_policy_from_a_trial_is_fitted_evaluated_and_applied(run, ages):
    code, out, _ = run(*POLICY, "--test-size", "0.5", "--out", "m.json", "--json")
    metrics = json.loads(out)["held_out"]["evaluation"]["metrics"]
    assert (code, metrics["gain_over_none"]) == (0, pytest.approx(1.5, abs=0.4))
    actions = predictions(run("predict", "m.json", "mail.csv")[1])
    assert actions == np.where(ages < 40, "mail", "none").tolist()
    assert "earns clearly more" in run("evaluate", "m.json", "mail.csv", *POLICY[2:])[1]
    assert "mean reward" in run("show", "m.json")[1]
    assert_refused(run("evaluate", "m.json", "mail.csv"), "a policy needs --reward")
    assert_refused(run("predict", "m.json", "mail.csv", "--proba"), "does not apply to a policy")


def test_held_out_outcomes_do_not_reach_the_training_rewards(run, ages, monkeypatch):
    sizes, rewards = [], certree.doubly_robust_rewards
    counting = lambda X, *more, **how: sizes.append(len(X)) or rewards(X, *more, **how)  # noqa: E731
    monkeypatch.setattr(certree, "doubly_robust_rewards", counting)
    run(*POLICY, "--test-size", "100")
    assert sizes == [300, 100]


def test_rewards_may_be_given_with_a_budget(run, ages):
    pd.DataFrame({"age": ages, "call": 70 - ages, "none": 0}).to_csv("r.csv", index=False)
    rewards = "--reward", "call", "--reward", "none"
    found = json.loads(
        run("fit", "r.csv", *rewards, "--budget", "call=30%", "--out", "m.json", "--json")[1]
    )
    assert (found["action_shares"]["call"], found["mean_reward"]) == (0.25, 45 / 4)
    again = run("evaluate", "m.json", "r.csv", *rewards[2:], *rewards[:2], "--json")[1]
    assert json.loads(again)["metrics"]["mean_reward"] == 45 / 4


def test_a_survival_tree_is_the_estimators(run, ages):
    assert run(*SURVIVAL, "--out", "m.json")[0] == 0
    table = pd.read_csv("ward.csv").assign(died=lambda rows: rows.died == "Yes")
    X, y = table[["age"]], table[["days", "died"]]
    model = certree.OptimalSurvivalTree(complexity_cost="auto", min_samples_leaf="auto").fit(X, y)
    risks = predictions(run("predict", "m.json", "ward.csv")[1])
    assert list(map(float, risks)) == model.predict(X).tolist()
    found = json.loads(run("evaluate", "m.json", "ward.csv", "--json")[1])
    assert found["metrics"]["concordance"] == model.score(X, y) > 0.65


def test_counts_take_the_poisson_loss(run, ages):
    flags = "--loss", "poisson", "--drop", "died", "--test-size", "0.25"
    assert "mean Poisson deviance" in run(*SURVIVAL[:4], *flags)[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (POLICY[:2], "give the column to predict with --target"),
        (POLICY[:4], "--treatment needs one --target"),
        ((*POLICY, "--event", "arm"), "--treatment cannot be used with --event"),
        ((*POLICY, "--tune"), "--tune gives no policy tree"),
        ((*POLICY, "--budget", "mail"), "--budget needs an action and a share"),
        ((*POLICY, "--budget", "call=0.2"), "budget names 'call'"),
        ((*POLICY, "--increasing", "age"), "does not apply to --learner optimal in a policy tree"),
        ((*SURVIVAL, "--learner", "dilemma"), "gives no survival tree"),
        ((*SURVIVAL[:4], "--budget", "a=1"), "a policy needs --treatment or --reward"),
        ((*SURVIVAL[:4], "--event", "age"), "the event 'age' is '25'"),
        (("fit", "mail.csv", "--target", "spend", "--event", "arm"), "is a negative target"),
        (("fit", "mail.csv", "--target", "spend", "--loss", "poisson"), "is a negative target"),
    ],
)
def test_refusals(arguments, cause, run, ages):
    assert_refused(run(*arguments), cause)


def test_version_9_files_open_whole():
    X = pd.DataFrame({"age": [25, 65]})
    policy, ward = (
        certree.load(FIXTURES / f"model-v9-{one}.json") for one in ("policy", "survival")
    )
    assert (policy.predict(X).tolist(), policy.budget) == (["mail", "none"], {"mail": 0.6})
    young, old = ward.predict_survival_function(X, [200]).to_numpy()[:, 0]
    assert (young, old) == pytest.approx((np.exp(-200 / 900), np.exp(-2)), abs=0.1)
    assert policy.evaluation_.rows == ward.evaluation_.rows == 200
