"""One model gives one answer, whichever library holds the row and whichever export runs it."""

import datetime as dt
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from frame_libraries import (
    COLUMNS,
    FRAMES,
    as_arrow,
    as_masked_array,
    as_pandas,
    as_polars,
    as_rows,
    random_cells,
)
from round_trips import (
    function_of,
    onnx_outputs,
    reloaded,
    run_duckdb,
    run_python,
    run_sql,
)
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier
from sweeps import sweep

from certree import (
    ConstrainedForestRegressor,
    ConstrainedTreeRegressor,
    DilemmaTreeClassifier,
    OptimalTreeClassifier,
    OptimalTreeRegressor,
)

AB, BIG = ["a", "b"], 2**53
LIBRARIES = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])


def stump(X, y, **options):
    return OptimalTreeClassifier(1, **options).fit(X, y)


def onnx_answers(model, frame):
    return onnx_outputs(model, frame)[0].ravel().tolist()


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@sweep("seed", range(26))
def test_a_random_table_through_every_library_and_export(seed, tmp_path):
    random, every = np.random.default_rng(seed), list(COLUMNS)
    names = list(dict.fromkeys([every[seed % len(every)], *random.choice(every, 2).tolist()]))
    cells, y = random_cells(random, names, 50), random.integers(3, size=50)
    codes = [name for name in names if name.endswith("code")]
    kind = [DilemmaTreeClassifier, ConstrainedTreeRegressor][seed % 2]
    options = {"max_iterations": 0} if kind is DilemmaTreeClassifier else {}
    model, *others = (
        kind(max_depth=6, categorical_features=codes, **options).fit(frame(cells), y)
        for frame in FRAMES
    )
    assert {other.to_text() for other in others} == {model.to_text()}
    assert model.get_n_leaves() > 2

    expected, saved = model.predict(as_pandas(cells)).tolist(), reloaded(model, tmp_path)
    pipeline = saved.to_sklearn()
    for holder in [*FRAMES, as_rows, as_masked_array]:
        assert saved.predict(holder(cells)).tolist() == expected
        if isinstance(pipeline, Pipeline) or holder is as_pandas:
            assert pipeline.predict(holder(cells)).tolist() == expected
        alone = {name: column[:1] for name, column in cells.items()}
        assert model.predict(holder(alone)).tolist() == expected[:1]

    predict = function_of(saved.to_python())
    records = as_pandas(cells).to_dict("records"), as_polars(cells).to_dicts()
    for rows in (*records, as_arrow(cells).to_pylist(), as_rows(cells), as_masked_array(cells)):
        assert list(map(predict, rows)) == expected
    stored = as_pandas(cells)
    if "bin" in names:
        stored["bin"] = stored["bin"].astype(object).map(str, na_action="ignore")
    assert onnx_answers(saved, stored) == expected
    assert run_duckdb(saved, as_arrow(cells)) == run_sql(saved, stored) == expected


@pytest.mark.parametrize("layout", ["csr_array", "csc_matrix", "coo_array", "dok_array"])
def test_sparse_tables_are_their_dense_values(layout):
    random = np.random.default_rng(0)
    X, y = random.integers(-1, 2, (40, 4)) * random.random((40, 4)), random.integers(2, size=40)
    X[0, 0] = np.nan
    dense = OptimalTreeClassifier(2).fit(X, y)
    for held in (getattr(sparse, layout)(X), pd.DataFrame(X).astype(pd.SparseDtype(float, 0))):
        assert OptimalTreeClassifier(2).fit(held, y).to_text() == dense.to_text()
        assert dense.predict(held).tolist() == dense.predict(X).tolist()


def test_tables_past_the_limits_are_refused_before_they_are_copied():
    with pytest.raises(ValueError, match="sparse, and would take 1,000,000,000,000 cells"):
        stump(sparse.coo_array((10**6, 10**6)), [0])
    n_rows = 2**30 + 1
    with pytest.raises(ValueError, match="1,073,741,825 rows, over the limit"):
        OptimalTreeRegressor().fit(np.broadcast_to(0.0, (n_rows, 1)), np.broadcast_to(0.0, n_rows))


