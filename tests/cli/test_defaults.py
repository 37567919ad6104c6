"""The command's own defaults, and how it names them."""

import json

import pytest
from commands import FIT, assert_refused, write

import certree

REGRESSION = "--task regression --drop label --target income"
AUTO = {"complexity_cost": "auto", "min_samples_leaf": "auto"}
PLAIN = {"complexity_cost": 0, "min_samples_leaf": 1}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", AUTO | {"loss": "brier", "smoothing": 5, "category_splits": "grouped"}),
        ("--learner dilemma", AUTO | {"loss": "brier", "smoothing": 5}),
        ("--learner dilemma --loss misclassification", {"loss": "misclassification"}),
        ("--depth none", AUTO | {"max_depth": None}),
        ("--cost-matrix 0,1;5,0", AUTO | {"loss": "misclassification", "smoothing": 5}),
        ("--cost-matrix 0,1;5,0 --loss brier", {"loss": "brier"}),
        ("--depth 1 --method reduced_space", PLAIN | {"loss": "misclassification"}),
        ("--tune --cv 2", {"loss": "brier", "min_samples_leaf": "auto", "smoothing": 5}),
        ("--complexity-cost 0 --min-samples-leaf 1.0 --smoothing 0", PLAIN | {"smoothing": 0}),
        ("--positive-class OK", {"pos_label": "ok"}),
        (REGRESSION, AUTO),
        (f"{REGRESSION} --learner dilemma", AUTO),
        (f"{REGRESSION} --learner greedy", {"min_samples_leaf": 1}),
        (f"{REGRESSION} --learner greedy --min-samples-leaf auto", {"min_samples_leaf": "auto"}),
    ],
)
def test_the_defaults_follow_the_flags(run, flags, expected):
    target = () if "--target" in flags else ("--target", "label")
    assert run("fit", "data.csv", *target, *flags.split(), "--out", "model.json")[0] == 0
    assert certree.load("model.json").get_params().items() >= expected.items()


def test_the_report_and_the_json_name_the_settings(run):
    write("x,label\n" + "".join(f"{x},{int(x < 16)}\n" for x in range(64)))
    flags = "--positive-class", "0", "--test-size", "4", "--out", "model.json"
    report, penalty = run(*FIT, *flags)[1], certree.load("model.json").complexity_cost_
    assert f"(Brier score + {penalty:.4g} per split)\nsingle leaf  0.1875 (" in report
    assert (
        f"settings     --loss brier --complexity-cost auto ({penalty:.4g}) --min-samples-leaf auto "
        "(5) --smoothing 5 --category-splits grouped\npositive     0 ("
    ) in report
    assert report.startswith(run("show", "model.json")[1])
    summary = json.loads(run(*FIT, *flags, "--json")[1])
    assert summary["single_leaf_loss"] == 0.1875
    assert summary["settings"] == {
        "loss": "brier",
        "complexity_cost": penalty,
        "min_samples_leaf": 5,
        "smoothing": 5,
        "positive_class": 0,
        "category_splits": "grouped",
    }


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--complexity-cost some", "--complexity-cost needs a number or auto; got 'some'"),
        ("--min-samples-leaf some", "--min-samples-leaf needs a number or auto; got 'some'"),
        ("--smoothing -1", "smoothing must be"),
        ("--positive-class late", "--positive-class has 'late', but the classes are"),
        ("--positive-class ok --task regression", "--positive-class does not apply"),
        ("--smoothing 2 --learner greedy", "--smoothing does not apply"),
        ("--tune --complexity-cost auto", "--tune picks the penalty"),
        ("--method mip --loss brier", 'does not support loss="brier"'),
        ("--method mip --min-samples-leaf auto", "does not support min_samples_leaf"),
    ],
)
def test_a_bad_value_or_pairing_is_refused(run, flags, cause):
    assert_refused(run(*FIT, *flags.split()), cause)


def test_a_positive_class_needs_two_classes(run):
    write("x,label\n1,a\n2,b\n3,c\n")
    assert_refused(run(*FIT, "--positive-class", "a"), "--positive-class needs two classes")


def test_a_note_says_why_every_leaf_predicts_one_class(run):
    labels = ["good"] * 100 + ["bad", "good", "good"] * 30
    write("x,label\n" + "".join(f"{row >= 100},{label}\n" for row, label in enumerate(labels)))
    assert "every leaf predicts 'good', so only their rates differ" in run(*FIT)[2]
    _, report, notes = run(*FIT, "--loss", "brier", "--cost-matrix", "0,5;1,0")
    assert ("x is true -> bad" in report, "every leaf" in notes) == (True, False)
