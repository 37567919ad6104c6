"""Between an estimator's parameters, checked settings, and their form in a model file."""

import inspect
import reprlib
from collections.abc import Mapping
from datetime import date
from functools import cache
from typing import Any

import numpy as np

from certree.cluster.address import address_of
from certree.solve.checks import AUTO, is_integer, is_number
from certree.solve.options import METHOD_OPTIONS, OPTIONS, Option, Settings, values_if_absent

_PLAIN_TYPES = {bool, int, float, str, type(None)}


@cache
def options_of(kind: Any) -> dict[str, Option]:
    """Its rows of the table, with the checks or rows in its `_own_options` in their place."""
    own = {name: OPTIONS[name] for name in sorted(inspect.signature(kind).parameters)}
    return own | {
        name: one if isinstance(one, Option) else own[name]._replace(check=one)
        for name, one in kind._own_options.items()
    }


def checked(estimator: Any, checkpoint: object = None) -> Settings:
    """Its parameters as plain Python values."""
    kind: type = type(estimator)
    own = options_of(kind)
    values = {} if "loss" in own else {"loss": estimator._implied_loss}
    for name, option in own.items():
        given = getattr(estimator, name)
        # The rows of folds are left as arrays, and a generator of them is left unspent.
        values[name] = given if name == "cv" and not is_integer(given) else _plain(given)
        option.check.require(name, values[name], given)
    OPTIONS["checkpoint"].check.require("checkpoint", checkpoint)
    settings = Settings(own=own, checkpoint=checkpoint, **values)
    _check_together(settings)
    return settings


def _check_together(settings: Settings) -> None:
    # Only a proof takes a gap. The published methods have their own refusal of any depth.
    if "max_gap" in settings.own and settings.method == "interval":
        _require_limit_on_size(settings)
    if settings.min_samples_leaf == AUTO and settings.method != "interval":
        raise ValueError(
            f'method="{settings.method}" does not support min_samples_leaf; method="interval" does'
        )
    if settings.depth_weight and settings.priority != "published":
        raise ValueError('depth_weight applies only to priority="published"')
    if settings.max_samples is not None and not settings.bootstrap:
        raise ValueError("max_samples needs bootstrap")
    for name, value in (settings.method_options or {}).items():
        option = f"method_options[{reprlib.repr(name)}]"
        if name not in METHOD_OPTIONS:
            raise ValueError(f"{option} is unknown; the options are {', '.join(METHOD_OPTIONS)}")
        if settings.method != "reduced_space":
            raise ValueError(f'{option} applies only to method="reduced_space"')
        METHOD_OPTIONS[name].require(option, value)


def _require_limit_on_size(settings: Settings) -> None:
    """Without one, the best tree would merely learn every row by heart."""
    if settings.max_depth is not None or settings.max_leaf_nodes is not None:
        return
    penalties, needed = [settings.complexity_cost], "complexity_cost is positive"
    if "complexity_costs" in settings.own:
        # The default penalties include 0.
        penalties = settings.complexity_costs or [0]
        needed = "complexity_costs lists only positive penalties"
    if min(penalties) == 0:
        raise ValueError(
            f"max_depth must be a whole number, unless {needed} or max_leaf_nodes is set; got None"
        )


def _plain(value: Any) -> Any:
    if type(value) in _PLAIN_TYPES:  # the tests below would show in the time of a small fit
        return value
    if isinstance(value, Mapping):
        return {_plain(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, date | np.datetime64):
        return str(value)
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(entry) for entry in value]
    return float(value) if is_number(value) and not is_integer(value) else address_of(value)


def to_saved(kind: type, parameters: Mapping[str, Any]) -> dict[str, Any]:
    own = options_of(kind)
    left_out = values_if_absent(own).items()
    saved = {name: own[name].form.to_saved(value) for name, value in parameters.items()}
    return {name: value for name, value in saved.items() if (name, value) not in left_out}


def from_saved(kind: type, saved: Mapping[str, Any]) -> dict[str, Any]:
    """`saved` has no parameter that the estimator lacks."""
    own = options_of(kind)
    saved = values_if_absent(own) | dict(saved)
    if missing := own.keys() - saved.keys():
        raise ValueError(f"the parameter {min(missing)!r} is missing")
    return {name: own[name].form.from_saved(value) for name, value in saved.items()}
