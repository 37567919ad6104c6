"""`certree evaluate`, and the validation that `certree fit --test-size` keeps."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import FIT, assert_refused, write

import certree
from certree import OptimalTreeClassifier

EVALUATE = "evaluate", "model.json", "new.csv"


def strict_json(outcome):
    code, out, err = outcome
    assert code == 0, err
    return json.loads(out, parse_constant=pytest.fail)


@pytest.fixture
def loans(run):
    random = np.random.default_rng(0)
    debt = random.integers(0, 100, 200)
    table = pd.DataFrame({"debt": debt, "sex": np.resize(["female", "male"], 200)})
    table["label"] = np.where(debt + random.normal(0, 20, 200) > 60, "bad", "good")
    table["weight"] = random.integers(1, 4, 200)
    table.to_csv("data.csv", index=False)
    flags = "--depth 1 --drop weight --missing 999 --positive-class bad --out model.json"
    assert run(*FIT, *flags.split())[0] == 0
    return table


def test_the_figures_are_those_of_the_method(run, loans):
    flags = "--sensitive sex --sample-weight weight --json --out report.html"
    report = strict_json(outcome := run("evaluate", "model.json", "data.csv", *flags.split()))
    model = certree.load("model.json")
    found = model.evaluate(
        loans[["debt", "sex"]], loans["label"], loans["weight"], sensitive_features=loans["sex"]
    )
    assert outcome[2] == ""
    assert report["metrics"] == found.metrics
    assert report["leaves"] == found.leaves.to_dict("records")
    assert report["groups"] == found.groups.to_dict("records")
    assert Path("report.html").read_text(encoding="utf-8") == found.to_html()


def test_the_file_is_read_as_the_model_remembers(run, loans):
    write("outcome,sex,debt\nBAD ,Male,90\nGood,male,999\ngood,male,5\n,female,5\n", "new.csv")
    flags = "--target outcome --sensitive sex --skip-missing-target --json"
    report = strict_json(run(*EVALUATE, *flags.split()))
    rows = pd.DataFrame({"debt": [90, np.nan, 5], "sex": "male"})
    assert (
        report["metrics"]
        == certree.load("model.json").evaluate(rows, ["bad", "good", "good"]).metrics
    )
    assert [(group["group"], group["rows"]) for group in report["groups"]] == [("male", 3)]


def test_a_target_keeps_its_unit_and_its_missing_codes(run):
    write("x,rate\n1,10%\n2,10%\n3,30%\n4,30%\n")
    flags = "--target rate --task regression --learner greedy --missing -1 --out model.json"
    assert run("fit", "data.csv", *flags.split())[0] == 0
    write("x,rate\n1,12%\n4,-1\n", "new.csv")
    report = strict_json(run(*EVALUATE, "--json", "--skip-missing-target"))
    assert report["metrics"]["mae"] == pytest.approx(0.02)
    write("x,rate\n1,12\n", "new.csv")
    assert_refused(run(*EVALUATE), "has no percent sign")


def test_one_class_gives_stated_blanks(run, loans):
    write("debt,label\n5,good\n95,good\n", "new.csv")
    report = strict_json(run(*EVALUATE, "--json"))
    assert (report["metrics"]["roc_auc"], report["metrics"]["accuracy"]) == (None, 0.5)
    assert "No row is of class 'bad'" in run(*EVALUATE)[1]


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("debt\n5\n", "", "no column named 'label'"),
        ("debt,label\n5,good\n6,ugly\n", "", "never saw, such as 'ugly'"),
        ("debt,label\n5,good\n6,\n", "", "--skip-missing-target"),
        ("debt,label\n5,\n", "--skip-missing-target", "no row with a target"),
        ("debt,label,w\n5,good,-1\n", "--sample-weight w", "negative weight in 'w'"),
        ("debt,label\n5,good\n", "--sensitive age", "no column named 'age'"),
        ("debt,label\n5,good\n", "--target label --target debt", "--target must be given once"),
        ("debt,label\n5,good\n", "--out report.pdf", "must end in .html"),
    ],
)
def test_a_bad_file_is_refused(run, loans, content, flags, cause):
    write(content, "new.csv")
    assert_refused(run(*EVALUATE, *flags.split()), cause)


@pytest.mark.parametrize("labels", [[0, 1], [False, True], [1.0, 2.0], ["1", "2"]])
def test_a_model_without_names_and_labels_of_each_type(run, labels):
    OptimalTreeClassifier(1).fit([[0, 0], [0, 1]], labels).save("model.json")
    rows = f"{labels[0]},5,0\n{labels[1]},5,1\n{labels[1]},5,0\n"
    write("y,a,b\n" + rows, "new.csv")
    assert_refused(run(*EVALUATE), "give --target")
    with_header = strict_json(run(*EVALUATE, "--target", "y", "--json"))
    assert with_header["metrics"]["accuracy"] == pytest.approx(2 / 3)
    write(rows, "new.csv")
    assert strict_json(run(*EVALUATE, "--target", "1", "--no-header", "--json")) == with_header


def test_the_model_keeps_its_held_out_figures(run, loans):
    assert "Measure them on held-out data" in run("export", "model.json", "--format", "html")[1]
    fit = *FIT, "--depth", "1", "--test-size", "0.25", "--out", "model.json"
    held_out = strict_json(run(*fit, "--json"))["held_out"]
    metrics = held_out["evaluation"]["metrics"]
    assert metrics == certree.load("model.json").evaluation_.metrics
    assert metrics["brier"] == pytest.approx(held_out["certree"]["loss"])
    for command in fit, ("show", "model.json"), ("export", "model.json", "--format", "html"):
        text = run(*command)[1]
        assert f"AUC {metrics['roc_auc']:.3f}" in text
        assert "Measure them" not in text
