"""Rewards for every action, from rows that each got only one."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.utils import check_consistent_length, check_random_state

from certree.errors import warn
from certree.estimators.inputs import training_features
from certree.estimators.policy_inputs import MAX_ACTIONS
from certree.estimators.regression_inputs import numeric_targets
from certree.estimators.target_columns import target_columns
from certree.export.wording import counted, listed
from certree.losses.base import Floats
from certree.solve import checks

Folds = list[tuple[NDArray[np.intp], NDArray[np.intp]]]

# An estimated propensity is at least this share of its arm's own share of the rows.
_LEAST_PROPENSITY = 0.05
_ROWS_TO_STOP_EARLY = 200
_MOST_LEVELS = 255  # that scikit-learn's boosting takes as categories


def doubly_robust_rewards(
    X: Any,
    treatment: Any,
    outcome: Any,
    *,
    propensity: Any = None,
    estimator: Any = None,
    cv: int = 5,
    random_state: Any = None,
) -> pd.DataFrame:
    """Each row's estimated outcome under each treatment, as a frame for `OptimalPolicyTree`.

    A reward is the arm's predicted outcome m, plus (outcome - m) / propensity in the arm that the
    row got (Robins, Rotnitzky and Zhao, 1994; Athey and Wager, 2021). Its mean is right if either
    the predictions or the propensities are, provided that `X` holds all that decided both the
    treatment and the outcome. No row is predicted by a model that was fitted to it.

    Parameters
    ----------
    X : array-like or frame
        What was known before the treatment.
    treatment, outcome : array-like of shape (n_samples,)
        The arm that each row got, and a number of which more is better.
    propensity : dict, array-like or None, default=None
        The chance of each arm: a dict by arm, a table by row and arm, or for each row that of the
        arm which it got. None estimates them by boosting, or takes the arms' shares if those
        predict no worse.
    estimator : regressor or None, default=None
        Fitted to each arm's outcomes, on `X` as it is given. None is gradient boosting.
    cv : int, default=5
        The number of folds. Each arm needs at least as many rows.
    random_state : int, RandomState or None, default=None
        For the folds and the boosting.
    """
    checks.whole(2).require("cv", cv)
    checks.SEED.require("random_state", random_state)
    if estimator is not None and is_classifier(estimator):
        raise ValueError("estimator must be a regressor, even for an outcome of 0 or 1")
    values, columns = training_features(BaseEstimator(), X, "from_dtype")
    outcomes, (got, arms) = numeric_targets(outcome, noun="outcome")[0], _arms_of(treatment, cv)
    if outcomes.shape[1] > 1:
        raise ValueError(f"outcome must be one column, but has {outcomes.shape[1]:,}")
    check_consistent_length(values, got, outcomes)

    seed = int(check_random_state(random_state).randint(2**31))
    folds = list(StratifiedKFold(cv, shuffle=True, random_state=seed).split(values, got))
    types = map(columns.type_of, range(columns.count))
    are_levels = [own.kind == "category" and len(own.levels) <= _MOST_LEVELS for own in types]
    # Boosting refuses a column that a fold leaves empty, so a missing value becomes the lowest.
    ranks = np.nan_to_num(pd.DataFrame(values).rank(method="dense").to_numpy())
    boosting = {"max_depth": 3, "categorical_features": are_levels, "random_state": seed}

    if propensity is None:
        stops_early = bool(np.bincount(got).min() >= _ROWS_TO_STOP_EARLY // 10)
        chooser = HistGradientBoostingClassifier(early_stopping=stops_early, **boosting)
        chances = _estimated_chances(chooser, ranks, got, folds, arms)
    else:
        chances = _given_chances(propensity, got, arms)
    rewards = np.empty((len(got), len(arms)))
    for arm in range(len(arms)):
        own = [(train[got[train] == arm], test) for train, test in folds]
        stops_early = len(own[0][0]) >= _ROWS_TO_STOP_EARLY
        model = HistGradientBoostingRegressor(early_stopping=stops_early, **boosting)
        model, table = (model, ranks) if estimator is None else (clone(estimator), X)
        rewards[:, arm] = cross_val_predict(model, table, outcomes[:, 0], cv=own)
    taken = np.arange(len(got)), got
    rewards[taken] += (outcomes[:, 0] - rewards[taken]) / chances
    return pd.DataFrame(rewards, X.index if isinstance(X, pd.DataFrame) else None, arms)


def _arms_of(treatment: Any, least_rows: int) -> tuple[NDArray[np.intp], list[Any]]:
    """Each row's place among the arms, and the arms."""
    column, *others = target_columns(treatment)
    name = repr(own) if isinstance(own := getattr(treatment, "name", None), str) else "treatment"
    if others:
        raise ValueError(f"treatment must be one column, but has {len(others) + 1:,}")
    got, arms = (levels := pd.Categorical(column)).codes.astype(np.intp), levels.categories.tolist()
    for row in np.flatnonzero(got < 0)[:1]:
        raise ValueError(f"{name} is missing in row {row}, counting from 0")
    if not 2 <= len(arms) <= MAX_ACTIONS:
        raise ValueError(f"{name} needs from 2 to {MAX_ACTIONS:,} arms, but has {len(arms):,}")
    sizes = np.bincount(got, minlength=len(arms))
    for arm in np.flatnonzero(sizes < least_rows)[:1]:
        first = f" (the first is row {(got == arm).argmax()})" if sizes[arm] else ""
        raise ValueError(
            f"the arm {arms[arm]!r} of {name} has {counted(sizes[arm], 'row')}{first}, but each "
            f"needs {least_rows}, one for each fold"
        )
    return got, arms


