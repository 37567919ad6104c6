"""The command's flags for weights, costs, leaf limits, tuning and held-out scores."""

import json

import numpy as np
import pandas as pd
import pytest
from commands import FIT, assert_refused, write
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

import certree
from certree import OptimalTreeClassifier


@pytest.fixture
def loans(run):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(18, 80, 300), "kind": rng.choice(list("abc"), 300)})
    frame["weight"] = rng.integers(1, 5, 300)
    is_high = ((frame.age > 50) & (frame.kind != "b")) ^ (rng.random(300) < 0.15)
    frame["label"] = np.where(is_high, ">50K", "<=50K")
    frame.to_csv("data.csv", index=False)
    return frame


@pytest.mark.parametrize(
    ("flags", "parameters"),
    [
        (["--class-weight", "balanced"], {"class_weight": "balanced"}),
        (["--class-weight", "<=50K=2, >50K=5"], {"class_weight": {"<=50K": 2, ">50K": 5}}),
        (["--class-weight", '{">50K": 0.5}'], {"class_weight": {">50K": 0.5}}),
        (["--cost-matrix", "0,1; 5,0"], {"cost_matrix": [[0, 1], [5, 0]]}),
        (["--cost-matrix", "[[0, 1.5], [5, 0]]"], {"cost_matrix": [[0, 1.5], [5, 0]]}),
        (["--min-samples-leaf", "20"], {"min_samples_leaf": 20}),
        (["--min-samples-leaf", "0.1"], {"min_samples_leaf": 0.1}),
        (["--max-leaf-nodes", "4"], {"max_leaf_nodes": 4}),
    ],
)
def test_flags_are_the_estimators_parameters(run, loans, flags, parameters):
    code, report, _ = run(*FIT, *flags, "--sample-weight", "weight", "--out", "model.json")
    model = OptimalTreeClassifier(complexity_cost="auto", min_samples_leaf="auto", smoothing=5)
    model.set_params(loss="misclassification" if "cost_matrix" in parameters else "brier")
    model.set_params(**parameters)
    model.fit(loans[["age", "kind"]], loans.label, loans.weight)
    assert (code, report.startswith(model.to_text())) == (0, True)
    assert "(weighted " in report
    assert certree.load("model.json").get_params() == model.get_params() | {"n_jobs": 1}
    assert run("show", "model.json")[1] == report


def test_costs_are_spelt_out(run):
    report = run(*FIT, "--cost-matrix", "0,1;5,0")[1]
    assert "1 for predicting refusé where ok is true; 5 for predicting ok where refusé" in report


@pytest.mark.parametrize("costs", [None, np.array([[0, 1], [5, 0]])])
def test_held_out_scores_are_scikit_learns(run, loans, costs):
    flags = ["--test-size", "0.3", "--random-state", "7", "--sample-weight", "weight"]
    flags += ["--loss", "misclassification", "--complexity-cost", "0", "--min-samples-leaf", "1"]
    flags += [] if costs is None else ["--cost-matrix", str(costs.tolist())]
    summary = json.loads(run(*FIT, *flags, "--json", "--out", "model.json")[1])
    train, test = train_test_split(loans, test_size=0.3, random_state=7, stratify=loans.label)
    assert (summary["rows"], summary["held_out"]["rows"]) == (210, 90)

    costs = 1 - np.eye(2) if costs is None else costs
    model, columns = certree.load("model.json"), ["age", "kind"]
    refitted = OptimalTreeClassifier(cost_matrix=costs).fit(
        train[columns], train.label, train.weight
    )
    assert summary["objective"] == pytest.approx(refitted.result_.objective)
    stakes = train.weight * costs.max(axis=1)[(train.label == ">50K") * 1]
    cart = DecisionTreeClassifier(max_depth=3, random_state=0)
    cart.fit(pd.get_dummies(train[columns]), train.label, stakes)
    for name, predicted in [
        ("certree", model.predict(test[columns])),
        ("cart", cart.predict(pd.get_dummies(test[columns]))),
    ]:
        losses = costs[(test.label == ">50K") * 1, (predicted == ">50K") * 1]
        expected = {
            "accuracy": np.average(predicted == test.label, weights=test.weight),
            "balanced_accuracy": balanced_accuracy_score(
                test.label, predicted, sample_weight=test.weight
            ),
            "loss": np.average(losses, weights=test.weight),
            "leaves": (cart if name == "cart" else model).get_n_leaves(),
        }
        assert summary["held_out"][name] == pytest.approx(expected)


