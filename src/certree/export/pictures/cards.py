"""What a picture says of each node."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from certree.export.pictures.shapes import BLUE, COLOURS, OTHER_COLOUR, wrapped
from certree.export.splits import split_of
from certree.export.wording import amount, branches, counted, inert, percent
from certree.model.predictor import Classes, Predictor, Values
from certree.model.tree import LEAF, Tree

# Without a depth, a picture stops at the last level that leaves it no more ends than this.
MOST_ENDS = 128
_NAME_WIDTH, _BRANCH_WIDTH, _LEAF_WIDTH = 150, 112, 260
_MOST_TARGETS = 12
_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠"}


@dataclass(kw_only=True)
class Card:
    node: int
    depth: int
    is_leaf: bool
    branch: list[str]  # what leads here from the parent
    takes_missing: bool
    title: list[str]
    details: list[str]
    bar: list[tuple[float, str]]  # shares and their colours
    colour: str | None  # of a leaf's class
    tooltip: str
    children: list["Card"]


@dataclass(frozen=True)
class Deck:
    cards: list[Card]  # each parent before its children
    key: list[tuple[str, str]]  # colours, and what they stand for


def deck_of(predictor: Predictor, max_depth: int | None) -> Deck:
    tree, leaves_below = predictor.tree, predictor.tree.leaves_below
    deepest = _depth_to_draw(tree, max_depth)
    writer = _ClassWriter(predictor) if isinstance(predictor, Classes) else _ValueWriter(predictor)
    cards: list[Card] = []
    pending: list[tuple[int, Card | None, str, bool]] = [(0, None, "", False)]
    while pending:
        node, parent, branch, takes_missing = pending.pop()
        card = Card(
            node=node,
            depth=parent.depth + 1 if parent else 0,
            is_leaf=bool(tree.feature[node] == LEAF),
            branch=wrapped(branch, _BRANCH_WIDTH, most_lines=12) if parent else [],
            takes_missing=takes_missing,
            title=[],
            details=[writer.details(node)],
            bar=writer.bar(node),
            colour=None,
            tooltip=writer.tooltip(node),
            children=[],
        )
        cards.append(card)
        if parent:
            parent.children.append(card)
        if card.is_leaf or card.depth == deepest:
            card.title, card.colour = writer.prediction(node), writer.colour(node)
            if not card.is_leaf:
                card.details.append(f"… {leaves_below[node]:,} leaves not drawn")
        else:
            split = split_of(tree, node, predictor.columns)
            card.title = wrapped(inert(split.name), _NAME_WIDTH, is_bold=True)
            card.tooltip = f"{inert(split.name)}\n{card.tooltip}"
            left, right = branches(split, lambda sign: _SIGNS.get(sign, sign))
            pending.append((int(tree.right[node]), card, right, not split.missing_left))
            pending.append((int(tree.left[node]), card, left, split.missing_left))
    return Deck(cards, writer.key())


def _depth_to_draw(tree: Tree, max_depth: int | None) -> int:
    if max_depth is not None:
        if isinstance(max_depth, bool) or not isinstance(max_depth, Integral) or max_depth < 1:
            raise ValueError(f"max_depth must be a whole number from 1, or None; got {max_depth!r}")
        return max_depth
    depth, n_ends, nodes = 0, 1, np.zeros(1, dtype=np.int32)
    while len(splits := nodes[tree.feature[nodes] != LEAF]) and n_ends + len(splits) <= MOST_ENDS:
        depth, n_ends = depth + 1, n_ends + len(splits)
        nodes = np.concatenate([tree.left[splits], tree.right[splits]])
    return depth


class _ClassWriter:
    def __init__(self, predictor: Classes) -> None:
        self._tree = tree = predictor.tree
        self._lead_in = f"{inert(predictor.name)} = " if predictor.name else ""
        self._labels = [inert(str(label)) for label in predictor.labels.tolist()]
        self._rows, self._accuracy = tree.node_rows, tree.node_accuracy
        self._is_weighted = tree.is_weighted
        # If the colours run out, they go to the predicted classes, and then to the largest.
        is_predicted = np.isin(range(len(self._labels)), tree.node_class[tree.feature == LEAF])
        coloured = np.lexsort([-self._shares_in(0), ~is_predicted])[: len(COLOURS)]
        self._colours = dict(zip(sorted(coloured.tolist()), COLOURS, strict=False))

    def _shares_in(self, node: int) -> NDArray[np.float64]:
        return np.asarray(self._tree.counts.shares_in(np.array([node]))[0])

    def prediction(self, node: int) -> list[str]:
        label = self._labels[self._tree.node_class[node]]
        return wrapped(self._lead_in + label, _LEAF_WIDTH, is_bold=True)

    def colour(self, node: int) -> str | None:
        return self._colours.get(int(self._tree.node_class[node]), OTHER_COLOUR)

    def details(self, node: int) -> str:
        rows = counted(self._rows[node], "row")
        if self._tree.feature[node] != LEAF:
            return rows
        share = percent(self._accuracy[node])
        return f"{rows}, {share} right{' by weight' if self._is_weighted else ''}"

    def bar(self, node: int) -> list[tuple[float, str]]:
        shares = self._shares_in(node)
        parts = [(float(shares[label]), own) for label, own in self._colours.items()]
        return [*parts, (1 - sum(share for share, _ in parts), OTHER_COLOUR)]

    def tooltip(self, node: int) -> str:
        counts = self._tree.counts[np.array([node])]
        labels, rows, shares = counts.label, counts.rows, counts.shares
        basis = " by weight" if self._is_weighted else ""
        return "\n".join(
            f"{self._labels[labels[at]]}: {counted(rows[at], 'row')}, {percent(shares[at])}{basis}"
            for at in (-shares).argsort(kind="stable")[: len(COLOURS)]
        )

    def key(self) -> list[tuple[str, str]]:
        key = [(colour, self._labels[label]) for label, colour in self._colours.items()]
        return [*key, (OTHER_COLOUR, "other classes")] if len(self._labels) > len(key) else key


class _ValueWriter:
    def __init__(self, predictor: Values) -> None:
        self._tree, self._targets = predictor.tree, [inert(name) for name in predictor.targets]
        self._is_single, self._is_named = len(self._targets) == 1, bool(predictor.outputs.names)
        first = self._tree.node_value[:, 0]
        self._low, self._high = min(float(first.min()), 0), max(float(first.max()), 0)

    def _values(self, node: int) -> list[str]:
        values = map(amount, self._tree.node_value[node].tolist())
        if self._is_single and not self._is_named:
            return list(values)
        return [f"{name} = {value}" for name, value in zip(self._targets, values, strict=True)]

    def prediction(self, node: int) -> list[str]:
        values, lines = self._values(node), list[str]()
        if len(values) > _MOST_TARGETS:
            values[_MOST_TARGETS - 1 :] = [f"and {len(values) - _MOST_TARGETS + 1:,} more"]
        for value in values:
            if lines and len(wrapped(f"{lines[-1]}, {value},", _LEAF_WIDTH, is_bold=True)) == 1:
                lines[-1] += f", {value}"
            else:
                lines += wrapped(value, _LEAF_WIDTH, is_bold=True)
        return lines

    def colour(self, node: int) -> str | None:
        return None

    def details(self, node: int) -> str:
        return counted(self._tree.node_rows[node], "row")

    def bar(self, node: int) -> list[tuple[float, str]]:
        """From zero to the prediction."""
        if not self._is_single or self._low == self._high:
            return []
        ends = np.sort([0, self._tree.node_value[node, 0]])
        start, end = ((ends - self._low) / (self._high - self._low)).tolist()
        return [(start, OTHER_COLOUR), (end - start, BLUE), (1 - end, OTHER_COLOUR)]

    def tooltip(self, node: int) -> str:
        return "\n".join([*self._values(node), f"loss {amount(self._tree.node_loss[node], 3)}"])

    def key(self) -> list[tuple[str, str]]:
        scale = f"prediction, on a scale from {amount(self._low)} to {amount(self._high)}"
        return [(BLUE, scale)] if self.bar(0) else []
