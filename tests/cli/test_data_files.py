"""Files as people save them, from bytes to typed columns."""

import csv
import datetime
import gzip
import io
import re
from collections import namedtuple
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import cells_of, write
from pandas.testing import assert_frame_equal

from certree.cli.reading.new_rows import read_new_rows
from certree.cli.reading.options import ReadOptions
from certree.cli.training_table import read_training_table
from certree.model.columns import Columns, ColumnType

Wanted = namedtuple("Wanted", "name kind levels", defaults=[()])
NewRows = namedtuple("NewRows", "features notes")

CLEAN = """âge,income,city,since,member,label
20,1000.5,Zürich,2024-01-15,true,refusé
21,,Paris,2024-02-03,false,refusé
35,3000.25,,2023-12-25,,ok
60,900,Paris,,true,ok
"""
SEMICOLONS = CLEAN.replace(",", ";")
FEATURES = pd.DataFrame(
    {
        "âge": [20.0, 21, 35, 60],
        "income": [1000.5, None, 3000.25, 900],
        "city": pd.Categorical(["Zürich", "Paris", None, "Paris"]),
        "since": np.array(["2024-01-15", "2024-02-03", "2023-12-25", "NaT"], "datetime64[us]"),
        "member": pd.array([True, False, None, True], "boolean"),
    }
)
LABELS = ["refusé", "refusé", "ok", "ok"]
WANTED = [
    Wanted("âge", "number"),
    Wanted("income", "number"),
    Wanted("city", "text", ["Paris", "Zürich"]),
    Wanted("since", "date"),
    Wanted("member", "boolean"),
]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(content, name="data.csv"):
    if isinstance(content, Path):
        return content
    write(content, name)
    return Path(name)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("data.xlsx")
    return Path("data.xlsx")


def parquet(**columns):
    pq.write_table(pa.table(columns), "data.parquet")
    return Path("data.parquet")


def train(content, target="label", weight=None, drop=(), categorical=(), **options):
    roles = {"targets": [target], "weight": weight, "drop": drop, "categorical": categorical}
    return read_training_table(saved(content), ReadOptions(**options), **roles)


def new(content, *columns, by_name=True, **options):
    names = [one.name for one in columns]
    types = {
        place: ColumnType("category", tuple(levels), "text") if kind == "text" else ColumnType(kind)
        for place, (_, kind, levels) in enumerate(columns)
    }
    trained = Columns(len(names), names if by_name else None, types=types)
    (rows, *_), notes = read_new_rows(saved(content), ReadOptions(**options), trained, list(types))
    return NewRows(rows.set_axis(names, axis=1), notes)


def column_x(cells):
    """A file whose one feature has these cells, which are set apart by `|`."""
    text = io.StringIO()
    csv.writer(text).writerows([["x", "label"], *([cell, "a"] for cell in cells.split("|"))])
    return text.getvalue()


def refused(cause):
    return pytest.raises(ValueError, match=rf"\A.*{re.escape(cause)}.*\Z")


