"""Turns `root_split` and `excluded_features` into the rank columns that a search may cut."""

import reprlib
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree.errors import NoTreeError
from certree.model.columns import ColumnType
from certree.problems.coordinator import Fitted, TreeProblem
from certree.problems.ruled_set import Data
from certree.solve.checks import refuse_any
from certree.solve.options import Settings
from certree.table.series import values_of

_DAY = 86_400_000_000  # in microseconds, as trees see dates


class Root(NamedTuple):
    columns: list[int]  # the rank columns that it may cut
    threshold: float | None  # if one was given


def steered(data: Data, settings: Settings) -> tuple[Data, Root | None]:
    """`data` has no rows of weight zero."""
    given, columns = settings.root_split, data.columns
    excluded = [
        columns.place_of(one, "excluded_features") for one in settings.excluded_features or ()
    ]
    if given is None and not excluded:
        return data, None
    ranked, root = data.ranked(settings.n_threads), None
    ranked = ranked.only(~np.isin(ranked.source, excluded))
    if given is not None:
        _check_other_options(data, settings)
        key, *test = given if isinstance(given, list) else [given]
        place = columns.place_of(key, "root_split")
        name = repr(columns.name_of(place))
        if place in excluded:
            raise NoTreeError(f"root_split names {name}, which is in excluded_features")
        own, threshold = np.flatnonzero(ranked.source == place), None
        if test:
            sides, threshold = _sides(data.values[:, place], columns.type_of(place), name, *test)
            ranked, own = ranked.with_tests(place, sides), own[-1] + 1 + np.arange(len(sides))
        elif not ranked.ranks[own].any():
            raise NoTreeError(f"root_split names {name}, but all the rows have one value in it")
        root = Root(own.tolist(), threshold)
    return replace(data, ranks=ranked), root


def with_root(problem: TreeProblem[Fitted], root: Root | None) -> TreeProblem[Fitted]:
    """A threshold is usually put near the middle of its gap, but a given one is to stay."""
    if root is None or root.threshold is None:
        return problem
    with_threshold: Any = _GivenThreshold(problem, root.threshold)
    return with_threshold  # type: ignore[no-any-return]


class _GivenThreshold:
    def __init__(self, problem: TreeProblem[Any], threshold: float) -> None:
        self._problem, self._threshold = problem, threshold

    def __getattr__(self, name: str) -> Any:
        return getattr(self._problem, name)

    def to_tree(self, flat: Any) -> Any:
        tree = self._problem.to_tree(flat)
        return replace(tree, threshold=np.append(self._threshold, tree.threshold[1:]))


def _check_other_options(data: Data, settings: Settings) -> None:
    refused = {
        "monotonic_cst": data.columns.directions,
        "requirements": settings.requirements,
        "maximize": settings.maximize,
        "budget": settings.budget,
        "constraints": settings.constraints,
        f'method="{settings.method}"': settings.method != "interval",
    }
    refuse_any("root_split cannot be used with", refused)


def _sides(
    values: NDArray[np.float64], own: ColumnType, name: str, test: Any
) -> tuple[NDArray[np.bool_], float | None]:
    """The rows that go left, for each way to route the missing values, and the threshold."""
    quoted, is_missing = reprlib.repr(test), np.isnan(values)
    if isinstance(test, list) and own.kind != "category":
        raise ValueError(f"root_split gives {name} the list {quoted}, but it needs one threshold")
    try:
        given = values_of(_as_column(test if isinstance(test, list) else [test], own), own)
    except ValueError:
        given = np.array([np.nan])
    if np.isnan(given).any() or (own.level_type and (given < 0).any()):
        wanted = "level of it" if own.level_type else own.kind
        raise ValueError(f"root_split gives {name} {quoted}, which is no {wanted}")
    threshold = None if own.kind == "category" else float(given[0])
    if own.kind == "date" and given[0] % _DAY == 0:
        threshold = float(given[0]) + _DAY - 1  # up to a day includes all of it
    is_left = np.isin(values, given) if threshold is None else values <= threshold
    is_right = ~is_left if threshold is None else values > threshold
    if not (is_left.any() and is_right.any()):
        raise NoTreeError(f"root_split at {quoted} leaves all the values of {name} on one side")
    if threshold is None or not is_missing.any():
        return is_left[np.newaxis], threshold
    ways = {"lowest": is_left | is_missing, "highest": is_left}
    return np.array([ways[own.missing_as]] if own.missing_as else [*ways.values()]), threshold


def _as_column(cells: list[Any], own: ColumnType) -> pd.Series:
    """A parameter holds a date as text, and the command gives a number so too."""
    column = pd.Series(cells)
    if own.kind == "date":
        return pd.to_datetime(column.astype(str), utc=own.is_utc, format="ISO8601")
    return column if own.level_type else pd.to_numeric(column)
