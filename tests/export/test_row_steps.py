"""The exports of models with an exposure, or with rules that name columns."""

import numpy as np
import pandas as pd
import pytest
from round_trips import function_of, onnx_outputs, run_python
from row_models import FORMULAS, LOOPS, assert_close, row_model, rows

from certree import ConstrainedForestRegressor, ConstrainedTreeRegressor

with_and_without_exposure = pytest.mark.parametrize("exposure", [None, "total"])


@with_and_without_exposure
@pytest.mark.parametrize("is_forest", [False, True])
@pytest.mark.parametrize("name", FORMULAS | LOOPS)
def test_python_and_onnx_answer_as_the_model_does_or_refuse_by_name(name, is_forest, exposure):
    model, X = row_model(name, exposure, is_forest), rows(1)
    assert_close(run_python(model, X), model.predict(X))
    if name in FORMULAS and (name, exposure) != ("scaling", None):
        assert_close(onnx_outputs(model, X)[0], model.predict(X))
    else:
        with pytest.raises(ValueError, match=r"ONNX cannot express .* the rules '.*total"):
            model.to_onnx()


def test_python_breaks_ties_as_the_model_does():
    rules = ["sum(all) == t", "all >= 0", "integer(all)"]
    model = ConstrainedTreeRegressor(rules, exposure="t").fit(pd.DataFrame({"t": [60]}), [[3] * 20])
    X = pd.DataFrame({"t": range(1, 200)})
    assert run_python(model, X) == model.predict(X).tolist()


@pytest.mark.parametrize("cells", [{"total": np.nan}, {"total": 0}, {"total": 1}, {"cap": 1e200}])
def test_a_row_without_a_prediction_gets_none(cells):
    model, X = row_model("whole", "total"), rows(1, 2).astype(float)
    X.loc[0, list(cells)] = list(cells.values())
    with pytest.raises(ValueError, match="row 0"):
        model.predict(X)
    with pytest.raises(ValueError, match=r"is missing|allow no prediction"):
        function_of(model.to_python())(X.iloc[0].to_dict())
    assert np.isnan(onnx_outputs(model, X)[0]).tolist() == [[True] * 3, [False] * 3]


@pytest.mark.parametrize(
    "rules",
    [
        ["count_nonzero(all) <= cap"],
        ["a + b <= total", "b + c <= total"],
        ["a + 2*b == total", "integer(all)"],
        ["a + b == total", "2*a + 2*b == total + total", "b + c == 1"],
    ],
)
def test_a_step_that_takes_a_solver_is_refused_by_name(rules):
    X = rows(0, 5)
    model = ConstrainedTreeRegressor(rules).fit(X, pd.DataFrame(1, X.index, ["a", "b", "c"]))
    for export in (model.to_python, model.to_sql, model.to_onnx, model.to_sklearn):
        with pytest.raises(ValueError, match="cannot") as caught:
            export()
        assert repr(rules[0]) in str(caught.value)
    assert model.to_sql("leaf").startswith("CASE")


def test_scikit_learn_has_no_exposure():
    with pytest.raises(ValueError, match="cannot multiply by the exposure 'total'"):
        row_model("nothing", "total").to_sklearn()


def test_a_forests_mean_is_rounded_in_its_exports_too():
    X = rows(0)
    model = ConstrainedForestRegressor(
        ["integer(all)"], n_estimators=3, max_depth=2, random_state=0
    )
    model.fit(X, 9 * X["x"])
    assert run_python(model, X) == model.predict(X).tolist()
    assert onnx_outputs(model, X)[0].ravel().tolist() == model.predict(X).tolist()


def test_people_are_told_how_a_leaf_becomes_a_prediction():
    model = row_model("counts", "total")
    *tree, per, then = model.to_text().splitlines()
    assert " per total  (" in tree[-1]
    assert "per unit of total" in per
    assert then.endswith("[integer(all)], [a <= cap]")
    assert "before each row's rules" in model.to_svg()
    assert per in model.to_html().replace("&#x27;", "'")
