"""The columns that `certree predict` adds, and its reading in batches."""

import csv
import gc
import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import assert_refused, predictions, write
from sweeps import sweep

from certree import ConstrainedForestRegressor, ConstrainedTreeRegressor, OptimalTreeClassifier
from certree.cli.reading import content, delimited, parquet
from certree.cli.reading.new_rows import NewRows, read_new_rows
from certree.cli.reading.options import ReadOptions
from certree.model.columns import Columns, ColumnType

PREDICT = "predict", "m.json", "new.csv"
X = pd.DataFrame({"age": [20, 25, 30, 40, 50, 60], "town": list("xxxyxx")})
NUMBER, DATE = ColumnType(), ColumnType("date")
TEXT = ColumnType("category", (" a", "a", "b"), "text")


def table_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.fixture
def model(run):
    y = ["ok", "ok", "=bad", "ok", "=bad", "=bad"]
    model = OptimalTreeClassifier(2, smoothing=1, pos_label="=bad").fit(X, y)
    model.save("m.json")
    X.to_csv("new.csv", index=False)
    return model


@pytest.fixture
def batch_size(monkeypatch):
    def batch_size(size):
        monkeypatch.setattr(delimited, "_BATCH_BYTES", size)
        monkeypatch.setattr(parquet, "_BATCH_CELLS", size)

    return batch_size


def test_the_added_columns_are_the_model_s(run, model, batch_size):
    batch_size(8)
    code, out, err = run(*PREDICT, "--reasons", "--rule", "--leaf", "--proba", "--keep", "AGE")
    assert (code, err.count("\n")) == (0, 1)
    assert "reasons are what raised the probability of '=bad'" in err
    found = pd.read_csv(io.StringIO(out), dtype=str, keep_default_na=False)
    found = found.astype({"age": int, "proba_=bad": float, "proba_ok": float, "leaf": int})
    assert found.to_dict("list") == {
        "age": X["age"].tolist(),
        "prediction": [label.replace("=", "'=") for label in model.predict(X)],
        "proba_=bad": model.predict_proba(X)[:, 0].tolist(),
        "proba_ok": model.predict_proba(X)[:, 1].tolist(),
        "leaf": model.apply(X).tolist(),
        "rule": list(map("; ".join, model.explain(X))),
        "reasons": list(map("; ".join, model.reasons(X))),
    }
    assert list(found) == ["age", "prediction", "proba_=bad", "proba_ok", "leaf", "rule", "reasons"]
    assert any(found["reasons"])


@pytest.mark.parametrize(
    "last_line", ["", "  \n"]
)  # The second takes Python's parser, not Arrow's.
def test_kept_cells_are_as_typed_but_never_formulas(run, model, last_line):
    plain = [
        "007",
        " a ",
        "NA",
        "",
        "1,10",
        "-1,200.50",
        "-",
        "1e5",
        'a"b',
        "x\r\ny",
        "é",
        "9" * 30,
    ]
    formulas = ["=1+1", "@SUM(A1)", " +A1", "-2+3", "\t=1"]
    text = io.StringIO()
    csv.writer(text).writerows([["=id", *X], *([cell, 20, "x"] for cell in plain + formulas)])
    write(text.getvalue() + last_line, "new.csv")
    assert run(*PREDICT, "--keep", "=id", "--keep", "=id", "--out", "out.csv") == (0, "", "")
    rows = table_of(Path("out.csv").read_bytes().decode())
    assert rows == [
        ["'=id", "prediction"],
        *([c, "ok"] for c in plain + [f"'{c}" for c in formulas]),
    ]


def test_a_rule_says_when_its_row_lacks_a_value(run):
    grades = pd.Categorical(list("aabbaa"), ordered=True)
    rows = pd.DataFrame({"age": X["age"], "grade": grades})
    model = ConstrainedTreeRegressor().fit(rows, [0, 0, 9, 9, 1, 1])
    model.save("m.json")
    cells = [(age, grade) for age in (20, 60, None) for grade in ("a", "b", "new", None)]
    (new := pd.DataFrame(cells, columns=rows.columns)).assign(z=0).to_csv("new.csv", index=False)
    rules = [rule for _, rule in table_of(run(*PREDICT, "--rule")[1])[1:]]
    assert rules == list(map("; ".join, model.explain(new)))
    assert len(set(rules)) > model.get_n_leaves()


def test_kept_values_of_typed_files_keep_every_digit(run, model):
    kept = {"id": pd.array([2**60 + 1, None], "Int64"), "code": ["007", "=1"], "rate": [0.1, None]}
    rows = X[:2].assign(**kept, day=pd.to_datetime(["2024-01-31", None]))
    rows.to_parquet("new.parquet")
    rows.assign(id=[12, None]).to_excel("new.xlsx", index=False)
    flags = [part for name in [*kept, "day"] for part in ("--keep", name)]
    for name, number in ("new.parquet", 2**60 + 1), ("new.xlsx", 12):
        first, second = table_of(run("predict", "m.json", name, *flags)[1])[1:]
        assert first == [str(number), "007", "0.1", "2024-01-31", "ok"]
        assert (second[0], second[2:]) == ("", ["", "", "ok"])


