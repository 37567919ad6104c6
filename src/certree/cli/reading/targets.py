"""The columns of labels, targets and weights."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.cli.reading.amounts import is_number
from certree.cli.reading.column import Column
from certree.cli.reading.levels import merged_spellings
from certree.cli.reading.missing import IN_LABELS, are_among
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.typed import Typed, find_kind

_PLAIN_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,17})(?=([.,]0{1,2})?$)")
_FRACTION = re.compile(r"[+-]?[0-9]*[.,][0-9]*[1-9][0-9]*([eE][+-]?[0-9]+)?")
_FEW_CLASSES, _MANY_CLASSES = 10, 30
_SKIP = "or give --skip-missing-target"


def looks_measured(column: Column, options: ReadOptions) -> bool:
    """Whether it would be read as numbers if it were a feature, and they are unlike class codes."""
    are_many = len(column.counts) > min(_MANY_CLASSES, max(_FEW_CLASSES, len(column.cells) / 2))
    are_unlike = are_many or any(map(_FRACTION.search, column.texts))
    return are_unlike and (column.stored or find_kind(column, options)) == "number"


def missing_labels(column: Column) -> NDArray[np.bool_]:
    """Marks the distinct cells that are missing. In a column stored as text, NA is a label."""
    return are_among(column.texts, [""] if column.stored else IN_LABELS)


def read_labels(column: Column, options: ReadOptions) -> NDArray[Any]:
    """Stored booleans and text keep their type. Other labels become integers if all are whole."""
    column.refuse(missing_labels(column), f"is a missing label; give every row one, {_SKIP}")
    if column.stored == "boolean":
        return column.cells.to_numpy(np.bool_)
    is_text = column.stored and isinstance(column.distinct[0], str)
    if not is_text and all(wholes := column.each(_PLAIN_WHOLE.match)):
        return column.by_row([int(whole[0]) for whole in filter(None, wholes)])
    if not is_text and all(map(is_number, column.texts)):
        complaint = "but the target must hold classes, unless --task is regression"
        are_fractions = list(map(bool, column.each(_FRACTION.fullmatch)))
        column.refuse(are_fractions, f"looks like a measurement, {complaint}")
    return column.by_row(merged_spellings(column, np.ones(len(column.texts)), options)[0])


def checked_amounts(one: Typed, noun: str, refuses_negative: bool) -> NDArray[np.float64]:
    values = np.asarray(one.values, dtype=np.float64)
    if (is_missing := np.isnan(values)).any():
        advice = f"give every row one, {_SKIP}" if noun == "target" else "every row needs one"
        raise one.column.fault(int(is_missing.argmax()), f"is a missing {noun}; {advice}")
    if refuses_negative and values.min() < 0:
        raise one.column.fault(int((values < 0).argmax()), f"is a negative {noun}; give 0 or more")
    return values
