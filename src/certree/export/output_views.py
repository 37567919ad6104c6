"""How each kind of leaf output is shown to people.

The text, the pictures and the page work out the route to a leaf, and ask an `OutputView` for all
that depends on what the leaf predicts. A new kind of output needs one new view in `_VIEWS`.
"""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from certree.export.confusion import confusion_matrix
from certree.export.markup import Cell, Figure, note, table, tag
from certree.export.pictures.shapes import BLUE, COLOURS, OTHER_COLOUR, wrapped
from certree.export.policy_view import PolicyView
from certree.export.result_wording import last_steps
from certree.export.survival_view import SurvivalView
from certree.export.view import LEAF_WIDTH, Card, OutputView
from certree.export.wording import amount, counted, grouped, inert, percent, quantity
from certree.losses import CLASS_LOSSES, VALUE_LOSSES
from certree.losses.base import ClassOutput
from certree.model.fit_record import FitRecord
from certree.model.predictor import Classes, Policy, Predictor, Survival, Values
from certree.model.tree import LEAF

_MOST_TARGETS_ON_CARD, _MOST_TARGETS_IN_TITLE = 12, 4


class ClassView(OutputView[Classes]):
    impurity = "Gini impurity"

    def __init__(self, predictor: Classes) -> None:
        self.predictor, self._tree = predictor, (tree := predictor.tree)
        self._labels = [inert(str(label)) for label in predictor.labels.tolist()]
        # The tree works these out anew each time that it is asked, so they are kept.
        self._rows, self._errors = tree.node_rows, tree.node_errors
        self._accuracy, self._is_weighted = tree.node_accuracy, tree.is_weighted
        self._basis = " by weight" if self._is_weighted else ""
        self.title = "Classification tree" + (f" for {predictor.name}" if predictor.name else "")
        self.fit_headings = ["Wrong", f"Right{self._basis}"]

    def _label(self, node: int) -> str:
        return self._labels[int(self._tree.node_class[node])]

    @cached_property
    def _colours(self) -> dict[int, str]:
        """If there are too few colours, the predicted classes come first, and then the largest."""
        tree = self._tree
        is_predicted = np.isin(range(len(self._labels)), tree.node_class[tree.feature == LEAF])
        ranking = np.lexsort([-tree.counts.shares_in(np.array([0]))[0], ~is_predicted])
        return dict(zip(sorted(ranking[: len(COLOURS)].tolist()), COLOURS, strict=False))

    def leaf_text(self, leaf: int) -> tuple[str, str]:
        wrong = f"{self._errors[leaf]:,} wrong"
        if self._is_weighted and self._errors[leaf]:
            wrong += f", {100 * (1 - self._accuracy[leaf]):.3g}%{self._basis}"
        return self._label(leaf), wrong

    def leaf_cells(self, leaf: int) -> list[Cell]:
        wrong, right = f"{self._errors[leaf]:,}", percent(self._accuracy[leaf])
        return [tag("b", self._label(leaf)), Figure(wrong), Figure(right)]

    def _fit_words(self, leaf: int) -> str:
        return f"{percent(self._accuracy[leaf])} right{self._basis}"

    def card(self, node: int) -> Card:
        lead_in = f"{inert(self.predictor.name)} = " if self.predictor.name else ""
        title = wrapped(lead_in + self._label(node), LEAF_WIDTH, is_bold=True)
        details = counted(self._rows[node], "row")
        if self._tree.feature[node] == LEAF:
            details += f", {self._fit_words(node)}"
        counts = self._tree.counts[np.array([node])]
        shares = dict(zip(counts.label.tolist(), counts.shares.tolist(), strict=True))
        bar = [(shares.get(label, 0.0), colour) for label, colour in self._colours.items()]
        bar.append((1 - sum(share for share, _ in bar), OTHER_COLOUR))
        largest = (-counts.shares).argsort(kind="stable")[: len(COLOURS)]
        tooltip = "\n".join(
            f"{self._labels[label]}: {counted(rows, 'row')}, {percent(shares[label])}{self._basis}"
            for label, rows in zip(counts.label[largest], counts.rows[largest], strict=True)
        )
        colour = self._colours.get(int(self._tree.node_class[node]), OTHER_COLOUR)
        return Card(node, title, wrapped(details, LEAF_WIDTH), bar, tooltip, colour)

    def legend(self) -> list[tuple[str, str]]:
        named = [(colour, self._labels[label]) for label, colour in self._colours.items()]
        return (
            named if len(named) == len(self._labels) else [*named, (OTHER_COLOUR, "other classes")]
        )

    def single_leaf_loss(self, record: FitRecord) -> float:
        root, costs = self._tree.counts[np.array([0])], record.parameters["cost_matrix"]
        output = ClassOutput(self._tree.node_class[root.node], partial(root.shares_in, root.node))
        loss = CLASS_LOSSES[self.predictor.loss]
        return float(loss.row_losses(root.label, output, costs and np.array(costs)) @ root.shares)

    def training_errors(self, record: FitRecord) -> list[Element]:
        return confusion_matrix(self._tree, self._labels, record.parameters["cost_matrix"])


