"""The page, as headless Chromium shows it."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from awkward_models import HOSTILE_TEXT, hostile_classifier, hostile_regressor, long_named, program
from playwright.sync_api import sync_playwright
from random_trees import GRADES, TREES, probing_rows, random_model
from round_trips import onnx_outputs, reloaded, run_duckdb, run_python, run_sql
from sklearn.datasets import load_iris
from sklearn.metrics import confusion_matrix
from sweeps import sweep

from certree import (
    DilemmaTreeClassifier,
    OptimalTreeClassifier,
    OptimalTreeClassifierCV,
    OptimalTreeRegressor,
    inspection,
)

pytestmark = pytest.mark.xdist_group("chromium")

_CELLS = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
_EXTENTS = """shapes => shapes.map(shape => {
    const {x, y, width, height} = shape.getBBox();
    return [x, y + 1, x + width, y + height - 1];
})"""


@pytest.fixture(scope="module")
def show():
    """Loads a page without any network, and fails if it asks for one or complains."""
    with sync_playwright() as driver:
        no_hosts = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = driver.chromium.launch(executable_path=program("chromium"), args=no_hosts)
        page, events = browser.new_page(offline=True), []
        for kind in ("request", "console", "dialog", "pageerror"):
            page.on(kind, lambda event: events.append(event))

        def show(html):
            page.goto("about:blank")
            page.set_content(html)
            assert not events
            return page

        yield show
        browser.close()


def section(page, heading):
    return page.locator(f"section:has(h2:text-is('{heading}'))")


def cells(page, heading):
    return section(page, heading).locator("tbody tr").evaluate_all(_CELLS)


def test_a_classifier_s_page(show):
    X, y = load_iris(return_X_y=True, as_frame=True)
    model = OptimalTreeClassifier(2, cost_matrix=[[0, 1, 1], [1, 0, 3], [1, 1, 0]]).fit(X, y)
    page = show(model.to_html(title="Irises"))
    assert page.title() == page.inner_text("h1") == "Irises"
    assert "no tree of depth 2 or less does better" in page.inner_text(".verdict.proven")
    figures = {name: value for name, value, _ in cells(page, "Result")}
    assert float(figures["Lower bound"]) == pytest.approx(model.result_.objective, rel=1e-5)
    assert (figures["Status"], figures["Gap"]) == ("optimal", "0%")
    table = np.array([row[1:4] for row in cells(page, "Errors on the training rows")], dtype=int)
    assert table.tolist() == confusion_matrix(y, model.predict(X)).tolist() + model.cost_matrix


def test_the_chart_ends_at_the_objective_and_the_bound(show):
    X, y = np.random.default_rng(0).normal(size=(300, 4)), np.arange(300) % 2
    model = OptimalTreeClassifier(3, max_gap=0.2).fit(X, y)
    page = show(model.to_html())
    assert "Not proven optimal" in page.inner_text(".verdict:not(.proven)")
    chart = section(page, "The search")
    ticks = chart.locator("text[text-anchor=end]").all_text_contents()
    heights = "lines => lines.map(line => [...line.points].at(-1).y)"
    *grid, best, _, bound, _ = chart.locator("polyline").evaluate_all(heights)
    ends = np.interp([best, bound], grid[::-1], list(map(float, ticks[::-1])))
    assert ends == pytest.approx([model.result_.objective, model.result_.lower_bound], abs=1e-3)


def test_a_constrained_tree_s_page_and_a_forest_s(show):
    model = random_model(5)[0]
    page = show(model.to_html())
    assert "Not proven optimal" in page.inner_text(".verdict")
    assert cells(page, "Rules that every prediction obeys") == [
        ["sum(all) == 4", "90"],
        ["integer(all)", "90"],
    ]
    [(_, loss, _), _] = cells(page, "Errors on the training rows")
    assert float(loss) == pytest.approx(model.training_loss_, rel=1e-5)
    page = show(random_model(31)[0].to_html())
    assert "5 trees" in page.inner_text("main")
    assert cells(page, "Rules that every prediction obeys")[0][0] == "a + `b c` == total"


def test_the_claim_is_about_the_fit_that_ran(tmp_path):
    X, y = np.arange(40).reshape(-1, 1), np.arange(40) // 10 % 2
    model = OptimalTreeClassifier(1).fit(X, y).set_params(max_depth=5)
    assert "no tree of depth 1 or less" in model.to_html()
    assert reloaded(model, tmp_path).max_depth == 1
    tuned = OptimalTreeClassifierCV(3).fit(X, X[:, 0] // 20).to_html()
    assert "no tree of depth 1 or less" in tuned
    assert "&lt;- chosen" in tuned
    assert "Not proven optimal" in DilemmaTreeClassifier(1, exact_depth=0).fit(X, y).to_html()
    assert (
        "one level and the rest" in model.set_params(categorical_features=[0]).fit(X, y).to_html()
    )


@pytest.mark.parametrize("make", [hostile_classifier, hostile_regressor])
def test_users_text_stays_text(show, make):
    model, X = make()
    for html in (model._repr_html_(), model.to_html(title="</title><script>alert(1)</script>")):
        page = show(html)
        assert page.locator("script, img, i").count() == 0
        assert set(page.locator("text").all_text_contents()) >= set(HOSTILE_TEXT.values())
    assert page.title() == "</title><script>alert(1)</script>"
    assert set(page.locator("td b").all_inner_texts()) >= set(HOSTILE_TEXT.values())
    expected = model.predict(X).tolist()
    assert run_python(model, X) == run_sql(model, X) == run_duckdb(model, X) == expected
    assert onnx_outputs(model, X)[0].tolist() == expected
    assert model.to_sklearn().predict(X).tolist() == expected


def _overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def _holds(outer, inner):
    return (
        min(inner[0] - outer[0], inner[1] - outer[1], outer[2] - inner[2], outer[3] - inner[3]) >= 0
    )


@pytest.mark.parametrize("font", ["DejaVu Sans", "Liberation Sans"])
@pytest.mark.parametrize("make", [long_named, lambda: hostile_regressor()[0]])
def test_nothing_in_the_picture_overlaps(show, make, font):
    page = show(make().to_html())
    page.evaluate("font => document.querySelector('svg').style.fontFamily = font", font)
    svg = page.locator(".tree svg")
    texts, cards, [whole] = (
        svg.locator(shapes).evaluate_all(_EXTENTS)
        for shapes in ("text", "rect[stroke]", "rect:first-child")
    )
    assert not any(_overlap(*pair) for shapes in (texts, cards) for pair in combinations(shapes, 2))
    assert all(_holds(card, text) for text in texts for card in cards if _overlap(card, text))
    assert all(_holds(whole, shape) for shape in texts + cards)
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    page.set_viewport_size({"width": 1280, "height": 800})


def _meets(value, name, words):
    """Reads a clause as a person would."""
    if pd.isna(value) or (name == "grade" and value not in GRADES):
        return words.endswith("(or is missing)") or words == "missing"
    words = re.sub(r" \(.* missing\)", "", words)
    if words in {"missing", "not missing", "true", "false"}:
        return words in {"not missing", str(value).lower()}
    if not (ends := re.findall(r"(above|at most|before|on or after) (.+?)(?: and |$)", words)):
        negation, listed = re.fullmatch(r"(not |neither )?(.*)", words).groups()
        return (str(value).removesuffix(".0") in re.split(r", | n?or ", listed)) != bool(negation)
    place = {"grade": GRADES.index, "day": pd.Timestamp, "time": pd.Timestamp}.get(name, float)
    return all(
        place(value) <= place(end) if word == "at most"
        else place(value) > place(end) if word == "above"
        else (place(value) < place(end)) == (word == "before")
        for word, end in ends
    )  # fmt: skip


@sweep("seed", TREES[::2])
def test_each_row_meets_just_the_words_of_its_leaf(show, seed):
    model, X = random_model(seed)
    rules = {
        int(leaf[1:]): re.findall(r"(?m)^(?:and )?(\w+) is (.*?) ?$", words)
        for leaf, words, *_ in cells(show(model.to_html()), "The tree in words")
    }
    rows = probing_rows(model, X)
    # The words leave it to the picture where a column had no missing values in training.
    complete = rows.loc[:, X.notna().all()]
    rows = rows[(complete.notna() & (complete.astype(object) != "new")).all(axis=1)]
    for row, leaf in zip(rows.to_dict("records"), model.apply(rows), strict=True):
        met = [key for key, rule in rules.items() if all(_meets(row[n], n, w) for n, w in rule)]
        assert met == [leaf]


def test_a_validation_on_the_page(show):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"debt": random.uniform(0, 50, 600)})
    X.loc[::3, "debt"] = np.nan
    y = np.where(
        random.uniform(size=600) < np.where(X["debt"] < 45, X["debt"] / 100, 0.9), "<i>", "a"
    )
    model = OptimalTreeClassifier(2, loss="brier", min_samples_leaf=30, pos_label="<i>")
    groups = np.resize(["<script>alert(1)</script>", "b"], 300)
    found = model.fit(X[:300], y[:300]).evaluate(X[300:], y[300:], sensitive_features=groups)
    page = show(found.to_html())
    assert page.locator("script, i").count() == 0
    assert "are clearly more accurate" in section(page, "Verdict").inner_text()
    assert cells(page, "Validation")[0][:2] == ["AUC", f"{found.metrics['roc_auc']:.3f}"]
    assert [int(line[2]) for line in cells(page, "Validation by leaf")] == found.leaves[
        "rows"
    ].tolist()
    assert cells(page, "Validation by group")[0][:2] == [groups[0], "150"]
    assert ": 100 of its " in section(page, "The tree").inner_text()
    calibration, roc = page.locator("figure svg").all()
    assert calibration.locator("circle").count() == model.get_n_leaves()
    # The area under the curve that is drawn is the AUC.
    corners = "line => [...line.points].map(point => [point.x, point.y])"
    x, height = np.transpose(roc.locator("polyline").last.evaluate(corners))
    area = np.trapezoid(height[0] - height, x) / np.ptp(x) / np.ptp(height)
    assert area == pytest.approx(found.metrics["roc_auc"], abs=1e-3)
    for chart in (calibration, roc):
        texts, [whole] = (chart.locator(one).evaluate_all(_EXTENTS) for one in ("text", "rect"))
        assert not any(_overlap(*pair) for pair in combinations(texts, 2))
        assert all(_holds(whole, text) for text in texts)


def test_a_regression_s_errors_are_in_the_target_s_units(show):
    X, y = np.arange(40).reshape(-1, 1) // 20, pd.Series(np.resize([0, 60_000], 40), name="price")
    model = OptimalTreeRegressor(1).fit(X, y + 500_000 * X[:, 0])
    page = show(model.evaluate(X, y + 500_000 * X[:, 0]).to_html())
    assert "It misses price by 30,000 on average" in section(page, "Verdict").inner_text()
    assert [line[-1] for line in cells(page, "The tree in words")] == ["30,000", "30,000"]
    bars = page.locator("figure rect title").all_text_contents()
    assert [share for share in bars if share != "0%"] == ["50%", "50%"]


def test_alternatives_stand_side_by_side_and_users_text_stays_text(show):
    X, y = load_iris(return_X_y=True, as_frame=True)
    X = X.rename(columns={"petal width (cm)": "<script>alert(1)</script>"})
    found = inspection.compare(OptimalTreeClassifier(2), X, y, n=3, n_resamples=3, random_state=0)
    page = show(found.to_html())
    lines = cells(page, "The good trees")
    assert [float(line[1]) for line in lines] == pytest.approx(found.trees["objective"], rel=1e-5)
    assert [line[-1] for line in lines] == list(map(", ".join, found.trees["columns"]))
    assert [line[0] for line in cells(page, "The price of each column")] == list(found.prices.index)
    assert page.locator("script").count() == 0
    first, second, _ = (one.bounding_box() for one in page.locator("figure").all())
    assert first["y"] == second["y"]
    assert first["x"] + first["width"] <= second["x"]
