"""Cross-validates depths and penalties in the time allowed."""

import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree._core import StopSignal
from certree.losses.base import ClassOutput
from certree.model.tree import MAX_DEPTH
from certree.model.trials import Trial
from certree.problems.coordinator import Outcome
from certree.problems.ruled_set import Data
from certree.solve.fit_pool import FitPool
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
) -> Generator[Trial, None, None]:
    """Gives each fit an even share of the time left, and ends when none is left.

    A fold on which the first candidate's score is undefined is left out for all of them.
    """
    depths, kept = [depth or MAX_DEPTH for depth, _ in to_try], dict(enumerate(folds))
    ctrl_c = StopSignal()
    pool = FitPool(replace(settings, verbose=False), len(to_try) * len(folds), ctrl_c)

    def fit(position: int, fold: int, seconds: float) -> tuple[int, int, Outcome[Any]]:
        (depth, penalty), started = to_try[position], time.perf_counter()
        own = replace(pool.settings, max_depth=depth, complexity_cost=penalty, time_limit=seconds)
        return position, fold, find_tree(data.subset(folds[fold][0]), own, started, ctrl_c)

    def fits() -> Iterator[Callable[[], tuple[int, int, Outcome[Any]]]]:
        for position, depth in enumerate(depths):
            n_left = sum(other <= depth + _DEPTHS_PROVIDED_FOR for other in depths[position:])
            for n_done, fold in enumerate(list(kept)):
                if (seconds := deadline - time.perf_counter()) <= 0:
                    return
                share = pool.share_of_time(n_left * len(kept) - n_done)
                yield partial(fit, position, fold, share * seconds)

    figures = []
    with closing(pool.run(fits())) as outcomes:
        for position, fold, outcome in outcomes:
            if ctrl_c.stopped:
                raise KeyboardInterrupt
            if fold not in kept:  # Its fit began before the fold was left out.
                continue
            test = folds[fold][1]
            loss = _held_out_loss(data.subset(test), outcome.tree, settings.smoothing)
            rest = loss, outcome.tree.n_leaves, outcome.result.status == "time_limit"
            try:
                figures.append((score(outcome, test, loss), *rest))
            except UndefinedScoreError as error:
                if position > 0:
                    figures.append((math.nan, *rest))
                elif len(kept) > 1:
                    del kept[fold]
                else:
                    cause = f"scoring={settings.scoring!r} is undefined on these folds: {error}"
                    raise ValueError(cause) from error
            if len(figures) == len(kept):
                yield Trial(*to_try[position], *map(list, zip(*figures, strict=True)))
                figures = []


def _held_out_loss(data: Data, tree: Any, smoothing: float) -> float:
    """Of what the model would say, so a classifier's probabilities are smoothed."""
    if not isinstance(data, TrainingSet):
        return data.loss_of_tree(tree)
    leaves = tree.apply(data.values)
    output = ClassOutput(tree.node_class[leaves], partial(tree.probabilities, leaves, smoothing))
    losses = data.loss.row_losses(data.labels, output, data.costs)
    return float(np.average(losses, weights=data.weights))
