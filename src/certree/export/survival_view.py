"""How a survival tree is shown to people."""

from xml.etree.ElementTree import Element

import numpy as np

from certree.export.markup import Cell, Figure, note, tag
from certree.export.pictures.chart import ticks_over
from certree.export.pictures.plane import SHARES, Axis, Plane, tick_text
from certree.export.pictures.shapes import BLUE, COLOURS, Path, Text
from certree.export.pictures.svg import svg_of
from certree.export.view import Card, OutputView
from certree.export.wording import amount, counted, inert, percent, quantity
from certree.model.fit_record import FitRecord
from certree.model.predictor import Survival

# A curve is drawn at this many times, whatever the number of its events.
_TIMES_DRAWN = 200


class SurvivalView(OutputView[Survival]):
    impurity, fit_heading = "deviance", "Survival in the training rows"
    leaf_notes = (
        "A leaf's risk is its events over those expected of rows in general. Its median is the "
        "time by which half of its rows have had their event.",
    )

    def __init__(self, predictor: Survival) -> None:
        self.predictor, self._tree = predictor, predictor.tree
        self._time, event = map(inert, predictor.outcome_names)
        self.title = f"Survival tree for {event}"
        self.fit_headings = [f"Median {self._time}"]
        self._end = max(float(curve.times[-1]) for curve in predictor.curves.values()) or 1.0

    def _risk(self, node: int) -> str:
        return f"risk {amount(self._tree.node_value[node, 0], 3)}"

    def _median(self, leaf: int) -> str:
        times, shares = self.predictor.curves[leaf]
        reached = times[shares <= 0.5 + 1e-9]
        return quantity(reached[0]) if len(reached) else f"over {quantity(times[-1])}"

    def _corners(self, leaf: int) -> list[tuple[float, float]]:
        """Of its curve's steps, as times and shares, up to its last row."""
        curve = self.predictor.curves[leaf]
        times = np.linspace(0, curve.times[-1], _TIMES_DRAWN)
        shares = np.append(1, curve.at(times, before=1))
        falls = np.flatnonzero(np.diff(shares))
        steps = [(float(times[at]), float(shares[at + end])) for at in falls for end in (0, 1)]
        return [(0, 1), *steps, (float(times[-1]), float(shares[-1]))]

    def leaf_text(self, leaf: int) -> tuple[str, str]:
        return self._risk(leaf), f"median {self._time} {self._median(leaf)}"

    def leaf_cells(self, leaf: int) -> list[Cell]:
        return [tag("b", self._risk(leaf)), Figure(self._median(leaf))]

    def card(self, node: int) -> Card:
        rows, risk = counted(self._tree.node_rows[node], "row"), self._risk(node)
        if node not in self.predictor.curves:
            return Card(node, [risk], [rows], [], risk)
        curve = [(time / self._end, share) for time, share in self._corners(node)]
        return Card(node, [risk], [f"{rows}, median {self._median(node)}"], [], risk, curve=curve)

    def legend(self) -> list[tuple[str, str]]:
        return [(BLUE, f"share with no event, up to {self._time} {quantity(self._end)}")]

    def single_leaf_loss(self, record: FitRecord) -> float:
        return self.predictor.single_leaf_loss

    def training_errors(self, record: FitRecord) -> list[Element]:
        leaves, rows = self._tree.leaves, self._tree.node_rows
        shown = sorted(leaves[(-rows[leaves]).argsort(kind="stable")[: len(COLOURS)]].tolist())
        across = Axis(self._time, ticks_over(0, self._end), tick_text)
        plane = Plane("Kaplan-Meier curves", across, Axis("share with no event", SHARES, percent))
        (right, top), width = plane.at(across.ticks[-1], 1), plane.picture.width
        plane.picture.width = width + 150
        for place, (leaf, colour) in enumerate(zip(shown, COLOURS, strict=False)):
            y = top + 20 * place
            plane.shapes += [
                Path([plane.at(*corner) for corner in self._corners(leaf)], colour, 2),
                Path([(right + 16, y), (right + 34, y)], colour, 3),
                Text(right + 40, y + 4, f"#{leaf}, {self._risk(leaf)}"),
            ]
        words = "Each curve ends with its leaf's last row, and rests on fewer rows as it goes on."
        if len(shown) < len(leaves):
            words += f" These are the {len(shown)} largest of {len(leaves):,} leaves."
        return [tag("div", svg_of(plane.picture), class_="wide"), note(words)]
