"""A tree's errors on its training rows."""

import math
from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np

from certree.export.page.tables import Cell, Figure, note, table
from certree.export.wording import amount, inert, percent
from certree.losses import VALUE_LOSSES
from certree.model.fit_record import FitRecord
from certree.model.predictor import Classes, Predictor, Values
from certree.model.tree import LEAF

_MOST_CLASSES = 30


def of(predictor: Predictor, record: FitRecord) -> list[Element]:
    parts = _confusion(predictor, record) if isinstance(predictor, Classes) else _losses(predictor)
    return [*parts, note("Errors on new rows are usually higher. Measure them on held-out data.")]


def _confusion(predictor: Classes, record: FitRecord) -> list[Element]:
    tree = predictor.tree
    leaves = np.flatnonzero(tree.feature == LEAF)
    in_leaves = tree.counts[leaves]
    totals = np.bincount(in_leaves.label, in_leaves.rows, len(predictor.labels)).astype(np.int64)
    largest = np.sort((-totals).argsort(kind="stable")[:_MOST_CLASSES])
    names = [inert(str(label)) for label in predictor.labels[largest].tolist()]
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
    share = percent(right.sum() / totals.sum())
    parts = [
        note(
            f"{right.sum():,.0f} of {totals.sum():,} rows ({share}) get their own class. The "
            f"confusion matrix counts rows{', not their weights' if tree.is_weighted else ''}."
        ),
        table([*_header(names), Figure("Right")], lines),
    ]
    if (costs := record.parameters["cost_matrix"]) is not None:
        chosen = np.array(costs)[np.ix_(largest, largest)].tolist()
        lines = [
            [name, *(Figure(amount(cost)) for cost in line)]
            for name, line in zip(names, chosen, strict=False)
        ]
        parts += [note("The cost of each prediction:"), table(_header(names[: len(lines)]), lines)]
    return parts


def _header(names: Sequence[str]) -> list[Cell]:
    return ["True class", *(Figure(f"Predicted {name}") for name in names)]


def _losses(predictor: Values) -> list[Element]:
    own, single = predictor.tree.loss, float(predictor.tree.node_loss[0])
    loss = VALUE_LOSSES[predictor.loss]
    figures = {loss.wording(): (own, single)}
    if loss.degree == 2:  # so that its root is in the targets' own units
        figures[f"root {loss.wording()}"] = math.sqrt(own), math.sqrt(single)
    lines: list[list[Cell]] = [
        [name[0].upper() + name[1:], *(Figure(amount(value)) for value in pair)]
        for name, pair in figures.items()
    ]
    parts = [table(["", Figure("This tree"), Figure("One prediction for all rows")], lines)]
    if len(predictor.targets) > 1:
        parts.append(
            note(f"Each mean is over the rows and the {len(predictor.targets):,} targets.")
        )
    return parts
