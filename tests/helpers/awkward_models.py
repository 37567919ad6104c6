"""Models whose names are hostile or long, and the programs that show them."""

import os
import shutil
from functools import cache

import numpy as np
import pandas as pd
import pytest

from certree import ConstrainedTreeRegressor, DilemmaTreeClassifier

# As typed, and as shown.
HOSTILE_TEXT = {
    text: text
    for text in (
        "loan age",
        'a"b',
        "<script>",
        "=1+1",
        "</svg><img>",
        "'''); 1/0 #",
        '"""',
        "\\N \\",
        "&lt; -- ]]>",
        "$x^$ {0}",
    )
} | {"a\n\u202eb\uffff": r"a\n\u202eb\uffff"}


def program(name, *folders):
    """Looks on the path, and then in the folders."""
    places = os.pathsep.join(map(str, [*os.get_exec_path(), *folders]))
    if not (path := shutil.which(name, path=places)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def _hostile_table():
    """Each row has its own column, which holds that column's name as a level."""
    names = list(HOSTILE_TEXT)
    return pd.DataFrame(np.where(np.eye(len(names) + 1, len(names)), names, "z"), columns=names)


@cache
def hostile_classifier():
    X = _hostile_table()
    X = pd.concat([X, X, X.tail(1), X.tail(1)])
    y = pd.Series([*HOSTILE_TEXT, "z"], name="<i>")[X.index]
    return DilemmaTreeClassifier(12, max_iterations=1).fit(X, y), X


@cache
def hostile_regressor():
    X = _hostile_table()
    y = pd.DataFrame(np.eye(*X.shape), columns=X.columns)
    return ConstrainedTreeRegressor(["`<script>` + `=1+1` <= 1"]).fit(X, y), X


@cache
def long_named():
    random = np.random.default_rng(0)
    regions = ["Western Mountain Wards", "WWW MMM WWW MMM", "east", "l", None]
    X = pd.DataFrame(
        {
            "monthly income of the household before taxes, in dollars": random.normal(size=900),
            "NUMBER_OF_TIMES_30_TO_59_DAYS_PAST_DUE_NOT_WORSE": 1 + random.random(900) / 1e12,
            "Grundstücksverkehrsgenehmigungszuständigkeit": random.choice(regions, 900),
            "opened": pd.to_datetime(random.integers(1e9, 1e9 + 999, 900), unit="s", utc=True),
        }
    )
    y = random.choice(["repaid in full before the end of the agreed term", "late", "lost"], 900)
    return DilemmaTreeClassifier(5, min_samples_leaf=24, max_iterations=1).fit(X, y)
