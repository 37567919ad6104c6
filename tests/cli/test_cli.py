"""The command, from arguments to output and exit code."""

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from class_problems import noise
from commands import CLEAN, FIT, assert_refused, predictions, write

import certree

TREE = """all  (6 rows)
|-- âge <= 21 -> refusé  (2 rows, 0 wrong, 100% are refusé)
`-- âge > 21 -> ok  (4 rows, 0 wrong, 0% are refusé)
"""
PLAIN = "--loss", "misclassification", "--complexity-cost", "0", "--min-samples-leaf", "1"
TASK = "certree: task: 'label' is taken as 2 classes; --task can say otherwise\n"


def test_fit_show_and_predict(run):
    code, report, err = run(*FIT, "--depth", "2", "--out", "model.json")
    assert (code, err) == (0, "certree: numbers: âge, income\n" + TASK)
    assert report.startswith(TREE + "\nstatus       optimal")
    assert run("show", "model.json") == (0, report, "")

    write("id,income,âge\nA,5,70\nB,5,21\nC,5,21.1\n", "new.csv")
    code, out, _ = run("predict", "model.json", "new.csv")
    assert (code, out) == (0, 'prediction\n"ok"\n"refusé"\n"ok"\n')
    assert run("predict", "model.json", "new.csv", "--out", "out.csv") == (0, "", "")
    assert Path("out.csv").read_text(encoding="utf-8") == out


def test_json_and_flags(run):
    flags = "--max-depth 1 --complexity-cost 0.05 --max-gap 0.01 --time-limit inf --n-jobs 2"
    flags += " --loss misclassification --min-samples-leaf 1 --smoothing 0"
    code, out, _ = run(*FIT, *flags.split(), "--drop", "âge", "--json", "--out", "model.json")
    summary = json.loads(out)
    assert summary.pop("seconds") > 0
    assert summary.pop("single_leaf_loss") == 2 / 6
    assert summary.pop("settings") == {
        "loss": "misclassification",
        "complexity_cost": 0.05,
        "min_samples_leaf": 1,
        "smoothing": 0,
        "positive_class": "refusé",
        "category_splits": "grouped",
    }
    assert (code, summary) == (
        0,
        {"objective": 2 / 6, "lower_bound": 2 / 6, "gap": 0, "status": "optimal", "rows": 6},
    )
    model = certree.load("model.json")
    assert model.feature_names_in_.tolist() == ["income"]
    assert model.get_params() == {
        "max_depth": 1,
        "cache_size": 1000,
        "loss": "misclassification",
        "complexity_cost": 0.05,
        "max_gap": 0.01,
        "method": "interval",
        "method_options": None,
        "scheduler": None,
        "time_limit": None,
        "n_jobs": 2,
        "verbose": False,
        "max_leaf_nodes": None,
        "min_samples_leaf": 1,
        "class_weight": None,
        "cost_matrix": None,
        "smoothing": 0,
        "pos_label": None,
        "monotonic_cst": None,
        "missing_as": None,
        "requirements": None,
        "requirement_confidence": None,
        "maximize": None,
        "root_split": None,
        "excluded_features": None,
        "categorical_features": "from_dtype",
        "category_splits": "grouped",
    }


def test_the_reading_flags_reach_both_commands(run):
    write("1,100:a:x\n1,300:b:x\n")
    flags = ["--no-header", "--separator", ":", "--decimal", ",", "--date-order", "dmy"]
    fit = ("fit", "data.csv", "--target", "2", "--drop", "3", *flags)
    assert "column1 <= 1.2 " in run(*fit, "--out", "model.json")[1]
    assert_refused(run(*fit, "--sheet", "Loans"), "not a workbook")

    write("1,300:\n:\n1,100:\n")
    predict = ("predict", "model.json", "data.csv", *flags)
    assert predictions(run(*predict, "--blank-rows", "skip")[1]) == ["b", "a"]
    assert_refused(run(*predict, "--sheet", "Loans"), "not a workbook")


def test_bad_data_gives_one_line_and_good_data_its_notes(run):
    write(CLEAN.replace("900", "much"))
    assert_refused(run(*FIT), "row 5, column 'income': 'much' is not a number")
    write("Loans\n" + CLEAN)
    skipped = "certree: skipped 1 title row, starting with 'Loans'\n"
    assert run(*FIT, "--out", "model.json")[2].endswith(skipped + TASK)
    assert run("predict", "model.json", "data.csv")[2] == skipped


def test_numbers_keep_every_digit(run):
    write("x,label\n0.1,a\n0.10000000000000002,b\n")
    assert json.loads(run(*FIT, *PLAIN, "--json")[1])["objective"] == 0


@pytest.mark.parametrize(
    ("given", "written"),
    [
        (["-1", "1", "2000000"], ["-1", "1", "2000000"]),
        (["1", "1.0", "2.0"], ["1", "1", "2"]),
        (["007", "7", "+7"], ["007", "7", "+7"]),
        (["TRUE", "FALSE", "None"], ["TRUE", "FALSE", "None"]),
        (["=1+1", "@sum", "-2+3"], ["'=1+1", "'@sum", "'-2+3"]),
    ],
)
def test_labels_are_written_as_given_but_never_as_formulas(run, given, written):
    write("x,label\n" + "".join(f"{x},{label}\n" for x, label in enumerate(given * 9)))
    assert run(*FIT, *PLAIN, "--depth", "30", "--out", "model.json")[0] == 0
    assert predictions(run("predict", "model.json", "data.csv")[1]) == written * 9