class TwoClassView(ClassView):
    """Shows each leaf's rate of the positive class, which tells apart leaves that predict alike."""

    def __init__(self, predictor: Classes) -> None:
        super().__init__(predictor)
        assert predictor.positive is not None
        self._positive = name = self._labels[predictor.positive]
        self._rates = self._tree.class_shares[:, predictor.positive]
        self._probabilities = predictor.node_probabilities[:, predictor.positive]
        self.fit_headings = ["Wrong", f"Rate of {name}{self._basis}"]
        words = f"The positive class is {name}, with a rate of {percent(self._rates[0])} overall."
        self._is_pooled = bool(predictor.columns.directions)
        changes = []
        if predictor.smoothing:
            changes.append(f" with {predictor.smoothing:g} more rows at the overall rate")
        if self._is_pooled:
            changes.append(", pooled with other leaves where it would not be monotone")
        self._has_probability = bool(changes)
        if changes:
            self.fit_headings.append("Probability")
            words += f" The probability that the model gives is the leaf's rate{''.join(changes)}."
        self.leaf_notes = [words]

    def _fit_words(self, leaf: int) -> str:
        words = f"{percent(self._rates[leaf])}{self._basis} are {self._positive}"
        if self._is_pooled:  # the rates alone would not look monotone
            words += f", probability {percent(self._probabilities[leaf])}"
        return words

    def leaf_text(self, leaf: int) -> tuple[str, str]:
        return self._label(leaf), f"{self._errors[leaf]:,} wrong, {self._fit_words(leaf)}"

    def leaf_cells(self, leaf: int) -> list[Cell]:
        cells = [*super().leaf_cells(leaf)[:2], Figure(percent(self._rates[leaf]))]
        if self._has_probability:
            cells.append(Figure(percent(self._probabilities[leaf])))
        return cells


