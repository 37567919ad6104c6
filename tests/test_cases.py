"""Small inputs that tree tools are known to get wrong."""

import re
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import polars as pl
import pytest

import certree
from certree import OptimalTreeClassifier
from certree.table import thresholds_between


def column(values):
    return np.array(values, dtype=float).reshape(-1, 1)


def reloaded(model, tmp_path):
    model.save(tmp_path / "model.json")
    return certree.load(tmp_path / "model.json")


def run_sql(model, frame):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("data", database, index=False)
        return [label for (label,) in database.execute(f"SELECT {model.to_sql()} FROM data")]


@pytest.mark.parametrize(
    "values",
    [
        [0, 0, 1e-9, 1e-9],
        [1_700_000_000, 1_700_000_001, 1_700_000_002, 1_700_000_003],
        [1, 1, np.nextafter(1, 2), np.nextafter(1, 2)],
        [np.nextafter(1, 0), np.nextafter(1, 0), 1, 1],
        [1e308, 1e308, 1.7e308, 1.7e308],
        [-1.7e308, -1.7e308, 1.7e308, 1.7e308],
        [0, 0, 5e-324, 5e-324],
        [-5e-324, -5e-324, -0.0, 0.0],
    ],
)
@pytest.mark.parametrize("depth", [1, 3])
def test_precision(values, depth, tmp_path):
    model = OptimalTreeClassifier(depth).fit(column(values), [0, 0, 1, 1])
    assert model.result_.objective == 0
    assert model.predict(column(values)).tolist() == [0, 0, 1, 1]
    assert reloaded(model, tmp_path).predict(column(values)).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("repeats", [1, 50])
def test_the_two_zeros_are_one_value(repeats):
    X, y = column([-0.0, 0.0, 1, 2] * repeats), [0, 1, 1, 1] * repeats
    assert OptimalTreeClassifier().fit(X, y).result_.objective == 0.25


def test_thresholds_lie_between_any_two_doubles():
    doubles = np.frombuffer(np.random.default_rng(0).bytes(8 * 100_000))
    doubles = np.unique(doubles[np.isfinite(doubles)])
    for others in (np.nextafter(doubles, np.inf), np.roll(doubles, -1), doubles[::-1]):
        below, above = doubles[doubles < others], others[doubles < others]
        thresholds = thresholds_between(below, above)
        assert ((below <= thresholds) & (thresholds < above)).all()


@pytest.mark.parametrize(
    ("below", "above", "text"),
    [(0.1, 0.7, "0.4"), (7, 8, "7.5"), (0.123456, 0.234567, "0.18"), (-1.01, 1, "0")],
)
def test_thresholds_are_short_and_near_the_midpoint(below, above, text):
    model = OptimalTreeClassifier().fit(column([below, above]), [0, 1])
    assert f"x0 <= {text} " in model.to_text()


def test_no_shorter_threshold_is_near_the_midpoint():
    rng = np.random.default_rng(0)
    below = rng.normal(size=2000) * 10.0 ** rng.integers(-9, 12, size=2000)
    above = below + abs(below) * 10 ** rng.uniform(-9, 0, size=2000)
    for low, high, threshold in zip(below, above, thresholds_between(below, above), strict=True):
        middle = (low + high) / 2
        by_length = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
        assert threshold == next(x for x in by_length if abs(x - middle) <= (high - low) / 20)


@pytest.mark.parametrize("values", [(0.1, 0.7), (1 / 3, np.nextafter(1 / 3, 1)), (-3e-9, -1e-9)])
def test_threshold_side(values, tmp_path):
    model = OptimalTreeClassifier().fit(pd.DataFrame({"x": values}), ["low", "high"])
    printed = float(re.search(r"x <= (\S+)", model.to_text())[1])
    beside = pd.DataFrame({"x": [np.nextafter(printed, -1), printed, np.nextafter(printed, 1)]})
    expected = ["low", "low", "high"]
    assert model.predict(beside).tolist() == expected
    assert reloaded(model, tmp_path).predict(beside).tolist() == expected
    assert run_sql(model, beside) == expected


