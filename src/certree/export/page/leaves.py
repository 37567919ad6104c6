"""A line for each leaf: when it applies, what it predicts, and how well."""

from xml.etree.ElementTree import Element

import numpy as np

from certree.export.markup import Figure, note, table, tag
from certree.export.output_views import view_of
from certree.export.page.plain_words import Turn, clauses
from certree.export.splits import split_of
from certree.export.wording import inert
from certree.model.predictor import Predictor

_MOST_LEAVES = 1000


def in_words(predictor: Predictor) -> list[Element]:
    tree, rows, view = predictor.tree, predictor.tree.node_rows, view_of(predictor)
    leaves = tree.leaves
    shown = np.sort(leaves[(-rows[leaves]).argsort(kind="stable")[:_MOST_LEAVES]]).tolist()
    parents = tree.parents

    def when(node: int) -> Element | str:
        path: list[Turn] = []
        while node:
            parent = int(parents[node])
            path.append((split_of(tree, parent, predictor.columns), tree.left[parent] == node))
            node = parent
        lines = [
            tag("div", "and " if place else "", tag("b", inert(name)), f" {words} ")
            for place, (name, words) in enumerate(clauses(path[::-1]))
        ]
        return tag("div", *lines) if lines else "always"

    lines = (
        [f"#{leaf}", when(leaf), prediction, Figure(f"{rows[leaf]:,}"), *fit]
        for leaf, (prediction, *fit) in zip(shown, map(view.leaf_cells, shown), strict=True)
    )
    parts = [
        note(
            "Each row of data meets exactly one line. A missing value in a column that had none in "
            "training follows the rings in the picture."
        ),
        table(["Leaf", "If", "Then predict", *map(Figure, ["Rows", *view.fit_headings])], lines),
    ]
    if predictor.columns.zero_one:
        parts.append(note("Where a column held only 0 and 1, any value above 0 is taken for 1."))
    parts += map(note, view.leaf_notes)
    if len(shown) < len(leaves):
        parts.insert(0, note(f"These are the {len(shown):,} largest of {len(leaves):,} leaves."))
    return parts
