"""Rules, several targets and forests on the command line."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import assert_refused, write
from sklearn.model_selection import train_test_split

import certree

SALES = """month,shop,nörth,south,all shops
1,a,1,2,3
2,b,1,2,6
3,a,-2,5,3
4,b,10,20,30
5,a,10,20,30
6,,10,20,33
"""
FIT = "fit", "data.csv", "--target", "nörth", "--target", "south", "--target", "all shops"
RULES = ["nörth + south == `all shops`", "all >= 0"]
GREEDY = *FIT, "--learner", "greedy"
FLAGS = "--rule", RULES[0], "--rule", RULES[1]
REPORT = """all  (6 rows)
|-- month <= 3 -> nörth=0.333333, south=3.33333, all shops=3.66667  (3 rows, loss 2.11)
`-- month > 3 -> nörth=10.3333, south=20.3333, all shops=30.6667  (3 rows, loss 0.778)

training loss  1.44444 (mean squared error)
status         greedy (not proven optimal)

Every prediction obeys these rules. Training rows that break them:
       2  nörth + south == `all shops`
       1  all >= 0
"""


@pytest.fixture(autouse=True)
def _sales(run):
    write(SALES)


def test_fit_show_and_predict(run):
    assert run(*GREEDY, *FLAGS, "--depth", "1", "--out", "model.json")[:2] == (0, REPORT)
    assert run("show", "model.json")[:2] == (0, REPORT)
    write("shop,month\nnew,2\n,\na,9\n", "new.csv")
    predicted = pd.read_csv(io.StringIO(run("predict", "model.json", "new.csv")[1]))
    assert list(predicted) == ["nörth", "south", "all shops"]
    np.testing.assert_allclose(predicted.iloc[[0, 2]] * 3, [[1, 10, 11], [31, 61, 92]])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_rules_file_gives_what_the_flags_give(run, encoding, newline):
    text = newline.join(["# Die Läden müssen zusammenpassen", "", f"  {RULES[0]} ", ""])
    write(text.encode(encoding), "rules.txt")
    assert run(*GREEDY, "--rules", "rules.txt", "--rule", RULES[1], "--depth", "1")[:2] == (
        0,
        REPORT,
    )


def test_json_counts_the_rows_that_break_each_rule(run):
    assert json.loads(run(*GREEDY, *FLAGS, "--depth", "1", "--json")[1]) == {
        "objective": pytest.approx(13 / 9),
        "lower_bound": None,
        "gap": None,
        "status": "greedy",
        "rows": 6,
        "rows_breaking": dict(zip(RULES, [2, 1], strict=True)),
    }


def test_the_default_learner_proves_a_tree_under_rules(run):
    plain = "--depth", "1", "--complexity-cost", "0", "--min-samples-leaf", "1"
    code, out, _ = run(*FIT, *FLAGS, *plain, "--out", "model.json")
    tree, _, rules = REPORT.split("\n\n")
    assert (code, out.split("\n\n")[::2]) == (0, [tree, rules])
    assert "optimal (no tree of depth 1 or less, within the rules, does better)" in out
    assert "objective    1.44444 (mean squared error)\nsingle leaf  94.6111 (" in out
    assert "lower bound  1.44444" in out
    assert run("show", "model.json")[1] == out
    summary = json.loads(run(*FIT, *FLAGS, "--depth", "1", "--json")[1])
    assert (summary["gap"], summary["rows_breaking"][RULES[0]]) == (0, 2)


@pytest.mark.parametrize(
    ("values", "flags", "estimator", "note"),
    [
        ([0.5, 1.5] * 6, "", "OptimalTreeRegressor", "a regression"),
        (range(100, 112), "", "OptimalTreeRegressor", "a regression"),
        ([*range(31)] * 3, "--tune", "OptimalTreeRegressorCV", "a regression"),
        ([*range(30)] * 3, "", "OptimalTreeClassifier", "30 classes"),
        ([f"c{code}" for code in range(40)], "", "OptimalTreeClassifier", "40 classes"),
        ([1, 2] * 6, "--task regression", "OptimalTreeRegressor", ""),
        (range(100, 112), "--task classification", "OptimalTreeClassifier", ""),
        (range(100, 112), "--class-weight balanced", "OptimalTreeClassifier", ""),
        ([1, 2] * 6, "--criterion poisson", "ConstrainedTreeRegressor", ""),
    ],
)
def test_the_task_is_picked_from_the_target_and_said(run, values, flags, estimator, note):
    pd.DataFrame({"y": values}).assign(x=lambda one: one.index % 7).to_csv("data.csv", index=False)
    err = run(*f"fit data.csv --target y --depth 1 --out model.json {flags}".split())[2]
    assert type(certree.load("model.json")).__name__ == estimator
    assert f"task: 'y' is taken as {note};" in err if note else "task:" not in err


def test_flags_reach_the_forest(run):
    flags = (
        "--learner forest --n-estimators 3 --max-samples 1.0 --max-features 1 --leaf medoid "
        "--criterion absolute_error --split-search repair --min-samples-split 3 --random-state 7"
    )
    code, out, _ = run(*FIT, *FLAGS, *flags.split(), "--out", "model.json")
    assert (code, out.splitlines()[0]) == (0, "trees   3")
    expected = certree.ConstrainedForestRegressor(
        RULES,
        n_estimators=3,
        max_samples=1.0,
        max_features=1,
        leaf="medoid",
        criterion="absolute_error",
        split_search="repair",
        min_samples_split=3,
        random_state=7,
        n_jobs=1,
    )
    assert repr(certree.load("model.json")) == repr(expected)


@pytest.mark.parametrize(
    "learner", ["optimal", "optimal --tune --depth 1", "greedy", "forest --n-estimators 3"]
)
def test_held_out_rows_are_scored_beside_cart(run, learner):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)), columns=list("xabw")).abs()
    table.to_csv("data.csv", index=False)
    flags = f"--target a --target b --sample-weight w --test-size 10 --learner {learner} --json"
    out = run("fit", "data.csv", *flags.split(), "--rule", "a + b == 2", "--out", "model.json")[1]
    held_out, (_, test) = (
        json.loads(out)["held_out"],
        train_test_split(table, test_size=10, random_state=0),
    )
    errors = (certree.load("model.json").predict(test[["x"]]) - test[["a", "b"]]) ** 2
    loss = np.average(errors.mean(axis=1), weights=test["w"])
    assert held_out["certree"] == {"loss": pytest.approx(loss), "rows_breaking": 0}
    assert held_out["cart"]["rows_breaking"] == held_out["rows"] == 10


def test_targets_as_a_spreadsheet_saves_them(run):
    write("x;=a;b\n1;1.000,50 €;2\n2;2.000,25 €;3\n")
    run("fit", "data.csv", "--target", "=a", "--target", "b", "--out", "model.json")
    assert run("predict", "model.json", "data.csv")[1] == '"\'=a","b"\n1000.5,2\n2000.25,3\n'


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (
            ["--rule", "north >= 0"],
            "the rule 'north >= 0' names 'north', which is not a column of X and not a target",
        ),
        (["--rule", "south*south <= 4"], "the rule 'south*south <= 4' has 'south*south'"),
        (["--rule", "south = 4"], "the rule 'south = 4' is malformed"),
        (["--rule", "south+" * 5000], "is too long"),
        (["--rule", "all <= 3", "--rule", "sum(all) == 10"], "'all <= 3' and 'sum(all) == 10'"),
        (["--criterion", "poisson"], "row 4, column 'nörth': '-2' is a negative target"),
        (["--rules", "absent.txt"], "absent.txt: No such file"),
        (["--rules", "notes.txt"], "notes.txt holds no rules"),
        (["--rules", "notes.txt", "--out", "notes.txt"], "notes.txt"),
        (["--target", "south"], "given twice"),
        (["--target", "shop"], "'a' is not a number"),
        (["--task", "classification"], "one target"),
        (
            ["--learner", "greedy", "--time-limit", "5"],
            "--time-limit does not apply to --learner greedy",
        ),
        (["--n-estimators", "5"], "--n-estimators does not apply to --learner optimal"),
        (["--class-weight", "balanced"], "--class-weight does not apply"),
        (["--leaf", "medoid", "--tune"], "--tune does not apply"),
        (["--max-features", "most"], "--max-features needs a number"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(run, flags, cause):
    write("# none yet\n", "notes.txt")
    write("before", "model.json")
    assert_refused(run(*FIT, "--out", "model.json", *flags), cause)
    assert Path("model.json").read_text() == "before"
    assert Path("notes.txt").read_text() == "# none yet\n"


def test_a_missing_target_is_named_by_its_row(run):
    write(SALES.replace("4,b,10,", "4,b,,"))
    assert_refused(run(*FIT), "row 5, column 'nörth'")


def test_cart_breaks_its_ties_the_same_way_in_every_run(run):
    # The two columns agree on the training rows, so CART may split either, and differ on the rest.
    table = pd.DataFrame({"p": np.arange(40) % 2, "q": np.arange(40) % 2})
    table["y"] = table["p"] + 0.5
    _, test = train_test_split(table.index, test_size=10, random_state=0)
    table.loc[test, "q"] = 1 - table.loc[test, "q"]
    table.to_csv("data.csv", index=False)
    flags = "--target y --task regression --depth 1 --test-size 10 --json"
    reports = [json.loads(run("fit", "data.csv", *flags.split())[1]) for _ in range(12)]
    assert len({report["held_out"]["cart"]["loss"] for report in reports}) == 1
