"""Elements of HTML and SVG. Text only ever becomes an element's text, and so is always escaped."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element


class Figure(NamedTuple):
    """A table cell that is aligned to the right."""

    text: str
    is_marked: bool = False


Cell = Figure | Element | str


def tag(name: str, /, *children: Element | str, **attributes: str | float | None) -> Element:
    """Builds an element. In an attribute's name `_` stands for `-`, and a last `_` is dropped."""
    element = Element(name)
    for key, value in attributes.items():
        if value is not None:
            text = f"{value:.1f}".removesuffix(".0") if isinstance(value, float) else str(value)
            element.set(key.rstrip("_").replace("_", "-"), text)
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + child
        else:
            element.text = (element.text or "") + child
    return element


def table(header: Sequence[Cell], rows: Iterable[Sequence[Cell]]) -> Element:
    head = [tag("thead", tag("tr", *(_cell("th", cell) for cell in header)))] if header else []
    body = tag("tbody", *(tag("tr", *(_cell("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", *head, body), class_="wide")


def note(text: str) -> Element:
    return tag("p", text, class_="note")


def _cell(name: str, cell: Cell) -> Element:
    if isinstance(cell, Figure):
        return tag(name, cell.text, class_="figure marked" if cell.is_marked else "figure")
    return tag(name, cell)
