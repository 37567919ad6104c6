"""Checks of estimator parameters, with errors that say what is allowed."""

import inspect
import math
import reprlib
import sys
from collections.abc import Callable, Mapping
from functools import cache
from numbers import Integral, Real
from typing import Any

import joblib
import numpy as np

from certree.constraints.rules import Constraints
from certree.dilemma.method import MAX_EXACT_DEPTH
from certree.model.tree import MAX_DEPTH, MAX_TREES

_PARTS_OF_CONSTRAINTS = "rules", "targets", "n_variables"

# A checkpoint resumes only under the same value of every setting that is in neither of these sets.
# The first says how a search is run. `max_gap` is not in it, as a search under a gap drops what
# one under a smaller gap would need.
ABOUT_THE_RUN = {"checkpoint", "method_options", "n_jobs", "scheduler", "time_limit", "verbose"}
# These reach a search only through the training set, which a checkpoint compares as a whole.
IN_THE_TRAINING_SET = {"categorical_features", "class_weight", "constraints", "cost_matrix"}
# What a checkpoint means by leaving a setting out. A new setting needs an entry, with the value
# that behaves as the releases before it did, which need not be its default.
IF_ABSENT = {"method": "interval"}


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


def _is_count_or_share(value: Any) -> bool:
    return bool(value >= 1 if _is_integer(value) else _is_number(value) and 0 < value <= 1)


# What is allowed, in words and as a test.
_Rule = tuple[str, Callable[[Any], bool]]


def _one_of(*names: str) -> _Rule:
    return " or ".join(f'"{name}"' for name in names), lambda value: value in names


_FLAG: _Rule = "True or False", lambda value: isinstance(value, Integral)
_RULES: dict[str, _Rule] = {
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
    "scheduler": (
        'None, or the address of a Dask scheduler, such as "tcp://127.0.0.1:8786"',
        lambda value: value is None or (isinstance(value, str) and bool(value.strip())),
    ),
    "verbose": _FLAG,
    "method": _one_of("interval", "reduced_space", "mip"),
    "method_options": ("None or a dict", lambda value: value is None or isinstance(value, dict)),
    "max_iterations": (
        "a whole number that is 0 or more, or None",
        lambda value: value is None or (_is_integer(value) and value >= 0),
    ),
    "priority": _one_of("default", "published", "random"),
    "depth_weight": (
        "a number from -1e100 to 1e100",
        lambda value: _is_number(value) and abs(value) <= 1e100,
    ),
    "exact_depth": (
        f"a whole number from 0 to {MAX_EXACT_DEPTH}",
        lambda value: _is_integer(value) and 0 <= value <= MAX_EXACT_DEPTH,
    ),
    "constraints": (
        "None, a list of rules as text, or a Constraints (see Constraints.from_scipy for matrices)",
        lambda value: (
            value is None
            or isinstance(value, str | Constraints)
            or _is_list_of(lambda rule: isinstance(rule, str), value)
        ),
    ),
    "criterion": _one_of("squared_error", "absolute_error", "poisson"),
    "split_search": _one_of("exact", "repair", "mip"),
    "leaf": _one_of("optimal", "medoid"),
    "min_samples_split": (
        "a whole number of rows that is 2 or more, or a fraction of the rows up to 1.0",
        lambda value: value >= 2 if _is_integer(value) else _is_count_or_share(value),
    ),
    "max_features": (
        'a number of columns, a fraction of them up to 1.0, "sqrt", "log2", or None for all',
        lambda value: value in (None, "sqrt", "log2") or _is_count_or_share(value),
    ),
    "n_estimators": (
        f"a whole number from 1 to {MAX_TREES:,}",
        lambda value: _is_integer(value) and 1 <= value <= MAX_TREES,
    ),
    "bootstrap": _FLAG,
    "max_samples": (
        "a number of rows, a fraction of them up to 1.0, or None for as many as there are",
        lambda value: value is None or _is_count_or_share(value),
    ),
    "random_state": (
        "None, a whole number from 0 to 2**32 - 1, or a numpy.random.RandomState",
        lambda value: (
            0 <= value < 2**32
            if _is_integer(value)
            else value is None or isinstance(value, np.random.RandomState)
        ),
    ),
}
# An estimator's `_own_rules` take the place of those above. Only a search limits its depth.
GREEDY_RULES = {"max_depth": _RULES["max_leaf_nodes"]}