def assert_clean(content):
    table = train(content)
    assert_frame_equal(table.features, FEATURES, check_exact=True)
    assert table.labels.tolist() == LABELS
    assert_frame_equal(new(content, *WANTED, blank_rows="skip").features, FEATURES)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN, id="clean"),
        pytest.param(CLEAN.encode("utf-8-sig"), id="byte-order mark"),
        pytest.param(CLEAN.encode("cp1252"), id="Windows"),
        pytest.param(CLEAN.replace(",", "\t").encode("utf-16"), id="UTF-16 and tabs"),
        pytest.param(CLEAN.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(CLEAN.replace("\n", "\r"), id="CR"),
        pytest.param(CLEAN.rstrip(), id="no last line end"),
        pytest.param(CLEAN.replace("label", "LABEL").replace("true", "TRUE"), id="capitals"),
        pytest.param(CLEAN.replace("é", "e\N{COMBINING ACUTE ACCENT}", 1), id="accent in two ways"),
        pytest.param(SEMICOLONS, id="semicolons"),
        pytest.param(SEMICOLONS.replace(".", ","), id="decimal commas"),
        pytest.param(SEMICOLONS.replace(".", ",").replace("1000", "1.000"), id="grouped by points"),
        pytest.param(CLEAN.replace("1000.5", '"1,000.5"'), id="grouped by commas"),
        pytest.param(CLEAN.replace(",", " , "), id="spaces"),
        pytest.param(CLEAN.replace("\n", ",,\n"), id="empty columns"),
        pytest.param("\n" + CLEAN.replace("ok\n", "ok\n\n,,\n"), id="blank rows"),
        pytest.param("Loans by label\nSpring, all branches\n\n" + CLEAN, id="title rows"),
        pytest.param("Target;label\nSpring, all\n" + SEMICOLONS, id="target in a title"),
        pytest.param(CLEAN.replace(",,", ",N/A,"), id="N/A"),
        pytest.param(CLEAN.replace(",,", ",-,"), id="dashes"),
        pytest.param(CLEAN.replace(",,", ",#DIV/0!,"), id="errors"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(content):
    assert_clean(content)


def test_gzip_workbooks_and_parquet_read_as_the_clean_file():
    assert_clean(saved(gzip.compress(CLEAN.encode()), "data.csv.GZ"))
    frame = FEATURES.assign(label=LABELS)
    frame.to_excel("data.xlsx", startrow=2, startcol=1)
    assert_clean(Path("data.xlsx"))
    frame.set_axis([7, 3, 4, 9]).to_parquet("data.parquet")
    assert_clean(Path("data.parquet"))


def test_the_notes_say_how_each_column_was_typed():
    assert train("Loans\n" + FEATURES.assign(label=LABELS).to_csv()).notes == [
        "numbers: âge, income (1 missing)",
        "booleans: member (1 missing)",
        "dates: since (2023-12-25 to 2024-02-03, 1 missing)",
        "text: city (2 levels, 1 missing)",
        "skipped 1 title row, starting with 'Loans'",
        "left out column 1, for lack of a name",
    ]


def test_the_notes_on_a_wide_file_are_short():
    frame = pd.DataFrame(np.zeros((2, 784))).assign(last=[1, None], label=1)
    [line] = train(frame.to_csv(index=False)).notes
    assert line.startswith("numbers: last (1 missing), 0, 1, ")
    assert line.endswith(", 28 and 755 more")


@pytest.mark.parametrize(
    ("cells", "expected", "details"),
    [
        ("$67,349|$0|", [67349, 0, None], " (in $, 1 missing)"),
        ("-$5|$-5|($5)|$(5)|$ -|5|USD 5|$5 USD", [-5, -5, -5, -5, 0, 5, 5, 5], " (in $)"),
        ("1.234,5 €|\N{MINUS SIGN}2\xa0000 EUR", [1234.5, -2000], " (in €)"),
        ("CHF 1'234.50|CHF 2", [1234.5, 2], " (in CHF)"),
        ("Rs.1,23,456|Rs.500", [123456, 500], " (in Rs.)"),
        ("12.3%|-7 %|0", [0.123, -0.07, 0], " (percentages, 1% as 0.01)"),
        ("12 kg|13.5kg", [12, 13.5], " (in kg)"),
        ("1 year|2 years", [1, 2], " (in year)"),
        ("(1.5)|2.5-|\uff11\uff12|1e3|.5", [-1.5, -2.5, 12, 1000, 0.5], ""),
        ("1.100|2.250", [1.1, 2.25], ""),
        ("1,100|2,5", [1.1, 2.5], ""),
        ("0.1|0.10000000000000002", [0.1, 0.10000000000000002], ""),
        ("1|None|--|.|NaT|?", [1, None, None, None, None, None], " (5 missing with 'None')"),
        ("|NA", [None, None], " (all missing)"),
    ],
)
def test_numbers(cells, expected, details):
    table = train(column_x(cells))
    assert (cells_of(table), table.notes) == (expected, [f"numbers: x{details}"])


def test_the_decimal_mark_comes_from_other_columns_or_a_flag():
    content = "x;label\n1,100;a\n1,300;b\n"
    with refused("row 2, column 'x': '1,100' could be 1100 or 1.1; name the decimal mark"):
        train(content)
    assert cells_of(train(content, decimal=",")) == [1.1, 1.3]
    assert cells_of(train(content, decimal=".")) == [1100, 1300]
    assert cells_of(train("x;y;label\n1,100;0,5;a\n")) == [1.1]
    assert cells_of(train("x\ty\tlabel\n1.100\t0,5\ta\n")) == [1100]
    assert cells_of(train("x;y;label\n1,100;0.5;a\n")) == [1100]
    assert cells_of(train("x;y;label\n$67,349;0,5;a\n")) == [67349]
    assert cells_of(train("x;y;label\n$67.349;0,5;a\n")) == [67349]
    assert cells_of(train(column_x("67,349 EUR"))) == [67349]
    with refused("'1.5' lacks the decimal mark given"):
        train(column_x("1.5"), decimal=",")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("2024-01-31|2024/2/1|2024-03", ["2024-01-31", "2024-02-01", "2024-03-01"]),
        ("31/01/2024|31/12/9999", ["2024-01-31", "9999-12-31"]),
        ("2024-01-31T10:00:00.25|9999-12-31", ["2024-01-31 10:00:00.25", "9999-12-31"]),
        ("31/01/2024|01/02/2024|2024-03-04", ["2024-01-31", "2024-02-01", "2024-03-04"]),
        ("1/31/24 1:05 PM|2/1/69 12:00 am", ["2024-01-31 13:05", "1969-02-01"]),
        ("31.01.2024 08:30|1.2.2024", ["2024-01-31 08:30", "2024-02-01"]),
        ("5 Jan 2024|March 2nd, 2024|03-Feb-24", ["2024-01-05", "2024-03-02", "2024-02-03"]),
        ("Sept 2024|05JAN2024|Fri, 5 Jan 2024", ["2024-09-01", "2024-01-05", "2024-01-05"]),
        ("2024-01-31 10:00:00.5+01", ["2024-01-31 09:00:00.5Z"]),
        ("01/01/2024|02/02/2024", ["2024-01-01", "2024-02-02"]),
        ("2024-01-31T10:00+02:00|2024-01-31 10:00Z", ["2024-01-31 08:00Z", "2024-01-31 10:00Z"]),
        ("1/31/2024 1:00 GMT+3|2024-02-01 1:00 UTC", ["2024-01-30 22:00Z", "2024-02-01 01:00Z"]),
    ],
)
def test_dates(cells, expected):
    table = train(column_x(cells))
    assert cells_of(table) == [pd.Timestamp(text) for text in expected]
    assert table.features["x"].dt.unit == "us"


