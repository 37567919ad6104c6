"""Checks of estimator parameters, with errors that say what is allowed."""

import math
import reprlib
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


def _is_amount(value: Any) -> bool:
    return _is_number(value) and 0 <= value < math.inf


def _is_list_of(accepts: Callable[[Any], bool], value: Any) -> bool:
    return isinstance(value, list) and all(map(accepts, value))


def _is_cost_matrix(value: Any) -> bool:
    return _is_list_of(lambda row: _is_list_of(_is_amount, row) and len(row) == len(value), value)


_RULES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "max_depth": (
        f"a whole number from 1 to {MAX_DEPTH}",
        lambda value: _is_integer(value) and 1 <= value <= MAX_DEPTH,
    ),
    "complexity_cost": (
        "a finite number that is 0 or more",
        _is_amount,
    ),
    "complexity_costs": (
        "None, or a list of finite numbers that are 0 or more",
        lambda value: value is None or (_is_list_of(_is_amount, value) and len(value) > 0),
    ),
    "max_leaf_nodes": (
        "a whole number that is 1 or more, or None for no limit",
        lambda value: value is None or (_is_integer(value) and value >= 1),
    ),
    "min_samples_leaf": (
        "a whole number of rows that is 1 or more, or a fraction of the rows between 0 and 1",
        lambda value: value >= 1 if _is_integer(value) else _is_number(value) and 0 < value < 1,
    ),
    "class_weight": (
        'None, "balanced", or a dict from classes to finite weights that are 0 or more',
        lambda value: (
            all(map(_is_amount, value.values()))
            if isinstance(value, dict)
            else value in (None, "balanced")
        ),
    ),
    "cost_matrix": (
        "None, or a square table of finite costs that are 0 or more",
        lambda value: value is None or _is_cost_matrix(value),
    ),
    "categorical_features": (
        '"from_dtype", or a list of column names, of column numbers or of a boolean per column',
        lambda value: (
            value == "from_dtype" or _is_list_of(lambda entry: isinstance(entry, str | int), value)
        ),
    ),
    "cv": (
        "a number of folds that is 2 or more, a splitter, or pairs of training and test rows",
        lambda value: value >= 2 if _is_integer(value) else not isinstance(value, str | Real),
    ),
    "scoring": (
        "None, the name of a scikit-learn scorer, or a scorer",
        lambda value: value is None or callable(value) or isinstance(value, str),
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
        lambda value: isinstance(value, Integral),
    ),
}


def checked(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters as plain Python values, with None for an infinite time limit."""
    settings = {}
    for name, value in parameters.items():
        allowed, accepts = _RULES[name]
        settings[name] = value if name == "cv" and not _is_integer(value) else _plain(value)
        if not accepts(settings[name]):
            raise ValueError(f"{name} must be {allowed}; got {reprlib.repr(value)}")
    if settings["time_limit"] == math.inf:
        settings["time_limit"] = None
    return settings


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_plain(key): _plain(entry) for key, entry in value.items()}
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(entry) for entry in value]
    return float(value) if _is_number(value) and not _is_integer(value) else value


def to_saved(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """As JSON can hold them: its keys are always text, and splitters and scorers are code."""
    saved = checked(parameters)
    if isinstance(saved["class_weight"], dict):
        saved["class_weight"] = [list(pair) for pair in saved["class_weight"].items()]
    for name in saved.keys() & {"cv", "scoring"}:
        if not isinstance(saved[name], int | str):
            saved[name] = None
    return saved


def from_saved(saved: Mapping[str, Any]) -> dict[str, Any]:
    parameters = dict(saved)
    if _is_list_of(lambda pair: isinstance(pair, list) and len(pair) == 2, saved["class_weight"]):
        parameters["class_weight"] = dict(saved["class_weight"])
    return checked(parameters)


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn, -1 is every processor, -2 all but one, and so on."""
    if n_jobs is None or n_jobs == 1:
        return 1
    processors = int(joblib.cpu_count())
    return max(1, processors + 1 + n_jobs) if n_jobs < 0 else min(n_jobs, processors)
