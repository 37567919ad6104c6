"""A model's alternatives as one self-contained page."""

from xml.etree.ElementTree import Element

from certree.export.comparison import Compared, names, over_the_best, sections
from certree.export.markup import note, table, tag
from certree.export.page.document import document
from certree.export.pictures.layout import tree_picture
from certree.export.pictures.svg import svg_of
from certree.export.wording import percent

_DEEPEST_PICTURE = 5


def to_html(found: Compared, title: str | None) -> str:
    parts = [
        (heading, [*(tag("p", one) for one in sentences), table(lines[0], lines[1:])])
        for heading, sentences, lines in sections(found)
    ]
    pictures = (_picture(found, place) for place in range(len(found.fits)))
    parts.insert(1, ("Side by side", [tag("div", *pictures, class_="alternatives")]))
    return document(title or "Alternative trees", [], parts)


def _picture(found: Compared, place: int) -> Element:
    line, best = found.trees.iloc[place], found.trees["columns"].iloc[0]
    words = f"It uses {names(best)}." if best else "It is a single leaf."
    if place:
        lacks = [name for name in best if name not in line["columns"]]
        words = (
            f"It does without {names(lacks)}, costs {over_the_best(line['cost'], found)}, and "
            f"differs on {percent(line['differs'])} of the rows."
        )
    drawn = tree_picture(found.fits[place][0], _DEEPEST_PICTURE)
    caption = tag("figcaption", tag("strong", f"Tree {place + 1}"), note(words))
    return tag("figure", caption, svg_of(drawn))
