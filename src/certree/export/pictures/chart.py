"""The best objective and the lower bound over time."""

import math
from collections.abc import Iterable

from certree.export.pictures.shapes import BLUE, FAINT_INK, VERMILION, Path, Picture, Text, width_of
from certree.model.result import Progress, SearchResult

_WIDTH, _HEIGHT, _TOP, _BOTTOM, _RIGHT = 640, 280, 40, 232, 612
GRID = "#e3e3e3"


def bounds_picture(result: SearchResult) -> Picture:
    steps = [*result.history, Progress(result.seconds, result.objective, result.lower_bound)]
    times = ticks_over(0, max(step.seconds for step in steps))
    heights = ticks_over(0, max(step.objective for step in steps))
    left = 16 + max(width_of(f"{tick:g}") for tick in heights)

    def place(seconds: float, value: float) -> tuple[float, float]:
        x = left + (_RIGHT - left) * (seconds / times[-1])
        return round(x, 1), round(_BOTTOM - (_BOTTOM - _TOP) * (value / heights[-1]), 1)

    picture = Picture("The best objective and the lower bound over time", _WIDTH, _HEIGHT)
    shapes = picture.shapes
    for tick in heights:
        _, y = place(0, tick)
        shapes.append(Path([(left, y), (_RIGHT, y)], GRID))
        shapes.append(Text(left - 8, y + 4, f"{tick:g}", FAINT_INK, anchor="end"))
    for tick in times:
        x, _ = place(tick, 0)
        shapes.append(Text(x, _BOTTOM + 18, f"{tick:g}", FAINT_INK, anchor="middle"))
    shapes.append(Text((left + _RIGHT) / 2, _BOTTOM + 38, "seconds", FAINT_INK, anchor="middle"))
    for x, name, colour, is_dashed, values in (
        (left, "best tree so far", BLUE, False, [step.objective for step in steps]),
        (left + 150, "lower bound", VERMILION, True, [step.lower_bound for step in steps]),
    ):
        points = _stairs(map(place, (step.seconds for step in steps), values))
        for line in (points, [(x, 16.0), (x + 26, 16.0)]):  # the curve, and its legend entry
            shapes.append(Path(line, colour, 2, is_dashed))
        shapes.append(Text(x + 32, 20, name))
    return picture


def round_step(length: float, most_steps: int) -> float:
    """The least of 1, 2 or 5 times a power of ten that covers the length in so many steps."""
    length = length if length > 1e-300 else 1
    power = 10.0 ** math.floor(math.log10(length / most_steps))
    return next(k * power for k in (1, 2, 5, 10, 20) if most_steps * k * power >= length)


def ticks_over(lowest: float, highest: float) -> list[float]:
    """Two or more round numbers, from at most `lowest` to at least `highest`."""
    # A range that floats can hardly resolve is widened, so that the ticks differ.
    step = round_step(max(highest - lowest, 1e-9 * abs(highest)), 5)
    first = math.floor(lowest / step)
    return [count * step for count in range(first, max(math.ceil(highest / step), first + 1) + 1)]


def _stairs(points: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    corners: list[tuple[float, float]] = []
    for x, y in points:
        corners += [(x, corners[-1][1] if corners else y), (x, y)]
    return list(dict.fromkeys(corners))
