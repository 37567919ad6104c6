"""The SQL export on real engines, where it must answer exactly as the model does."""

import re
import sqlite3
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from awkward_models import HOSTILE_TEXT
from commands import write
from databases import ENGINES, started
from random_trees import TREES, probing_rows, random_model
from row_models import FORMULAS, assert_close, row_model, rows
from sklearn.base import clone, is_classifier
from sweeps import sweep

import certree
from certree import ConstrainedTreeRegressor, DilemmaTreeClassifier, OptimalTreeClassifier
from certree.export.sql_dialects import DIALECTS

# One process starts each server once.
pytestmark = pytest.mark.xdist_group("databases")

NAMES = [*HOSTILE_TEXT, "a`b", "it's", "true", "select", "é ü", "a\\", "/* ?", ":a $1 ;"]
LOOKALIKES = ["a", "A", "a ", " a", "á", "", "ss", "ß", "😀", "😁", "a\\", "a\\\\", "\\'", "a\r\nb"]
AB = ["a", "b"]


@pytest.fixture(scope="module", params=ENGINES)
def database(request):
    with started(request.param) as database:
        yield database


def assert_answers_as_model(database, model, rows, types=None):
    database.load(rows, types)
    expected = {"prediction": model.predict(rows), "leaf": model.apply(rows)}
    if is_classifier(model):
        table, classes = model.predict_proba(rows), model.classes_.tolist()
        is_two = len(classes) == 2
        expected["proba"] = table[:, classes.index(model.pos_label_)] if is_two else table
    for output, answers in expected.items():
        found = database.select(model.to_sql(output, database.dialect))
        assert found == answers.reshape(len(rows), -1).tolist(), output


def leaf_for_each_row(X, y=None, **options):
    y = np.arange(len(X)) if y is None else y
    model = DilemmaTreeClassifier(len(X), max_iterations=0, **options).fit(X, y)
    assert model.get_n_leaves() == len(X)
    return model


@cache
def renamed_case(seed):
    """A random tree under hostile names, with rows on and beside each split."""
    model, X = random_model(seed)
    if is_classifier(model):
        positive = model.classes_.tolist()[0] if len(model.classes_) == 2 and seed % 3 else None
        model = clone(model).set_params(smoothing=seed % 4, pos_label=positive)
        model.fit(X, np.random.default_rng(seed).choice(random_model(seed)[0].classes_, len(X)))
    rows = probing_rows(model, X)
    names = np.random.default_rng(seed).permutation(NAMES)[: X.shape[1]].tolist()
    columns = replace(model.columns_, names=names)
    renamed = clone(model)._set_fitted(replace(model._predictor, columns=columns), model._record)
    return renamed, rows.set_axis(names, axis=1)


@sweep("seed", TREES)
def test_random_trees(database, seed):
    assert_answers_as_model(database, *renamed_case(seed))


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_levels_and_labels_that_look_alike_stay_apart(database):
    levels = [*LOOKALIKES, *HOSTILE_TEXT]
    X = pd.DataFrame({"c": levels})
    labels = [f"{place}{level}." for place, level in enumerate(levels)]
    model = leaf_for_each_row(X, labels)
    rows = pd.DataFrame({"c": [*levels, "Á", "A ", "SS", "😂", None]})
    database.load(rows)
    assert (
        database.select(model.to_sql(dialect=database.dialect))
        == model.predict(rows)[:, None].tolist()
    )
    # MySQL cannot name a column after an emoji.
    model = leaf_for_each_row(X, [re.sub("[😀😁]", "", label) for label in labels])
    assert_answers_as_model(database, model, rows)
    assert database.names == [f"proba_{label}" for label in model.classes_]


def test_a_column_s_own_collation_does_not_count(database):
    own = {"mysql": "TEXT CHARACTER SET latin1", "postgresql": 'TEXT COLLATE "POSIX"'}
    X = pd.DataFrame({"c": ["a", "A", "é", "É"]})
    types = {"c": own.get(database.dialect, "TEXT COLLATE NOCASE")}
    assert_answers_as_model(database, leaf_for_each_row(X), X, types)


