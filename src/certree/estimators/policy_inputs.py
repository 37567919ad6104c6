"""Checks of rewards and of a budget, and the training set that they make."""

from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length

from certree.constraints.rules import names_of
from certree.estimators.directions import with_directions
from certree.estimators.inputs import noting_rows, training_features
from certree.estimators.regression_inputs import numeric_targets
from certree.estimators.weights import sample_weights
from certree.export.wording import listed
from certree.losses import LOSSES
from certree.losses.base import ClassLoss, Floats
from certree.solve.options import Settings
from certree.table.policy_set import PolicySet

MAX_ACTIONS = 1000


def policy_set(
    estimator: BaseEstimator, X: Any, rewards: Any, sample_weight: Any, settings: Settings
) -> PolicySet:
    """Rows of weight zero are still in it."""
    values, columns = training_features(estimator, X, settings.categorical_features)
    table, actions = _rewards_of(rewards)
    check_consistent_length(values, table)
    weights = sample_weights(sample_weight, len(table))
    actions = np.arange(table.shape[1]) if actions is None else actions
    return PolicySet(
        values,
        with_directions(noting_rows(columns, values, weights), settings),
        actions,
        table.argmax(axis=1),
        weights,
        loss=cast(ClassLoss, LOSSES[settings.loss]),
        category_splits=settings.category_splits,
        rewards=table,
        budgeted=budgeted_action(settings.budget, actions),
    )


def budgeted_action(budget: dict[Any, float] | None, actions: NDArray[Any]) -> int | None:
    if budget is None:
        return None
    [action], known = budget, actions.tolist()
    if action not in known:
        raise ValueError(f"budget names {action!r}, but the actions are {listed(map(repr, known))}")
    return int(known.index(action))


def rewards_as_fitted(rewards: Any, actions: NDArray[Any]) -> Floats:
    """By row and action, in the model's order. Frames are matched by label."""
    table, labels = _rewards_of(rewards)
    own = list(map(str, actions.tolist()))
    given = own if labels is None else list(map(str, labels.tolist()))
    if set(given) == set(own) and table.shape[1] == len(own):
        return table[:, list(map(given.index, own))]
    if table.shape[1] != len(own) or own != list(map(str, range(len(own)))):
        has = f"{table.shape[1]:,} columns" if labels is None else listed(map(repr, given))
        raise ValueError(f"the rewards have {has}, but the actions are {listed(map(repr, own))}")
    return table


def _rewards_of(rewards: Any) -> tuple[Floats, NDArray[Any] | None]:
    """With the actions' labels, if they have any."""
    labels = rewards.columns.tolist() if isinstance(rewards, pd.DataFrame) else names_of(rewards)
    if labels is not None:
        if len(set(map(str, labels))) < len(labels):
            raise ValueError("two columns of the rewards have the same name")
        if len(set(map(type, labels))) > 1 or not all(map(np.isscalar, labels)):
            labels = list(map(str, labels))
        if isinstance(rewards, pd.DataFrame):
            rewards = rewards.set_axis(list(map(str, labels)), axis=1)
    table, _ = numeric_targets(rewards, noun="reward")
    if not 2 <= table.shape[1] <= MAX_ACTIONS:
        raise ValueError(
            f"the rewards need a column for each of 2 to {MAX_ACTIONS:,} actions, but have "
            f"{table.shape[1]:,}; doubly_robust_rewards makes them from treatments and outcomes"
        )
    return table, None if labels is None else np.array(labels)
