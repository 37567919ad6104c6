"""A model as one self-contained page, and as a notebook's view."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from certree.export.markup import tag
from certree.export.output_views import view_of
from certree.export.page import leaves, sections
from certree.export.page.document import as_text, document
from certree.export.page.validation import validation_sections
from certree.export.pictures.layout import tree_picture
from certree.export.pictures.svg import svg_of
from certree.model.fit_record import FitRecord
from certree.model.predictor import Predictor
from certree.model.validation import Validation

_FOREST_LEVELS = 3


def to_html(
    predictor: Predictor,
    record: FitRecord,
    figures: Validation | None,
    title: str | None,
    max_depth: int | None,
) -> str:
    opening = [tag("p", sections.summary(predictor, record))]
    parts = _sections(predictor, record, figures, max_depth)
    return document(title or view_of(predictor).title, opening, parts)


def notebook_view(predictor: Predictor, record: FitRecord) -> str:
    words = f"{sections.summary(predictor, record)} {sections.verdict(predictor, record)}"
    if predictor.is_forest:
        return as_text(tag("div", tag("p", words), *sections.importances(predictor)))
    picture = svg_of(tree_picture(predictor, None))
    return as_text(tag("div", tag("p", words), tag("div", picture, style="overflow:auto")))


def _sections(
    predictor: Predictor, record: FitRecord, figures: Validation | None, max_depth: int | None
) -> Iterator[tuple[str, list[Element]]]:
    view = view_of(predictor)
    yield "Verdict", sections.in_brief(predictor, record, figures)
    yield "Requirements", sections.requirements(predictor, record, figures)
    yield "Rules that every prediction obeys", view.output_rules()
    if predictor.is_forest:
        depth = _FOREST_LEVELS if max_depth is None else max_depth
        yield "The top of the first tree", sections.picture(predictor, depth)
    else:
        yield "The tree", sections.picture(predictor, max_depth)
        yield "The tree in words", leaves.in_words(predictor)
    if figures is not None:
        yield from validation_sections(predictor, record, figures)
    if not predictor.is_forest:
        yield view.fit_heading, view.training_errors(record)
    yield "The columns that matter", sections.importances(predictor)
    yield "Result", sections.result(predictor, record)
    yield "The search", sections.search(record)
    yield "Settings", sections.settings(record)