@pytest.mark.parametrize(
    "labels",
    [
        np.array([-1, -1, 1, 1]),
        np.array([10, 10, 2_000_000, 2_000_000]),
        np.array([2**63 + 1, 2**63 + 1, 2**63, 2**63], dtype=np.uint64),
        np.array([3, 3, 1, 1], dtype=np.int8),
        np.array([1.0, 1.0, 2.0, 2.0]),
        np.array(["no", "no", "sí", "sí"]),
        np.array(["1", "1", "01", "01"], dtype=object),
        np.array([True, True, False, False]),
    ],
    ids=repr,
)
def test_labels_come_back_as_given(labels, tmp_path):
    X = column([1, 2, 3, 4])
    model = OptimalTreeClassifier().fit(X, labels)
    for predictions in (model.predict(X), reloaded(model, tmp_path).predict(X)):
        assert predictions.dtype == labels.dtype
        assert predictions.tolist() == labels.tolist()


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series([True, True, False, False], dtype="boolean"),
        pd.Series([True, True, False, False], dtype=object),
        pd.Series([7, 7, 2**60 + 1, 2**60 + 1], dtype="Int64"),
        pd.Series([7, 7, 3, 3], dtype=object),
        pd.Series(["b", "b", "a", "a"], dtype="category"),
        pd.Series(["b", "b", "a", "a"], dtype="string"),
        pl.Series(["b", "b", "a", "a"], dtype=pl.Categorical),
        pl.Series([True, True, False, False]),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_of_a_series_come_back_as_given(labels, tmp_path):
    X = column([1, 2, 3, 4])
    model = reloaded(OptimalTreeClassifier().fit(X, labels), tmp_path)
    assert repr(model.predict(X).tolist()) == repr(labels.to_list())


@pytest.mark.parametrize(
    ("X", "y", "text"),
    [
        ([[1.0, 2.0]], ["a"], "all -> a  (1 row, 0 wrong)"),
        ([[1.0], [2.0], [3.0]], [5, 5, 5], "all -> 5  (3 rows, 0 wrong)"),
        ([[1.0, 4.0]] * 3, [0, 1, 1], "all -> 1  (3 rows, 1 wrong)"),
    ],
)
@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_degenerate(X, y, text, depth, tmp_path):
    model = reloaded(OptimalTreeClassifier(depth).fit(X, y), tmp_path)
    assert (model.get_n_leaves(), model.get_depth(), model.result_.status) == (1, 0, "optimal")
    assert model.to_text() == text
    assert not model.feature_importances_.any()
    assert run_sql(model, pd.DataFrame(X)) == model.predict(X).tolist()


@pytest.mark.parametrize(
    "make_frame",
    [
        lambda columns: pd.DataFrame({f"c{name}": values for name, values in columns}),
        lambda columns: pl.DataFrame({f"c{name}": values for name, values in columns}),
        lambda columns: pd.DataFrame(dict(columns)),
    ],
    ids=["pandas", "polars", "numbered"],
)
def test_column_order(make_frame, tmp_path):
    columns = [(0, [1, 2, 3, 4]), (1, [4, 3, 2, 1])]
    model = OptimalTreeClassifier().fit(make_frame(columns), [0, 0, 1, 1])
    for fitted in (model, reloaded(model, tmp_path)):
        assert fitted.predict(make_frame(columns)).tolist() == [0, 0, 1, 1]
        with pytest.raises(ValueError, match="order"):
            fitted.predict(make_frame(columns[::-1]))


def test_useless_splits():
    x = np.arange(1, 9)
    model = OptimalTreeClassifier(max_depth=1).fit(column(x), x == 6)
    assert (model.get_n_leaves(), model.result_.status) == (1, "optimal")


def test_names_and_labels_stay_text():
    X = pd.DataFrame(np.eye(5)[:, :4], columns=["loan age", 'a"b', "x\n\x1b[2J", "=1+1"])
    y = ["it's", "'; DROP TABLE data; --", "<script>", "two\nlines", "[red]"]
    model = OptimalTreeClassifier(max_depth=4).fit(X, y)
    assert run_sql(model, X) == y
    text = model.to_text()
    assert len(text.splitlines()) == 9
    for shown in ("loan age", 'a"b', r"x\n\x1b[2J", "=1+1", "<script>", r"two\nlines"):
        assert shown in text


def test_sql_gives_null_for_a_null_on_the_path():
    model = OptimalTreeClassifier().fit(pd.DataFrame({"x": [1, 2]}), [0, 1])
    assert run_sql(model, pd.DataFrame({"x": [1, None, 2]})) == [0, None, 1]
