"""`explain` and `reasons`."""

import re

import numpy as np
import pandas as pd
import pytest
from random_trees import GRADES, TREES, probing_rows, random_model
from round_trips import reloaded
from sklearn.exceptions import NotFittedError

import certree
from certree import ConstrainedTreeRegressor, OptimalTreeClassifier, OptimalTreeRegressor

_RANGE = re.compile(r"(?:(.+) (<=?) )?([a-z]+) ([<>]=?) (.+)")


def holds(text, table):
    """Reads a condition as a person would. Returns its column, and the rows that meet it."""
    name = next(word for word in text.split() if word in table)
    cells = table[name]
    if name == "grade":  # A new level has no place in the order, and counts as missing.
        cells = cells.map({grade: place for place, grade in enumerate(GRADES)})
    is_missing, plain = cells.isna(), text.removesuffix(" or is missing")
    rest = plain.removeprefix(f"{name} ")
    if rest in {"is missing", "is not missing"}:
        return name, is_missing == (rest == "is missing")
    if rest in {"is true", "is false"}:
        meets = cells.fillna(False) == (rest == "is true")
    elif found := re.fullmatch(r"(=|!=|in|not in) \{?(.+?)\}?", rest):
        spelt = cells.map(lambda cell: f"{cell:g}" if isinstance(cell, float) else str(cell))
        meets = spelt.isin(found[2].split(", ")) == (found[1] in {"=", "in"})
    else:
        low, low_sign, _, sign, end = _RANGE.fullmatch(plain).groups()
        parse = {"grade": GRADES.index, "day": pd.Timestamp, "time": pd.Timestamp}.get(name, float)
        tests = {"<": cells.lt, "<=": cells.le, ">": cells.gt, ">=": cells.ge}
        meets = tests[sign](parse(end))
        if low:
            meets &= tests[low_sign.replace("<", ">")](parse(low))
    return name, (meets & ~is_missing) | (is_missing & (plain != text))


@pytest.mark.parametrize("seed", TREES)
def test_a_row_meets_its_conditions_and_only_its_leaf_does(seed):
    model, X = random_model(seed)
    rows = probing_rows(model, X)
    leaves, explanations = model.apply(rows), list(map(tuple, model.explain(rows)))
    meeting = {text: holds(text, rows) for text in set().union(*explanations)}
    for texts in set(explanations):
        assert len({meeting[text][0] for text in texts}) == len(texts)
        meets = np.all([meeting[text][1].to_numpy(bool) for text in texts], axis=0)
        is_explained = np.array([one == texts for one in explanations])
        assert meets[is_explained].all()
        assert len(set(leaves[meets])) == 1


def test_conditions_on_one_column_are_merged(tmp_path):
    X = pd.DataFrame({"age": [20, 25, 26, 40, 41, 50]})
    model = reloaded(OptimalTreeClassifier(2).fit(X, list("aabbcc")), tmp_path)
    assert model.explain(X[::2]) == [["age <= 25"], ["25 < age <= 40"], ["age > 40"]]
    first, second = model.explain(X[:2])
    assert first == second
    assert first is not second
    assert model.explain(pd.DataFrame({"age": [np.nan]}))[0][0].endswith(" or is missing")


def test_a_single_leaf_has_no_conditions():
    model = OptimalTreeClassifier().fit([[0], [0]], [0, 1])
    assert model.explain([[0], [1]]) == model.reasons([[0], [1]]) == [[], []]


@pytest.mark.parametrize("offset", [0, 1e6])
def test_the_largest_rise_comes_first(offset):
    X = pd.DataFrame(np.indices((2, 2, 2, 2)).reshape(4, -1).T, columns=list("abcd"))
    model = OptimalTreeRegressor(4).fit(X, X @ [1, 8, -4, 2] + offset)
    rows = X.iloc[[0b1101, 0b1111, 0b0010]]
    assert model.reasons(rows) == [["b = 1", "c = 0", "d = 1"], ["b = 1", "d = 1", "a = 1"], []]
    assert model.reasons(rows, n=1) == [["b = 1"], ["b = 1"], []]
    assert model.reasons(rows, 9)[0] == ["b = 1", "c = 0", "d = 1", "a = 1"]


def test_reasons_follow_the_positive_class_and_the_smoothed_rate():
    # The rate of bad is 10% overall, 50% where a is 1, and 100% in the two rows where b is 1 too.
    groups = [(0, 0, "good", 40), (0, 1, "good", 40), (1, 0, "good", 10), (1, 0, "bad", 8)]
    rows = [row for *row, count in [*groups, (1, 1, "bad", 2)] for _ in range(count)]
    X, y = pd.DataFrame([row[:2] for row in rows], columns=["a", "b"]), [row[2] for row in rows]

    def reasons(**options):
        model = OptimalTreeClassifier(2, loss="brier", **options).fit(X, y)
        assert model.explain(X.tail(1)) == [["a = 1", "b = 1"]]
        return model.reasons(X.iloc[[0, -1]])

    assert reasons() == [["a = 0"], []]
    assert reasons(pos_label="bad") == [[], ["b = 1", "a = 1"]]
    assert reasons(pos_label="bad", smoothing=2) == [[], ["a = 1", "b = 1"]]
    assert reasons(pos_label="bad", smoothing=20) == [[], ["a = 1"]]


@pytest.mark.parametrize(
    "name", [name for name in certree.__all__ if "TreeClass" in name or "TreeRegr" in name]
)
def test_every_single_tree_has_them(name):
    X, y = pd.DataFrame({"x": [0, 1] * 10}), [0, 1] * 10
    model = getattr(certree, name)()
    for method in model.explain, model.reasons:
        with pytest.raises(NotFittedError):
            method(X)
    assert model.fit(X, y).explain(X[:2]) == [["x = 0"], ["x = 1"]]
    assert model.reasons(X[:2]) == [[], ["x = 1"]]


def test_refusals():
    X = [[0], [1], [2]]
    with pytest.raises(ValueError, match="two classes or one target, but this model has 3 classes"):
        OptimalTreeClassifier().fit(X, [0, 1, 2]).reasons(X)
    with pytest.raises(ValueError, match="this model has 3 targets"):
        ConstrainedTreeRegressor().fit(X, np.eye(3)).reasons(X)
    for n in 0, 1.5, True, None:
        with pytest.raises(ValueError, match="n must be a whole number of at least 1"):
            OptimalTreeClassifier().fit(X, [0, 1, 1]).reasons(X, n)
