"""The command cleans a table once, and the model reads every later row in the same way."""

import json

import numpy as np
import pandas as pd
import pytest
from commands import assert_refused, predictions, write
from round_trips import function_of, onnx_outputs, run_duckdb, run_python, run_sql

import certree


@pytest.fixture
def fit(run):
    def fit(content, *flags):
        write(content)
        return run("fit", "data.csv", "--target", "y", "--depth", "1", "--out", "m.json", *flags)

    return fit


@pytest.fixture
def predict(run):
    def predict(content, *flags):
        write(content, "new.csv")
        outcome = run("predict", "m.json", "new.csv", *flags)
        return predictions(outcome[1]) if outcome[0] == 0 else outcome

    return predict


def assert_every_form_answers(rows, expected):
    model = certree.load("m.json")
    assert model.predict(rows).tolist() == model.to_sklearn().predict(rows).tolist() == expected
    assert run_python(model, rows) == run_sql(model, rows) == run_duckdb(model, rows) == expected
    assert onnx_outputs(model, rows)[0].tolist() == expected


@pytest.mark.parametrize("side", ["a", "b"])
@pytest.mark.parametrize(
    ("cells", "code", "stored"),
    [
        (["1", "2", "999.0"], "999", [1, 2, 999]),
        (["1", "2", "-1"], "-1", [1.0, 2.0, -1.0]),
        (["red", "tan", "TBD"], "tbd", ["red", "tan", "TBD"]),
        (["red", "tan", "?"], "999", ["red", "tan", "?"]),
        (
            ["20/01/2024", "20/02/2024", "01/01/1900"],
            "01/01/1900",
            pd.to_datetime(["2024-01-20", "2024-02-20", "1900-01-01"]),
        ),
    ],
)
def test_missing_codes_hold_everywhere(fit, predict, cells, code, stored, side):
    expected = ["a", "b", side]
    content = "x,z,y\n" + "".join(f"{x},0,{y}\n" for x, y in zip(cells, expected, strict=True))
    assert fit(content, "--missing", code)[0] == 0
    assert certree.load("m.json").columns_.type_of(0).has_missing
    assert predict(content) == expected
    assert_every_form_answers(pd.DataFrame({"x": stored, "z": 0}), expected)


def test_a_code_that_is_text_holds_among_numbers(fit):
    fit("x,y\n1,a\n2,b\n3,b\ntbd,a\n", "--missing", "tbd")
    model = certree.load("m.json")
    assert model.predict(pd.DataFrame({"x": [3, "TBD"]})).tolist() == ["b", "a"]
    assert function_of(model.to_python())({"x": "tbd"}) == "a"


@pytest.mark.parametrize(
    ("trained", "new", "cause"),
    [
        ("{} kg", "900 g", "'900 g' is in g, but the column was in kg in training"),
        ("${}", "€3", "is in €, but the column was in $"),
        ("{}%", "3", "'3' has no percent sign"),
        ("{}", "3%", "is in %, but the column was a plain number"),
        ("{}", "3 lb", "is in lb, but the column was a plain number"),
    ],
)
def test_a_column_in_another_unit_is_refused(fit, predict, trained, new, cause):
    low, high = trained.format(1), trained.format(3)
    fit(f"x,y\n{low},a\n{high},b\n")
    assert predict(f"x\n{high}\n{low}\n") == ["b", "a"]
    assert_refused(predict(f"x\n{new}\n"), cause)


def test_bare_numbers_are_in_the_models_unit_and_stored_shares_are_percentages(fit, predict, run):
    fit("x,y\n1 kg,a\n3 kg,b\n")
    assert predict("x\n1\n3\n") == ["a", "b"]
    fit("x,y\n10%,a\n30%,b\n")
    pd.DataFrame({"x": [0.1, 0.3]}).to_parquet("new.parquet")
    assert predictions(run("predict", "m.json", "new.parquet")[1]) == ["a", "b"]


def test_exports_name_their_units(fit):
    fit('"r\nDROP",w,y\n10%,1 kg,a\n30%,1 kg,b\n30%,2 kg,b\n')
    model, words = certree.load("m.json"), r"r\nDROP: plain numbers, percentages, 1% as 0.01"
    for text in (model.to_sql(), model.to_python(), model.to_html(), model.to_onnx().doc_string):
        assert words in text
        assert "kg" not in text.replace("background", "")
    assert model.to_sklearn().units_expected_ == [words]
    assert_every_form_answers(pd.DataFrame({"r\nDROP": [0.1, 0.3], "w": 1}), ["a", "b"])


def test_the_decimal_mark_and_date_order_are_remembered(fit, predict):
    fit("x;y\n0,5;a\n2000,5;b\n")
    assert predict("x;z\n1,100;0\n1.100;0\n") == ["a", "b"]
    assert predict("x,z\n1500.5,0\n") == ["b"]  # a file that shows another mark is believed
    assert_refused(predict("x,z\n1.100,0\n"), "--decimal")
    fit("x,y\n20/01/2024,a\n20/05/2024,b\n")
    assert predict("x\n06/01/2024\n01/06/2024\n") == ["a", "b"]
    assert predict("x\n06/01/2024\n", "--date-order", "mdy") == ["b"]


