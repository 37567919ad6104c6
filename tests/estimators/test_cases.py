"""Small inputs that tree tools are known to get wrong."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from round_trips import reloaded, run_sql

from certree import OptimalTreeClassifier
from certree.table.thresholds import thresholds_between


def column(values):
    return np.array(values, dtype=float).reshape(-1, 1)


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
    [
        (0.1, 0.7, "0.4"),
        (7, 8.01, "7.5"),
        (7, 8, "7"),
        (0.123456, 0.234567, "0.18"),
        (-1.01, 1, "0"),
    ],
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
        ([[1.0, 4.0]] * 3, [0, 1, 1], "all -> 1  (3 rows, 1 wrong, 66.7% are 1)"),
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


@pytest.mark.parametrize(("y", "heavier"), [([0, 0, 1], 0), ([0, 1, 1], 1)])
def test_a_missing_value_that_training_lacked_takes_the_heavier_side(y, heavier):
    model = OptimalTreeClassifier().fit(pd.DataFrame({"x": [1, 2, 3]}), y)
    new = pd.DataFrame({"x": [1, None, 3]})
    assert model.predict(new).tolist() == run_sql(model, new) == [0, heavier, 1]


def test_imbalance():
    x = np.arange(1, 11)
    model = OptimalTreeClassifier(1, class_weight="balanced").fit(column(x), x == 8)
    assert model.to_text().splitlines()[1:] == [
        "|-- x0 <= 7 -> False  (7 rows, 0 wrong, 0% by weight are True)",
        "`-- x0 > 7 -> True  (3 rows, 2 wrong, 81.8% by weight are True)",
    ]
    assert (model.result_.status, model.result_.objective) == ("optimal", pytest.approx(1 / 9))


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_integer_weights_are_repeated_rows(seed, class_weight):
    rng = np.random.default_rng(seed)
    X, y, weights = rng.random((60, 3)), rng.integers(3, size=60), rng.integers(5, size=60)
    model = OptimalTreeClassifier(complexity_cost=0.01 * (seed % 2), class_weight=class_weight)
    weighted = model.fit(X, y, weights).result_
    repeated = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).result_
    assert weighted.objective == pytest.approx(repeated.objective, rel=1e-14)
    assert weighted.status == repeated.status == "optimal"


@pytest.mark.parametrize(("weights", "heavier"), [([1, 2, 1, 2], 0), ([2, 1, 2, 1], 1)])
def test_categories(weights, heavier, tmp_path):
    regions = pd.DataFrame({"region": list("ABCDE")})
    model = OptimalTreeClassifier(1).fit(regions[:4], [1, 0, 1, 0], weights)
    assert model.result_.objective == 0
    assert f"region in {'{B, D}' if heavier else '{A, C}'} -> {1 - heavier}" in model.to_text()
    expected = [1, 0, 1, 0, heavier]
    assert reloaded(model, tmp_path).predict(regions).tolist() == expected
    assert run_sql(model, regions) == expected


def test_missing(tmp_path):
    X, y = pd.DataFrame({"x": [1, 2, 3, np.nan, np.nan]}), [0, 0, 0, 1, 1]
    model = reloaded(OptimalTreeClassifier(1).fit(X, y), tmp_path)
    assert model.to_text().splitlines()[1:] == [
        "|-- x is missing -> 1  (2 rows, 0 wrong, 100% are 1)",
        "`-- x is not missing -> 0  (3 rows, 0 wrong, 0% are 1)",
    ]
    assert '"x" IS NULL THEN 1' in model.to_sql()
    assert "inf" not in (model.to_sql() + (tmp_path / "model.json").read_text()).lower()
    assert model.predict(X).tolist() == run_sql(model, X) == y
    assert model.predict(pd.DataFrame({"x": [-1e308, 1e308]})).tolist() == [0, 0]
