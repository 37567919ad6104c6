"""Pictures in matplotlib and Graphviz, and the notebook's view."""

import io
import subprocess
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from awkward_models import HOSTILE_TEXT, hostile_classifier, hostile_regressor, long_named, program
from matplotlib import pyplot, rc_context
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from random_trees import random_model
from sklearn import config_context
from sklearn.tree import plot_tree

from certree import ConstrainedTreeRegressor, DilemmaTreeClassifier, OptimalTreeClassifier


def texts_of(svg):
    return [one.text for one in ElementTree.fromstring(svg).findall(".//{*}text")]


def drawn_by_graphviz(model):
    source = model.to_dot().encode()
    ran = subprocess.run([program("dot"), "-Tsvg"], input=source, capture_output=True, check=True)
    return texts_of(ran.stdout)


def drawn_by_matplotlib(model):
    ax = model.plot(Figure().subplots())
    with rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.BytesIO(), format="svg")
    return texts_of(svg.getvalue())


DRAWERS = [lambda model: texts_of(model.to_svg()), drawn_by_graphviz, drawn_by_matplotlib]
each_drawer = pytest.mark.parametrize("draw", DRAWERS, ids=["svg", "dot", "matplotlib"])


@each_drawer
def test_a_picture_has_names_levels_dates_missing_values_counts_and_shares(draw):
    X = pd.DataFrame({"since": pd.to_datetime(["2024-01-01"] * 5 + [None, "2024-01-03"] * 2)})
    X["area"] = ["north"] * 3 + ["south"] * 2 + ["north", "south"] * 2
    y = pd.Series(["ok"] * 3 + ["bad", "bad", "ok", "late", "bad", "late"], name="loan")
    shown = set(draw(OptimalTreeClassifier(2).fit(X, y)))
    assert shown >= {"since", "area", "< 2024-01-02", "≥ 2024-01-02", "or is missing", "9 rows"}
    assert shown >= {"loan = late", "2 rows, 100% right", "5 rows, 80% right"}
    assert shown >= {"= south", "≠ south"} or shown >= {"= north", "≠ north"}


@each_drawer
@pytest.mark.parametrize("make", [hostile_classifier, hostile_regressor])
def test_users_text_is_drawn_as_typed(draw, make):
    shown = draw(make()[0])
    for text in HOSTILE_TEXT.values():
        assert text in shown
        assert any(text in line and line != text for line in shown)


def test_a_ring_marks_the_branch_of_missing_values():
    for y, branch in (([0, 0, 1], "≤ 2"), ([0, 1, 1], "> 1")):
        model = OptimalTreeClassifier().fit([[1], [2], [3]], y)
        svg = ElementTree.fromstring(model.to_svg())
        _, ring = svg.findall(".//{*}circle")
        labels = [one for one in svg.findall(".//{*}text") if one.text[0] in "≤>"]
        nearest = min(labels, key=lambda one: abs(float(one.get("y")) - float(ring.get("cy"))))
        assert nearest.text == branch
        assert f'[label="{branch}", arrowtail=odot]' in model.to_dot()


@pytest.mark.parametrize("size", [None, (7, 11)])
def test_matplotlib_s_text_fits_its_cards_in_axes_of_any_size(size):
    ax = long_named().plot(size and Figure(size, dpi=200).subplots())
    ax.figure.draw_without_rendering()
    extents = [text.get_window_extent().padded(-0.5) for text in ax.texts]
    cards = [p.get_window_extent() for p in ax.patches if type(p) is Rectangle and p.get_ec()[3]]
    assert len(cards) > 2 * long_named().get_n_leaves() - 2 > 30
    assert not any(a.overlaps(b) for a, b in combinations(extents, 2))
    for text in extents:
        for card in filter(text.overlaps, cards):
            assert card.contains(*text.p0)
            assert card.contains(*text.p1)
    assert size or ax.texts[0].get_fontsize() == pytest.approx(9, abs=0.05)
    pyplot.close(ax.figure)


def test_a_large_tree_is_cut_short_and_says_so():
    model = ConstrainedTreeRegressor().fit(np.arange(1024.0).reshape(-1, 1), np.arange(1024.0))
    assert texts_of(model.to_svg()).count("… 8 leaves not drawn") == 128
    assert texts_of(model.to_svg(max_depth=1)).count("… 512 leaves not drawn") == 2
    assert "not drawn" not in model.to_dot(max_depth=10)
    assert "the 1,000 largest of 1,024 leaves" in model.to_html()
    for wrong in (0, 1.5, True):
        with pytest.raises(ValueError, match="max_depth must be"):
            model.to_svg(max_depth=wrong)


def test_classes_beyond_the_colours_are_still_named():
    y = np.arange(40).repeat(2)
    model = DilemmaTreeClassifier(6, max_iterations=1).fit(y.reshape(-1, 1), y)
    assert set(texts_of(model.to_svg())) >= {"other classes", *map(str, range(40))}
    assert "(all other classes)" in model.to_html()


def test_plot_tree_draws_the_scikit_learn_export():
    model = random_model(12)[0]
    boxes = plot_tree(model.to_sklearn(), filled=True, ax=pyplot.figure().subplots())
    pyplot.close()
    assert sum("samples" in box.get_text() for box in boxes) == 2 * model.get_n_leaves() - 1


def test_a_notebook_shows_a_fitted_tree_and_an_unfitted_one_s_parameters():
    model = OptimalTreeClassifier(1)
    assert "sk-estimator" in model._repr_mimebundle_()["text/html"]
    view = model.fit([[0], [1]], [0, 1])._repr_mimebundle_()["text/html"]
    assert view == model._repr_html_()
    assert "Proven optimal" in view
    assert "= 0" in texts_of(view)
    assert "5 trees" in random_model(30)[0]._repr_html_()
    with config_context(display="text"):
        assert model._repr_mimebundle_() == {"text/plain": "OptimalTreeClassifier(max_depth=1)"}