def test_spellings_that_differ_in_case_or_spacing_are_one(fit, predict):
    towns = [
        "New York",
        "New York",
        "new york",
        " NEW  YORK",
        "NewYork",
        "Oslo",
        "oslo",
        "Oslo",
    ] * 2
    labels = ["no", "no", "No", "NO", "no.", "yes", "Yes", "yes"] * 2
    rows = "".join(f"{town},{label}\n" for town, label in zip(towns, labels, strict=True))
    assert "reading 'new york' as 'New York'" in fit("x,y\n" + rows, "--class-weight", "No=2")[2]
    model = certree.load("m.json")
    assert (model.classes_.tolist(), model.categories_) == (["no", "yes"], [["New York", "Oslo"]])
    assert_every_form_answers(pd.DataFrame({"x": towns}), (["no"] * 5 + ["yes"] * 3) * 2)
    new = pd.DataFrame({"x": ["OSLO", "nEw yOrk"]})
    assert predict(new.to_csv(index=False)) == model.predict(new).tolist() == ["yes", "no"]
    assert run_python(model, new) == ["yes", "no"]


def test_the_other_spellings_of_a_private_level_are_private_too(fit):
    fit("x,who,y\n1,Ann,a\n1,ANN,a\n2,Ann,b\n2,ann,b\n")
    assert "ann" not in json.dumps(vars(certree.load("m.json").columns_), default=repr).lower()


@pytest.mark.parametrize("pair", [("a", "A"), ("Aa", "AA"), ("mW", "MW"), ("b1", "B1")])
def test_codes_that_may_really_differ_need_a_flag(fit, predict, pair):
    content = "x,y\n{},no\n{},yes\n".format(*pair)
    assert_refused(fit(content), "give --ignore-case 'x' or --keep-case 'x'")
    fit(content, "--keep-case", "x")
    assert predict(content) == ["no", "yes"]
    fit(content, "--ignore-case", "x")
    assert len(set(predict(content))) == 1
    assert_refused(fit("x,y\n1,{}\n2,{}\n".format(*pair)), "--keep-case 'y'")
    fit(f"x,y\n{pair[0]},no\nzz,yes\nzz,yes\n")
    assert_refused(predict(f"x\n{pair[1]}\n"), "--ignore-case 'x'")
    assert predict(f"x\n{pair[1]}\n", "--ignore-case", "x") == ["no"]


SHOPS = "a,1,1.5\nb,2,1.5\nc,3,2.5\nd,4,2.5\n"


@pytest.mark.parametrize(
    "rows",
    [
        SHOPS + "Total,10,8\n",
        SHOPS + "\nGRAND TOTAL:,,8\n\n",
        SHOPS + "Sum,10,8\nAverage,2.5,2\n",
        "Total,10,8\n" + SHOPS,
    ],
)
def test_a_total_row_is_left_out_and_reported(fit, predict, rows):
    assert "Left out: the total row" in fit("shop,x,y\n" + rows, "--drop", "shop")[1]
    flags = "--drop", "shop", "--complexity-cost", "0", "--json"
    summary = json.loads(fit("shop,x,y\n" + rows, *flags)[1])
    assert (summary["rows"], summary["objective"]) == (4, 0)
    assert "total row" in summary["left_out"][0]
    assert predict("shop,x\na,1\nd,4\nTotal,5\n") == ["1.5", "2.5"]


def test_a_level_named_total_is_not_lost(fit):
    content = "shop,x,y\n" + SHOPS + "Total,5,2.5\n"
    assert_refused(fit(content), "row 6 is named 'Total', but does not sum the others")
    for choice, n_rows in {"keep": 5, "skip": 4}.items():
        assert json.loads(fit(content, "--total-row", choice, "--json")[1])["rows"] == n_rows
    assert json.loads(fit(content + "Total,15,10.5\n", "--json")[1])["rows"] == 6


@pytest.mark.parametrize(
    ("name", "cell"), [("id", "{}"), ("UserId", "{}7"), ("order_no", "{}"), ("who", "Name{}")]
)
def test_an_identifier_is_left_out_unless_it_is_asked_for(fit, predict, name, cell):
    rows = [f"{cell.format(row + 1)},{row % 3},{'ab'[row >= 5]}\n" for row in range(10)]
    content = f"{name},x,y\n" + "".join(rows)
    assert f"Left out: the identifier '{name}'" in fit(content)[1]
    assert certree.load("m.json").feature_names_in_.tolist() == ["x"]
    assert len(predict(content)) == 10
    fit(content, "--use", name)
    assert certree.load("m.json").feature_names_in_.tolist() == [name, "x"]
    assert_refused(fit(content, "--drop", "x"), "needs --use")


@pytest.mark.parametrize("cells", [["a", "", "b", "?"], ["0.5", "NA", "2.5", "-9"]])
def test_rows_without_a_target_are_skipped_if_asked(fit, cells):
    content = "x,y\n" + "".join(f"{x},{y}\n" for x, y in zip("1c2d", cells, strict=True))
    assert_refused(fit(content.replace("c,", "3,").replace("d,", "4,")), "--skip-missing-target")
    summary = json.loads(fit(content, "--skip-missing-target", "--missing", "-9", "--json")[1])
    assert (summary["rows"], summary["left_out"]) == (2, ["2 rows without a target"])
    assert certree.load("m.json").feature_types_ == ["number"]


def test_predict_needs_only_the_columns_in_use(fit, predict):
    fit("x,z,w,y\n1,5,u,a\n2,5,u,b\n")
    assert predict("x\n1\n2\n") == predict("z,x\nten,1\n,2\n") == ["a", "b"]
    assert_refused(predict("z,w\n5,u\n"), "no column named 'x'")
    fit("x,y\n1,a\n1,a\n")
    assert predict("other\n1\n2\n") == ["a", "a"]


def test_long_whole_numbers_keep_their_digits(fit, predict):
    content = f"x,y\n{2**53},a\n{2**53 + 1},b\n"
    assert_refused(fit(content), "which float64 cannot part")
    X = pd.DataFrame({"x": np.array([2**53, 2**53 + 1])})
    certree.OptimalTreeClassifier(1, categorical_features=[0]).fit(X, ["a", "b"]).save("m.json")
    assert predict(content) == ["a", "b"]