_SWITCH: _Rule = "True or False", lambda value: isinstance(value, Integral) and value in {0, 1}
_METHOD_OPTIONS: dict[str, _Rule] = {
    "closed_form_bound": _SWITCH,
    "relaxed_bound": _SWITCH,
    "group_bound": _SWITCH,
    "sample_reduction": _SWITCH,
    "group_size": (
        "a whole number of rows that is 1 or more",
        lambda value: _is_integer(value) and value >= 1,
    ),
    "seed": ("a whole number that is 0 or more", lambda value: _is_integer(value) and value >= 0),
}


def dilemma_rules(*criteria: str) -> dict[str, _Rule]:
    return {"criterion": _one_of(*criteria)}


def checked(estimator: Any) -> dict[str, Any]:
    """Its parameters as plain Python values."""
    kind: type = type(estimator)
    parameters = {name: getattr(estimator, name) for name in _names_of(kind)}
    settings, rules = {}, _RULES | getattr(estimator, "_own_rules", {})
    for name, value in parameters.items():
        allowed, accepts = rules[name]
        settings[name] = value if name == "cv" and not _is_integer(value) else _plain(value)
        if not accepts(settings[name]):
            raise ValueError(f"{name} must be {allowed}; got {reprlib.repr(value)}")
    if settings.get("depth_weight") and settings["priority"] != "published":
        raise ValueError('depth_weight applies only to priority="published"')
    _check_method_options(settings)
    return settings


@cache
def _names_of(kind: type) -> list[str]:
    """`get_params` inspects the signature on every call, which shows in the time of a small fit."""
    return sorted(inspect.signature(kind).parameters)


def _check_method_options(settings: Mapping[str, Any]) -> None:
    for name, value in (settings.get("method_options") or {}).items():
        option = f"method_options[{reprlib.repr(name)}]"
        if name not in _METHOD_OPTIONS:
            raise ValueError(f"{option} is unknown; the options are {', '.join(_METHOD_OPTIONS)}")
        if settings["method"] != "reduced_space":
            raise ValueError(f'{option} applies only to method="reduced_space"')
        allowed, accepts = _METHOD_OPTIONS[name]
        if not accepts(value):
            raise ValueError(f"{option} must be {allowed}; got {reprlib.repr(value)}")


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_plain(key): _plain(entry) for key, entry in value.items()}
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(entry) for entry in value]
    return float(value) if _is_number(value) and not _is_integer(value) else value


def to_saved(settings: Mapping[str, Any]) -> dict[str, Any]:
    """As JSON can hold them: its keys are always text, and splitters and the like are code."""
    saved = dict(settings)
    if saved.get("time_limit") == math.inf:
        saved["time_limit"] = None
    if isinstance(saved.get("class_weight"), dict):
        saved["class_weight"] = [list(pair) for pair in saved["class_weight"].items()]
    if isinstance(given := saved.get("constraints"), Constraints):
        saved["constraints"] = {name: getattr(given, name) for name in _PARTS_OF_CONSTRAINTS}
    for name in saved.keys() & {"cv", "scoring", "random_state"}:
        if not isinstance(saved[name], int | str):
            saved[name] = None
    return saved


def set_from_saved(estimator: Any, saved: Mapping[str, Any]) -> None:
    parameters = dict(saved)
    pairs, given = saved.get("class_weight"), saved.get("constraints")
    if _is_list_of(lambda pair: isinstance(pair, list) and len(pair) == 2, pairs):
        parameters["class_weight"] = dict(saved["class_weight"])
    if isinstance(given, dict) and given.keys() == set(_PARTS_OF_CONSTRAINTS):
        parameters["constraints"] = Constraints(**given)
    estimator.set_params(**checked(estimator.set_params(**parameters)))


def count_of(number_or_share: float, total: int) -> int:
    """As in scikit-learn, a float is a share of the total. It is rounded up."""
    is_share = isinstance(number_or_share, float)
    return math.ceil(number_or_share * total if is_share else number_or_share)


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn, -1 is every processor, -2 all but one, and so on."""
    if n_jobs is None or n_jobs == 1:
        return 1
    processors = int(joblib.cpu_count())
    return max(1, processors + 1 + n_jobs) if n_jobs < 0 else min(n_jobs, processors)
