"""What an option may be: in words, for the error message, and as a test."""

import math
import os
import reprlib
import sys
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from certree.constraints.rules import Constraints
from certree.model.tree import MAX_DEPTH

AUTO = "auto"


class Check(NamedTuple):
    allowed: str
    accepts: Callable[[Any], bool]

    def require(self, name: str, value: object, given: object = None) -> None:
        """`given` is the value as the user gave it, if that was in another form."""
        if not self.accepts(value):
            shown = reprlib.repr(value if given is None else given)
            raise ValueError(f"{name} must be {self.allowed}; got {shown}")

    def or_none(self, meaning: str = "") -> "Check":
        allowed = f"{self.allowed}, or None {meaning}".rstrip()
        return Check(allowed, lambda value: value is None or self.accepts(value))

    def or_auto(self) -> "Check":
        allowed = f'{self.allowed}, or "{AUTO}"'
        return Check(allowed, lambda value: value == AUTO or self.accepts(value))


def refuse_any(complaint: str, is_in_use: Mapping[str, object]) -> None:
    """Raises the complaint about the first of the named options that is in use."""
    for name, in_use in is_in_use.items():
        if in_use:
            raise ValueError(f"{complaint} {name}")


def is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_number(value: Any) -> bool:
    if is_integer(value):
        return bool(abs(value) <= sys.float_info.max)
    return isinstance(value, Real) and not isinstance(value, bool)


def is_list_of(accepts: Callable[[Any], bool], value: Any) -> bool:
    return isinstance(value, list) and all(map(accepts, value))


def _is_amount(value: Any) -> bool:
    return is_number(value) and 0 <= value < math.inf


def _is_count_or_share(value: Any) -> bool:
    return bool(value >= 1 if is_integer(value) else is_number(value) and 0 < value <= 1)


def _is_sign(value: Any) -> bool:
    return is_number(value) and value in (-1, 0, 1)


def _is_by_column(accepts: Callable[[Any], bool], value: Any) -> bool:
    return isinstance(value, dict) and all(
        (isinstance(column, str) or is_integer(column)) and accepts(entry)
        for column, entry in value.items()
    )


def _is_column(value: Any) -> bool:
    return isinstance(value, str) or is_integer(value)


def _is_column_and_test(value: Any) -> bool:
    def is_value(one: Any) -> bool:
        return isinstance(one, str | bool) or (is_number(one) and math.isfinite(one))

    if not (isinstance(value, list) and len(value) == 2 and _is_column(value[0])):
        return False
    return is_value(value[1]) or is_list_of(is_value, value[1])


def one_of(*names: str) -> Check:
    return Check(" or ".join(f'"{name}"' for name in names), lambda value: value in names)


def whole(least: int, most: float = math.inf) -> Check:
    span = f"that is {least} or more" if most == math.inf else f"from {least} to {most:,}"
    return Check(
        f"a whole number {span}", lambda value: is_integer(value) and least <= value <= most
    )