@pytest.mark.parametrize("zone", [None, "Europe/Oslo"])
@pytest.mark.parametrize("is_category", [False, True])
def test_times_to_the_microsecond(database, zone, is_category):
    steps = pd.to_timedelta([-(36 * 10**8), -1000, -400, -1, 0, 1, 57, 290_000, 36 * 10**8], "us")
    times = pd.Timestamp("2024-10-27 01:00", tz="UTC") + steps
    X = pd.DataFrame({"t": times.tz_convert(zone)})
    model = leaf_for_each_row(X, categorical_features=["t"] if is_category else [])
    assert_answers_as_model(database, model, X)


def test_a_column_of_days_meets_a_threshold_within_a_day(database):
    X = pd.DataFrame({"t": pd.to_datetime(["2024-01-01 03:00", "2024-01-01 09:00"])})
    database.load(pd.DataFrame({"t": ["2024-01-01", "2024-01-02"]}), {"t": "DATE"})
    sql = leaf_for_each_row(X, AB).to_sql(dialect=database.dialect)
    assert database.select(sql) == [["a"], ["b"]]


def test_sqlite_reads_every_form_of_iso_8601():
    X = pd.DataFrame({"t": pd.to_datetime(["2024-06-01 06:00Z", "2024-06-01 08:00Z"])})
    early = ["2024-06-01T06:00Z", "2024-06-01 08:00+02:00", "2024-06-01T05:59:59.999999999Z"]
    late = ["2024-06-01 03:00:00.5-05:00", "2024-06-01T08:00:00Z", "2024-06-02"]
    sql = leaf_for_each_row(X, AB).to_sql(dialect="sqlite")
    with started("sqlite") as database:
        database.load(pd.DataFrame({"t": early + late}))
        assert database.select(sql) == 3 * [["a"]] + 3 * [["b"]]
        database.load(pd.DataFrame({"misspelt": early}))
        with pytest.raises(sqlite3.OperationalError, match="no such column: t"):
            database.select(sql)


@pytest.mark.parametrize("stored_as", ["BOOLEAN", "INTEGER"])
@pytest.mark.parametrize("is_category", [False, True])
def test_booleans_may_be_stored_as_numbers(database, stored_as, is_category):
    X = pd.DataFrame({"f": [False, True], "true": "x", "false": "x"})
    model = leaf_for_each_row(X, [True, False], categorical_features=["f"] if is_category else [])
    rows = X.astype({"f": int}) if stored_as == "INTEGER" else X
    assert_answers_as_model(database, model, rows)


def test_doubles_keep_every_bit(database):
    values = [-1e300, -0.1, 6.472027784471447e-297, 1.227381918145922e-298, 0.3, 0.1 + 0.2, 2.0**60]
    X = pd.DataFrame(
        {"x": np.concatenate([values, np.nextafter(values, -np.inf)])}
    ).drop_duplicates()
    assert_answers_as_model(database, leaf_for_each_row(X), X)
    model = ConstrainedTreeRegressor().fit(X, np.arange(len(X)) / 7)
    assert_answers_as_model(database, model, X)


@pytest.mark.parametrize("y", ["aba", "abb", "aab"])
def test_a_stored_nan_is_missing(database, y):
    X = pd.DataFrame({"x": [1, 2, np.nan]})
    model = OptimalTreeClassifier(1).fit(X, list(y))
    database.load(X)
    if DIALECTS[database.dialect].stored_nan:
        database.cursor.execute("UPDATE data SET x = 'NaN' WHERE x IS NULL")
    assert database.select(model.to_sql(dialect=database.dialect)) == [[label] for label in y]


@cache
def deep_case(shape):
    """A chain of 90 splits that turns both ways, or a full tree of 11 levels."""
    if shape == "chain":
        places = np.arange(91)
        X, y = pd.DataFrame({"x": places * (-1.0) ** places}), 3.0**places
        return ConstrainedTreeRegressor(max_depth=100).fit(X, y), X
    X = pd.DataFrame({"x": np.arange(2.0**11)})
    return ConstrainedTreeRegressor().fit(X, X["x"]), X[::7]


