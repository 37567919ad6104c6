"""A picture as plain shapes, in pixels from its top left corner."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

FONT_SIZE = 12
LINE_HEIGHT = 16
INK, FAINT_INK, LINE_COLOUR, PAPER, TINT = "#1a1a1a", "#555555", "#8c8c8c", "#ffffff", "#f3f3f3"
# Okabe and Ito's colours, which stay apart under each kind of colour blindness.
BLUE, VERMILION = "#0072b2", "#d55e00"
COLOURS = (BLUE, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", VERMILION, "#f0e442", "#000000")
OTHER_COLOUR = "#c4c4c4"
_LONGEST_NUMBER = 27  # in characters, with a comparison sign before it and a space after


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    edge: str | None = None
    tooltip: str = ""


class Dot(NamedTuple):
    x: float
    y: float
    radius: float = 3.5


class Path(NamedTuple):
    points: list[tuple[float, float]]
    colour: str = LINE_COLOUR
    width: float = 1
    is_dashed: bool = False


class Text(NamedTuple):
    x: float
    y: float  # of the baseline
    text: str
    colour: str = INK
    is_bold: bool = False
    anchor: Literal["start", "middle", "end"] = "start"


@dataclass
class Picture:
    title: str
    width: float = 0
    height: float = 0
    shapes: list[Box | Dot | Path | Text] = field(default_factory=list)  # in drawing order


def width_of(text: str, is_bold: bool = False) -> float:
    """An estimate for DejaVu Sans, the widest of the fonts that a reader is likely to have."""
    return sum(map(_width_in_ems, text)) * FONT_SIZE * (1.14 if is_bold else 1)


def _width_in_ems(character: str) -> float:
    if character in " '.,:;|/\\ijlfIJ":
        return 0.34
    if character in '()[]-!"rt':
        return 0.43
    if character in "<>=≤≥≠+#&~^w":
        return 0.84
    if character in "mMW%@" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return 0.78 if character.isupper() else 0.64 if character < "\u0250" else 0.72


def wrapped(text: str, width: float, is_bold: bool = False, most_lines: int = 6) -> list[str]:
    """Wraps text to a width, after spaces and underscores if it can, and never within a number."""
    lines = [""]
    for word in re.findall(r"(?=.)(?:[≤≥≠=<>] )?(?:or is missing|[^ _]*)[ _]*", text[:1000]):
        is_kept_whole = len(word) <= _LONGEST_NUMBER and word[2:].isascii()
        for part in [word] if is_kept_whole or width_of(word.rstrip(), is_bold) <= width else word:
            if lines[-1] and width_of((lines[-1] + part).rstrip(), is_bold) > width:
                lines.append("")
            lines[-1] += part
    if len(lines) > most_lines:
        lines[most_lines - 1 :] = [lines[most_lines - 1][:-2] + "…"]
    return [line.rstrip() for line in lines]