def test_the_date_order_comes_from_other_columns_or_a_flag():
    for order, day in {"dmy": "2003-02-01", "mdy": "2003-01-02", "ymd": "2001-02-03"}.items():
        assert cells_of(train(column_x("01/02/03"), date_order=order)) == [pd.Timestamp(day)]
    assert cells_of(train("x,y,label\n1/2/2024,1/13/2024,a\n")) == [pd.Timestamp("2024-01-02")]
    with refused("'13/01/2024' is no valid date in --date-order mdy"):
        train(column_x("13/01/2024"), date_order="mdy")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("None|gas|unknown|NA|-", ["None", "gas", "unknown", None, None]),
        ("+|-|", ["+", "-", None]),
        ("may|mon|jun", ["may", "mon", "jun"]),
        ("yes|no", ["yes", "no"]),
        ("true|false|maybe", ["true", "false", "maybe"]),
        ("é|e\N{COMBINING ACUTE ACCENT}", ["é", "é"]),
    ],
)
def test_text(cells, expected):
    table = train(column_x(cells))
    assert (cells_of(table), table.features["x"].dtype, len(table.notes)) == (
        expected,
        "category",
        1,
    )


def test_further_spellings_of_missing():
    content = "x,y,z,label\n-999.0,tbd,TBD,a\n1,2,red,b\n"
    table = train(content, missing=["-999", "tbd"])
    assert [cells_of(table, name) for name in "xyz"] == [[None, 1], [None, 2], [None, "red"]]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (
            column_x("1|2|3|4|5|6|" * 2 + "A/5 2|PC 17|C 3|W 4"),
            "although 12 of 16 cells are numbers",
        ),
        (column_x("1 kg|500 g|2 lb|3 oz"), "4 of 4 cells are numbers with mixed or unknown"),
        (column_x("RM 1.50|RM 2,000"), "2 of 2 cells are numbers with mixed or unknown"),
        (column_x("soon|later|2024-01-01"), "1 of 3 cells are dates"),
        (column_x("01234|99501"), "read as numbers, despite zeros as in '01234'"),
        (column_x("1|2|3|4|5"), "counts the rows; if it is an identifier, leave it out"),
    ],
)
def test_what_may_be_a_mistake_gets_a_warning(content, warning):
    _, line = train(content).notes
    assert line.startswith("warning: ")
    assert warning in line


