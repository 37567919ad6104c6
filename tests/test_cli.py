"""The command, from arguments to output and exit code."""

import csv
import gzip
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
from problems import noise

import certree
from certree.cli.main import main

CLEAN = """âge,income,label
20,1000.5,refusé
21,1200.5,refusé
22,3000.25,ok
60,900,ok
61,1100.5,ok
62,2800,ok
"""
TREE = """all  (6 rows)
|-- âge <= 21.5 -> refusé  (2 rows, 0 wrong)
`-- âge > 21.5 -> ok  (4 rows, 0 wrong)
"""
FIT = ("fit", "data.csv", "--target", "label")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write(CLEAN)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["certree", *arguments])
        return main(), *capsys.readouterr()

    return run


def write(content, name="data.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def predictions(text):
    return [label for (label,) in csv.reader(text.splitlines())][1:]


def assert_refused(outcome, cause):
    code, out, err = outcome
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_fit_show_and_predict(run):
    code, report, err = run(*FIT, "--depth", "2", "--out", "model.json")
    assert (code, err) == (0, "")
    assert report.startswith(TREE + "\nstatus       optimal")
    assert run("show", "model.json") == (0, report, "")

    write("id,income,âge\nA,5,70\nB,5,21.5\nC,5,21.6\n", "new.csv")
    code, out, _ = run("predict", "model.json", "new.csv")
    assert (code, out) == (0, 'prediction\n"ok"\n"refusé"\n"ok"\n')
    assert run("predict", "model.json", "new.csv", "--out", "out.csv") == (0, "", "")
    assert Path("out.csv").read_text(encoding="utf-8") == out


def test_an_accent_stored_in_two_ways_is_one_label(run):
    write(CLEAN.replace("refusé", "refuse\N{COMBINING ACUTE ACCENT}", 1))
    code, report, err = run(*FIT)
    assert (code, err) == (0, "")
    assert report.startswith(TREE)


@pytest.mark.parametrize("slip", ["OK", "ok.", "o k", "\uff4f\uff4b"])
def test_labels_that_look_alike_stay_apart_with_a_note(run, slip):
    write(CLEAN.replace("2800,ok", f"2800,{slip}"))
    code, _, err = run(*FIT, "--out", "model.json")
    assert code == 0
    assert f"the labels 'ok' and {slip!r} look alike" in err
    assert set(certree.load("model.json").classes_) == {"refusé", "ok", slip}


def test_json_and_flags(run):
    flags = "--max-depth 1 --complexity-cost 0.05 --max-gap 0.01 --time-limit inf --n-jobs 2"
    code, out, _ = run(*FIT, *flags.split(), "--drop", "âge", "--json", "--out", "model.json")
    summary = json.loads(out)
    assert summary.pop("seconds") > 0
    assert (code, summary) == (
        0,
        {"objective": 2 / 6, "lower_bound": 2 / 6, "gap": 0, "status": "optimal", "rows": 6},
    )
    model = certree.load("model.json")
    assert model.feature_names_in_.tolist() == ["income"]
    assert model.get_params() == {
        "max_depth": 1,
        "complexity_cost": 0.05,
        "max_gap": 0.01,
        "time_limit": None,
        "n_jobs": 2,
        "verbose": False,
    }


SEMICOLONS = CLEAN.replace(",", ";")


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN.encode("utf-8-sig"), id="byte-order mark"),
        pytest.param(CLEAN.encode("cp1252"), id="Windows"),
        pytest.param(CLEAN.replace(",", "\t").encode("utf-16"), id="UTF-16 and tabs"),
        pytest.param(CLEAN.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(CLEAN.replace("\n", "\r"), id="CR"),
        pytest.param(CLEAN.replace("label", "LABEL"), id="capitals"),
        pytest.param(SEMICOLONS, id="semicolons"),
        pytest.param(SEMICOLONS.replace(".", ","), id="decimal commas"),
        pytest.param(SEMICOLONS.replace(".", ",").replace("1000", "1.000"), id="grouped by points"),
        pytest.param(CLEAN.replace("1000.5", '"1,000.5"'), id="grouped by commas"),
        pytest.param(CLEAN.replace(",", " , "), id="spaces"),
        pytest.param(CLEAN.replace("\n", ",,\n"), id="empty columns"),
        pytest.param("\n" + CLEAN.replace("ok\n", "ok\n\n,,\n"), id="blank rows"),
        pytest.param("Loans by label\nSpring, all branches\n\n" + CLEAN, id="title rows"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(run, content):
    expected = run(*FIT, "--drop", "âge", "--out", "model.json")[1].split("seconds")[0]
    expected_predictions = run("predict", "model.json", "data.csv")
    write(content)
    assert run(*FIT)[1].startswith(TREE)
    assert run(*FIT, "--drop", "âge")[1].startswith(expected)
    assert run("predict", "model.json", "data.csv") == expected_predictions


def test_gzip(run):
    write(gzip.compress(CLEAN.encode()), "data.csv.gz")
    assert run("fit", "data.csv.gz", "--target", "label")[1].startswith(TREE)
    write(gzip.compress(CLEAN.encode())[:40], "data.csv.gz")
    assert_refused(run("fit", "data.csv.gz", "--target", "label"), "not a whole gzip file")


def test_an_ambiguous_decimal_mark_is_settled_by_a_flag(run):
    write("x;label\n1,100;a\n1,300;b\n")
    assert_refused(run(*FIT), "row 2, column 'x': '1,100' could be 1100 or 1.1")
    assert "x <= 1.2 " in run(*FIT, "--decimal", ",")[1]
    assert "x <= 1200 " in run(*FIT, "--decimal", ".")[1]


def test_other_separators_take_a_flag(run):
    write(CLEAN.replace(",", ":"))
    assert_refused(run(*FIT), "no column named 'label'")
    assert run(*FIT, "--separator", ":")[1].startswith(TREE)


def test_numbers_keep_every_digit(run):
    write("x,label\n0.1,a\n0.10000000000000002,b\n")
    assert json.loads(run(*FIT, "--json")[1])["objective"] == 0


def test_a_frames_unnamed_index_is_left_out(run):
    pd.read_csv("data.csv").to_csv("data.csv")
    _, out, err = run(*FIT)
    assert out.startswith(TREE)
    assert "column 1 has no name" in err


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
    assert run(*FIT, "--depth", "30", "--out", "model.json")[0] == 0
    assert predictions(run("predict", "model.json", "data.csv")[1]) == written * 9


def test_predict_finds_columns_in_any_case_and_loses_no_row_to_an_open_quote(run):
    run(*FIT, "--out", "model.json")
    write('INCOME,ÂGE,note\n5,70,"two\nlines"\n5,20,\n')
    assert predictions(run("predict", "model.json", "data.csv")[1]) == ["ok", "refusé"]
    write('income,âge,note\n5,70,"open\n5,20,\n')
    assert_refused(run("predict", "model.json", "data.csv"), "never closed")


def test_a_model_without_names_takes_columns_in_order(run):
    certree.OptimalTreeClassifier().fit([[0, 1], [0, 2]], [5, 6]).save("model.json")
    write("a,b\n0,2\n0,1\n")
    assert run("predict", "model.json", "data.csv")[1] == "prediction\n6\n5\n"
    for content in ("0,2\n0,1\n", CLEAN):
        write(content)
        assert_refused(run("predict", "model.json", "data.csv"), "a header of exactly 2 names")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("x,label\n", "no rows below its header"),
        ("label\na\n", "no column to predict 'label' from"),
        ("x,Labels\n1,a\n", "no column named 'label'; did you mean 'Labels'?"),
        ("x,Label,LABEL\n1,a,b\n", "2 columns named 'label'"),
        ("x,x,label\n1,2,a\n", "2 columns named 'x'"),
        ("x,label\n1,a\n\ninf,b\n", "row 4, column 'x': 'inf' is infinity"),
        ("x,label\n1,a\n1e999,b\n", "'1e999' is infinity"),
        ("x,label\n1,a\n,b\n", "row 3, column 'x': the value is missing"),
        ("x,label\n1,a\nNaN,b\n", "row 3, column 'x': the value is missing"),
        ("x,label\n1,a\nten,b\n", "'ten' is not a number"),
        ("x,label\n1,a\n1_0,b\n", "'1_0' is not a number"),
        ("x;label\n1.5;a\n2,5;b\n", "decimal mark"),
        ("x,label\n1,a\n2,\n", "row 3, column 'label': '' is a missing label"),
        ("x,label\n1,0.5\n2,0.7\n", "the target must hold classes"),
        ("x,label\n1,a\n2,5,b\n", "row 3 has 3 cells"),
        ("x,label\n1,a\n2\n", "row 3 has 1 cell,"),
        ('x,label\n1,"a\n2,b\n3,c\n', "row 2: a quote is opened and never closed"),
        (b"PK\x03\x04\x00\x00\x81\x8d\xff", "not a text file"),
    ],
)
def test_bad_data_gives_one_line_that_names_the_cause(run, content, cause):
    write(content)
    assert_refused(run(*FIT), cause)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("fit", "data.csv"), "--target"),
        (("fit", "absent.csv", "--target", "label"), "absent.csv: No such file"),
        ((*FIT, "--depth", "deep"), "--depth"),
        ((*FIT, "--depth", "0"), "max_depth must be"),
        ((*FIT, "--time-limit", "nan"), "time_limit must be"),
        ((*FIT, "--colour"), "--colour"),
        ((*FIT, "--target", "income"), "one target"),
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


def test_a_terminal_shows_progress_and_ctrl_c_saves_the_best_tree(tmp_path):
    X, y = noise(3000, 10)
    frame = pd.DataFrame(X).add_prefix("x")
    frame.assign(label=y).to_csv(tmp_path / "data.csv", index=False)
    screen, terminal = pty.openpty()
    # A test run in the background would hand the signal on as ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(
        [sys.executable, "-m", "certree", *FIT, "--depth", "6", "--json", "--out", "model.json"],
        cwd=tmp_path,
        env=os.environ | {"TERM": "xterm"},
        stdout=subprocess.PIPE,
        stderr=terminal,
    ) as process:
        signal.signal(signal.SIGINT, handler)
        shown = b""
        while shown.count(b"gap") < 2:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        summary = json.load(process.stdout)
    os.close(screen)
    os.close(terminal)

    assert b"best 0." in shown
    assert b"\n" not in shown
    assert (process.returncode, summary["status"]) == (130, "interrupted")
    model = certree.load(tmp_path / "model.json")
    assert np.mean(model.predict(frame) != y) == summary["objective"]