@pytest.mark.parametrize(("shape", "least_depth"), [("chain", 25), ("full", 11)])
def test_deep_trees_stay_within_the_limits_on_nesting(database, shape, least_depth):
    model, X = deep_case(shape)
    assert model.get_depth() >= least_depth
    database.load(pd.concat([X, pd.DataFrame({"x": [np.nan]})], ignore_index=True))
    sql = model.to_sql("leaf", database.dialect)
    leaves = [*model.apply(X), *model.apply(pd.DataFrame({"x": [np.nan]}))]
    assert database.select(sql) == [[leaf] for leaf in leaves]
    indents = [len(line) - len(line.lstrip()) for line in sql.splitlines()]
    assert max(indents) // 2 <= min(DIALECTS[database.dialect].most_nested, 11)


def test_a_single_leaf(database):
    X = pd.DataFrame({"x": [1.0, 1.0, 1.0]})
    assert_answers_as_model(database, OptimalTreeClassifier().fit(X, list("abb")), X)


def test_codes_and_spellings_of_the_command(database, run):
    cells = ["North,1,a", "south,1,b", "Éast,1,c", "TBD,1,d", "south,5,e", "south,999,f"]
    write("\n".join(["region,x,y", *cells, "south,-1,f"]))
    flags = "--loss misclassification --complexity-cost 0 --min-samples-leaf 1 --depth 5"
    codes = "--missing tbd --missing 999 --missing -1"
    assert run(*f"fit data.csv --target y --out m.json {flags} {codes}".split())[0] == 0
    regions = ["North", " NORTH ", "south", "South", "Éast", "ÉAST", "east", "Tbd ", "new", None]
    rows = pd.DataFrame([(r, x) for r in regions for x in (1, 5, 999, -1, None)])
    model = certree.load("m.json")
    assert model.get_n_leaves() == 6
    assert_answers_as_model(database, model, rows.set_axis(["region", "x"], axis=1))


def test_what_cannot_be_written_is_refused():
    X = pd.DataFrame({"a": [0, 0, 1, 1], "A": [0, 1, 0, 1]})
    model = ConstrainedTreeRegressor().fit(X, range(4))
    for options, cause in [
        ({"output": "proba"}, "is for classes"),
        ({"output": "label"}, "output must be one of 'prediction', 'leaf', 'proba'"),
        ({"dialect": "postgres"}, "dialect must be one of 'standard', 'postgresql'"),
        ({"dialect": "sqlite"}, "takes 'a' and 'A' for one column"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.to_sql(**options)
    assert '"A"' in model.to_sql(dialect="postgresql")
    with pytest.raises(ValueError, match="MySQL cannot name a column '😀'"):
        model.fit(X.set_axis(["😀", "b"], axis=1), range(4)).to_sql(dialect="mysql")


@pytest.mark.parametrize("exposure", [None, "total"])
@pytest.mark.parametrize("name", FORMULAS)
def test_each_rows_step_is_in_the_sql(database, name, exposure):
    model, X = row_model(name, exposure), rows(1)
    if (name, exposure) == ("scaling", None):
        with pytest.raises(ValueError, match=r"SQL cannot express .* 'a \+ b \+ c == total'"):
            model.to_sql()
        return
    database.load(X)
    assert_close(database.select(model.to_sql(dialect=database.dialect)), model.predict(X))


def test_a_row_without_a_prediction_gets_null(database):
    model, X = row_model("bounds", "total"), rows(1, 5).astype({"total": float})
    X["total"], X["cap"] = [np.nan, 0, 1, 50, 50], [2, 2, 2, 0, 2]
    database.load(X)
    *bad, good = database.select(model.to_sql(dialect=database.dialect))
    assert bad == [[None] * 3] * 4
    assert_close([good], model.predict(X[4:]))
