"""From columns of text to numbers and labels."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.cli.sheet import Cells, Sheet

_MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"}
_BOOLEANS = {"false": 0.0, "true": 1.0}
_PLAIN_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,17})(?=([.,]0{1,2})?$)")
_FRACTION = re.compile(r"[+-]?[0-9]*[.,][0-9]*[1-9][0-9]*([eE][+-]?[0-9]+)?")


def _number_pattern(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"[1-9][0-9]{{0,2}}([{grouping}' \xa0\u202f][0-9]{{3}})+|[0-9]+"
    return re.compile(rf"[+-]?(({whole})([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][+-]?[0-9]+)?")


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def read_features(sheet: Sheet, names: Sequence[str], decimal: str | None) -> NDArray[np.float64]:
    """One decimal mark holds for the whole file; where both fit and disagree, the user must say."""
    columns = [sheet.column(name) for name in names]
    marks = [decimal] if decimal else ["."]
    if not decimal and (sheet.separator == ";" or any(map(_has_comma, columns))):
        marks.append(",")
    readings = [np.column_stack([_numbers(cells, mark) for cells in columns]) for mark in marks]

    values = max(readings, key=lambda reading: np.isfinite(reading).sum())
    if not np.isfinite(values).all():
        column, row = np.argwhere(~np.isfinite(values.T))[0]
        fault = _describe_fault(columns[column][row], values[row, column])
        raise ValueError(f"{sheet.locate(names[column], row)}: {fault}")
    for other in readings:
        if np.isfinite(other).all() and (other != values).any():
            row, column = np.argwhere(other != values)[0]
            raise ValueError(
                f"{sheet.locate(names[column], row)}: {columns[column][row]!r} could be "
                f"{values[row, column]:g} or {other[row, column]:g}; name the decimal mark with "
                "--decimal . or --decimal ,"
            )
    return values


def read_labels(sheet: Sheet, name: str) -> NDArray[Any]:
    """Integers if all are plain whole numbers; otherwise the text as it stands."""
    spellings, spelling_of_row = np.unique(sheet.column(name), return_inverse=True)
    texts: list[str] = spellings.tolist()

    def refuse(faulty: list[bool], complaint: str) -> None:
        if any(faulty):
            row = int(np.array(faulty)[spelling_of_row].argmax())
            raise ValueError(f"{sheet.locate(name, row)}: {sheet.column(name)[row]!r} {complaint}")

    refuse([text.lower() in _MISSING for text in texts], "is a missing label; every row needs one")
    wholes = [whole[0] for text in texts if (whole := _PLAIN_WHOLE.match(text))]
    if len(wholes) == len(texts):
        return np.array([int(whole) for whole in wholes])[spelling_of_row]
    if all(map(is_number, texts)):
        refuse(
            [_FRACTION.fullmatch(text) is not None for text in texts],
            "looks like a measurement, but the target must hold classes",
        )
    # An accent may be one character with its letter or two. A file that has both means one label.
    known = set(texts)
    composed = [unicodedata.normalize("NFC", text) for text in texts]
    labels = [one if one in known else text for one, text in zip(composed, texts, strict=True)]
    return np.array(labels, dtype=object)[spelling_of_row]


def _has_comma(cells: Cells) -> bool:
    return bool((np.strings.find(cells, ",") >= 0).any())


def _numbers(cells: Cells, mark: str) -> NDArray[np.float64]:
    """NaN where a cell is no number."""
    # NumPy's own conversion is far quicker, but it would also take 1_000.
    if mark == "." and not (np.strings.find(cells, "_") >= 0).any():
        try:
            with np.errstate(over="ignore"):
                return cells.astype(np.float64)
        except ValueError:
            pass
    return np.array([_number(cell, mark) for cell in cells.tolist()])


def _number(cell: str, mark: str) -> float:
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if _NUMBER[mark].fullmatch(cell):
        return float(re.sub(rf"[^0-9eE+\-{mark}]", "", cell).replace(",", "."))
    return _BOOLEANS.get(cell.lower(), math.nan)


def _describe_fault(cell: str, value: float) -> str:
    if cell.lower() in _MISSING:
        return f"the value is missing ({cell!r}), but features must be numbers"
    if math.isinf(value):
        return f"{cell!r} is infinity, but features must be finite"
    if is_number(cell):
        return f"{cell!r} does not have the decimal mark of the other numbers; see --decimal"
    return f"{cell[:40]!r} is not a number; encode the column, or leave it out of fit with --drop"
