"""Checks of times and events, and the training set that they make."""

from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from certree.estimators.regression_inputs import regression_set
from certree.estimators.target_columns import target_columns
from certree.model.survival import Floats, Outcomes, Steps, nelson_aalen
from certree.problems.survival_set import SurvivalSet
from certree.solve.options import Settings

# A row that is censored before the first event has no exposure, but must still count as a row.
_LEAST_EXPOSURE = 1e-30
_FORMS = (
    'y must be a frame with the columns "time" and "event", or a frame or structured array of '
    "two columns of which only the event is boolean"
)


def outcomes_of(y: Any) -> tuple[Outcomes, list[str]]:
    """With the names of the time and the event."""
    if isinstance(y, np.ndarray) and y.dtype.names:
        y = pd.DataFrame(y)
    if not nw.dependencies.is_into_dataframe(y):
        raise ValueError(f"{_FORMS}; got {type(y).__name__}")
    names = list(map(str, nw.from_native(y).columns))
    columns = dict(zip(names, target_columns(y), strict=True))
    booleans = [name for name in names if pd.api.types.is_bool_dtype(columns[name])]
    if len(names) == 2 and len(booleans) == 1:
        names.sort(key=booleans.__contains__)
    elif sorted(map(str.lower, names)) == ["event", "time"]:
        names.sort(key=str.lower, reverse=True)
    else:
        raise ValueError(f"{_FORMS}; its columns are {names[:10]}")
    times, events = (_numbers(columns[name]) for name in names)
    for name, is_right, complaint in (
        (names[0], np.isfinite(times) & (times >= 0), "a time must be a number, 0 or more"),
        (names[1], (events == 0) | (events == 1), "an event must be 1 or True, or else 0 or False"),
    ):
        for row in np.flatnonzero(~is_right)[:1]:
            value = str(columns[name].iloc[row])[:40]
            raise ValueError(f"{name!r} is {value} in row {row}, counting from 0; {complaint}")
    return Outcomes(times, events == 1), names


def _numbers(column: pd.Series) -> Floats:
    if column.dtype.kind in "mM":
        raise ValueError("a time must be a number, such as of days, and not a date or a duration")
    return np.asarray(pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan))


def exposures_of(outcomes: Outcomes, hazard: Steps) -> Floats:
    """An event before all those of training is taken to come with the first."""
    times = np.where(outcomes.events, np.maximum(outcomes.times, hazard.times[0]), outcomes.times)
    return hazard.at(times, before=_LEAST_EXPOSURE)


def survival_set(
    estimator: BaseEstimator, X: Any, y: Any, sample_weight: Any, settings: Settings
) -> SurvivalSet:
    """Rows of weight zero are still in it."""
    outcomes, names = outcomes_of(y)
    events = pd.DataFrame({"risk": outcomes.events.astype(np.float64)})
    plain = regression_set(estimator, X, events, sample_weight, settings)
    kept = plain.weights > 0
    if not outcomes.events[kept].any():
        raise ValueError(f"{names[1]!r} shows no event from row 0 on, among the rows with weight")
    hazard = nelson_aalen(outcomes.of(kept), plain.weights[kept])
    exposures = exposures_of(outcomes, hazard)
    return replace(
        SurvivalSet(**vars(plain), times=outcomes.times, outcome_names=names),
        targets=plain.targets / exposures[:, np.newaxis],
        weights=plain.weights * exposures,
        given=plain.original,
        loss_scale=float(plain.weights @ exposures / plain.weights.sum()),
    )