def _estimated_chances(
    chooser: Any, values: Floats, got: NDArray[np.intp], folds: Folds, arms: list[Any]
) -> Floats:
    """Of the arm that each row got."""
    shares = np.bincount(got) / len(got)
    table = cross_val_predict(chooser, values, got, cv=folds, method="predict_proba")
    is_rare = table < _LEAST_PROPENSITY * shares
    chances = np.maximum(table[np.arange(len(got)), got], _LEAST_PROPENSITY * shares[got])
    if np.log(chances).sum() <= np.log(shares[got]).sum():
        return np.asarray(shares[got])
    for row, arm in np.argwhere(is_rare)[:1]:
        warn(
            f"Some arms are hardly ever given to some kinds of row, as {arms[arm]!r} to those like "
            f"row {row}. The rewards of {counted(is_rare.any(axis=1).sum(), 'row')} rest on "
            "predictions that no outcome checks."
        )
    return np.asarray(chances)


def _given_chances(propensity: Any, got: NDArray[np.intp], arms: list[Any]) -> Floats:
    if isinstance(propensity, Mapping):
        propensity = pd.DataFrame(dict(propensity), index=range(len(got)))
    if isinstance(propensity, pd.DataFrame) and propensity.shape[1] > 1:
        for arm in propensity.columns.difference(arms, sort=False)[:1]:
            raise ValueError(f"propensity names the arm {arm!r}, which has no rows")
        if len(propensity.columns) < len(arms):
            raise ValueError(f"propensity needs each of the arms {listed(map(repr, arms))}")
        propensity = propensity[arms].rename(columns=str)
    table, names = numeric_targets(propensity, noun="propensity")
    if table.shape not in {(len(got), 1), (len(got), len(arms))}:
        raise ValueError(
            f"propensity has the shape {table.shape}, but needs {len(got):,} rows and either one "
            "column or one for each arm"
        )
    for row, place in np.argwhere((table <= 0) | (table >= 1))[:1]:
        name = names[place] if names else arms[place if table.shape[1] > 1 else got[row]]
        raise ValueError(
            f"the propensity {name!r} is {table[row, place]:g} in row {row}, counting from 0; "
            "every arm needs a chance above 0 in every row"
        )
    if table.shape[1] == 1:
        return table[:, 0]
    for row in np.flatnonzero(abs(table.sum(axis=1) - 1) > 0.02)[:1]:
        raise ValueError(f"the propensities add up to {table[row].sum():g} in row {row}, not to 1")
    return table[np.arange(len(got)), got]
