"""The parts of the page that are about a validation."""

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from certree.export.markup import note, table, tag
from certree.export.pictures.shapes import Picture
from certree.export.pictures.svg import svg_of
from certree.export.validation.charts import calibration_chart, residual_chart, roc_chart
from certree.export.validation.leaf_table import figure_noun, leaf_lines, leaf_notes, rated_words
from certree.export.validation.metric_table import ABOUT_GROUPS, group_lines, metric_lines, score
from certree.export.wording import inert
from certree.model.fit_record import FitRecord
from certree.model.predictor import Classes, Predictor
from certree.model.validation import Validation

_MOST_TARGETS = 6
_CALIBRATION = (
    "Each point is a leaf, or rows with like predictions, and its line is a 95% interval. Points "
    "on the diagonal were predicted correctly."
)
_ROC = (
    "The curve shows what each cut-off on the probability would find, and what it would flag "
    "wrongly. The diagonal is chance."
)
_RESIDUALS = "A row to the right of 0 was predicted too low. The outer bars hold all beyond them."


def validation_sections(
    predictor: Predictor, record: FitRecord, figures: Validation
) -> Iterator[tuple[str, list[Element]]]:
    headings, *lines = metric_lines(figures)
    words = "A single leaf gives all rows the same prediction, so it is the mark to beat."
    if isinstance(predictor, Classes) and predictor.positive is not None:
        words += f" A positive row has {rated_words(predictor)}."
    yield "Validation", [note(words), table(headings, lines), *_charts(predictor, figures)]
    if lines := leaf_lines(predictor, record, figures):
        words = " ".join(leaf_notes(predictor, figures))
        yield "Validation by leaf", [note(words), table(lines[0], lines[1:])]
    if lines := group_lines(figures):
        yield "Validation by group", [note(ABOUT_GROUPS), table(lines[0], lines[1:])]


def _charts(predictor: Predictor, figures: Validation) -> Iterator[Element]:
    if isinstance(predictor, Classes):
        bands, area = figures.calibration[0], figures.metrics["roc_auc"].value
        charts = [_captioned(calibration_chart(rated_words(predictor), bands, True), _CALIBRATION)]
        if predictor.positive is not None and not math.isnan(area):
            charts.append(_captioned(roc_chart(score(area), bands), _ROC))
        yield tag("div", *charts, class_="charts")
        return
    if not figures.residuals:
        chart = calibration_chart(figure_noun(predictor), figures.calibration[0], False)
        yield tag("div", _captioned(chart, _CALIBRATION), class_="charts")
    names = map(inert, predictor.targets[:_MOST_TARGETS])
    for name, bands, bars in zip(names, figures.calibration, figures.residuals, strict=False):
        calibration = _captioned(calibration_chart(name, bands, False), _CALIBRATION)
        residuals = _captioned(residual_chart(name, bars), _RESIDUALS)
        yield tag("div", calibration, residuals, class_="charts")
    if (n_targets := len(predictor.targets)) > _MOST_TARGETS:
        yield note(f"These are the first {_MOST_TARGETS} of {n_targets:,} targets.")


def _captioned(picture: Picture, words: str) -> Element:
    return tag("figure", svg_of(picture), tag("figcaption", words, class_="note"))
