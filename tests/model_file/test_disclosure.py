"""What a saved model and a verdict say about the levels of the training table."""

import json

import numpy as np
import pandas as pd
import pytest
from commands import write
from round_trips import reloaded

import certree
from certree import ConstrainedForestRegressor, OptimalTreeClassifier, OptimalTreeClassifierCV

NAMES = [f"Name{number}" for number in range(20)]


@pytest.mark.parametrize(
    "unused",
    [NAMES, ["Name"] * 20, pd.Categorical(NAMES, ordered=True)],
    ids=["rare", "common", "ordered"],
)
@pytest.mark.parametrize(
    "model",
    [
        OptimalTreeClassifier(1),
        OptimalTreeClassifierCV(1, cv=2),
        ConstrainedForestRegressor(n_estimators=2, max_depth=1, bootstrap=False),
    ],
)
def test_a_file_holds_no_level_of_an_unused_column(model, unused, tmp_path):
    X, y = pd.DataFrame({"x": [0, 1] * 10, "patient": unused}), [0, 1] * 10
    saved = reloaded(model.fit(X, y), tmp_path)
    assert "Name" not in (tmp_path / "model.json").read_text() + model.to_html()
    assert saved.predict(X).tolist() == y
    assert len(model.categories_[1]) == len(set(unused))


def test_of_a_used_column_it_holds_the_named_and_the_common_levels(tmp_path):
    rows = {"ann": 1, "bob": 4, "cat": 5, "dan": 2, "eve": 6, "fay": 1}
    X = pd.DataFrame({"who": np.repeat(list(rows), list(rows.values()))})
    weights = np.where(X.index.isin([12, 13]), 0, 1)  # which leaves eve four rows
    model = OptimalTreeClassifier(1).fit(X, X["who"] == "dan", weights)
    saved = reloaded(model, tmp_path)
    assert saved.categories_ == reloaded(saved, tmp_path).categories_ == [["cat", "dan"]]
    assert saved.to_text() == model.to_text()
    assert saved.predict(X).tolist() == (X["who"] == "dan").tolist()


def test_a_used_order_is_kept_whole(tmp_path):
    X = pd.DataFrame({"grade": pd.Categorical(list("ad"), list("dcba"), ordered=True)})
    assert reloaded(OptimalTreeClassifier(1).fit(X, [0, 1]), tmp_path).categories_ == [list("dcba")]


def test_a_column_without_levels_in_the_file_keeps_its_type(tmp_path):
    X = pd.DataFrame({"x": [0, 1], "code": pd.Categorical([7, 8]), "who": ["a", "b"]})
    saved = reloaded(OptimalTreeClassifier(1).fit(X, [0, 1]), tmp_path)
    with pytest.raises(ValueError, match="column 'who' holds values such as 7"):
        saved.predict(X.assign(who=[7, 8]))
    with pytest.raises(ValueError, match="column 'code' holds values such as 'a'"):
        saved.predict(X.assign(code=["a", "b"]))


@pytest.mark.parametrize("flags", [[], ["--learner", "dilemma"], ["--tune", "--cv", "2"]])
@pytest.mark.parametrize(
    ("splits", "groups"),
    [("single", ""), ("grouped", ", or into groups in order of their mean target")],
)
def test_each_verdict_names_the_columns_whose_splits_it_covers_in_part(run, flags, splits, groups):
    days = ["Mo", "Tu", "We", "Th", "Fr", "Sa", "Su"] * 2
    write("x,day,y\n" + "".join(f"{n % 2},{d},{n % 2}\n" for n, d in enumerate(days)), "days.csv")
    fit = "fit", "days.csv", "--target", "y", "--depth", "1", "--out", "model.json", *flags
    fit += "--category-splits", splits, "--min-samples-leaf", "1"
    words = f"over 5 levels (day) is split only into one level and the rest{groups} "
    words += f'(category_splits="{splits}")'
    assert words in json.loads(run(*fit, "--json")[1])["splits_covered"]
    model = certree.load("model.json")
    assert model.used_features_ == [0]
    for text in (run(*fit)[1], run("show", "model.json")[1], model.to_html(), model._repr_html_()):
        assert words in text
        assert "within the splits tried" in text
    assert json.loads(run(*fit, "--json", "--drop", "day")[1]).get("splits_covered") is None
