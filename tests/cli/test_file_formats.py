"""Encodings, separators, typed formats, formats that are not read, and the limits."""

import datetime
import gzip
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import assert_refused, cells_of, write

from certree.cli.reading import content, delimited, numbers
from certree.cli.reading.options import ReadOptions
from certree.cli.training_table import read_training_table

pytestmark = pytest.mark.usefixtures("run")


def read(name="data.csv", **options):
    return read_training_table(Path(name), ReadOptions(**options), targets=["y"])


def fit(run, name="data.csv", *flags):
    return run("fit", name, "--target", "y", *flags)


@pytest.mark.parametrize(
    ("encoding", "label"),
    [("cp1251", "покупатель вернул товар"), ("cp1250", "zwrócił część"), ("gbk", "顾客退回了商品")],
)
def test_another_code_page_is_asked_for_and_never_garbled(run, encoding, label):
    write(f"x,y\n1,{label}\n".encode(encoding))
    assert_refused(fit(run), "--encoding")
    assert read(encoding=encoding).labels.tolist() == [label]
    assert_refused(fit(run, "data.csv", "--encoding", "utf-8"), "cannot be read as utf-8")
    assert_refused(fit(run, "data.csv", "--encoding", "latin-99"), "unknown encoding")


@pytest.mark.parametrize(
    ("text", "separator", "expected"),
    [
        ("x\x01y\n1\x01a\n2\x01b\n", "\x01", [1, 2]),
        ("x  y\n1  a\n2 b\n", " ", [1, 2]),
        ("x\ty\n" + "1,2,3,4\ta\n5,6,7,8\tb\n", None, ["1,2,3,4", "5,6,7,8"]),
        ('y, x\na, "1,5 or so"\nb, "say ""no"""\n', None, ["1,5 or so", 'say "no"']),
        ("x,y\n1,a,,\n  \n2,b\n", None, [1, 2]),
        ('x,y\r\n"a\r\nb",a\r\nz,b\r\n', None, ["a\r\nb", "z"]),
        ('"Two\nlines"\n\nx,y\n1,a\n2,b', None, [1, 2]),
        ("y,what happened\nx,y\n1,a\n2,b\n", None, [1, 2]),
        ("x,y\n06.00.00,a\n18.00.00,b\n", None, ["06.00.00", "18.00.00"]),
        ("x,y\nJul-91,a\nJan-02,b\n", None, [pd.Timestamp("1991-07"), pd.Timestamp("2002-01")]),
        (f"x,y\n{'w.' * 100_000},a\nq,b\n", None, ["w." * 100_000, "q"]),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_ordinary_files_are_read(text, separator, expected):
    write(text)
    assert cells_of(read(separator=separator)) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x y\n1 a\n", "parted by spaces"),
        ('"x"\t"y"\n"1"\t5\t"a"\n"2"\t6\t"b"\n', "R's row names"),
        ("x,y\n'1','a'\n", "single quotes"),
        ("x,y\n31-Jan-12,a\n32-Jan-12,b\n", "'32-Jan-12' is no valid date"),
        ("x,y\nJan-24,a\nFeb-24,b\n", "ends in a day or a year"),
        ("% notes\n@RELATION r\n@data\n1,a\n", "is an ARFF file"),
        (b"$FL2@(#) SPSS DATA FILE\0\0", "is an SPSS file"),
        ('[{"x": 1, "y": "a"}]', "is a JSON file"),
        ("x,y\n\n" + "1,a\n\n" * 99 + "ten,b\n", "row 201, column 'x'"),
        ("x,y\n" + "1,a\n" * 99 + "2\n", "row 101 has 1 cell"),
        ("x,y\n" + "1,a\n" * 99 + '2,"b\n3,c\n', "row 101: a quote is opened"),
        ("x,y\n" + "1,a\n" * 99 + '2,"b\n3,c', "row 101: a quote is opened"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_others_are_refused_for_their_real_cause(run, text, cause):
    write(text)
    assert_refused(fit(run), cause)


@pytest.mark.parametrize("seed", range(20))
def test_the_quick_reading_of_numbers_and_dates_gives_the_values_that_were_written(seed):
    random = np.random.default_rng(seed)
    values = (random.normal(size=300) * 10.0 ** random.integers(-5, 9)).round(random.integers(18))
    times = pd.DatetimeIndex(random.integers(-(10**15), 10**15, 300).astype("datetime64[us]"))
    frame = pd.DataFrame({"x": values, "t": times.tz_localize("UTC" if seed % 3 else None)})
    frame = frame.mask((np.arange(300) > seed * 14)[:, None] & (random.random((300, 2)) < 0.1))
    style = {"sep": ";", "decimal": ","} if seed % 2 else {}
    gap = random.choice(["", "NA", " n/a", "None"])
    frame.assign(y="a").to_csv("data.csv", index=False, na_rep=gap, **style)
    pd.testing.assert_frame_equal(read().features, frame, check_exact=True)


def test_a_mark_that_shows_only_late_in_a_column_counts():
    write("x;z;y\n" + "900;0,5;a\n" * 300 + "1.000;0,5;a\n")
    assert cells_of(read())[-1] == 1000
    write("x;y\n" + "900;a\n" * 300 + "1,5;a\n")
    assert cells_of(read())[-1] == 1.5


def test_parquet_keeps_its_types():
    frame = pd.DataFrame(
        {
            "x": ["NA", "007", None],
            "code": pd.Categorical([3, 1, 2]),
            "wait": pd.to_timedelta([1, 2, None], "m"),
            "y": [True, False, True],
        }
    )
    frame.to_parquet("data.parquet")
    table = read("data.parquet")
    assert [cells_of(table, name) for name in ("x", "code", "wait")] == [
        ["NA", "007", None],
        [3, 1, 2],
        [60, 120, None],
    ]
    assert (table.features["code"].dtype, table.labels.dtype) == ("category", bool)

    last_day = datetime.datetime(9999, 12, 31)
    old = pa.table({"x": pa.array([last_day], pa.timestamp("us")), "y": ["a"]})
    pq.write_table(old, "data.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert cells_of(read("data.parquet")) == [last_day]


def test_parquet_that_has_lost_something_is_refused(run):
    grades = pd.Categorical(["high", "low"], ["low", "high"], ordered=True)
    pd.DataFrame({"x": grades, "y": ["a", "b"]}).to_parquet("data.parquet", use_dictionary=False)
    assert_refused(fit(run, "data.parquet"), "saved without its order")
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    pq.write_table(pa.table({"x": [2.5], "y": ["a"]}), "p.pq", write_page_checksum=True, **plain)
    before, after = np.float64(2.5).tobytes(), np.float64(3).tobytes()
    write(Path("p.pq").read_bytes().replace(before, after), "p.pq")
    assert_refused(fit(run, "p.pq"), "is damaged")


def save_workbook(cells, date_cell=None):
    book = openpyxl.Workbook()
    for place, value in ({"A1": "x", "B1": "y", "A2": 1, "B2": True} | cells).items():
        book.active[place] = value
    if date_cell:
        book.active[date_cell].number_format = "yyyy-mm-dd"
    book.save("data.xlsx")


def test_a_workbook_keeps_its_booleans_and_survives_extreme_cells(run):
    save_workbook({"A3": 2, "B3": False})
    assert read("data.xlsx").labels.tolist() == [True, False]
    save_workbook({"XFD1048576": "far"})
    assert_refused(fit(run, "data.xlsx"), "spans too many cells")
    save_workbook({"A2": -1e20}, date_cell="A2")
    assert_refused(fit(run, "data.xlsx"), "a date or a duration out of range")


def test_files_past_the_limits_are_refused(run, monkeypatch):
    monkeypatch.setattr(content, "_FREE_EXPANSION", 2**20)
    write(gzip.compress(b"x,y\n1,a\n" + b"\n" * 2**22), "data.csv.gz")
    assert_refused(fit(run, "data.csv.gz"), "expands past the limit of 1 MB")
    with zipfile.ZipFile("data.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", b" " * 2**22)
    assert_refused(fit(run, "data.xlsx"), "expands past the limit of 1 MB")
    write(f"x,y\n{'w' * 3 * 2**20},a\nq,b\n")
    assert len(cells_of(read())[0]) == 3 * 2**20
    for name in ("MAX_ROW_BYTES", "_BLOCK_BYTES"):
        monkeypatch.setattr(delimited, name, 1000)
    for n_above in (1, 100):
        write("x,y\n" + "q,a\n" * n_above + "w" * 3000 + ",b\n")
        assert_refused(fit(run), "for a cell or a row")


@pytest.mark.parametrize("form", ["${:,.2f}", "{:,.1f} €", "{:.3f}%", "CHF {:,.2f}", "{:,.4f}"])
@pytest.mark.parametrize("marks", [",.", ".,"])
def test_the_quick_reading_of_amounts_gives_what_the_slow_one_does(form, marks, monkeypatch):
    sizes = np.random.default_rng(0).lognormal(5, 4, 300)
    cells = [form.format(size).translate(str.maketrans(",.", marks)) for size in sizes]
    cells[250:253] = "", "N/A", f"-{cells[0]}"
    write("x;y\n" + "".join(f"{cell};a\n" for cell in cells))
    with monkeypatch.context() as patch:
        patch.delattr(numbers, "read_numbers")
        quick = read().features
    monkeypatch.setattr(numbers, "plain_numbers", lambda *_: None)
    pd.testing.assert_frame_equal(quick, slow := read().features, check_exact=True)
    assert quick.attrs == slow.attrs


@pytest.mark.parametrize(("n_levels", "is_kept"), [(5000, False), (4600, False), (4400, True)])
def test_a_long_column_is_an_identifier_by_its_share_of_distinct_cells(n_levels, is_kept):
    write("x,z,y\n" + "".join(f"C{row % n_levels},1,a\n" for row in range(5000)))
    assert ("x" in read().features) == is_kept
