"""A square with two axes, on which a chart is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from certree.export.pictures.chart import GRID
from certree.export.pictures.shapes import (
    FAINT_INK,
    LINE_COLOUR,
    Path,
    Picture,
    Text,
    width_of,
    wrapped,
)

_SIDE, _TOP = 340, 52  # the plot is a square below its title
SHARES = [step / 5 for step in range(6)]


@dataclass(frozen=True)
class Axis:
    label: str
    ticks: Sequence[float]
    form: Callable[[float], str]

    def share(self, value: float) -> float:
        """How far along the axis the value is. One beyond an end is put at that end."""
        return min(max((value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 0), 1)


class Plane:
    def __init__(self, title: str, across: Axis, up: Axis) -> None:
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


def tick_text(value: float) -> str:
    return f"{value:,.12g}"