FLAG = Check("True or False", lambda value: isinstance(value, Integral))
SWITCH = Check("True or False", lambda value: isinstance(value, Integral) and value in {0, 1})
LIMIT = whole(1).or_none("for no limit")
DEPTH = whole(1, MAX_DEPTH)
AMOUNT = Check("a finite number that is 0 or more", _is_amount)
AMOUNTS = Check(
    "a list of finite numbers that are 0 or more",
    lambda value: is_list_of(_is_amount, value) and len(value) > 0,
).or_none()
SECONDS = Check(
    "a positive number of seconds", lambda value: is_number(value) and value > 0
).or_none("for no limit")
MEGABYTES = Check(
    "a finite, positive number of megabytes", lambda value: _is_amount(value) and value > 0
)
GAP = Check(
    "a fraction from 0 to 1, such as 0.01 for 1%", lambda value: _is_amount(value) and value <= 1
)
BIAS = Check(
    "a number from -1e100 to 1e100", lambda value: is_number(value) and abs(value) <= 1e100
)
LEAF_ROWS = Check(
    "a whole number of rows that is 1 or more, or a fraction of the rows between 0 and 1",
    lambda value: value >= 1 if is_integer(value) else is_number(value) and 0 < value < 1,
)
SPLIT_ROWS = Check(
    "a whole number of rows that is 2 or more, or a fraction of the rows up to 1.0",
    lambda value: value >= 2 if is_integer(value) else _is_count_or_share(value),
)
DRAWN_ROWS = Check("a number of rows, a fraction of them up to 1.0", _is_count_or_share).or_none(
    "for as many as there are"
)
DRAWN_COLUMNS = Check(
    'a number of columns, a fraction of them up to 1.0, "sqrt", "log2"',
    lambda value: value in ("sqrt", "log2") or _is_count_or_share(value),
).or_none("for all")
CLASS_WEIGHTS = Check(
    'None, "balanced", or a dict from classes to finite weights that are 0 or more',
    lambda value: (
        all(map(_is_amount, value.values()))
        if isinstance(value, dict)
        else value in (None, "balanced")
    ),
)
LABEL = Check(
    "one of the classes",
    lambda value: isinstance(value, str | int) or (is_number(value) and math.isfinite(value)),
).or_none("for the last")
COSTS = Check(
    "a square table of finite costs that are 0 or more",
    lambda value: is_list_of(
        lambda row: is_list_of(_is_amount, row) and len(row) == len(value), value
    ),
).or_none()
COLUMNS = Check(
    '"from_dtype", or a list of column names, of column numbers or of a boolean per column',
    lambda value: value == "from_dtype" or is_list_of(lambda x: isinstance(x, str | int), value),
)
A_COLUMN = Check("a column's name or number", _is_column).or_none()
SOME_COLUMNS = Check(
    "a list of column names or numbers", lambda value: is_list_of(_is_column, value)
).or_none()
ROOT = Check(
    "a column, or a pair of a column and a threshold, a level or a list of levels",
    lambda value: _is_column(value) or _is_column_and_test(value),
).or_none("for the best")
SIGNS = Check(
    "a list with 1, 0 or -1 for each column, or a dict of those by column",
    lambda value: is_list_of(_is_sign, value) or _is_by_column(_is_sign, value),
).or_none()
ENDS = Check(
    'a dict from columns to "lowest" or "highest"',
    lambda value: _is_by_column(lambda end: end in ("lowest", "highest"), value),
).or_none()
REQUIREMENTS = Check(
    'a list of texts such as "recall >= 0.95"',
    lambda value: isinstance(value, str) or is_list_of(lambda text: isinstance(text, str), value),
).or_none()
CONFIDENCE = Check(
    "a probability from 0.5 to below 1, such as 0.9",
    lambda value: is_number(value) and 0.5 <= value < 1,
).or_none("for no margin")
MAXIMIZED = one_of("f1", "recall", "specificity").or_none("for the least loss")
RULES = Check(
    "None, a list of rules as text, or a Constraints (see Constraints.from_scipy for matrices)",
    lambda value: (
        isinstance(value, str | Constraints | None)
        or is_list_of(lambda rule: isinstance(rule, str), value)
    ),
)
FOLDS = Check(
    "a number of folds that is 2 or more, a splitter, or pairs of training and test rows",
    lambda value: value >= 2 if is_integer(value) else not isinstance(value, str | Real),
)
SCORER = Check(
    "None, the name of a scikit-learn scorer, or a scorer",
    lambda value: callable(value) or isinstance(value, str | None),
)
SEED = Check(
    "None, a whole number from 0 to 2**32 - 1, or a numpy.random.RandomState",
    lambda value: (
        0 <= value < 2**32 if is_integer(value) else isinstance(value, np.random.RandomState | None)
    ),
)
THREADS = Check(
    "a number of threads, -1 for all", lambda value: is_integer(value) and value != 0
).or_none("for one")
ADDRESS = Check(
    'an open Dask client, or the address of a scheduler, such as "tcp://127.0.0.1:8786"',
    lambda value: isinstance(value, str) and bool(value.strip()),
).or_none()
BUDGET = Check(
    'a dict of one action and its largest share from 0 to 1, such as {"mail": 0.2}',
    lambda value: (
        isinstance(value, dict)
        and len(value) == 1
        and all(_is_amount(share) and share <= 1 for share in value.values())
    ),
).or_none()
DICT = Check("None or a dict", lambda value: isinstance(value, dict | None))
PATH = Check("a path or None", lambda value: isinstance(value, str | os.PathLike | None))
