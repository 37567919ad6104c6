import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import assert_refused, predictions

import certree
from certree.inspection import solves

FIT = ("fit", "loans.csv", "--target", "default", "--depth", "2", "--out", "m.json")
LIST = ("alternatives", "m.json", "loans.csv", "--resamples", "2")
ORDER = ("--ordered", "grade=low,fair,good")


@pytest.fixture
def loans(run):
    random = np.random.default_rng(0)
    income, is_owner = random.integers(10, 60, 300), random.random(300) < 0.5
    table = pd.DataFrame(
        {
            "id": np.arange(300),
            "income": np.where(random.random(300) < 0.05, 999, income),
            "grade": np.array(["low", "fair", "good"])[
                (income + random.integers(9, size=300)) // 23
            ],
            "owner": np.where(is_owner, "own", "rent"),
            "secret": income,
            "default": np.where(
                (income < 24) & ~is_owner ^ (random.random(300) < 0.05), "yes", "no"
            ),
        }
    )
    table.to_csv("loans.csv", index=False)
    return table


def test_the_first_tree_is_the_model_and_the_others_can_predict(run, loans):
    run(*FIT, *ORDER, "--drop", "secret", "--missing", "999")
    code, out, _ = run(
        *LIST, *ORDER, "--json", "--save-to", "trees", "--out", "page.html", "-n", "3"
    )
    found = json.loads(out)
    assert code == 0
    assert found["trees"][0]["objective"] == certree.load("m.json").result_.objective
    assert [one["columns"] for one in found["trees"][:2]] == [
        ["income", "owner"],
        ["grade", "owner"],
    ]
    assert {one["column"] for one in found["prices"]} == {"income", "owner"}
    assert len(found["stability"]["rows"]) == 300
    first, second = (
        np.array(predictions(run("predict", f"trees/tree-{n}.json", "loans.csv")[1]))
        for n in (1, 2)
    )
    assert first.tolist() == predictions(run("predict", "m.json", "loans.csv")[1])
    assert found["trees"][1]["differs"] == pytest.approx((first != second).mean())
    assert "Side by side" in Path("page.html").read_text(encoding="utf-8")
    assert "that does without income" in run("show", "trees/tree-2.json")[1]
    assert_refused(run(*LIST, *ORDER, "--save-to", "trees"), "already has tree-")


def test_a_regression_is_compared_as_text(run, loans):
    run(
        "fit",
        "loans.csv",
        "--target",
        "secret",
        "--depth",
        "2",
        "--tune",
        "--cv",
        "2",
        "--out",
        "m.json",
    )
    code, out, _ = run(*LIST)
    assert code == 0
    assert "Every tree within 2% of the best needs grade, income" in out


def test_other_rows_get_a_note_and_labels_keep_their_type(run, loans):
    X, y = loans[["income", "owner"]], loans["default"] == "yes"
    certree.OptimalTreeClassifier(2, class_weight={True: 3}).fit(X, y).save("m.json")
    loans.assign(default=y).to_csv("loans.csv", index=False)
    code, _, err = run(*LIST, "--save-to", "trees")
    assert (code, "other rows" in err) == (0, False)
    assert certree.load("trees/tree-2.json").classes_.tolist() == [False, True]
    loans.assign(default=y)[:200].to_csv("loans.csv", index=False)
    assert "was fitted to other rows" in run(*LIST)[2]


def test_ctrl_c_still_prints_and_saves_the_trees_so_far(run, loans, monkeypatch):
    run(*FIT)
    search, calls = solves.find_tree, iter(range(2))

    def interrupted(*arguments, **more):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return search(*arguments, **more)

    monkeypatch.setattr(solves, "find_tree", interrupted)
    code, out, _ = run(*LIST, "--save-to", "trees")
    assert (code, "not proven (interrupted)" in out) == (130, True)
    assert certree.load("trees/tree-1.json").to_text() == certree.load("m.json").to_text()


def test_data_that_does_not_fit_the_model_is_refused(run, loans):
    run(*FIT, *ORDER, "--drop", "secret")
    assert_refused(run(*LIST), "'grade' is text; list its levels with --ordered")
    assert_refused(run(*LIST, *ORDER, "--out", "page.txt"), "must end in .html")
    for changed, cause in [
        (loans.drop(columns="owner"), "'owner'"),
        (loans.drop(columns="default"), "'default'"),
        (loans.assign(income="high"), "'income'"),
        (loans.assign(default=loans["owner"]), "'own'"),
    ]:
        changed.to_csv("loans.csv", index=False)
        assert_refused(run(*LIST, *ORDER), cause)
    run(*FIT, "--learner", "dilemma", "--max-iterations", "0")
    assert_refused(run(*LIST), "need an optimal tree")


@pytest.mark.parametrize("learner", ["optimal", "dilemma"])
@pytest.mark.parametrize(
    ("root", "first_line"),
    [("income <= 33", "income <= 33"), ("grade = fair", "grade = fair"), ("owner", "owner")],
)
def test_a_tree_starts_as_asked(run, loans, learner, root, first_line):
    code, out, _ = run(*FIT, "--root-split", root, "--learner", learner)
    assert code == 0
    assert out.splitlines()[1].startswith(f"|-- {first_line}")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["age"], "'age'"),
        (["income < 3"], "needs COLUMN, 'COLUMN <= VALUE'"),
        (["income <= 3"], "on one side"),
        (["owner <= 3"], "'owner' is text"),
        (["id"], "identifier"),
        (["owner", "--increasing", "income"], "cannot be used with --increasing"),
    ],
)
def test_a_bad_root_is_refused(run, loans, flags, cause):
    assert_refused(run(*FIT, "--root-split", *flags), cause)