@pytest.mark.parametrize("dtype", [float, np.float32, int, bool, str, object, "datetime64[D]"])
def test_a_masked_cell_is_missing(dtype):
    X = np.ma.array(np.ones((3, 1), dtype=int).astype(dtype), mask=[[0], [1], [0]])
    model = stump(X, list("aba"))
    assert model.predict(X).tolist() == list("aba")
    assert "x0 is missing -> b" in model.to_text()


def test_a_masked_target_or_weight_is_refused():
    X, masked = [[0], [1]], np.ma.array([1, 2], mask=[0, 1])
    with pytest.raises(ValueError, match=r"missing label .* row 1"):
        stump(X, masked)
    with pytest.raises(ValueError, match="in row 1"):
        OptimalTreeRegressor().fit(X, masked)
    with pytest.raises(ValueError, match="sample_weight is nan in row 1"):
        OptimalTreeRegressor().fit(X, [1, 2], masked)


@pytest.mark.parametrize("dtype", [str, np.dtypes.StringDType()])
def test_a_text_array_holds_numbers_and_codes(dtype):
    X = np.array([["1.5", "01", "7"], ["10", "1", "08"], ["nan", "1", "9"]], dtype=dtype)
    assert stump(X, list("abb")).feature_types_ == ["number", "category", "number"]
    codes = stump(X[:, 1:2], list("abb"), categorical_features=[0])
    assert codes.predict(X[:, 1:2]).tolist() == list("abb")
    mixed = np.array([["1"], ["x"]], dtype=dtype)
    assert stump(mixed, AB).predict(mixed[:1]).tolist() == ["a"]


def test_arrow_dictionaries_keep_their_nulls_and_order():
    def chunk(places, levels, ordered=False):
        return pa.DictionaryArray.from_arrays(pa.array(places, pa.int8()), levels, ordered=ordered)

    X = pa.table(
        {"c": pa.chunked_array([chunk([0, 1], ["a", None]), chunk([None, 1], ["b", "a"])])}
    )
    model = stump(X, [0, 1, 1, 0])
    assert (model.categories_, model.predict(X).tolist()) == ([["a"]], [0, 1, 1, 0])
    ordered = [chunk([0, 1], ["z", "a"], True), chunk([0, 1], ["a", "z"], True)]
    assert stump(pa.table({"c": ordered[0]}), AB).categories_ == [["z", "a"]]
    with pytest.raises(ValueError, match="'c' has chunks that order its levels differently"):
        stump(pa.table({"c": pa.chunked_array(ordered)}), AB * 2)


@pytest.mark.parametrize(
    "values",
    [
        [BIG, BIG + 1],
        [BIG + 1, BIG + 2],
        np.array([2**64 - 2, 2**64 - 1], dtype=np.uint64),
        [Decimal("0.1"), Decimal("0.10000000000000000001")],
        np.array([1, 2], dtype="datetime64[ns]"),
        [dt.datetime(9999, 1, 1, microsecond=step) for step in (1, 2)],
    ],
    ids=["merged", "adjacent", "unsigned", "decimals", "nanoseconds", "far dates"],
)
@LIBRARIES
def test_values_that_float64_cannot_part_are_refused(frame, values):
    with pytest.raises(ValueError, match=r"column 'n' holds .* which float64 cannot part"):
        stump(frame({"x": [0.5, np.nan], "n": values}), AB)


@pytest.mark.parametrize(
    "X",
    [
        [[BIG, 0.5], [BIG + 1, 0.5]],
        np.array([[BIG], [BIG + 1]]),
        np.array([[str(BIG)], [str(BIG + 1)]]),
        np.array([[1], [1 + np.finfo(np.longdouble).eps]]),
    ],
    ids=["list", "integers", "text", "long doubles"],
)
def test_so_are_such_values_in_arrays(X):
    with pytest.raises(ValueError, match=r"column 0 holds .* which float64 cannot part"):
        stump(X, AB)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([1, "1"], "holds both 1 and '1'"),
        ([2.0**60, 1.5], "holds the code .* as a float"),
        ([pd.Timestamp(1), pd.Timestamp(2)], "holds both"),
        ([dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, tzinfo=dt.UTC)], "has dates with and"),
    ],
)
def test_levels_that_cannot_be_held_are_refused(values, cause):
    with pytest.raises(ValueError, match=f"column 'c' {cause}"):
        stump(pd.DataFrame({"c": pd.Series(values, dtype=object)}), AB, categorical_features=["c"])


