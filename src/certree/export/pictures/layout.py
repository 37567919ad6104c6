"""Lays a tree out from left to right, so that each leaf adds a row and long names have room."""

from itertools import accumulate

from certree.export.output_views import view_of
from certree.export.pictures.cards import cards_of
from certree.export.pictures.shapes import (
    BLUE,
    FAINT_INK,
    LINE_COLOUR,
    LINE_HEIGHT,
    PAPER,
    TINT,
    Box,
    Dot,
    Path,
    Picture,
    Text,
    width_of,
    wrapped,
)
from certree.export.view import Card
from certree.export.wording import counted
from certree.model.predictor import Predictor

_MARGIN, _GAP, _PADDING, _BAR, _SWATCH, _STEM = 12, 8, 6, 6, 10, 10
_LEAST_WIDTH, _CURVE = 360, 40


def tree_picture(predictor: Predictor, max_depth: int | None) -> Picture:
    cards, tree = cards_of(predictor, max_depth), predictor.tree
    last = max(card.depth for card in cards)
    # All the cards without children share the last column, where they are easy to compare.
    column = {card.node: card.depth if card.children else last for card in cards}
    widths, branch_widths = [0.0] * (last + 1), [0.0] * (last + 1)
    for card in cards:
        widths[column[card.node]] = max(widths[column[card.node]], _width(card))
        own = [width_of(line) + _STEM + 2 * _GAP for line in card.branch]
        branch_widths[card.depth] = max([branch_widths[card.depth], *own])
    steps = (width + branch for width, branch in zip(widths, branch_widths[1:], strict=False))
    lefts = list(accumulate(steps, initial=float(_MARGIN)))

    leaves = counted(tree.n_leaves, "leaf", "leaves")
    title = f"A decision tree of depth {tree.depth}, with {leaves}"
    picture = Picture(title, max(lefts[-1] + widths[-1] + _MARGIN, _LEAST_WIDTH))
    legend = view_of(predictor).legend()
    if len(cards) > 1:
        legend.append(("", "where missing values go"))
    middles, bottom = _middles(cards, _draw_legend(picture, legend))
    picture.height = bottom + _MARGIN - _GAP
    for card in cards:
        x, width, y = lefts[column[card.node]], widths[column[card.node]], middles[card.node]
        for child in card.children:
            end = lefts[column[child.node]], middles[child.node]
            _draw_branch(picture, child, (x + width, y), end)
        _draw_card(picture, card, x, y, width)
    return picture


def _leaf_number(card: Card) -> str:
    return f"#{card.node}" if card.is_leaf else ""


def _title_indent(card: Card) -> float:
    return _SWATCH + _PADDING if card.colour else 0


def _width(card: Card) -> float:
    lines = [_title_indent(card) + width_of(line, is_bold=True) for line in card.title]
    lines += [width_of(f"{line}   {_leaf_number(card)}".rstrip()) for line in card.details]
    return max(lines) + 2 * _PADDING


def _height(card: Card) -> float:
    bar = _BAR if card.bar else _CURVE + _PADDING if card.curve else 0
    return LINE_HEIGHT * (len(card.title) + len(card.details)) + _PADDING + bar


def _middles(cards: list[Card], top: float) -> tuple[dict[int, float], float]:
    """Returns each card's vertical centre, and the bottom. Each subtree gets its own band."""
    above: dict[int, float] = {}  # how far a subtree's band reaches from its card's centre
    below: dict[int, float] = {}
    spread: dict[int, float] = {}  # from a card's centre to that of each child
    for card in reversed(cards):
        node = card.node
        above[node] = below[node] = _height(card) / 2
        if card.children:
            first, second = (child.node for child in card.children)
            spread[node] = (below[first] + _GAP + above[second]) / 2
            above[node] = max(above[node], spread[node] + above[first])
            below[node] = max(below[node], spread[node] + below[second])
        above[node] = max(above[node], LINE_HEIGHT * len(card.branch))
    middles = {0: top + above[0]}
    for card in cards:
        for child, sign in zip(card.children, (-1, 1), strict=False):
            middles[child.node] = middles[card.node] + sign * spread[card.node]
    return middles, middles[0] + below[0] + _GAP


def _draw_legend(picture: Picture, entries: list[tuple[str, str]]) -> float:
    """Returns the height at which the tree may start. An entry without a colour gets a ring."""
    x, y = float(_MARGIN), float(_MARGIN)
    for colour, meaning in entries:
        [text] = wrapped(meaning, picture.width - 2 * _MARGIN - _SWATCH - _PADDING, most_lines=1)
        width = _SWATCH + _PADDING + width_of(text)
        if x > _MARGIN and x + width > picture.width - _MARGIN:
            x, y = _MARGIN, y + LINE_HEIGHT
        mark = Box(x, y, _SWATCH, _SWATCH, colour) if colour else Dot(x + 5, y + 5)
        picture.shapes += [mark, Text(x + _SWATCH + _PADDING, y + _SWATCH - 1, text, FAINT_INK)]
        x += width + 2 * _GAP
    return y + (LINE_HEIGHT + _GAP) if entries else y


def _draw_branch(
    picture: Picture, child: Card, start: tuple[float, float], end: tuple[float, float]
) -> None:
    fork, y = start[0] + _STEM, end[1]
    picture.shapes.append(Path([start, (fork, start[1]), (fork, y), end]))
    if child.takes_missing:
        picture.shapes.append(Dot(fork, y))
    for count, line in enumerate(reversed(child.branch)):
        picture.shapes.append(Text(fork + _GAP, y - 5 - count * LINE_HEIGHT, line))


def _draw_card(picture: Picture, card: Card, x: float, middle: float, width: float) -> None:
    height, shapes = _height(card), picture.shapes
    top, inside = middle - height / 2, x + _PADDING
    shapes.append(
        Box(x, top, width, height, TINT if card.is_leaf else PAPER, LINE_COLOUR, card.tooltip)
    )
    y, indent = top, _title_indent(card)
    if card.colour:
        shapes.append(Box(inside, top + LINE_HEIGHT - _SWATCH + 1, _SWATCH, _SWATCH, card.colour))
    for line in card.title:
        shapes.append(Text(inside + indent, y := y + LINE_HEIGHT, line, is_bold=True))
    for line in card.details:
        shapes.append(Text(inside, y := y + LINE_HEIGHT, line, FAINT_INK))
    if card.is_leaf:
        shapes.append(Text(x + width - _PADDING, y, _leaf_number(card), FAINT_INK, anchor="end"))
    if card.curve:
        across, bottom = width - 2 * _PADDING, top + height - _PADDING
        corners = [(inside + time * across, bottom - up * _CURVE) for time, up in card.curve]
        shapes += [Box(inside, bottom - _CURVE, across, _CURVE, PAPER), Path(corners, BLUE, 1.5)]
    for share, colour in card.bar:
        if share > 1e-4:
            shapes.append(Box(x, top + height - _BAR, share * width, _BAR, colour))
        x += share * width