def test_an_output_yields_its_name_to_a_kept_column(run):
    ConstrainedTreeRegressor().fit(X, pd.DataFrame({"price": X["age"], "leaf": 1})).save("m.json")
    X.assign(price=0, price_=0).to_csv("new.csv", index=False)
    _, out, err = run(*PREDICT, "--leaf", "--keep", "price", "--keep", "price_")
    assert table_of(out)[0] == ["price", "price_", "price__", "leaf", "leaf_"]
    assert table_of(out)[1][:4] == ["0", "0", "20", "1"]
    assert "the model's 'price' is written as 'price__'" in err


def test_what_a_model_lacks_is_refused_before_the_file_is_read(run):
    forest = ConstrainedForestRegressor(n_estimators=2).fit(X, X["age"])
    for model, flag, cause in [
        (forest, "--proba", "--proba is for classes"),
        (forest, "--leaf", "--leaf is for one tree"),
        (forest, "--rule", "--rule is for one tree"),
        (forest, "--reasons", "--reasons is for one tree"),
        (ConstrainedTreeRegressor().fit(X, np.eye(6)), "--reasons", "has 6 targets; try --rule"),
        (OptimalTreeClassifier().fit(X, list("aabbcc")), "--reasons", "has 3 classes"),
    ]:
        model.save("m.json")
        assert_refused(run("predict", "m.json", "absent.csv", flag), cause)
    forest.save("m.json")
    X.to_csv("new.csv", index=False)
    assert_refused(run(*PREDICT, "--keep", "towns"), "did you mean 'town'?")
    assert [row[0] for row in table_of(run(*PREDICT, "--keep", "town")[1])] == ["town", *X["town"]]


@pytest.mark.parametrize(
    ("last_row", "cause"),
    [
        ("ten,x", "row 62, column 'age': 'ten' is not a number"),
        ("1,x,2", "row 62 has 3 cells"),
        ('1,"x', "row 62: a quote is opened and never closed"),
        ("1,X", "row 62, column 'town': 'X' may differ from 'x'"),
    ],
)
def test_a_fault_in_a_late_row_leaves_nothing(run, model, batch_size, last_row, cause):
    batch_size(50)
    write("age,town\n" + "20,x\n" * 60 + last_row + "\n", "new.csv")
    write("old", "old.csv")
    before = set(Path().iterdir())
    for name in "old.csv", "fresh.csv":
        assert_refused(run(*PREDICT, "--out", name), cause)
    assert set(Path().iterdir()) == before
    assert Path("old.csv").read_text() == "old"


def test_a_large_gzipped_file_is_copied_for_the_while(run, model, monkeypatch, tmp_path):
    monkeypatch.setattr(content, "_MOST_BYTES_HELD", 10)
    monkeypatch.setattr(content, "PIECE_BYTES", 8)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    write(gzip.compress(Path("new.csv").read_bytes()), "new.csv.gz")
    assert predictions(run("predict", "m.json", "new.csv.gz")[1]) == predictions(run(*PREDICT)[1])
    copy = content.Content(Path("new.csv.gz"))
    assert [one.read_bytes() for one in tmp_path.glob("certree-*")][-1:] == [copy.read()]
    del copy
    gc.collect()
    assert not list(tmp_path.glob("certree-*"))


def read_both_ways(path, types, **options):
    """Returns the values and notes, which must be the same whole and in batches; or None if both
    readings refuse the file."""
    trained = Columns(len(types), list(types), types=dict(enumerate(types.values())))
    arguments = Path(path), ReadOptions(**options), trained, range(len(types))
    try:
        (whole, *_), notes = read_new_rows(*arguments)
    except ValueError:
        with pytest.raises(ValueError, match=path):
            list(NewRows(*arguments))
        return None
    rows = NewRows(*arguments)
    batches = [values.astype(object) for values, *_ in rows]
    assert len(batches) > 1
    cells = whole.astype(object).where(whole.notna(), None).to_numpy().tolist()
    joined = pd.concat(batches)
    assert joined.where(joined.notna(), None).to_numpy().tolist() == cells
    assert rows.notes == notes
    return cells


