"""Each leaf's training figure beside its observed one."""

import numpy as np
from numpy.typing import NDArray

from certree.export.explanations import leaf_rules
from certree.export.markup import Cell, Figure
from certree.export.validation.metric_table import Lines, figure, interval
from certree.export.wording import inert, percent, quantity
from certree.model.disclosure import LEAST_ROWS_TO_DISCLOSE
from certree.model.fit_record import FitRecord
from certree.model.predictor import Classes, Policy, Predictor, Survival
from certree.model.validation import Estimate, Validation

_MOST_LINES = 1000


def training_figures(predictor: Predictor, record: FitRecord) -> NDArray[np.float64]:
    """By node and target: the value that it predicts, or the share of its rated class. Class
    weights are no part of the rows that are evaluated, so with them the share is of rows."""
    if not isinstance(predictor, Classes):
        return predictor.tree.node_value
    counts = predictor.tree.counts
    sizes = counts.weight if record.parameters["class_weight"] is None else counts.rows
    rated = counts.sum_by_node(sizes * (counts.label == predictor.rated_classes[counts.node]))
    return (rated / counts.sum_by_node(sizes))[:, np.newaxis]


def figure_noun(predictor: Predictor) -> str:
    return {Classes: "rate", Policy: "reward", Survival: "risk"}.get(type(predictor), "mean")


def rated_words(predictor: Classes) -> str:
    if predictor.positive is None:
        return "the predicted class"
    return f"{inert(predictor.targets[0])} = {inert(str(predictor.labels[predictor.positive]))}"


def is_outside(predictor: Predictor, record: FitRecord, figures: Validation) -> NDArray[np.bool_]:
    """By observed leaf and target: whether the training figure is outside the interval."""
    trained = training_figures(predictor, record)[predictor.tree.leaves[figures.observed_leaves]]
    slack = 1e-9 * abs(trained)  # for rounding, where the interval has no width
    lows, highs = figures.leaf_figures[:, :, 1], figures.leaf_figures[:, :, 2]
    return np.asarray((trained + slack < lows) | (trained - slack > highs))


def leaf_lines(predictor: Predictor, record: FitRecord, figures: Validation) -> Lines:
    """The last column has the rule. A training figure outside the interval is marked."""
    if not len(figures.leaf_rows):
        return []
    form, noun = percent if isinstance(predictor, Classes) else quantity, figure_noun(predictor)
    targets = list(map(inert, predictor.targets))
    names = [f"Training {noun}", f"Observed {noun}", "95% interval"]
    headings = map(Figure, ["Training rows", "Validation rows", *names])
    lines: Lines = [["Leaf", *(["Target"] if targets[1:] else []), *headings, "Rule"]]
    trained, marks = training_figures(predictor, record), is_outside(predictor, record, figures)
    observed = {place: at for at, place in enumerate(figures.observed_leaves.tolist())}
    places, training_rows = _shown(predictor, figures), predictor.tree.node_rows
    leaves = predictor.tree.leaves[places].tolist()
    for place, leaf, rule in zip(places, leaves, leaf_rules(predictor, leaves), strict=True):
        at = observed.get(place)
        for target, name in enumerate(targets):
            own = Estimate() if at is None else Estimate(*figures.leaf_figures[at, target])
            cells: list[Cell] = [
                Figure(f"{training_rows[leaf]:,}"),
                Figure(f"{figures.leaf_rows[place]:,}"),
                Figure(form(trained[leaf, target]), at is not None and bool(marks[at, target])),
                Figure(figure(own.value, form)),
                Figure(interval(own, form)),
            ]
            lines.append(
                [f"#{leaf}", *([name] if targets[1:] else []), *cells, "" if target else rule]
            )
    return lines


def leaf_notes(predictor: Predictor, figures: Validation) -> list[str]:
    notes = []
    if isinstance(predictor, Classes):
        notes.append(f"The rates are of {rated_words(predictor)}.")
    elif predictor.exposure is not None:
        notes.append(
            f"The means are per unit of {inert(predictor.columns.name_of(predictor.exposure))}."
        )
    notes.append("A marked training figure is outside the interval; by chance, a few will be.")
    if len(figures.observed_leaves) < np.count_nonzero(figures.leaf_rows):
        notes.append(
            f"The model keeps no figure of a leaf with under {LEAST_ROWS_TO_DISCLOSE} of these "
            "rows, nor of one that would give such a figure away."
        )
    if (n_shown := len(_shown(predictor, figures))) < len(figures.leaf_rows):
        notes.append(f"These are the {n_shown:,} largest of {len(figures.leaf_rows):,} leaves.")
    return notes


def _shown(predictor: Predictor, figures: Validation) -> list[int]:
    most = max(1, _MOST_LINES // len(predictor.targets))
    return sorted((-figures.leaf_rows).argsort(kind="stable")[:most].tolist())
