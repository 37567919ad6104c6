"""A line for each leaf: when it applies, what it predicts, and how well."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from certree.export.markup import tag
from certree.export.page.plain_words import Turn, clauses
from certree.export.page.tables import Cell, Figure, note, table
from certree.export.splits import split_of
from certree.export.wording import amount, inert, percent
from certree.losses import VALUE_LOSSES
from certree.model.predictor import Classes, Predictor, Values
from certree.model.tree import LEAF

_MOST_LEAVES = 1000


def in_words(predictor: Predictor) -> list[Element]:
    tree, rows = predictor.tree, predictor.tree.node_rows
    leaves = np.flatnonzero(tree.feature == LEAF)
    shown = np.sort(leaves[(-rows[leaves]).argsort(kind="stable")[:_MOST_LEAVES]]).tolist()
    titles, *answers = (
        _classes(predictor, shown) if isinstance(predictor, Classes) else _values(predictor, shown)
    )
    parents = np.zeros(len(rows), dtype=np.intp)
    parents[tree.left[tree.splits]] = parents[tree.right[tree.splits]] = tree.splits

    def when(node: int) -> Element | str:
        way: list[Turn] = []
        while node:
            parent = int(parents[node])
            way.append((split_of(tree, parent, predictor.columns), tree.left[parent] == node))
            node = parent
        lines = [
            tag("div", "and " if place else "", tag("b", inert(name)), f" {words} ")
            for place, (name, words) in enumerate(clauses(way[::-1]))
        ]
        return tag("div", *lines) if lines else "always"

    lines = (
        [f"#{leaf}", when(leaf), prediction, Figure(f"{rows[leaf]:,}"), *fit]
        for leaf, (prediction, *fit) in zip(shown, answers, strict=True)
    )
    parts = [
        note(
            "Each row of data meets exactly one line. A missing value in a column that had none in "
            "training follows the rings in the picture."
        ),
        table(["Leaf", "If", titles[0], Figure("Rows"), *titles[1:]], lines),
    ]
    if len(shown) < len(leaves):
        parts.insert(0, note(f"These are the {len(shown):,} largest of {len(leaves):,} leaves."))
    return parts


def _classes(predictor: Classes, leaves: list[int]) -> Iterator[list[Cell]]:
    """The titles come first."""
    tree, labels = predictor.tree, predictor.labels.tolist()
    errors, accuracy = tree.node_errors, tree.node_accuracy
    yield [
        "Then predict",
        Figure("Wrong"),
        Figure("Right by weight" if tree.is_weighted else "Right"),
    ]
    for leaf in leaves:
        label = tree.node_class[leaf]
        prediction = tag("b", inert(str(labels[label])))
        yield [prediction, Figure(f"{errors[leaf]:,}"), Figure(percent(accuracy[leaf]))]


def _values(predictor: Values, leaves: list[int]) -> Iterator[list[Cell]]:
    """The titles come first."""
    tree, loss_name = predictor.tree, VALUE_LOSSES[predictor.loss].wording()
    targets = predictor.targets
    names = [f"{inert(name)} = " for name in targets] if len(targets) > 1 else [""]
    yield ["Then predict", Figure(loss_name[0].upper() + loss_name[1:])]
    for leaf in leaves:
        pairs = zip(names, tree.node_value[leaf].tolist(), strict=True)
        lines = (tag("div", name, tag("b", amount(value)), " ") for name, value in pairs)
        yield [tag("div", *lines), Figure(amount(tree.node_loss[leaf], 3))]