def test_text_is_compared_in_full():
    X = pd.DataFrame({"c": pd.Series(["a\0b", "a\0c"], dtype=object)})
    assert stump(X, AB).predict(X).tolist() == AB


@LIBRARIES
def test_a_large_code_is_the_same_beside_a_null(frame):
    code = 2**60 + 1
    model = stump(frame({"c": [code, code - 1, code - 1]}), list("abb"), categorical_features=["c"])
    assert run_python(model, pd.DataFrame({"c": [code, code - 1]})) == AB
    if frame is pd.DataFrame:  # which has made floats of them already
        with pytest.raises(ValueError, match=r"'c' holds the code .* as a float"):
            model.predict(frame({"c": [code, None]}))
    else:
        assert model.predict(frame({"c": [code, None]})).tolist() == AB


def test_text_that_spells_numbers_takes_them_one_by_one():
    model = stump(pd.DataFrame({"c": ["1", "2", "2", "x"]}), list("abbb"))
    new = pd.DataFrame({"c": [1.0, 2.0, 7.0]})
    assert model.predict(new).tolist() == run_python(model, new) == list("abb")
    padded = stump(pd.DataFrame({"c": ["01", "10", "10"]}), list("abb"))
    for predict in (padded.predict, lambda X: run_python(padded, X)):
        with pytest.raises(ValueError, match="column 'c' holds values such as 1, but"):
            predict(pd.DataFrame({"c": [1]}))


def test_bins_match_however_their_ends_are_printed():
    X = pd.DataFrame({"g": pd.cut([5, 15, np.nan], [0, 10, 20])})
    model, printed = stump(X, list("abb")), pd.DataFrame({"g": ["(0.0, 10.0]", "(10, 20]", None]})
    for rows in (X, printed):
        assert model.predict(rows).tolist() == run_python(model, rows) == list("abb")
    assert run_sql(model, printed) == onnx_answers(model, printed) == list("abb")
    with pytest.raises(ValueError, match="'g' holds values such as 5"):
        model.predict(pd.DataFrame({"g": [5]}))


def test_a_far_date_is_on_one_side_everywhere():
    days = [dt.datetime(9999, 12, 30, 12), dt.datetime(9999, 12, 30, 23, 59, 59, 999_999)]
    X = pd.DataFrame({"d": pd.Series(days, dtype="datetime64[us]")})
    model = stump(X, AB)
    assert run_python(model, X) == run_duckdb(model, X) == onnx_answers(model, X) == AB


def test_integer_labels_name_their_columns():
    X = pd.DataFrame({2023: [1, 2], 0: [5, 5]})
    model = stump(X, AB)
    assert "2023 <= 1 " in model.to_text()
    assert run_python(model, X) == run_sql(model, X) == model.predict(X.to_numpy()).tolist() == AB
    assert function_of(model.to_python())([2, 5]) == "b"
    for other in (X.set_axis([2024, 0], axis=1), X.set_axis([0, 1], axis=1), X.add_prefix("x")):
        with pytest.raises(ValueError, match=r"X has the columns .* but \['2023', '0'\]"):
            model.predict(other)
    with pytest.raises(ValueError, match="X has the columns"):
        stump(X.add_prefix("x"), AB).predict(X)


@pytest.mark.parametrize(
    "values", [[20240103, 20240105], [1.7e9, 1.7e9 + 10], [1e308, 1.7e308], [1e-300, 2e-300]]
)
def test_numbers_that_float32_cannot_part(values, tmp_path):
    X = pd.DataFrame({"t": values, "other": [1.0, 1.0]})
    model = reloaded(stump(X, AB), tmp_path)
    assert model.to_sklearn().predict(X).tolist() == onnx_answers(model, X) == AB


