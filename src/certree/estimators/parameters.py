"""Checks of estimator parameters, with errors that say what is allowed."""

import math
import sys
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import joblib
import numpy as np

from certree.tree import MAX_DEPTH


def _is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _is_number(value: Any) -> bool:
    if _is_integer(value):
        return bool(abs(value) <= sys.float_info.max)
    return isinstance(value, Real) and not isinstance(value, bool)


_RULES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "max_depth": (
        f"a whole number from 1 to {MAX_DEPTH}",
        lambda value: _is_integer(value) and 1 <= value <= MAX_DEPTH,
    ),
    "complexity_cost": (
        "a finite number that is 0 or more",
        lambda value: _is_number(value) and 0 <= value < math.inf,
    ),
    "time_limit": (
        "a positive number of seconds, or None for no limit",
        lambda value: value is None or (_is_number(value) and value > 0),
    ),
    "max_gap": (
        "a fraction from 0 to 1, such as 0.01 for 1%",
        lambda value: _is_number(value) and 0 <= value <= 1,
    ),
    "n_jobs": (
        "a number of threads, -1 for all, or None for one",
        lambda value: value is None or (_is_integer(value) and value != 0),
    ),
    "verbose": (
        "True or False",
        lambda value: isinstance(value, Integral | np.bool_),
    ),
}


def checked(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters as plain Python values, with None for an infinite limit."""
    plain: dict[str, Any] = {}
    for name, value in parameters.items():
        allowed, accepts = _RULES[name]
        if not accepts(value):
            raise ValueError(f"{name} must be {allowed}; got {value!r}")
        if value is None or value == math.inf:
            plain[name] = None
        elif isinstance(value, bool | np.bool_):
            plain[name] = bool(value)
        else:
            plain[name] = int(value) if _is_integer(value) else float(value)
    return plain


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn, -1 is every processor, -2 all but one, and so on."""
    if n_jobs is None or n_jobs == 1:
        return 1
    processors = int(joblib.cpu_count())
    return max(1, processors + 1 + n_jobs) if n_jobs < 0 else min(n_jobs, processors)
