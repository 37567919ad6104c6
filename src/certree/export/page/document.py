"""The frame of a self-contained page."""

from collections.abc import Iterable, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from certree.export.markup import tag
from certree.export.wording import inert

# Should text ever get through unescaped, the browser still runs and fetches nothing.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def document(
    title: str, opening: Sequence[Element], sections: Iterable[tuple[str, list[Element]]]
) -> str:
    """A section without parts is left out."""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", inert(title)),
        tag("link", rel="icon", href="data:,"),
        tag("style", files(__package__).joinpath("style.css").read_text(encoding="utf-8")),
    )
    main = tag("main", tag("h1", inert(title)), *opening)
    main.extend(tag("section", tag("h2", heading), *parts) for heading, parts in sections if parts)
    return f"<!DOCTYPE html>\n{as_text(tag('html', head, tag('body', main), lang='en'))}\n"


def as_text(element: Element) -> str:
    return tostring(element, encoding="unicode", method="html")
