"""Cross-validates depths and penalties in the time allowed."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.losses.base import ClassOutput
from certree.model.tree import MAX_DEPTH
from certree.model.trials import Trial
from certree.problems.coordinator import Outcome
from certree.problems.ruled_set import Data
from certree.solve.options import Settings
from certree.solve.searches import find_tree
from certree.table.training_set import TrainingSet

# The default penalties, as shares of a single leaf's loss.
_PENALTY_SHARES = (0.1, 0.03, 0.01, 0.003, 0.001, 0)
# A fit shares the time left only with candidates up to this many levels deeper. Shallow fits end
# early and hand back what they do not use, so an even share over all depths would waste time.
_DEPTHS_PROVIDED_FOR = 2

Candidate = tuple[int | None, float]  # a depth, or None for any, and a penalty
Fold = tuple[NDArray[np.intp], NDArray[np.intp]]
# Gives a fold's score from its tree, its held-out rows and its loss on them.
Scorer = Callable[[Outcome[Any], NDArray[np.intp], float], float]


class UndefinedScoreError(ValueError):
    """A scorer has no answer on held-out rows that lack a class, as the area under a ROC curve."""


def candidates(data: Data, settings: Settings) -> list[Candidate]:
    """Depths and penalties, quickest first."""
    penalties = settings.complexity_costs or [
        float(f"{share * data.leaf_loss:.2g}") for share in _PENALTY_SHARES
    ]
    depths: Sequence[int | None] = [None]
    if (deepest := settings.max_depth) is not None:
        if settings.max_leaf_nodes is not None:
            deepest = min(deepest, max(1, settings.max_leaf_nodes - 1))
        depths = range(1, deepest + 1)
    return [
        (depth, float(penalty))
        for depth in depths
        for penalty in sorted(set(penalties), reverse=True)
    ]


def run_trials(
    data: Data,
    folds: Sequence[Fold],
    to_try: Sequence[Candidate],
    settings: Settings,
    score: Scorer,
    deadline: float,
) -> Iterator[Trial]:
    """Gives each fit an even share of the time left, and ends when none is left.

    A fold on which the first candidate's score is undefined is left out for all of them.
    """
    depths = [depth or MAX_DEPTH for depth, _ in to_try]
    for position, (depth, penalty) in enumerate(to_try):
        n_left = sum(
            other <= depths[position] + _DEPTHS_PROVIDED_FOR for other in depths[position:]
        )
        own = replace(settings, max_depth=depth, complexity_cost=penalty, verbose=False)
        figures, kept = [], []
        for number, (train, test) in enumerate(folds):
            started = time.perf_counter()
            if started >= deadline:
                return
            seconds = (deadline - started) / (n_left * len(folds) - number)
            outcome = find_tree(data.subset(train), replace(own, time_limit=seconds), started)
            if outcome.interrupted:
                raise KeyboardInterrupt
            loss = _held_out_loss(data.subset(test), outcome.tree, settings.smoothing)
            timed_out = outcome.result.status == "time_limit"
            try:
                held_out_score = score(outcome, test, loss)
            except UndefinedScoreError as error:
                held_out_score, cause = math.nan, error
                if position == 0:
                    continue
            figures.append((held_out_score, loss, outcome.tree.n_leaves, timed_out))
            kept.append((train, test))
        if not kept:
            scoring = settings.scoring
            raise ValueError(f"scoring={scoring!r} is undefined on these folds: {cause}") from cause
        folds = kept
        yield Trial(depth, penalty, *map(list, zip(*figures, strict=True)))


def _held_out_loss(data: Data, tree: Any, smoothing: float) -> float:
    """Of what the model would say, so a classifier's probabilities are smoothed."""
    if not isinstance(data, TrainingSet):
        return data.loss_of_tree(tree)
    leaves = tree.apply(data.values)
    output = ClassOutput(tree.node_class[leaves], partial(tree.probabilities, leaves, smoothing))
    losses = data.loss.row_losses(data.labels, output, data.costs)
    return float(np.average(losses, weights=data.weights))