def test_distinct_measurements_are_no_identifier():
    assert train(column_x("70|2|41|5|19").replace("x", "paid")).notes == ["numbers: paid"]


def test_forced_columns_are_text_in_every_format():
    for path, expected in [
        (saved(column_x("03|ten")), ["03", "ten"]),
        (workbook(data=[["x", "label"], [3.0, 1], [2.5, 1]]), ["3", "2.5"]),
        (parquet(x=[3.0, None], label=[1, 1]), ["3", None]),
    ]:
        table = train(path, categorical=["X"])
        assert (cells_of(table), table.categorical, len(table.notes)) == (expected, ["x"], 1)


def test_weights():
    table = train("x;w;label\n1;0,5;a\n2;0;b\n", weight="w")
    assert (table.weights.tolist(), list(table.features)) == ([0.5, 0], ["x"])
    for cell, cause in {"": "is a missing", "-1": "is a negative", "a": "is not a number"}.items():
        with refused(f"row 3, column 'w': {cell!r} {cause}"):
            train(f"x,w,label\n1,1,a\n2,{cell},b\n", weight="w")
    with refused("'label' is both the target and the weight"):
        train(CLEAN, weight="label")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("x,label\n", "no rows below its header"),
        ("label\na\n", "no column to predict 'label' from"),
        ("x,Labels\n1,a\n", "no column named 'label'; did you mean 'Labels'?"),
        ("x,Label,LABEL\n1,a,b\n", "2 columns named 'label'"),
        ("x,x,label\n1,2,a\n", "2 columns named 'x'"),
        ("x:label\n1:a\n", "--separator"),
        ("1,a\n2,b\n", "--no-header"),
        ("x,label\n1,a\n\ninf,b\n", "row 4, column 'x': 'inf' is infinity"),
        (column_x("1|1e999"), "'1e999' is infinity"),
        (column_x("1|ten"), "--missing, read the column as text with --categorical-features, or"),
        *(
            (column_x(f"1|2|{cell}"), f"row 4, column 'x': {cell!r} is not a number")
            for cell in ["ten", "1_0", "1O", "<5", "10²"]
        ),
        (column_x("1|" * 50 + "a|b|c|d|e"), "row 52, column 'x': 'a' is not a number"),
        (column_x("1|2|12 kg"), "'12 kg' differs in unit from the other numbers, which have none"),
        (column_x("1 kg|2 kg|3 lb"), "'3 lb' differs in unit"),
        (column_x("5%|6%|7"), "'7' differs in unit"),
        (column_x("$5|$6|€7"), "'€7' differs in currency from the other numbers, which are in $"),
        ("x;label\n1.5;a\n2,5;b\n", "decimal mark"),
        ("x;label\n$1.100;a\n", "could be 1.1 or 1100"),
        ("x;label\n1.100;a\n", "could be 1.1 or 1100"),
        ("x\tlabel\n1.100 €\ta\n", "could be 1.1 or 1100"),
        (column_x("1,100|900"), "could be 1100 or 1.1"),
        (column_x("2024-01-01|2024-01-02|soon"), "row 4, column 'x': 'soon' is not a date"),
        (column_x("2024-02-30"), "is no valid date"),
        (column_x("2024-02-03 10:00 CST"), "names its time zone by letters"),
        (column_x("01/02/2024"), "could be 2024-02-01 or 2024-01-02; give --date-order"),
        (column_x("24-01-15"), "could be 2015-01-24 or 2024-01-15; give --date-order"),
        (column_x("13/01/2024|01/13/2024"), "in another order than the other dates"),
        (
            column_x("2024-01-01 10:00Z|2024-01-01 10:00"),
            "row 3, column 'x': '2024-01-01 10:00' has",
        ),
        ("x,label\n1,a\n2,\n", "row 3, column 'label': '' is a missing label"),
        ("x,label\n1,0.5\n2,0.7\n", "the target must hold classes"),
        ("x,label\n1,a\n2,5,b\n", "row 3 has 3 cells"),
        ("x,label\n1,a\n2\n", "row 3 has 1 cell,"),
        ('x,label\n1,"a\n2,b\n3,c\n', "row 2: a quote is opened and never closed"),
        (b"PK\x03\x04\x00\x00\x81\x8d\xff", "not a text file"),
    ],
)
def test_bad_data_is_refused_with_one_line_that_names_the_cause(content, cause):
    with refused(cause):
        train(content)