@pytest.mark.parametrize(
    ("types", "early", "late", "first"),
    [
        ([NUMBER], "1.100", "2,5", 1100),
        ([NUMBER], "1,100", "2.5", 1100),
        ([NUMBER], "1,100", "2,5", 1.1),
        ([NUMBER, NUMBER], "1.100;1", "1;2,5", 1100),
        ([NUMBER], "1,100", "$5", 1100),
        ([DATE], "01/02/2024", "13/02/2024", pd.Timestamp("2024-02-01")),
        ([DATE], "01/02/2024", "02/13/2024", pd.Timestamp("2024-01-02")),
        ([DATE, DATE], "01/02/2024;", ";02/13/2024", pd.Timestamp("2024-01-02")),
        ([TEXT], "-", "+", "-"),
        ([TEXT], "-", "a", None),
        ([TEXT], " a", "b;;", " a"),
        ([TEXT], " a", ' "b"', "a"),
        ([TEXT], "\ufeffa", "é", "\ufeffa"),
    ],
)
def test_a_late_cell_settles_how_early_ones_are_read(run, batch_size, types, early, late, first):
    batch_size(12)
    names = ["p", "q"][: len(types)]
    write("\n".join([";".join([*names, "z"]), *[f"{early};"] * 9, f"{late};", ""]))
    cells = read_both_ways("data.csv", dict(zip(names, types, strict=True)), separator=";")
    assert [row[0] for row in cells[:9]] == [first] * 9


# A column's type, its common cells, cells that settle how to read those, and cells that may clash.
POOLS = [
    (NUMBER, ["1", "1.100", "", "0"], ["2,5", "2.5"], ["$3", "4 kg", "1,100", "5%", "1e400"]),
    (NUMBER, ["$1,100", "0", "NA"], ["$1.5", "1,5", "9007199254740993"], ["€2", "ten"]),
    (DATE, ["01/02/03", ""], ["13/01/03", "01/13/03"], ["01-02-03", "2024-01-05", "1/2/03 1:00Z"]),
    (TEXT, ["a", "-", " a", '"x\n,""y"', "", 'c"d'], ["+", ' "b"', "é"], ["Total", "A"]),
    (ColumnType("boolean"), ["true", "0", ""], ["FALSE"], ["maybe"]),
]


@sweep("seed", range(40))
def test_random_files_are_read_as_they_are_whole(run, batch_size, seed):
    random, may_clash = np.random.default_rng(seed), seed % 3 == 0
    batch_size(int(random.integers(10, 40)))
    pools = [POOLS[place] for place in random.choice(len(POOLS), 2)]
    columns = [random.choice(common, 24).tolist() for _, common, *_ in pools]
    for cells, (*_, settling, clashing) in zip(columns, pools, strict=True):
        if may_clash:
            cells[random.integers(24)] = random.choice(clashing)
        cells[random.integers(24)] = random.choice(settling)
    lines = [f"{p};{q};1" for p, q in zip(*columns, strict=True)]
    for odd in random.choice(["", ";;", " ", ";;0;;"], 2):
        lines.insert(random.integers(24), odd)
    lines += [[], [";;"] * 30, ["Total;;24"], ["Sum;;", "Total;0;24", " "]][random.integers(4)]
    ending = random.choice(["\n", "\r\n", "\r"])
    write(ending.join(["A title", "p;q;z", *lines]).encode(random.choice(["utf-8", "utf-16"])))
    blank_rows = [None, None, "keep", "skip"][seed % 4]
    types = {"p": pools[0][0], "q": pools[1][0]}
    cells = read_both_ways("data.csv", types, separator=";", blank_rows=blank_rows)
    assert may_clash if cells is None else len(cells) >= 20


def test_a_total_is_checked_against_every_batch(run, batch_size):
    batch_size(10)
    for first, total, n_rows in ("a", 20, 20), ("a", 3, None), ("Total", 20, 21):
        write(f"name,p\n{first},1\n" + "a,1\n" * 19 + f"Total,{total}\n")
        cells = read_both_ways("data.csv", {"p": NUMBER})
        assert (cells and len(cells)) == n_rows


def test_parquet_with_batches_that_are_all_missing(run, batch_size):
    batch_size(10)
    columns = {
        "n": pd.array([None] * 5 + [2**60 + 1, 2], "Int64"),
        "d": pd.to_datetime([None] * 5 + ["2024-01-01", None], utc=True),
        "t": ["NA", None, None, None, "a", "new", "new"],
        "c": pd.Categorical([None, None, "b", "a", None, None, "b"], ["b", "a"], ordered=True),
        "f": pd.array([None] * 6 + [True], "boolean"),
    }
    pd.DataFrame(columns).to_parquet("data.parquet", row_group_size=3)
    types = {"n": NUMBER, "d": DATE, "t": TEXT, "c": TEXT, "f": ColumnType("boolean")}
    cells = read_both_ways("data.parquet", types)
    assert cells[5] == [2**60 + 1, pd.Timestamp("2024-01-01", tz="UTC"), "new", None, None]
