"""A tree in Graphviz's DOT language."""

from collections.abc import Iterable

from certree.export.pictures.cards import cards_of
from certree.export.pictures.shapes import FONT_SIZE, LINE_COLOUR, PAPER, TINT
from certree.export.view import Card
from certree.model.predictor import Predictor

_FONT = f'fontname="Helvetica", fontsize={FONT_SIZE}, color="{LINE_COLOUR}"'


def to_dot(predictor: Predictor, max_depth: int | None) -> str:
    cards = cards_of(predictor, max_depth)
    lines = [
        f'node [shape=box, style=filled, fillcolor="{PAPER}", {_FONT}]',
        f"edge [dir=both, arrowtail=none, {_FONT}]",
    ]
    if len(cards) > 1:
        lines.append('graph [label="A ring marks where missing values go.", fontname="Helvetica"]')
    for card in cards:
        lines.append(f"{card.node} [{_attributes(card)}]")
        for child in card.children:
            ring = ", arrowtail=odot" if child.takes_missing else ""
            lines.append(f"{card.node} -> {child.node} [label={_label(child.branch)}{ring}]")
    return "".join(["digraph tree {\n", *(f"  {line};\n" for line in lines), "}\n"])


def _attributes(card: Card) -> str:
    label = f"label={_label([*card.title, *card.details])}"
    if not card.is_leaf:
        return label
    border = f', color="{card.colour}", penwidth=3' if card.colour else ""
    return f'{label}, fillcolor="{TINT}"{border}'


def _label(lines: Iterable[str]) -> str:
    """Graphviz expands both backslash escapes and HTML entities in a quoted label."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
