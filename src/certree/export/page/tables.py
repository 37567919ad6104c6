"""Tables of words and figures."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from certree.export.markup import tag


class Figure(NamedTuple):
    """A cell that lines up on the right."""

    text: str
    is_marked: bool = False


Cell = Figure | Element | str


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
