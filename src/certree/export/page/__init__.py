"""A model as one self-contained page, and as a notebook's view."""

from collections.abc import Iterator
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from certree.export.account import Account
from certree.export.markup import tag
from certree.export.page import errors, leaves, sections
from certree.export.pictures.layout import tree_picture
from certree.export.pictures.svg import svg_of
from certree.export.subject import Subject, Values
from certree.export.wording import inert

__all__ = ["Account", "notebook_view", "to_html"]

# Should text ever get through unescaped, the browser still runs and fetches nothing.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_FOREST_LEVELS = 3


def to_html(subject: Subject, account: Account, title: str | None, max_depth: int | None) -> str:
    title = inert(title or sections.title_of(subject))
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("link", rel="icon", href="data:,"),
        tag("style", files(__name__).joinpath("style.css").read_text(encoding="utf-8")),
    )
    main = tag("main", tag("h1", title), tag("p", sections.summary(subject, account)))
    for heading, parts in _sections(subject, account, max_depth):
        if parts:
            main.append(tag("section", tag("h2", heading), *parts))
    return f"<!DOCTYPE html>\n{_text(tag('html', head, tag('body', main), lang='en'))}\n"


def notebook_view(subject: Subject, account: Account) -> str:
    words = f"{sections.summary(subject, account)} {sections.verdict(subject, account)}"
    if isinstance(subject, Values) and subject.is_forest:
        return _text(tag("div", tag("p", words), *sections.importances(subject, account)))
    picture = svg_of(tree_picture(subject, None))
    return _text(tag("div", tag("p", words), tag("div", picture, style="overflow:auto")))


def _sections(
    subject: Subject, account: Account, max_depth: int | None
) -> Iterator[tuple[str, list[Element]]]:
    yield "Result", sections.result(subject, account)
    yield "Rules that every prediction obeys", sections.output_rules(account)
    if isinstance(subject, Values) and subject.is_forest:
        depth = _FOREST_LEVELS if max_depth is None else max_depth
        yield "The top of the first tree", sections.picture(subject, depth)
    else:
        yield "The tree", sections.picture(subject, max_depth)
        yield "The tree in words", leaves.in_words(subject)
        yield "Errors on the training rows", errors.of(subject, account)
    yield "The columns that matter", sections.importances(subject, account)
    yield "The search", sections.search(account)
    yield "Settings", sections.settings(account)


def _text(element: Element) -> str:
    return tostring(element, encoding="unicode", method="html")