def test_other_separators_take_a_flag():
    assert_frame_equal(train(CLEAN.replace(",", ":"), separator=":").features, FEATURES)


@pytest.mark.parametrize("title", ["", "|1x3 Cross validator\n", "Loans,,,,,\n"])
def test_a_file_without_a_header(title):
    content = title + CLEAN.split("\n", 1)[1]
    expected = FEATURES.set_axis([f"column{number}" for number in range(1, 6)], axis="columns")
    for target in ("6", "column6"):
        assert_frame_equal(train(content, target, has_header=False).features, expected)
    for target in ("6", "column6", "20", "refusé"):
        with refused("--no-header"):
            train(content, target)
    with refused("its columns are column1 to column6"):
        train(content, "7", has_header=False)


def test_numbers_can_be_column_names():
    assert list(train("0,1,2\n5,6,2\n7,8,1\n", "2").features) == ["0", "1"]
    assert list(train("x,2020\n5,6\n", "2020").features) == ["x"]
    assert cells_of(
        new("400,450\n1,2\n", Wanted("450", "number"), Wanted("400", "number")), "400"
    ) == [1]


def test_a_workbooks_cells_keep_their_types():
    moment = datetime.datetime(2024, 1, 2, 3, 4, 5)
    rows = [["x", "y", "when", "label"], [1.234, 0.123, moment, 1], ["2,5", "#DIV/0!", None, 2.0]]
    table = train(workbook(data=[["Loans"], [], *rows]))
    assert [cells_of(table, name) for name in ("x", "y")] == [[1.234, 2.5], [0.123, None]]
    assert (cells_of(table, "when"), table.labels.tolist()) == ([moment, None], [1, 2])
    with refused("sheet 'data', row 4, column 'x': 'ten' is not a number"):
        train(workbook(data=[[], ["x", "label"], [1, 1], ["ten", 1]]))


def test_the_sheet_is_the_one_that_holds_the_columns_or_else_is_asked_for():
    about, first, second = [["Read me"]], [["x", "label"], [1, 1]], [["x", "label"], [2, 1]]
    assert cells_of(train(workbook(about=about, first=first))) == [1]
    path = workbook(about=about, first=first, second=second)
    with refused("2 sheets that hold 'label'; choose from 'first', 'second' with --sheet"):
        train(path)
    assert cells_of(train(path, sheet="Second")) == [2]
    with refused("no sheet named 'third'"):
        train(path, sheet="third")


def test_parquet_keeps_bits_order_and_time_zones():
    moment = pd.Timestamp("2024-01-02 03:04:05.000006", tz="Asia/Tokyo")
    path = parquet(
        x=[0.1 + 0.2, 5e-324],
        single=np.float32([0.1, 1]),
        price=[Decimal("1.100"), None],
        size=pd.Categorical(["S", "L"], ["S", "M", "L"], ordered=True),
        when=pd.Series([moment, None]).dt.as_unit("us"),
        lists=[[1], [2]],
        label=[2**59 + 1, 0],
    )
    table = train(path, drop=["lists"], decimal=",")
    assert cells_of(table) == [0.1 + 0.2, 5e-324]
    assert cells_of(table, "single") == [float(np.float32(0.1)), 1]
    assert cells_of(table, "price") == [1.1, None]
    assert table.features["size"].dtype == pd.CategoricalDtype(["S", "M", "L"], ordered=True)
    assert table.features["when"].dtype == "datetime64[us, UTC]"
    assert (cells_of(table, "when"), table.labels.tolist()) == ([moment, None], [2**59 + 1, 0])
    with refused("column 'lists' holds list"):
        train(path)
    with refused("row 2, column 'x': 'inf' is infinity"):
        train(parquet(x=[1, np.inf], label=[1, 1]))


