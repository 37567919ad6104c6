"""`--exposure`, and rules that name columns, from the command."""

import json
from pathlib import Path

import pytest
from commands import assert_refused, write

WARDS = "Beds,ward no,day,night\n" + "".join(
    f"{beds},{beds + 1},{beds * share},{beds * (1 - share)}\n"
    for beds, share in zip(range(10, 50), [0.75] * 20 + [0.5] * 20, strict=True)
)
FIT = "fit", "data.csv", "--target", "day", "--target", "night", "--out", "model.json"
SHARES = "--rule", "day + night == Beds", "--rule", "all >= 0", "--exposure", "beds"


@pytest.fixture(autouse=True)
def _wards(run):
    write(WARDS)


def test_shares_are_proven_and_predicted_for_each_row(run):
    code, out, _ = run(*FIT, *SHARES, "--test-size", "0.25")
    assert code == 0
    assert "optimal (no tree of depth 3 or less that predicts per unit of Beds" in out
    assert "day=0.75, night=0.25 per Beds" in out
    write("Beds\n8\n12\n1000\n", "new.csv")
    assert run("predict", "model.json", "new.csv")[1] == '"day","night"\n6,2\n9,3\n500,500\n'
    assert run("predict", "model.json", "new.csv", "--leaf")[1].splitlines()[1:3] == [
        "6,2,1",
        "9,3,1",
    ]
    run(*FIT, *SHARES)
    assert json.loads(run("evaluate", "model.json", "data.csv", "--json")[1])["metrics"]["r2"] == 1
    assert run("alternatives", "model.json", "data.csv", "--resamples", "1")[0] == 0


def test_a_report_says_what_its_figures_are_about(run):
    summary = json.loads(run(*FIT, *SHARES, "--rule", "integer(all)", "--json")[1])
    assert (summary["status"], summary["uncounted_rules"]) == ("row_rules", ["integer(all)"])
    assert summary["leaf_lower_bound"] == summary["leaf_objective"] < summary["objective"]
    report = run("show", "model.json")[1]
    assert "row_rules (not proven optimal" in report
    assert "could not count how each row's prediction is moved to obey [integer(all)]" in report


@pytest.mark.parametrize("learner", ["greedy", "forest"])
def test_a_named_column_is_no_identifier_and_is_read_though_no_split_uses_it(run, learner):
    assert (
        run(*FIT, "--rule", "day <= `ward no`", "--learner", learner, "--max-leaf-nodes", "1")[0]
        == 0
    )
    write("ward no\n2\n", "new.csv")
    assert run("predict", "model.json", "new.csv")[1].splitlines()[1].startswith("2,")


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("", "row 5: 'Beds' is missing, but the rule 'day + night == Beds' needs a number"),
        ("inf", "row 5, column 'Beds': 'inf' is infinity, but must be finite. The rule 'day + n"),
        ("0", "row 5: 'Beds' is 0, but an exposure must be a positive number"),
        ("2.5", "row 5: no prediction can obey the rules 'day + night == Beds' and 'integer(all)'"),
    ],
)
def test_a_row_without_a_prediction_is_named_and_nothing_is_written(run, cell, cause, monkeypatch):
    flags = *SHARES, "--rule", "integer(all)"
    write(WARDS.replace("\n13,", f"\n{cell},"), "bad.csv")
    for more in ([], ["--test-size", "0.9"], ["--tune"]):
        assert_refused(run("fit", "bad.csv", *FIT[2:], *flags, *more), cause)
        assert not Path("model.json").exists()
    run(*FIT, *flags)
    monkeypatch.setattr("certree.cli.predict._MOST_ROWS", 2)
    assert_refused(run("predict", "model.json", "bad.csv"), cause)
    assert_refused(run("predict", "model.json", "bad.csv", "--out", "out.csv"), cause)
    assert_refused(run("evaluate", "model.json", "bad.csv"), cause)
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (
            ["--exposure", "Beds", "--drop", "Beds"],
            "--exposure needs a feature, but 'Beds' is dropped",
        ),
        (
            ["--rule", "day <= Beds", "--sample-weight", "Beds"],
            "--rule needs a feature, but 'Beds' is",
        ),
        (["--rule", "day <= bed"], "did you mean Beds?"),
    ],
)
def test_a_column_that_is_no_feature_is_refused(run, flags, cause):
    assert_refused(run(*FIT, "--use", "ward no", *flags), cause)


def test_a_rule_finds_its_column_in_any_case_and_its_own_words_name_none(run):
    write(WARDS.replace("Beds,ward no", "BEDS,sum"))
    assert run(*FIT, "--rule", "sum(all) == beds", "--exposure", "Beds", "--drop", "sum")[0] == 0
    assert run("predict", "model.json", "data.csv")[1].splitlines()[1] == "7.5,2.5"
