"""`--ordered`."""

import csv
from pathlib import Path

import pandas as pd
import pytest
from commands import assert_refused, predictions, write
from round_trips import run_python, run_sql

import certree

FIT = "fit", "data.csv", "--target", "y", "--depth", "1", "--out", "m.json"


def write_cells(cells, name="grade"):
    """The first two cells are of one class, and the others of another."""
    with Path("data.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [[cell, 0, "no" if at < 2 else "yes"] for at, cell in enumerate(cells)]
        csv.writer(file).writerows([[name, "x", "y"], *rows])


@pytest.mark.parametrize(
    ("cells", "flags", "levels"),
    [
        (["C", "B", "A"], ["grade=C,B,A"], ["C", "B", "A"]),
        (["C", " B", "A "], [" Grade = C , B,A "], ["C", "B", "A"]),
        (["LOW", "Mid", "high", "High"], ["grade=low,mid,high"], ["low", "mid", "high"]),
        (["c", "B", "A"], ["grade=C,B,A", "--ignore-case", "grade"], ["C", "B", "A"]),
        (["a", "b", "A"], ["grade=a,b,A", "--keep-case", "grade"], ["a", "b", "A"]),
        (["30", "4", "100"], ["grade=30,4,100"], ["30", "4", "100"]),
        (["3.0", "0.50", "01", "1"], ["grade=3,.5,1"], ["3", ".5", "1"]),
        (["1.1", "1.9", "1.10"], ["grade=1.1,1.9,1.10"], ["1.1", "1.9", "1.10"]),
        (["<=1", "1,5", 'a "b"'], ['grade=<=1, "1,5" ,"a ""b"""'], ["<=1", "1,5", 'a "b"']),
        (["NA", "-", "some", "", "?"], ["grade=NA,-,some"], ["NA", "-", "some"]),
        (["B", "C", "D", "n/k"], ["grade=A,B,C,D", "--missing", "n/k"], ["A", "B", "C", "D"]),
        (["B", "C", "D"], ["grade=B,C,D", "--use", "grade"], ["B", "C", "D"]),
    ],
)
def test_the_order_is_kept_and_predict_needs_no_flag(run, cells, flags, levels):
    write_cells(cells)
    code, out, err = run(*FIT, "--ordered", *flags)
    assert (code, "warning" in err) == (0, False)
    assert "grade <= " in out
    model = certree.load("m.json")
    assert (model.feature_types_[0], model.categories_[0]) == ("ordered", levels)
    expected = ["no"] * 2 + ["yes"] * (len(cells) - 2)
    code, out, err = run("predict", "m.json", "data.csv")
    assert (predictions(out), err) == (expected, "")
    as_typed = pd.DataFrame({"grade": cells, "x": 0})
    assert model.predict(as_typed).tolist() == expected
    assert run_sql(model, as_typed) == run_python(model, as_typed) == expected


def test_a_level_that_no_row_has_keeps_its_place(run):
    write_cells(["B", "C", "D"])
    assert (
        "grade (5 ordered levels, no row has 'A', 'E')" in run(*FIT, "--ordered=grade=A,B,C,D,E")[2]
    )
    write("grade\nA\nE\n", "new.csv")
    assert predictions(run("predict", "m.json", "new.csv")[1]) == ["no", "yes"]


def test_it_may_be_repeated_beside_columns_of_codes(run):
    write("a=b,size,code,y\nlo,S,1,p\nhi,L,2,q\n")
    orders = "--ordered", '"a=b"=lo,hi', "--ordered", "size=S,L"
    assert run(*FIT, *orders, "--categorical-features", "code")[0] == 0
    assert certree.load("m.json").feature_types_ == ["ordered", "ordered", "category"]


def test_without_a_header_the_column_goes_by_its_number(run):
    write("lo,p\nhi,q\n")
    out = run("fit", "data.csv", "--no-header", "--target", "2", "--ordered", "1=lo,hi")[1]
    assert "column1 <= lo" in out


@pytest.mark.parametrize(
    "cells", [[3, 1, 2], [3.0, 1.0, 2.0], pd.Categorical(list("312"), ordered=True)]
)
def test_it_overrides_a_stored_type(run, cells):
    pd.DataFrame({"grade": cells, "y": list("ppq")}).to_parquet("data.parquet")
    assert run("fit", "data.parquet", *FIT[2:], "--ordered", "grade=3,1,2")[0] == 0
    assert predictions(run("predict", "m.json", "data.parquet")[1]) == list("ppq")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["grade"], "needs a column and its levels"),
        (["=A,B"], "needs a column and its levels"),
        (["grade="], "two levels or more"),
        (["grade=A;B;C"], "with commas between"),
        (["grade=A,,B,C"], "an empty level"),
        (['grade=A,"B,C'], "a stray quote"),
        (["grad=A,B,C"], "no column named 'grad'"),
        (
            ["grade=A,D"],
            "row 3, column 'grade': 'B' is not among the levels of --ordered; list 'B', 'C'",
        ),
        (["grade=A,B,C,A"], "lists 'A' twice"),
        (["grade=A,B,C,a"], "'A' and 'a', which are one level"),
        (["grade=a,b,c"], "give --ignore-case 'grade'"),
        (["grade=A,B,C", "--ordered", "grade=C,B,A"], "given twice"),
        (["grade=A,B,C", "--drop", "grade"], "both dropped and a feature"),
        (["grade=A,B,C", "--categorical-features", "grade"], "give one of the two"),
        (["grade=A,B,C", "--missing", "C"], "both --missing and a level"),
        (["y=no,yes"], "both the target and a feature"),
    ],
)
def test_what_cannot_be_meant_is_refused(run, flags, cause):
    write_cells(["A", "B", "C"])
    assert_refused(run(*FIT, "--ordered", *flags), cause)
    assert not Path("m.json").exists()
