"""Frames with text, categories, booleans, dates and missing values, as they come."""

import datetime
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from level_oracle import groups_of_levels
from oracle import BruteForce
from round_trips import reloaded, run_sql
from sweeps import sweep

from certree import OptimalTreeClassifier

GRADES = ["low", "fair", "good", "top"]
NEW_YEAR = datetime.datetime(2024, 1, 1)
# name: (values by code, pandas type, polars type). The last code turns up only after training.
COLUMNS = {
    "amount": ([-2.5, 0.1, 0.7, 3, 1e9, 2e9], "Float64", pl.Float64),
    "count": ([1, 2, 3, 5, 8], "Int64", pl.Int32),
    "member": ([False, True, True], "boolean", pl.Boolean),
    "since": (
        [NEW_YEAR + datetime.timedelta(hours=h) for h in (-9e5, 0, 0.001, 7, 400, 900)],
        "datetime64[ns]",
        pl.Datetime("ms"),
    ),
    "grade": (GRADES, pd.CategoricalDtype(GRADES, ordered=True), pl.Enum(GRADES)),
    "region": (["north", "east", "south", "west", "moon"], "category", pl.Categorical),
    "city": (
        ["Oslo", "Rome", "Bern", "Köln", "Riga", "St John's", "Baku", "Ur"],
        object,
        pl.String,
    ),
}


def frames(codes):
    """From codes by column, with NaN for a missing value."""
    cells = {
        name: [None if np.isnan(code) else COLUMNS[name][0][int(code)] for code in column]
        for name, column in codes.items()
    }
    return (
        pd.DataFrame({name: pd.Series(cells[name], dtype=COLUMNS[name][1]) for name in cells}),
        pl.DataFrame([pl.Series(n, cells[n], COLUMNS[n][2], strict=False) for n in cells]),
    )


def draw_codes(rng, names, n_rows, unseen):
    codes = {}
    for name in names:
        column = rng.integers(len(COLUMNS[name][0]) - (not unseen), size=n_rows)
        is_missing = rng.random(n_rows) < (0.2 if unseen else rng.choice([0, 0.2]))
        codes[name] = np.where(is_missing, np.nan, column)
    return codes