def test_tuning_with_held_out_rows(run, loans):
    loans.sort_values(["kind", "age"]).to_csv("data.csv", index=False)
    flags = [*FIT, "--tune", "--cv", "3", "--complexity-costs", "0,0.02", "--test-size", "60"]
    code, report, _ = run(*flags, "--out", "model.json")
    model = certree.load("model.json")
    assert (code, model.cv, model.get_n_leaves()) == (0, 3, 3)
    assert model.size_against_error() in report
    assert report.startswith(run("show", "model.json")[1])
    assert "Fitted to 240 rows, and scored on the other 60" in report
    assert report.splitlines()[-1].startswith("CART, same size       3")
    assert json.loads(run(*flags, "--json")[1])["best_params"] == model.best_params_


def test_a_rare_class_stays_in_training(run):
    write("x,label\n" + "".join(f"{x},{label}\n" for x, label in enumerate("aaaaaaaabc")))
    for seed in "0123":
        flags = ["--test-size", "0.5", "--random-state", seed, "--out", "model.json"]
        assert run(*FIT, *flags, "--cost-matrix", "0,1,1;2,0,1;1,1,0")[0] == 0
        assert certree.load("model.json").classes_.tolist() == list("abc")


def test_cart_is_given_every_type_of_column(run):
    write(
        "city,since,member,huge,empty,label\n"
        + "Oslo,2020-01-01,true,1e300,,a\n,,,-1e300,,b\nRome,2024-01-01,false,,,c\n" * 4
    )
    scores = json.loads(run(*FIT, "--test-size", "3", "--json")[1])["held_out"]
    assert scores["cart"]["accuracy"] == scores["certree"]["accuracy"] == 1


def test_the_estimators_warnings_are_notes(run, loans):
    code, report, err = run(*FIT, "--tune", "--time-limit", "1e-9")
    assert (code, "not proven optimal" in report) == (0, True)
    assert err.splitlines()[-1].startswith("certree: warning: Within the time limit")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--class-weight fine=2", "'fine', but the classes are 'refusé', 'ok'"),
        ("--class-weight heavy", "such as yes=5,no=1"),
        ('--class-weight {"ok":[]}', "such as yes=5,no=1"),
        ("--class-weight ok=-1", "class_weight must be"),
        ("--cost-matrix 0,1,5,0", "square table"),
        ("--cost-matrix 0,1;five,0", "needs numbers"),
        ("--cost-matrix 0", "each of the 2 classes, in the order 'ok', 'refusé'"),
        ("--sample-weight height", "no column named 'height'"),
        ("--min-samples-leaf 2.5", "min_samples_leaf must be"),
        ("--min-samples-leaf inf", "min_samples_leaf must be"),
        ("--max-leaf-nodes 0", "max_leaf_nodes must be"),
        ("--depth 101", "from 1 to 100"),
        ("--tune --complexity-cost 0.1", "--complexity-costs"),
        ("--tune --cv 2 --scoring beauty", "'beauty'"),
        ("--tune --cv 9", "n_splits=9"),
        ("--cv 3", "need --tune"),
        ("--test-size 0", "--test-size must be"),
        ("--test-size 6", "--test-size must be"),
        ("--test-size nan", "--test-size must be"),
        ("--random-state -1", "--random-state"),
    ],
)
def test_bad_flags_give_one_line(run, flags, cause):
    assert_refused(run(*FIT, *flags.split()), cause)
