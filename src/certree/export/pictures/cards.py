"""The nodes that a picture shows, each as a card."""

from numbers import Integral

import numpy as np

from certree.export.output_views import view_of
from certree.export.pictures.shapes import wrapped
from certree.export.splits import split_of
from certree.export.view import Card
from certree.export.wording import branches, inert, percent
from certree.model.predictor import Predictor
from certree.model.tree import LEAF, Tree

# Unless it is given a depth, a picture stops at the last level where at most this many cards have
# no children.
_MOST_ENDS = 128
_NAME_WIDTH, _BRANCH_WIDTH = 150, 112
_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠"}


def cards_of(predictor: Predictor, max_depth: int | None) -> list[Card]:
    """Returns the cards, with each parent before its children."""
    tree, leaves_below, view = predictor.tree, predictor.tree.leaves_below, view_of(predictor)
    deepest, rows = _depth_to_draw(tree, max_depth), tree.node_rows
    cards, pending = [], [view.card(0)]
    while pending:
        cards.append(card := pending.pop())
        node = card.node
        if tree.feature[node] == LEAF:
            card.is_leaf = True
        elif card.depth == deepest:
            card.details.append(f"… {leaves_below[node]:,} leaves not drawn")
        else:
            split = split_of(tree, node, predictor.columns)
            card.title, card.colour = wrapped(inert(split.name), _NAME_WIDTH, is_bold=True), None
            card.tooltip = f"{inert(split.name)}\n{card.tooltip}"
            card.children = [view.card(int(side[node])) for side in (tree.left, tree.right)]
            conditions = branches(split, lambda sign: _SIGNS.get(sign, sign))
            for child, condition in zip(card.children, conditions, strict=True):
                child.depth = card.depth + 1
                child.branch = wrapped(condition, _BRANCH_WIDTH, most_lines=12)
            taker = card.children[0 if split.missing_left else 1]
            taker.takes_missing = True
            if n_missing := predictor.mostly_missing.get(node):
                taker.branch.append(f"({percent(n_missing / rows[taker.node])} missing)")
            pending += reversed(card.children)
    return cards


def _depth_to_draw(tree: Tree, max_depth: int | None) -> int:
    if max_depth is not None:
        if isinstance(max_depth, bool) or not isinstance(max_depth, Integral) or max_depth < 1:
            raise ValueError(f"max_depth must be a whole number from 1, or None; got {max_depth!r}")
        return max_depth
    depth, n_ends, nodes = 0, 1, np.zeros(1, dtype=np.int32)
    while len(splits := nodes[tree.feature[nodes] != LEAF]) and n_ends + len(splits) <= _MOST_ENDS:
        depth, n_ends = depth + 1, n_ends + len(splits)
        nodes = np.concatenate([tree.left[splits], tree.right[splits]])
    return depth