def test_scikit_learn_needs_a_pipeline_only_where_float32_fails():
    assert type(stump([[1.7e9], [1.8e9]], AB).to_sklearn()) is DecisionTreeClassifier
    huge = [[0, 1e300], [1, 1e300]]
    assert stump(huge, AB).to_sklearn().predict(huge).tolist() == AB


def test_a_forest_in_scikit_learn_is_right_on_the_rows_that_its_trees_left_out():
    random = np.random.default_rng(0)
    X = np.column_stack([1.7e9 + random.integers(20_000, size=150), random.random(150)])
    forest = ConstrainedForestRegressor(n_estimators=4, random_state=0).fit(X, random.random(150))
    assert forest.to_sklearn().predict(X) == pytest.approx(forest.predict(X), abs=1e-14)


def test_a_pickled_pipeline_holds_no_private_level():
    X = pd.DataFrame({"x": range(8), "patient": [f"Name{i}" for i in range(8)]})
    assert b"Name" not in pickle.dumps(stump(X, list("aaaabbbb")).to_sklearn())


@LIBRARIES
def test_targets_come_from_any_library_and_are_scored_by_name(frame):
    X, Y = [[0], [1]], {"n": [1.0, 2.0], "s": [9, 8]}
    model = ConstrainedTreeRegressor(["n + s == 10"]).fit(X, frame(Y))
    assert model.score(X, frame(dict(reversed(Y.items())))) == 1
    with pytest.raises(ValueError, match=r"y has the targets \['n', 'w'\]"):
        model.score(X, frame({"n": [1, 2], "w": [9, 8]}))
    with pytest.raises(ValueError, match="the target 'd' is 2024-01-01"):
        model.fit(X, frame({"n": [1, 2], "d": [dt.date(2024, 1, 1)] * 2}))


def test_targets_with_integer_labels_are_scored_by_label(tmp_path):
    X, Y = [[0], [1]], pd.DataFrame({2023: [1.0, 2.0], 2024: [9.0, 8.0]})
    model = reloaded(OptimalTreeRegressor(1).fit(X, Y), tmp_path)
    assert model.score(X, Y[[2024, 2023]]) == model.score(X, Y.to_numpy()) == 1


@pytest.mark.parametrize(
    "y",
    [
        pd.Series([True, False, None]).dropna(),
        pd.Series([2, 1], dtype=object),
        pd.Series([2.0, 1.0], dtype=object),
        pd.Series([2, 1], dtype="category"),
        pl.Series([2**62 + 1, 2**62]),
        pa.array(["b", "a"]).dictionary_encode(),
        np.array(["b", "a"], dtype=np.dtypes.StringDType()),
    ],
)
def test_labels_of_any_holder_are_scored_and_saved(y, tmp_path):
    model = reloaded(stump([[1], [2]], y), tmp_path)
    assert model.score([[1], [2]], y) == 1
    assert model.predict([[1], [2]]).tolist() == model.classes_.tolist()[::-1]


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (np.array([(True, 5.0), (False, 8.0)], dtype="?,f8"), "structured"),
        (np.array([1, 2], dtype="datetime64[D]"), "labels must be"),
        ([b"a", b"b"], "labels must be"),
        (pd.Series([-1, 2**63 + 1], dtype=object), "no one type of number"),
        (pa.array(["a", None]).dictionary_encode(), "missing label"),
    ],
)
def test_labels_that_cannot_be_held_are_refused(y, cause):
    with pytest.raises(ValueError, match=cause):
        stump([[1], [2]], y)


def test_a_labelled_cost_matrix_may_have_classes_that_the_rows_lack(tmp_path):
    costs = pd.DataFrame([[0, 9, 5], [9, 0, 9], [1, 9, 0]], list("abc"), list("abc"))
    model = reloaded(stump([[0]] * 3, list("acc"), cost_matrix=costs), tmp_path)
    assert (model.predict([[0]])[0], model.result_.objective) == ("a", pytest.approx(2 / 3))
    assert model.cost_matrix == [[0, 5], [1, 0]]
