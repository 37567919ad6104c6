"""From the flags as they are typed to an estimator's parameters, and to the options for reading."""

import sys
from collections.abc import Collection
from dataclasses import fields
from types import SimpleNamespace
from typing import Any

from certree import Constraints
from certree.cli.cost_flags import numbers_in, parse_cost_matrix
from certree.cli.learners import NO_LIMIT
from certree.cli.outcomes import parse_budget
from certree.cli.reading.content import read_rules
from certree.cli.reading.options import ReadOptions
from certree.cli.requirement_flags import parse_directions, parse_missing_as, parse_root_split
from certree.solve.checks import AUTO
from certree.solve.options import OPTIONS

_SWITCHES = {"true": True, "on": True, "false": False, "off": False}
# These flags bear an option's name, but also serve the reading, the held-out rows or `fit` itself.
_SET_ELSEWHERE = {"categorical_features", "random_state", "checkpoint"}


def read_options(flags: SimpleNamespace) -> ReadOptions:
    given = {one.name: getattr(flags, one.name, None) for one in fields(ReadOptions)}
    chosen = {name: value for name, value in given.items() if value is not None}
    return ReadOptions(has_header=not flags.no_header, **chosen)


def parameters_of(flags: SimpleNamespace) -> dict[str, Any]:
    """Returns the parameters, with None for those not given. A flag that has an option's name
    needs no line here, unless its text must be parsed."""
    rules = [text for path in flags.rules or () for text in read_rules(path)] + (flags.rule or [])
    Constraints(rules)  # This refuses a malformed rule before the data is read.
    costs, penalties = flags.cost_matrix, flags.complexity_costs
    leaf = _count_or_share("--min-samples-leaf", flags.min_samples_leaf, [AUTO])
    return {name: getattr(flags, name, None) for name in OPTIONS.keys() - _SET_ELSEWHERE} | {
        "constraints": rules or None,
        "max_depth": _depth(flags.max_depth),
        "min_samples_split": _count_or_share("--min-samples-split", flags.min_samples_split),
        "max_features": _count_or_share("--max-features", flags.max_features, ("sqrt", "log2")),
        "max_samples": _count_or_share("--max-samples", flags.max_samples),
        "min_samples_leaf": 1 if leaf == 1 else leaf,  # no leaf minimum is a share of 1.0
        "complexity_cost": _number("--complexity-cost", flags.complexity_cost, [AUTO]),
        "budget": None if flags.budget is None else parse_budget(flags.budget),
        "cost_matrix": None if costs is None else parse_cost_matrix(costs),
        "monotonic_cst": parse_directions(flags.increasing or [], flags.decreasing or []) or None,
        "missing_as": parse_missing_as(flags.missing_as or []) or None,
        "root_split": None if flags.root_split is None else parse_root_split(flags.root_split),
        "complexity_costs": penalties and numbers_in("--complexity-costs", penalties),
        "method_options": _method_options(flags.method_options) if flags.method_options else None,
        "verbose": sys.stderr.isatty() if flags.verbose is None else flags.verbose,
    }


def _depth(text: str | None) -> object:
    if text is None:
        return None
    try:
        return NO_LIMIT if text.lower() == "none" else int(text)
    except ValueError:
        raise ValueError(f"--depth needs a whole number or none; got {text[:40]!r}") from None


def _number(flag: str, text: str | None, words: Collection[str]) -> float | str | None:
    if text is None or text in words:
        return text
    try:
        return float(text)
    except ValueError:
        allowed = " or ".join(["a number", *words])
        raise ValueError(f"{flag} needs {allowed}; got {text[:40]!r}") from None


def _count_or_share(flag: str, text: str | None, words: Collection[str] = ()) -> object:
    """As in Python, 1 is a count and 1.0 is a share."""
    if not isinstance(number := _number(flag, text, words), float):
        return number
    return int(number) if number.is_integer() and (number != 1 or "." not in str(text)) else number


def _method_options(texts: list[str]) -> dict[str, object]:
    options: dict[str, object] = {}
    for pair in filter(str.strip, ",".join(texts).split(",")):
        name, _, value = (part.strip() for part in pair.replace("-", "_").partition("="))
        if not (value.lower() in _SWITCHES or value.isdecimal()):
            raise ValueError(
                "--method-options needs NAME=true, NAME=false or NAME=NUMBER; "
                f"got {pair.strip()[:40]!r}"
            )
        if name in options:
            raise ValueError(f"--method-options has {name[:40]!r} twice")
        options[name] = int(value) if value.isdecimal() else _SWITCHES[value.lower()]
    return options