class ValueView(OutputView[Values]):
    impurity = "loss"

    def __init__(self, predictor: Values) -> None:
        self.predictor, self._tree, self._names = predictor, predictor.tree, predictor.outputs.names
        self._targets = [inert(name) for name in predictor.targets]
        self._is_single, self._loss = len(self._targets) == 1, VALUE_LOSSES[predictor.loss]
        # With one target, a card's bar runs from zero to its prediction, on a scale of this range.
        first = self._tree.node_value[:, 0]
        self._low, self._high = min(float(first.min()), 0), max(float(first.max()), 0)
        self._has_bars = self._is_single and self._low != self._high
        self.title = "Regression forest" if predictor.is_forest else "Regression tree"
        if self._names and len(self._names) <= _MOST_TARGETS_IN_TITLE:
            self.title += f" for {', '.join(self._names)}"
        # The root of a loss of degree two is in the targets' own units.
        self._is_squared = self._loss.degree == 2
        self._error_name = ("root " if self._is_squared else "") + self._loss.wording()
        self.fit_headings = [_capitalized(self._error_name)]
        self.last_steps = self.leaf_notes = last_steps(predictor)
        place = predictor.exposure
        self._per = "" if place is None else f" per {inert(predictor.columns.name_of(place))}"

    def _error(self, loss: float) -> str:
        return quantity(math.sqrt(loss) if self._is_squared else loss)

    def _values(
        self, node: int, sign: str, is_named: bool, form: Callable[[float], str] = grouped
    ) -> list[tuple[str, str]]:
        """Returns each target's value, after its name and the sign if it is to be named."""
        pairs = zip(self._targets, self._tree.node_value[node].tolist(), strict=True)
        return [(name + sign if is_named else "", form(value)) for name, value in pairs]

    def leaf_text(self, leaf: int) -> tuple[str, str]:
        values = self._values(leaf, "=", bool(self._names) and not self._is_single, amount)
        text = ", ".join(map("".join, values)) + self._per
        return text, f"loss {amount(self._tree.node_loss[leaf], 3)}"

    def leaf_cells(self, leaf: int) -> list[Cell]:
        values = self._values(leaf, " = ", not self._is_single)
        lines = (tag("div", name, tag("b", value), " ") for name, value in values)
        return [
            tag("div", *lines, *filter(None, [self._per])),
            Figure(self._error(self._tree.node_loss[leaf])),
        ]

    def card(self, node: int) -> Card:
        values = [
            *map("".join, self._values(node, " = ", bool(self._names) or not self._is_single))
        ]
        tooltip = "\n".join(
            [*values, f"{self._error_name} {self._error(self._tree.node_loss[node])}"]
        )
        if (n_over := len(values) - _MOST_TARGETS_ON_CARD) > 0:
            values[_MOST_TARGETS_ON_CARD - 1 :] = [f"and {n_over + 1:,} more"]
        title: list[str] = []
        for value in values:
            if title and len(wrapped(f"{title[-1]}, {value},", LEAF_WIDTH, is_bold=True)) == 1:
                title[-1] += f", {value}"
            else:
                title += wrapped(value, LEAF_WIDTH, is_bold=True)
        bar = []
        if self._has_bars:
            ends = np.sort([0, self._tree.node_value[node, 0]])
            start, end = ((ends - self._low) / (self._high - self._low)).tolist()
            bar = [(start, OTHER_COLOUR), (end - start, BLUE), (1 - end, OTHER_COLOUR)]
        details = [counted(self._tree.node_rows[node], "row")]
        if self._tree.feature[node] == LEAF and self.last_steps:
            title += wrapped(self._per.strip(), LEAF_WIDTH, is_bold=True) if self._per else []
            if self.predictor.moving_rules:
                details.append("before each row's rules")
        return Card(node, title, details, bar, tooltip)

    def legend(self) -> list[tuple[str, str]]:
        scale = (
            f"prediction{self._per}, on a scale from {grouped(self._low)} to {grouped(self._high)}"
        )
        return [(BLUE, scale)] if self._has_bars else []

    def single_leaf_loss(self, record: FitRecord) -> float:
        return self.predictor.single_leaf_loss

    def training_errors(self, record: FitRecord) -> list[Element]:
        name, losses = (
            self._loss.wording(),
            [self.predictor.training_loss, self.single_leaf_loss(record)],
        )
        lines: list[list[Cell]] = [[_capitalized(name), *(Figure(grouped(one)) for one in losses)]]
        if self._is_squared:
            lines.append([f"Root {name}", *(Figure(self._error(one)) for one in losses)])
        parts = [table(["", Figure("This tree"), Figure("One prediction for all rows")], lines)]
        basis = f"Each mean is over the rows and the {len(self._targets):,} targets."
        return parts if self._is_single else [*parts, note(basis)]

    def output_rules(self) -> list[Element]:
        outputs = self.predictor.outputs
        if not (rules := [tag("code", inert(rule)) for rule in outputs.rules]):
            return []
        if outputs.rows_breaking is None:
            shown = table([], ([rule] for rule in rules))
        else:
            lines = zip(rules, (Figure(f"{n:,}") for n in outputs.rows_breaking), strict=True)
            shown = table(["Rule", Figure("Training rows that break it")], lines)
        return [
            shown,
            note("This page rounds predictions to six digits. The model keeps them all."),
        ]


def _capitalized(name: str) -> str:
    """Unlike `str.capitalize`, this leaves the other letters as they are."""
    return name[0].upper() + name[1:]


def _class_view(predictor: Classes) -> ClassView:
    return ClassView(predictor) if predictor.positive is None else TwoClassView(predictor)


_VIEWS: dict[type, Callable[[Any], OutputView[Any]]] = {
    Classes: _class_view,
    Values: ValueView,
    Policy: PolicyView,
    Survival: SurvivalView,
}


def view_of(predictor: Predictor) -> OutputView[Any]:
    return _VIEWS[type(predictor)](predictor)