def test_predict_finds_columns_in_any_case_and_loses_no_row_to_an_open_quote(run):
    run(*FIT, "--out", "model.json")
    write('INCOME,ÂGE,note\n5,70,"two\nlines"\n5,20,\n')
    assert predictions(run("predict", "model.json", "data.csv")[1]) == ["ok", "refusé"]
    write('income,âge,note\n5,70,"open\n5,20,\n')
    assert_refused(run("predict", "model.json", "data.csv"), "never closed")


def test_a_mixed_table_from_fit_to_predict(run):
    write(
        "city,since,member,code,label\n"
        "Oslo,2020-01-01,true,1,a\nOslo,2024-01-01,true,1,b\nRome,2020-01-01,true,1,c\n"
        ",2020-01-01,true,1,d\nOslo,2020-01-01,false,1,e\nOslo,2020-01-01,true,07,f\n"
    )
    flags = "--depth", "5", "--categorical-features", "code", "--out", "model.json"
    report = run(*FIT, *PLAIN, *flags)[1]
    for rule in ("since < 2022-01-01", "member is false", "code = 07", "is missing"):
        assert rule in report
    assert predictions(run("predict", "model.json", "data.csv")[1]) == list("abcdef")


@pytest.mark.parametrize("has_names", [True, False])
@pytest.mark.parametrize(
    "values",
    [
        pd.Categorical([10, 20, None]),
        pd.Categorical([0.5, 20, None], ordered=True),
        pd.Categorical([True, False, None]),
        pd.Categorical(["NA", "007", None]),
        pd.array([True, False, None]),
        pd.to_datetime(["2024-01-01", "2024-03-01", None]),
        pd.to_datetime(["2024-01-01 10:00", "2024-01-01 11:00", None]).tz_localize("Asia/Tokyo"),
    ],
    ids=lambda values: str(values[0]),
)
def test_predict_reads_the_types_of_a_model_fitted_in_python(run, values, has_names):
    frame = pd.DataFrame({"x": values, "other": 1})
    frame.to_csv("data.csv", index=False)
    X = frame if has_names else frame.set_axis([0, 1], axis="columns")
    certree.OptimalTreeClassifier().fit(X, list("abc")).save("model.json")
    assert predictions(run("predict", "model.json", "data.csv")[1]) == list("abc")


def test_a_model_without_names_takes_columns_in_order(run):
    certree.OptimalTreeClassifier().fit([[0, 1], [0, 2]], [5, 6]).save("model.json")
    write("a,b\n0,2\n0,1\n")
    assert run("predict", "model.json", "data.csv")[1] == "prediction\n6\n5\n"
    for content in ("0,2\n0,1\n", CLEAN):
        write(content)
        assert_refused(run("predict", "model.json", "data.csv"), "a header of exactly 2 names")
    write("0,2\n0,1\n")
    assert run("predict", "model.json", "data.csv", "--no-header")[1] == "prediction\n6\n5\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("fit", "data.csv"), "--target"),
        (("fit", "absent.csv", "--target", "label"), "absent.csv: No such file"),
        ((*FIT, "--depth", "deep"), "--depth"),
        ((*FIT, "--depth", "0"), "max_depth must be"),
        ((*FIT, "--time-limit", "nan"), "time_limit must be"),
        ((*FIT, "--colour"), "--colour"),
        ((*FIT, "--target", "income", "--task", "classification"), "one target"),
        ((*FIT, "--drop", "height"), "no column named 'height'"),
        ((*FIT, "--separator", "::"), "one character"),
        ((*FIT, "--out", "absent/model.json"), "does not exist"),
        ((*FIT, "--out", "."), "is a folder"),
        ((*FIT, "--out", "data.csv"), "would overwrite an input"),
        (("show", "data.csv"), "not a certree model"),
        (("predict", "absent.json", "data.csv"), "absent.json: No such file"),
    ],
)
def test_bad_arguments_give_one_line_and_lose_nothing(run, arguments, cause):
    assert_refused(run(*arguments), cause)
    assert Path("data.csv").read_text(encoding="utf-8") == CLEAN


def test_help_and_version(run):
    assert run("--version") == (0, f"certree {certree.__version__}\n", "")
    code, out, _ = run()
    assert code == 0
    assert all(command in out for command in ("fit", "predict", "show"))


@pytest.mark.usefixtures("ctrl_c")
def test_a_terminal_shows_progress_and_ctrl_c_saves_the_best_tree(tmp_path):
    X, y = noise(3000, 10)
    frame = pd.DataFrame(X).add_prefix("x")
    frame.assign(label=y).to_csv(tmp_path / "data.csv", index=False)
    screen, terminal = pty.openpty()
    flags = *PLAIN, "--depth", "6", "--json", "--out", "model.json"
    with subprocess.Popen(
        [sys.executable, "-m", "certree", *FIT, *flags],
        cwd=tmp_path,
        env=os.environ | {"TERM": "xterm"},
        stdout=subprocess.PIPE,
        stderr=terminal,
    ) as process:
        shown = b""
        while shown.count(b"gap") < 2:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        summary = json.load(process.stdout)
    os.close(screen)
    os.close(terminal)

    types, progress = shown.split(b"\n", 1)
    assert types.startswith(b"certree: numbers: x0, x1")
    assert b"best 0." in progress
    assert b"\n" not in progress
    assert (process.returncode, summary["status"]) == (130, "interrupted")
    model = certree.load(tmp_path / "model.json")
    assert np.mean(model.predict(frame) != y) == summary["objective"]
