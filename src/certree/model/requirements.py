"""Requirements on a classifier's rates, such as "recall >= 0.95". They are parsed, never run."""

import re
import reprlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# The weight of the rows by group, true class and predicted class, with 1 for the positive class.
Confusion = NDArray[np.float64]

# Each measure is a ratio of two sums of cells, which are marked here by true and predicted class.
RATIOS = {
    "recall": ([[0, 0], [0, 1]], [[0, 0], [1, 1]]),
    "specificity": ([[1, 0], [0, 0]], [[1, 1], [0, 0]]),
    "precision": ([[0, 0], [0, 1]], [[0, 1], [0, 1]]),
    "positive_rate": ([[0, 1], [0, 1]], [[1, 1], [1, 1]]),
    "accuracy": ([[1, 0], [0, 1]], [[1, 1], [1, 1]]),
    "f1": ([[0, 0], [0, 2]], [[0, 1], [1, 2]]),
}
MEASURES = ("recall", "specificity", "precision", "positive_rate", "accuracy")
# Sums of weights are rounded, so a measure that misses its limit by less than this meets it.
TOLERANCE = 1e-12

_FORM = re.compile(
    r"(?:(?P<name>\w+)|gap ?\( ?(?P<in_gap>\w+) ?\)) ?(?P<sign>[<>=≤≥]=?) ?"
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e-?[0-9]{1,3})?) ?(?P<percent>%?)"
)
_LONGEST_TEXT = 200


class Requirement(NamedTuple):
    text: str
    measure: str
    is_gap: bool  # the largest measure of any group less the smallest
    is_minimum: bool
    limit: float

    def value_at(self, confusion: Confusion) -> float:
        if self.is_gap:
            return float(np.ptp(measure_by_group(self.measure, confusion)))
        return measure_of(self.measure, confusion)

    def is_met_by(self, value: float) -> bool:
        return (self.limit - value if self.is_minimum else value - self.limit) <= 2 * TOLERANCE


def measure_by_group(measure: str, confusion: Confusion) -> NDArray[np.float64]:
    """As in scikit-learn, a measure of no rows is 0, such as the precision of no positives."""
    part, whole = ((confusion * cells).sum(axis=(1, 2)) for cells in RATIOS[measure])
    return np.asarray(part / np.where(whole > 0, whole, 1))


def measure_of(measure: str, confusion: Confusion) -> float:
    """Of all the groups together."""
    return float(measure_by_group(measure, confusion.sum(axis=0, keepdims=True))[0])


def parse_requirements(texts: str | Iterable[str] | None) -> list[Requirement]:
    return [_parse(text) for text in ([texts] if isinstance(texts, str) else texts or ())]


def _parse(text: str) -> Requirement:
    def refusal(cause: str) -> ValueError:
        quoted = repr(text) if len(text) <= _LONGEST_TEXT else reprlib.repr(text)
        return ValueError(f"the requirement {quoted} {cause}")

    parts = len(text) <= _LONGEST_TEXT and _FORM.fullmatch(" ".join(text.lower().split()))
    if not parts:
        raise refusal('must have the form "recall >= 0.95" or "gap(positive_rate) <= 0.05"')
    measure, is_gap = parts["name"] or parts["in_gap"], bool(parts["in_gap"])
    if measure not in MEASURES:
        raise refusal(f"names no measure; the measures are {', '.join(MEASURES)}")
    if parts["sign"] not in {">=", "<=", "≥", "≤"}:
        raise refusal("must compare with >= or <=")
    is_minimum = parts["sign"] in {">=", "≥"}
    if is_gap and is_minimum:
        raise refusal("asks for a least gap, but a gap can only be limited with <=")
    limit = float(parts["number"]) / (100 if parts["percent"] else 1)
    if limit > 1:
        raise refusal("needs a limit from 0 to 1, such as 0.95, or a percentage, such as 95%")
    return Requirement(text, measure, is_gap, is_minimum, limit)
