"""A classifier's errors on its training rows, as tables for the page."""

from xml.etree.ElementTree import Element

import numpy as np

from certree.export.markup import Cell, Figure, note, table
from certree.export.wording import amount, percent
from certree.model.tree import ClassTree

_MOST_CLASSES = 30  # The smaller classes share one row and one column.


def confusion_matrix(tree: ClassTree, labels: list[str], costs: object) -> list[Element]:
    leaves = tree.leaves
    in_leaves = tree.counts[leaves]
    totals = np.bincount(in_leaves.label, in_leaves.rows, len(labels)).astype(np.int64)
    largest = np.sort((-totals).argsort(kind="stable")[:_MOST_CLASSES])
    names = [labels[label] for label in largest]
    if len(largest) < len(totals):
        names.append("(all other classes)")
    place = np.full(len(totals), len(largest))
    place[largest] = range(len(largest))

    counts, right = np.zeros((len(names), len(names)), dtype=np.int64), np.zeros(len(names))
    predicted = place[tree.node_class[leaves]]
    np.add.at(counts, (place[in_leaves.label], predicted[in_leaves.node]), in_leaves.rows)
    np.add.at(right, predicted, (tree.node_rows - tree.node_errors)[leaves])
    lines: list[list[Cell]] = [
        [
            name,
            *(Figure(f"{count:,}", said == true < len(largest)) for said, count in enumerate(line)),
            Figure(percent(right[true] / sum(line)) if sum(line) else ""),
        ]
        for true, (name, line) in enumerate(zip(names, counts.tolist(), strict=True))
    ]
    header: list[Cell] = ["True class", *(Figure(f"Predicted {name}") for name in names)]
    share = percent(right.sum() / totals.sum())
    parts = [
        note(
            f"{right.sum():,.0f} of {totals.sum():,} rows ({share}) get their own class. The "
            f"confusion matrix counts rows{', not their weights' if tree.is_weighted else ''}."
        ),
        table([*header, Figure("Right")], lines),
    ]
    if costs is not None:
        chosen = np.array(costs)[np.ix_(largest, largest)].tolist()
        lines = [
            [name, *(Figure(amount(cost)) for cost in line)]
            for name, line in zip(names, chosen, strict=False)
        ]
        parts += [note("The cost of each prediction:"), table(header[: len(lines) + 1], lines)]
    return parts
