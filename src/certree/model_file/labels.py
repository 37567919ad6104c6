"""Class labels as JSON values, with the name of their type."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

LABEL_TYPES = r"^(bool|str|object|u?int(8|16|32|64)|float(16|32|64))$"
# NumPy pads each text to the length of the longest, so that a small file could ask for gigabytes.
# Labels that would take more characters than this are held as objects.
_MOST_CHARACTERS = 2**24


def saved_labels(labels: NDArray[Any]) -> tuple[str, list[Any]]:
    return "str" if labels.dtype.kind == "U" else labels.dtype.name, labels.tolist()


def labels_of(label_type: str, values: list[Any]) -> NDArray[Any]:
    longest = max((len(value) for value in values if isinstance(value, str)), default=0)
    if label_type == "str" and longest * len(values) > _MOST_CHARACTERS:
        label_type = "object"
    try:
        with np.errstate(over="raise"):
            labels = np.array(values, dtype=label_type)
        if saved_labels(labels)[1] == values:
            return labels
    except (ArithmeticError, TypeError, ValueError):
        pass
    raise ValueError(f"the labels are not of type {label_type}")