def test_damaged_files():
    for path, cause in [
        (saved(gzip.compress(CLEAN.encode()), "data.csv.gz"), "not a whole gzip file"),
        (workbook(data=[["x", "label"], [1, 1]]), "is damaged"),
        (parquet(x=[1], label=[1]), "is damaged"),
    ]:
        path.write_bytes(path.read_bytes()[:-30])
        with refused(cause):
            train(path)


def test_the_models_kinds_decide_how_new_rows_are_read():
    rows = new(
        "note,note,T,N,B,D\na,b,007,true,1,\na,b,3.0,2,FALSE,NA\n",
        Wanted("n", "number"),
        Wanted("b", "boolean"),
        Wanted("d", "date"),
        Wanted("t", "text", ["007", "3", "x"]),
    )
    found = {name: cells_of(rows, name) for name in rows.features}
    assert found == {"n": [1, 2], "b": [True, False], "d": [None, None], "t": ["007", "3"]}
    assert list(map(str, rows.features.dtypes)) == [
        "float64",
        "boolean",
        "datetime64[us]",
        "category",
    ]
    assert rows.notes == []
    for kind, cause in {
        "number": "not a number",
        "boolean": "neither",
        "date": "not a date",
    }.items():
        with refused(f"row 2, column 'x': 'red' is {cause}"):
            new(column_x("red"), Wanted("x", kind))


def test_new_rows_match_levels_and_point_out_unseen_ones():
    wanted = Wanted("x", "text", ["NA", "Zürich", " Paris"])
    rows = new(column_x("NA|?|Zu\N{COMBINING DIAERESIS}rich|Paris|Bern|ZÜRICH"), wanted)
    assert cells_of(rows) == ["NA", None, "Zürich", " Paris", "Bern", "Zürich"]
    assert rows.notes == ["'x' has a level that is new or was rare in 1 row, such as 'Bern'"]
    assert cells_of(new(column_x("7|10|8"), Wanted("x", "text", ["07", "10"]))) == ["07", "10", "8"]


@pytest.mark.parametrize(
    ("content", "blank_rows", "expected", "notes"),
    [
        ("x,y\n1,a\n,b\n\n2,c\n,d\n", None, [1, None, 2, None], 0),
        ("x,y\n1,a\n,\n2,c\n,\n", None, [1, None, 2], 2),
        ("x,y\n1,a\n,\n2,c\n,\n", "keep", [1, None, 2, None], 0),
        ("x,y\n1,a\n,\n2,c\n,\n", "skip", [1, 2], 0),
        ("x\n\n1\n\n2\n", None, [None, 1, None, 2], 1),
        ("x\n1\n\n", None, [1], 1),
        ("x\n1\n\n", "keep", [1, None], 0),
        ('x\n1\n""\n', None, [1, None], 0),
        ("x,y\n,\n", None, [None], 1),
    ],
)
def test_new_rows_stay_in_line_with_the_file(content, blank_rows, expected, notes):
    rows = new(content, Wanted("x", "number"), blank_rows=blank_rows)
    assert (cells_of(rows), len(rows.notes)) == (expected, notes)


def test_new_rows_by_position():
    columns = Wanted("x", "number"), Wanted("y", "text", ["red"])
    assert cells_of(new("Title\na,b\n1,red\n", *columns, by_name=False)) == [1]
    for by_name in (False, True):
        assert cells_of(new("1,red,\n2,,\n", *columns, by_name=by_name, has_header=False)) == [1, 2]
    with refused("if it has no header, give --no-header"):
        new("1,red\n2,red\n", *columns, by_name=False)
    with refused("has 3 columns, but with --no-header it must have exactly the model's 2"):
        new("1,red,3\n", *columns, has_header=False)
    assert cells_of(new("1,2,3\n", Wanted("column2", "number"), has_header=False), "column2") == [2]
