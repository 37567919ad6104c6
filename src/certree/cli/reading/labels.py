"""The column of class labels."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.cli.reading.amounts import is_number
from certree.cli.reading.column import Column
from certree.cli.reading.kinds import find_kind
from certree.cli.reading.missing import IN_LABELS
from certree.cli.reading.options import ReadOptions
from certree.cli.reading.wording import with_accents_merged

_PLAIN_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,17})(?=([.,]0{1,2})?$)")
_FRACTION = re.compile(r"[+-]?[0-9]*[.,][0-9]*[1-9][0-9]*([eE][+-]?[0-9]+)?")
_FEW_CLASSES, _MANY_CLASSES = 10, 30


def looks_measured(column: Column, options: ReadOptions) -> bool:
    """Whether it would be read as numbers if it were a feature, and they are unlike class codes."""
    n_distinct, n_rows = len(column.texts), len(column.cells)
    are_many = n_distinct > min(_MANY_CLASSES, max(_FEW_CLASSES, n_rows / 2))
    if column.declared is not None or not (are_many or any(map(_FRACTION.search, column.texts))):
        return False
    return find_kind(column, options) == "number"


def read_labels(column: Column) -> NDArray[Any]:
    """Integers if all are plain whole numbers; otherwise the text as it stands."""
    texts = column.texts
    missing = [text.lower() in IN_LABELS for text in texts]
    column.refuse(missing, "is a missing label; every row needs one")
    wholes = [whole[0] for text in texts if (whole := _PLAIN_WHOLE.match(text))]
    if len(wholes) == len(texts):
        return column.by_row([int(whole) for whole in wholes])
    if all(map(is_number, texts)):
        column.refuse(
            [_FRACTION.fullmatch(text) is not None for text in texts],
            "looks like a measurement, but the target must hold classes, unless "
            "--task is regression",
        )
    return column.by_row(np.array(with_accents_merged(texts), dtype=object))
