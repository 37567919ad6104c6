"""The flags that ask for a policy or a survival tree, and the columns that they name."""

from collections.abc import Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import certree
from certree.cli.row_errors import Locate
from certree.cli.training_table import TrainingTable
from certree.losses.base import Task
from certree.model.values import folded

_EVENTS = dict.fromkeys(["1", "1.0", "true", "yes", "t", "y"], 1.0)
_EVENTS |= dict.fromkeys(["0", "0.0", "false", "no", "f", "n"], 0.0)


class Question(NamedTuple):
    task: Task | None  # None if the flags ask for neither
    targets: list[str]  # the columns of numbers, for either of the two
    beside: str | None  # the treatment or the event, which is read as text


def question_of(flags: SimpleNamespace, needs_target: bool = True) -> Question:
    given = [f"--{name}" for name in ("reward", "treatment", "event") if getattr(flags, name)]
    targets, beside = flags.target or [], flags.treatment or flags.event
    if len(given) > 1 or (flags.reward and targets):
        raise ValueError(f"{given[0]} cannot be used with {[*given, '--target'][1]}")
    if flags.reward:
        return Question("policy", flags.reward, None)
    if beside and (len(targets) > 1 or (not targets and (needs_target or flags.treatment))):
        raise ValueError(
            f"{given[0]} needs one --target: the {'time' if flags.event else 'outcome'}"
        )
    if needs_target and not targets:
        raise ValueError("give the column to predict with --target, or the rewards with --reward")
    return Question(
        "policy" if flags.treatment else "survival" if beside else None, targets, beside
    )


def parse_budget(text: str) -> dict[str, float]:
    action, _, share = (part.strip() for part in text.rpartition("="))
    try:
        if action:
            return {action: float(share.removesuffix("%")) / (100 if share[-1] == "%" else 1)}
    except ValueError:
        pass
    raise ValueError(f"--budget needs an action and a share, such as mail=0.2; got {text[:40]!r}")


def events_of(column: pd.Series, locate: Locate) -> NDArray[np.float64]:
    events = np.asarray(column.astype(str).map(folded, "ignore").map(_EVENTS), dtype=np.float64)
    for row in np.flatnonzero(np.isnan(events))[:1]:
        value = "missing" if pd.isna(cell := column.iloc[row]) else repr(str(cell)[:40])
        raise ValueError(
            f"{locate(row)}: the event {column.name!r} is {value}; it must be 1, true or yes, and "
            "0, false or no for a row that was censored"
        )
    return events


def rewards_of(
    features: pd.DataFrame,
    treatment: pd.Series,
    outcome: NDArray[np.float64],
    parts: Sequence[Any],
    seed: int,
    locate: Locate,
) -> pd.DataFrame:
    """Each part's rewards come from its own rows alone, so none leaks into held-out ones."""
    for row in np.flatnonzero(treatment.isna())[:1]:
        raise ValueError(f"{locate(row)}: the treatment {treatment.name!r} is missing")
    arms = treatment.astype(str).astype("category")
    rewards = np.empty((len(arms), len(arms.cat.categories)))
    for rows in parts:
        own = features.iloc[rows], arms.iloc[rows], outcome[rows]
        rewards[rows] = certree.doubly_robust_rewards(*own, random_state=seed)
    return pd.DataFrame(rewards, columns=arms.cat.categories)


def with_outcomes(
    table: TrainingTable, question: Question, parts: Sequence[Any], seed: int
) -> TrainingTable:
    """Moves the treatment or the event from the features into what the model is fitted to."""
    if question.beside is None:
        return table
    name = next(
        one for one in table.categorical if folded(one) == folded(table.spellings[question.beside])
    )
    features, column = table.features.drop(columns=name), table.features[name]
    if question.task == "survival":
        y = pd.DataFrame(
            {table.targets[0]: table.labels[:, 0], name: events_of(column, table.locate)}
        )
    else:
        y = rewards_of(features, column, table.labels[:, 0], parts, seed, table.locate)
    categorical = [one for one in table.categorical if one != name]
    return replace(
        table,
        features=features,
        labels=y.to_numpy(),
        targets=list(y.columns),
        categorical=categorical,
    )


def as_given(model: Any, labels: NDArray[Any], names: Sequence[str]) -> Any:
    """The argument `y`, from a table's lines."""
    frame = pd.DataFrame(labels, columns=list(names))
    if isinstance(model, certree.OptimalSurvivalTree):
        return frame.astype({names[1]: bool})
    return frame if labels.ndim > 1 else frame.iloc[:, 0]
