"""The examples run, and their predictions obey their rules."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


def test_only_the_tree_without_rules_suggests_several_courses(capsys):
    runpy.run_path(EXAMPLES / "class_grades.py", run_name="__main__")
    shares = [line.split()[-1] for line in capsys.readouterr().out.splitlines()[-4:]]
    assert int(shares[0].removesuffix("%")) > 90
    assert shares[1:] == ["0%"] * 3


def test_the_students_follow_the_papers_description():
    students, grades = runpy.run_path(EXAMPLES / "class_grades.py")["make_students"](4000, 5, 1)
    is_new, taken = students["EnrolledElectiveBefore"] == 0, grades.where(grades > 0)
    assert students["Grade"].agg(["mean", "std"]).tolist() == pytest.approx([70, 10], abs=0.5)
    assert sorted(students["Grade"]) == sorted(students["GradePerm"])
    assert set(taken.count(axis=1)) == {1, 2}
    assert not grades[students["Class"] == 1].iloc[:, 2:].any(axis=None)
    bonus = taken.sub(students["Grade"], axis=0)[is_new]
    assert np.nanmean(bonus) == pytest.approx(10, abs=0.3)
    noise = taken.sub(students[["Grade", "GradeAvgPrevElec"]].mean(axis=1), axis=0)[~is_new]
    assert np.nanmax(abs(noise)) == pytest.approx(10, abs=0.05)


def test_forecasts_add_up(tmp_path, monkeypatch, capsys):
    quarters = pd.period_range("2000Q1", periods=30, freq="Q", name="Quarter")
    parts = pd.DataFrame(np.random.default_rng(0).uniform(0, 900, (30, 3)), quarters, list("abc"))
    parts.assign(Total=parts.sum(axis=1)).to_csv(tmp_path / "series.csv")
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "series.csv"), "--quarters", "2"])
    runpy.run_path(EXAMPLES / "adding_up.py", run_name="__main__")
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines()[2:]]
    assert [name for name, *_, gap in rows if float(gap)] == [
        "scikit-learn, a forest for each series",
        "scikit-learn, one tree, absolute error",
    ]


def test_only_certrees_splits_of_a_total_all_add_up(tmp_path, monkeypatch, capsys):
    levels = pd.period_range("2000Q1", periods=16, freq="Q"), list("abcdef"), list("xyz")
    rows = pd.MultiIndex.from_product(levels, names=["Quarter", "Region", "Purpose"])
    trips = pd.DataFrame({"Trips": np.random.default_rng(0).uniform(0, 90, len(rows))}, rows)
    trips.to_csv(tmp_path / "trips.csv")
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "trips.csv"), "--quarters", "4"])
    runpy.run_path(EXAMPLES / "splitting_totals.py", run_name="__main__")
    lines = capsys.readouterr().out.splitlines()[4:]
    assert [line.endswith("| 0% |") for line in lines] == [False] * 7 + [True] * 3
