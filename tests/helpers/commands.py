"""What the tests of the command share."""

import csv
from pathlib import Path

import pandas as pd

CLEAN = """âge,income,label
20,1000.5,refusé
21,1200.5,refusé
22,3000.25,ok
60,900,ok
61,1100.5,ok
62,2800,ok
"""
FIT = ("fit", "data.csv", "--target", "label")


def write(content, name="data.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def cells_of(table, name="x"):
    return [None if pd.isna(cell) else cell for cell in table.features[name]]


def predictions(text):
    return [label for (label,) in csv.reader(text.splitlines())][1:]


def assert_refused(outcome, cause):
    code, out, err = outcome
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err