def holds(rule, row):
    """A printed rule, as a reader would take it."""
    name, rest = rule.split(" ", 1)
    value = row[name]
    if pd.isna(value):
        return rest.endswith("is missing")
    rest = rest.removesuffix(" or is missing")
    if rest.startswith("is "):
        return rest in {"is not missing", f"is {value}".lower()}
    relation, operand = re.fullmatch(r"(not in|\S+) (.*)", rest).groups()
    if relation in {"=", "!=", "in", "not in"}:
        return (value in operand.strip("{}").split(", ")) == (relation in {"=", "in"})
    read = {"grade": GRADES.index, "since": pd.Timestamp}.get(name, float)
    order = (read(value) > read(operand)) - (read(value) < read(operand))
    return order in {"<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1]}[relation]


def read_off(text, row):
    path, found = [], []
    for line in text.splitlines():
        indent, rule, label = re.fullmatch(r"([|` -]*)(.*?)(?: -> (\d+))?  \(.*\)", line).groups()
        path[len(indent) // 4 :] = [rule == "all" or holds(rule, row)]
        if label and all(path):
            found.append(int(label))
    [label] = found
    return label


@sweep("seed", range(150))
def test_frames_agree_with_brute_force_and_with_their_rules(seed, tmp_path):
    rng = np.random.default_rng(seed)
    names = rng.choice(list(COLUMNS), rng.integers(1, 4), replace=False).tolist()
    n_rows, depth = rng.integers(8, 70), int(rng.integers(1, 4))
    codes = draw_codes(rng, names, n_rows, unseen=False)
    y, weights = rng.integers(3, size=n_rows), rng.integers(1, 4, size=n_rows)
    pandas, polars = frames(codes)
    model = OptimalTreeClassifier(depth, min_samples_leaf=1 + seed % 3).fit(pandas, y, weights)

    X = np.column_stack(list(codes.values()))
    unordered = [index for index, name in enumerate(names) if name in {"region", "city"}]
    few = [index for index in unordered if len(np.unique(X[:, index])) <= 5]
    levels = {"subsets": few, "one_level": set(unordered) - set(few)}
    levels["groups"] = {
        index: groups_of_levels(X[:, index], np.eye(3)[y], weights, weights) for index in unordered
    }
    oracle = BruteForce(X, y, weights=weights, min_leaf=1 + seed % 3, **levels)
    assert model.result_.status == "optimal"
    assert model.result_.objective == pytest.approx(oracle.optimum(depth))
    assert model.score(pandas, y, weights) == pytest.approx(1 - model.result_.objective)
    assert [read_off(model.to_text(), row) for row in pandas.to_dict("records")] == list(
        model.predict(pandas)
    )
    assert OptimalTreeClassifier(**model.get_params()).fit(polars, y, weights).to_text() == (
        model.to_text()
    )

    new_pandas, new_polars = frames(draw_codes(rng, names, 100, unseen=True))
    expected = model.predict(new_pandas).tolist()
    assert model.predict(new_polars).tolist() == expected
    assert reloaded(model, tmp_path).predict(new_pandas).tolist() == expected
    assert run_sql(model, new_pandas) == expected
    assert [model.predict(new_pandas[row : row + 1])[0] for row in range(5)] == expected[:5]


@pytest.mark.parametrize(
    ("values", "kind", "left", "right"),
    [
        ([True, False], "boolean", "x is false", "x is true"),
        ([Decimal("1.25"), Decimal("1.75")], "number", "x <= 1.5", "x > 1.5"),
        (
            [datetime.date(2024, 1, 1), datetime.date(2024, 1, 2)],
            "date",
            "x < 2024-01-02",
            "x >= 2024-01-02",
        ),
        (
            [NEW_YEAR.replace(hour=hour, minute=1) for hour in (9, 10)],
            "date",
            "x < 2024-01-01 10:00:00",
            "x >= 2024-01-01 10:00:00",
        ),
        (
            list(
                pd.to_datetime(["2024-01-01 10:01+02:00", "2024-01-01 11:01+02:00"]).to_pydatetime()
            ),
            "date",
            "x < 2024-01-01 09:00:00+00:00",
            "x >= 2024-01-01 09:00:00+00:00",
        ),
        (["a, b", "c"], "category", "x = c", "x != c"),
        (["c", "is missing"], "category", 'x = "is missing"', 'x != "is missing"'),
        ([" ", "two\nlines"], "category", r"x = two\nlines", r"x != two\nlines"),
    ],
)
@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_rules_are_in_the_users_terms(library, values, kind, left, right):
    X = library.DataFrame({"x": [values[0], *values]})
    model = OptimalTreeClassifier(1).fit(X, [0, 0, 1])
    assert re.findall(r"-- (.*) ->", model.to_text()) == [left, right]
    assert model.feature_types_ == [kind]
    assert model.predict(X).tolist() == [0, 0, 1]


def test_levels_stay_text_in_sql():
    levels = ["it's", "'); DROP TABLE data; --", "NULL", "", "a', 'b"]
    X, y = pd.DataFrame({"x": [*levels, None]}), [0, 1, 2, 3, 4, 5]
    assert run_sql(OptimalTreeClassifier(5).fit(X, y), X) == y


def test_a_level_that_training_lacked_goes_with_the_rest():
    X = pd.DataFrame({"x": list("AAAAAAABCDEF")})
    model = OptimalTreeClassifier(1).fit(X, X.x == "A")
    assert model.predict(pd.DataFrame({"x": ["A", "G", None]})).tolist() == [True, False, False]


def test_levels_match_by_value_not_by_code():
    model = OptimalTreeClassifier(1).fit(pd.DataFrame({"x": pd.Categorical(["a", "b"])}), [0, 1])
    new = pd.DataFrame({"x": pd.Categorical(["a", "b"], categories=["z", "b", "a"])})
    assert model.predict(new).tolist() == [0, 1]


@pytest.mark.parametrize("chosen", [["zip"], [1], [False, True], np.array([1])])
def test_categorical_features_makes_codes_levels(chosen, tmp_path):
    X, y = pd.DataFrame({"age": 30, "zip": [10, 20, 30, 40]}), [1, 0, 1, 0]
    model = OptimalTreeClassifier(1, categorical_features=chosen).fit(X, y)
    assert (model.feature_types_, model.categories_) == (
        ["number", "category"],
        [[], [10, 20, 30, 40]],
    )
    model = reloaded(model, tmp_path)
    assert model.predict(X.astype(float)).tolist() == run_sql(model, X) == y


@pytest.mark.parametrize("chosen", [["height"], [2], [-1], [True]])
def test_categorical_features_must_name_columns(chosen):
    with pytest.raises(ValueError, match="categorical_features has"):
        OptimalTreeClassifier(categorical_features=chosen).fit(
            pd.DataFrame({"a": [1], "b": [2]}), [0]
        )


def test_lists_and_object_arrays_may_mix_types():
    rows, y = [[1.5, "a"], [2.5, "a"], [None, "b"], [10.5, None]], [0, 1, 2, 3]
    for X in (rows, np.array(rows, dtype=object)):
        model = OptimalTreeClassifier().fit(X, y)
        assert (model.feature_types_, model.predict(X).tolist()) == (["number", "category"], y)


def test_numbers_as_text_get_a_warning():
    X = pd.DataFrame({"price": [str(number) for number in range(20)] + ["?"]})
    with pytest.warns(UserWarning, match="'price' holds numbers as text"):
        OptimalTreeClassifier().fit(X, np.arange(21) % 2)
    OptimalTreeClassifier(categorical_features=["price"]).fit(X, np.arange(21) % 2)


@pytest.mark.parametrize(
    ("trained", "new", "cause"),
    [
        ([1, 2], ["1", "2"], "holds text or categories, but it held numbers"),
        (["a", "b"], [1, 2], "holds values such as 1, but its levels"),
        ([NEW_YEAR] * 2, [1, 2], "holds numbers, but it held dates"),
        ([NEW_YEAR] * 2, ["2024-01-01"] * 2, "holds text or categories, but it held dates"),
        ([NEW_YEAR] * 2, [NEW_YEAR.astimezone()] * 2, "has a time zone, but it had none"),
    ],
)
def test_a_column_that_changes_its_type_is_refused(trained, new, cause):
    model = OptimalTreeClassifier().fit(pd.DataFrame({"x": trained}), [0, 1])
    with pytest.raises(ValueError, match=f"column 'x' {cause}"):
        model.predict(pd.DataFrame({"x": new}))


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
@pytest.mark.parametrize("value", [[1, 2], {"a": 1}, datetime.timedelta(1), datetime.time(9)])
def test_a_column_that_has_no_splits_is_named(library, value):
    with pytest.raises(TypeError, match=r"column 'x' holds a .*convert the column or drop it"):
        OptimalTreeClassifier().fit(library.DataFrame({"x": [value, value]}), [0, 1])


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_a_column_without_values(library):
    X = library.DataFrame({"empty": [None, None], "x": ["a", "b"]})
    model = OptimalTreeClassifier().fit(X, [0, 1])
    assert model.predict(X).tolist() == [0, 1]
    assert len(model.predict(library.DataFrame({"empty": [None], "x": [None]}))) == 1
