import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import assert_refused, predictions

import certree

FIT = ("fit", "loans.csv", "--target", "default", "--depth", "2")


@pytest.fixture
def loans(run):
    random = np.random.default_rng(0)
    sex, town = random.choice(["f", "m"], 400), random.choice(["north", "south"], 400)
    income = random.integers(10, 60, 400) + 10 * (sex == "m")
    is_bad = random.random(400) < 0.7 - income / 100 + 0.6 * (income > 62)
    table = pd.DataFrame({"Net income": income, "town": town, "sex": sex})
    table = table.assign(default=np.where(is_bad, "yes", "no"))
    table.to_csv("loans.csv", index=False)
    return table


def test_requirements_hold_and_the_groups_are_no_feature(run, loans):
    asked = "--require", "recall >= 0.8", "--require", "gap(positive_rate) <= 5%"
    code, out, _ = run(*FIT, *asked, "--sensitive", "sex", "--json", "--out", "m.json")
    summary = json.loads(out)
    assert (code, summary["status"]) == (0, "optimal")
    assert summary["price"] == pytest.approx(summary["objective"] - summary["free_objective"])
    loans[["Net income", "town"]].to_csv("new.csv", index=False)
    flagged = pd.Series(predictions(run("predict", "m.json", "new.csv")[1])) == "yes"
    recall, gap = (
        flagged[loans["default"] == "yes"].mean(),
        np.ptp(flagged.groupby(loans["sex"]).mean()),
    )
    assert list(summary["requirement_values"].values()) == pytest.approx([recall, gap])
    assert recall >= 0.8
    assert gap <= 0.05
    scored = json.loads(run("evaluate", "m.json", "loans.csv", "--sensitive", "sex", "--json")[1])
    assert scored["requirement_values"] == pytest.approx(summary["requirement_values"])


def test_the_report_and_the_page_have_held_out_values_and_the_price(run, loans):
    _, report, _ = run(*FIT, "--require", "recall >= 0.9", "--test-size", "0.3", "--out", "m.json")
    model = certree.load("m.json")
    run("export", "m.json", "--out", "page.html")
    for text in report, run("show", "m.json")[1], Path("page.html").read_text(encoding="utf-8"):
        assert "The price of the requirement" in text
        for figures in model.result_, model.evaluation_:
            assert f"{figures.requirement_values['recall >= 0.9']:.4f}" in text


def test_a_maximized_measure_is_the_objective(run, loans):
    summary = json.loads(
        run(*FIT, "--maximize", "f1", "--complexity-cost", "0", "--json", "--out", "m.json")[1]
    )
    scored = json.loads(run("evaluate", "m.json", "loans.csv", "--json")[1])
    assert summary["objective"] == pytest.approx(1 - scored["metrics"]["f1"])


@pytest.mark.parametrize("learner", ["optimal", "dilemma"])
def test_a_direction_holds_and_withholding_a_value_does_not_pay(run, loans, learner):
    asked = "--decreasing", "Net income", "--missing-as", "Net income=lowest", "--drop", "sex"
    code, report, _ = run(*FIT, *asked, "--learner", learner, "--out", "m.json")
    assert code == 0
    assert "never rises as Net income rises" in report
    incomes = pd.DataFrame({"Net income": [np.nan, *range(100)], "town": "north"})
    risks = certree.load("m.json").predict_proba(incomes)[:, 1]
    assert (np.diff(risks) <= 0).all()
    assert risks[0] > risks[-1]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--require", "recall"], "'recall' must have the form"),
        (["--require", "gap(recall) <= 0.1"], "give --sensitive COLUMN"),
        (["--require", "recall >= 1", "--require", "precision >= 1"], "'precision >= 1'"),
        (["--require", "recall >= 1", "--tune"], "cannot be used with --tune"),
        (["--maximize", "f1", "--loss", "brier"], "cannot be used with --loss brier"),
        (["--requirement-confidence", "0.9"], "needs a --require"),
        (["--increasing", "age"], "'age'"),
        (["--increasing", "town"], "'town' is text; list its levels with --ordered"),
        (["--increasing", "default"], "'default' is the target"),
        (["--increasing", "town", "--decreasing", "town"], "both --increasing and --decreasing"),
        (["--missing-as", "town"], "needs COLUMN=lowest or COLUMN=highest"),
        (["--sensitive", "sex", "--use", "sex"], "'sex' is both sensitive and a feature"),
    ],
)
def test_bad_flags_are_refused_and_write_nothing(run, loans, flags, cause):
    assert_refused(run(*FIT, *flags, "--out", "m.json"), cause)
    assert not Path("m.json").exists()
