"""What a requirement means, how a bad one is refused, and where its value is shown."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from all_trees import value_of
from round_trips import onnx_outputs, reloaded, run_python, run_sql
from saved_files import FIXTURES
from scipy.stats import binomtest
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_validate

import certree
from certree import OptimalTreeClassifier
from certree.model.requirements import parse_requirements

RECALL, PARITY = "recall >= 0.9", "gap(positive_rate) <= 0.05"


def patients(n_rows=400, seed=0):
    random = np.random.RandomState(seed)
    sex = random.choice(["f", "m"], n_rows)
    X = pd.DataFrame(
        {"age": random.randint(20, 90, n_rows), "score": random.poisson(2 + (sex == "m"))}
    )
    return X, random.rand(n_rows) < 1 / (1 + np.exp(6 - 0.05 * X["age"] - 0.7 * X["score"])), sex


def fitted(*requirements, **parameters):
    X, y, sex = patients()
    model = OptimalTreeClassifier(2, requirements=list(requirements), **parameters)
    return model.fit(X, y, sensitive_features=sex)


@pytest.mark.parametrize("text", ["recall>=.9", " Recall ≥ 90 % ", "recall\t>= 9e-1"])
def test_a_requirement_may_be_typed_in_several_ways(text):
    assert parse_requirements(text)[0][1:] == parse_requirements(RECALL)[0][1:]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("recall", "must have the form"),
        ("recall >= 0,95", "must have the form"),
        ("recall >= nan", "must have the form"),
        ("__import__('os').getcwd() >= 1", "must have the form"),
        ("recal >= 0.9", "names no measure"),
        ("recall > 0.9", "must compare with >= or <="),
        ("recall >= 95", "needs a limit from 0 to 1"),
        ("gap(recall) >= 0.1", "asks for a least gap"),
    ],
)
def test_a_malformed_requirement_is_quoted(text, cause):
    with pytest.raises(ValueError, match=f"{re.escape(repr(text))} {cause}"):
        fitted(text)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"loss": "brier"}, 'requirements cannot be used with loss="brier"'),
        ({"method": "mip"}, 'requirements cannot be used with method="mip"'),
        ({"maximize": "f1", "class_weight": "balanced"}, "maximize cannot be used with class_w"),
        ({"maximize": "auc"}, "maximize"),
        ({"requirement_confidence": 1}, "requirement_confidence"),
    ],
)
def test_what_does_not_go_with_requirements_is_refused(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        fitted(RECALL, **parameters)


def test_the_rows_must_allow_the_requirements(tmp_path):
    X, y, sex = patients()
    model = OptimalTreeClassifier(requirements=["gap(recall) <= 0.1"])
    for labels, more, cause in [
        (y, {}, "needs sensitive_features"),
        (y, {"sensitive_features": sex[1:]}, "399"),
        (y, {"sensitive_features": X["age"]}, "from 2 to 16 groups"),
        (y, {"sensitive_features": y}, "False.* has no rows of the positive class"),
        (X["score"], {"sensitive_features": sex}, "needs two classes"),
        (y, {"sensitive_features": sex, "sample_weight": y * 1.0}, "weight of zero"),
        (y, {"sensitive_features": sex, "checkpoint": tmp_path / "saved"}, "with checkpoint"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.fit(X, labels, **more)


def test_an_impossible_set_is_told_from_one_not_met_in_time():
    asked = "recall >= 0.99", "precision >= 0.99"
    with pytest.raises(ValueError, match=f"meets '{asked[0]}' and '{asked[1]}', which is proven"):
        fitted(*asked)
    with pytest.raises(ValueError, match="found within time_limit=1e-09, though one may exist"):
        fitted(*asked, time_limit=1e-9)


def test_a_search_that_runs_out_of_memory_says_so_and_claims_no_proof():
    with pytest.warns(ConvergenceWarning, match="cache_size"):
        result = fitted(PARITY, RECALL, cache_size=0.001).result_
    assert result.status == "iteration_limit"
    assert result.lower_bound <= fitted(PARITY, RECALL).result_.objective <= result.objective


def test_rows_of_weight_zero_count_as_absent():
    X, y, sex = patients()
    kept, model = np.arange(400) % 3 > 0, OptimalTreeClassifier(2, requirements=[RECALL, PARITY])
    expected = model.fit(X[kept], y[kept], sensitive_features=sex[kept]).to_text()
    assert model.fit(X, y, kept * 1.0, sensitive_features=np.where(kept, sex, "x")).result_.gap == 0
    assert re.findall(r"(?:age|score) \S+ \d+", model.to_text()) == re.findall(
        r"(?:age|score) \S+ \d+", expected
    )


@pytest.mark.parametrize("measure", ["recall", "specificity", "positive_rate"])
@pytest.mark.parametrize("sign", [">=", "<="])
def test_the_margin_is_the_one_sided_wilson_bound(measure, sign):
    """Each row can have its own leaf, so the best tree has just the count that the bound needs."""
    X, y = np.arange(24)[:, np.newaxis], np.arange(24) >= 10
    is_most = (sign == ">=") == (measure != "specificity")
    n_rows = {"recall": 14, "specificity": 10, "positive_rate": 24}[measure]

    def bound_holds(count):
        side = "greater" if sign == ">=" else "less"
        low, high = binomtest(count, n_rows, alternative=side).proportion_ci(0.9, "wilson")
        return low >= 0.5 if sign == ">=" else high <= 0.5

    model = OptimalTreeClassifier(
        2,
        requirements=[f"{measure} {sign} 0.5"],
        requirement_confidence=0.9,
        cost_matrix=[[0, 1], [0, 1]] if is_most else [[1, 0], [1, 0]],
    )
    [value] = model.fit(X, y).result_.requirement_values.values()
    needed = (min if sign == ">=" else max)(filter(bound_holds, range(n_rows + 1)))
    assert value == pytest.approx(needed / n_rows)


def test_a_margin_that_the_rows_are_too_few_for_is_refused():
    with pytest.raises(ValueError, match=r"'recall >= 0\.999'.*too few"):
        fitted("recall >= 0.999", requirement_confidence=0.9)


def test_a_leaf_keeps_its_minority_class_in_files_and_exports(tmp_path):
    model, X = fitted(RECALL), patients()[0]
    predicted = model.predict(X)
    assert (predicted != model.predict_proba(X).argmax(axis=1)).any()
    back = reloaded(model, tmp_path)
    assert back.result_ == model.result_
    assert back.predict(X).tolist() == run_sql(back, X) == run_python(back, X) == predicted.tolist()
    assert onnx_outputs(back, X)[0].ravel().tolist() == predicted.tolist()
    assert back.to_sklearn().predict(X).tolist() == predicted.tolist()


def test_the_page_has_each_value_in_training_and_held_out_and_the_price(tmp_path):
    model, (X, y, sex) = fitted(RECALL, PARITY), patients(300, seed=1)
    found = model.evaluate(X, y, sensitive_features=sex)
    rows = y.to_numpy(), model.predict(X), np.ones(300), sex
    expected = {one: value_of(one, *rows) for one in (RECALL, PARITY)}
    assert found.requirement_values == pytest.approx(expected)
    assert np.isnan(model.evaluate(X, y).requirement_values[PARITY])
    page, result = reloaded(model.keep_evaluation(found), tmp_path).to_html(), model.result_
    for value in expected[RECALL], result.requirement_values[RECALL]:
        assert f"{value:.4f}" in page
    assert f"{expected[PARITY]:.4f}" in page
    assert f"{result.objective - result.free_objective:.4g}" in page


def test_groups_are_routed_to_each_fold():
    X, y, sex = patients()
    with config_context(enable_metadata_routing=True):
        model = OptimalTreeClassifier(2, requirements=[PARITY])
        model.set_fit_request(sensitive_features=True)
        folds = cross_validate(
            model, X, y, cv=2, params={"sensitive_features": sex}, return_estimator=True
        )
    assert all(one.result_.requirement_values[PARITY] <= 0.05 for one in folds["estimator"])


def test_a_version_8_file_opens_whole():
    model, (X, y, sex) = certree.load(FIXTURES / "model-v8-classifier.json"), patients()
    assert (model.requirements, model.monotonic_cst) == ([RECALL, PARITY], {"age": 1})
    rows = y.to_numpy(), model.predict(X), np.ones(400), sex
    values = {one: value_of(one, *rows) for one in (RECALL, PARITY)}
    assert model.result_.requirement_values == pytest.approx(values)
    assert model.result_.objective == pytest.approx(1 - model.score(X, y))
    assert model.result_.free_objective == fitted().result_.objective
    assert model.evaluation_.requirement_values == pytest.approx(values)


@pytest.mark.parametrize("values", [{}, {RECALL: 0.5, PARITY: 0}])
def test_a_file_whose_figures_belie_its_requirements_is_refused(values, tmp_path):
    document = json.loads((FIXTURES / "model-v8-classifier.json").read_text())
    document["result"]["requirement_values"] = values
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(certree.ModelFileError, match="requirement"):
        certree.load(tmp_path / "model.json")
