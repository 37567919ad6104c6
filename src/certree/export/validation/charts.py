"""Calibration, the ROC curve, and a histogram of residuals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from certree.export.pictures.chart import GRID, ticks_over
from certree.export.pictures.shapes import (
    BLUE,
    FAINT_INK,
    LINE_COLOUR,
    PAPER,
    Box,
    Dot,
    Path,
    Picture,
    Text,
    width_of,
    wrapped,
)
from certree.export.wording import percent
from certree.model.validation import Band, Bar

_SIDE, _TOP = 340, 52  # the plot is a square below its title
_SHARES = [step / 5 for step in range(6)]


@dataclass(frozen=True)
class _Axis:
    label: str
    ticks: Sequence[float]
    form: Callable[[float], str]

    def share(self, value: float) -> float:
        """How far along the axis the value is. One beyond an end is put at that end."""
        return min(max((value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 0), 1)


class _Plot:
    def __init__(self, title: str, across: _Axis, up: _Axis) -> None:
        self._across, self._up = across, up
        self._left = 16 + max(width_of(up.form(tick)) for tick in up.ticks)
        widest = max(width_of(across.form(tick)) for tick in across.ticks)
        width, bottom = self._left + _SIDE + widest / 2 + 8, _TOP + _SIDE
        self.picture = Picture(title, width, bottom + 48)
        self.shapes = self.picture.shapes
        self.shapes.append(Text(0, 16, wrapped(title, width, True, 1)[0], is_bold=True))
        self.shapes.append(Text(0, _TOP - 14, up.label, FAINT_INK))
        for tick in up.ticks:
            ends = [self.at(end, tick) for end in (across.ticks[0], across.ticks[-1])]
            label = Text(self._left - 8, ends[0][1] + 4, up.form(tick), FAINT_INK, anchor="end")
            self.shapes += [Path(ends, GRID), label]
        # Labels that would touch are thinned out.
        for tick in across.ticks[:: 1 + int((widest + 4) * (len(across.ticks) - 1) / _SIDE)]:
            x, _ = self.at(tick, 0)
            self.shapes.append(Text(x, bottom + 18, across.form(tick), FAINT_INK, anchor="middle"))
        middle = self._left + _SIDE / 2
        self.shapes.append(Text(middle, bottom + 38, across.label, FAINT_INK, anchor="middle"))

    def at(self, x: float, y: float) -> tuple[float, float]:
        return self._left + _SIDE * self._across.share(x), _TOP + _SIDE * (1 - self._up.share(y))

    def draw_diagonal(self) -> None:
        ends = [self.at(end, end) for end in (self._up.ticks[0], self._up.ticks[-1])]
        self.shapes.append(Path(ends, LINE_COLOUR, 1, is_dashed=True))


def calibration_chart(name: str, bands: Sequence[Band], are_rates: bool) -> Picture:
    points = [value for band in bands for value in (band.predicted, band.observed)]
    if are_rates:
        ticks = ticks_over(0, min(1, np.nanmax([*points, *(band.high for band in bands)])))
        axes = (
            _Axis("predicted probability", ticks, percent),
            _Axis("observed rate", ticks, percent),
        )
    else:
        ticks = ticks_over(min(points), max(points))
        axes = _Axis("predicted", ticks, _tick), _Axis("observed mean", ticks, _tick)
    plot = _Plot(f"Calibration: {name}", *axes)
    plot.draw_diagonal()
    for _, predicted, observed, low, high in bands:
        if not np.isnan(low):
            plot.shapes.append(Path([plot.at(predicted, low), plot.at(predicted, high)], BLUE, 2))
        plot.shapes.append(Dot(*plot.at(predicted, observed)))
    return plot.picture


def roc_chart(area: str, bands: Sequence[Band]) -> Picture:
    """Each corner takes one more band for positive, from the highest probability down."""
    steps = [(band.share * (1 - band.observed), band.share * band.observed) for band in bands]
    corners = np.cumsum([(0, 0), *reversed(steps)], axis=0)
    across = _Axis("other rows flagged (1 - specificity)", _SHARES, percent)
    up = _Axis("positive rows found (recall)", _SHARES, percent)
    plot = _Plot(f"ROC curve: AUC {area}", across, up)
    plot.draw_diagonal()
    plot.shapes.append(Path([plot.at(x, y) for x, y in (corners / corners[-1]).tolist()], BLUE, 2))
    return plot.picture


def residual_chart(name: str, bars: Sequence[Bar]) -> Picture:
    across = _Axis("observed less predicted", ticks_over(bars[0].start, bars[-1].end), _tick)
    up = _Axis("share of rows", ticks_over(0, max(bar.share for bar in bars)), percent)
    plot = _Plot(f"Residuals: {name}", across, up)
    for start, end, share in bars:
        (left, top), (right, bottom) = plot.at(start, share), plot.at(end, 0)
        plot.shapes.append(Box(left, top, right - left, bottom - top, BLUE, PAPER, percent(share)))
    return plot.picture


def _tick(value: float) -> str:
    return f"{value:,.12g}"
