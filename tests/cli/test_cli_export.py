"""`certree export`."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from commands import FIT, assert_refused
from matplotlib import pyplot
from round_trips import run_onnx

import certree

SUFFIXES = {"sql": "sql", "python": "py", "dot": "dot", "svg": "svg", "html": "HTML"}


@pytest.fixture
def model(run):
    run(*FIT, "--out", "model.json")
    return certree.load("model.json")


@pytest.mark.parametrize("name", SUFFIXES)
def test_a_text_format_goes_to_the_screen_or_a_file(run, model, name):
    expected = getattr(model, f"to_{name}")().rstrip() + "\n"
    assert run("export", "model.json", "--format", name) == (0, expected, "")
    assert run("export", "model.json", "--out", f"tree.{SUFFIXES[name]}") == (0, "", "")
    assert Path(f"tree.{SUFFIXES[name]}").read_text(encoding="utf-8") == expected


def test_onnx(run, model, monkeypatch):
    assert run("export", "model.json", "--format", "onnx", "--out", "tree.bin") == (0, "", "")
    data = pd.read_csv("data.csv")
    assert run_onnx("tree.bin", data.iloc[:, :2])[0].tolist() == data["label"].tolist()
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert_refused(run("export", "model.json", "--format", "onnx"), "give --out")


def test_sql_takes_an_output_and_a_dialect(run, model):
    flags = "--format", "sql", "--output", "proba", "--dialect", "postgresql"
    assert run("export", "model.json", *flags) == (
        0,
        model.to_sql("proba", "postgresql") + "\n",
        "",
    )


def test_images(run, model, monkeypatch):
    for flags in (["--out", "a.png"], ["--out", "a.pdf"], ["--format", "pdf", "--out", "b"]):
        assert run("export", "model.json", *flags) == (0, "", "")
    pixels = pyplot.imread("a.png")
    assert pixels.shape[1] > 500
    assert pixels[..., :3].std() > 0.05
    assert Path("a.pdf").read_bytes().startswith(b"%PDF-")
    assert Path("a.pdf").read_bytes() == Path("b").read_bytes()
    assert not pyplot.get_fignums()
    monkeypatch.setattr("certree.cli.export._MOST_PIXELS", 1000)
    assert_refused(run("export", "model.json", "--out", "a.png"), "too large for a PNG")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert_refused(run("export", "model.json", "--format", "png"), "give --out")


def test_the_page_names_the_target_and_takes_a_title_and_a_depth(run, model):
    assert (
        "<h1>Classification tree for label</h1>"
        in run("export", "model.json", "--format", "html")[1]
    )
    run("fit", "data.csv", "--target", "income", "--out", "model.json")
    _, page, _ = run("export", "model.json", "--format", "html", "--title", "A&B", "--depth", "1")
    assert "<h1>A&amp;B</h1>" in page
    assert "not drawn" in page


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "give --format"),
        (["--out", "tree.gif"], "give --format"),
        (["--format", "gif"], "'gif' is not one of"),
        (["--format", "svg", "--dialect", "mysql"], "--dialect applies only to --format sql"),
        (["--out", "tree.png", "--output", "leaf"], "--output applies only to --format sql"),
        (["--format", "sql", "--out", "tree.svg"], "named as svg"),
        (["--format", "sql", "--depth", "2"], "--depth applies only"),
        (["--format", "svg", "--depth", "0"], "--depth"),
        (["--format", "sql", "--out", "model.json"], "would overwrite"),
        (["--out", "nowhere/tree.sql"], "does not exist"),
    ],
)
def test_bad_flags(run, model, flags, cause):
    assert_refused(run("export", "model.json", *flags), cause)


def test_a_refusal_leaves_the_file_as_it_was(run):
    forest = "--target", "income", "--learner", "forest", "--n-estimators", "2"
    rule = " or ".join(f"income == {amount}" for amount in range(20))
    run("fit", "data.csv", *forest, "--rule", rule, "--out", "forest.json")
    for name, cause in (
        ("old.py", "income == 0 or"),
        ("old.sql", "a forest has python"),
        ("old.png", "a forest has python"),
    ):
        Path(name).write_text("old")
        assert_refused(run("export", "forest.json", "--out", name), cause)
        assert Path(name).read_text() == "old"
    assert run("export", "forest.json", "--out", "forest.html") == (0, "", "")


def test_help_loads_no_large_library():
    command = [sys.executable, "-X", "importtime", "-m", "certree", "export", "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--format" in ran.stdout
    assert not any(name in ran.stderr for name in ("numpy", "sklearn", "pandas", "matplotlib"))
