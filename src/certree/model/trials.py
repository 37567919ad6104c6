"""What cross-validation found for each depth and penalty."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Trial:
    """The lists have an entry for each fold. Scores and losses are on its held-out rows."""

    max_depth: int | None
    complexity_cost: float
    scores: list[float]
    losses: list[float]
    leaves: list[int]
    timed_out: list[bool]

    @property
    def parameters(self) -> dict[str, Any]:
        return {"max_depth": self.max_depth, "complexity_cost": self.complexity_cost}

    @property
    def standing(self) -> float:
        """The mean score, without the rounding errors that would break ties."""
        score = fmean(self.scores)
        return -math.inf if math.isnan(score) else float(f"{score:.12g}")


def spread(by_fold: Sequence[float]) -> float:
    """A held-out loss is infinite where a leaf rules out what then happens."""
    return float(np.std(by_fold)) if np.isfinite(by_fold).all() else math.nan


def best_trial(trials: Sequence[Trial]) -> Trial:
    """Of equal scores, the one with the smallest trees, and then the first."""
    return max(trials, key=lambda trial: (trial.standing, -sum(trial.leaves)))


def results_table(trials: Sequence[Trial]) -> dict[str, Any]:
    """In the form of scikit-learn's `cv_results_`."""
    by_fold = zip(*(trial.scores for trial in trials), strict=True)
    standings = np.array([trial.standing for trial in trials])
    return {
        "params": [trial.parameters for trial in trials],
        "param_max_depth": np.array([trial.max_depth for trial in trials]),
        "param_complexity_cost": np.array([trial.complexity_cost for trial in trials]),
        **{f"split{fold}_test_score": np.array(scores) for fold, scores in enumerate(by_fold)},
        "mean_test_score": np.array([fmean(trial.scores) for trial in trials]),
        "std_test_score": np.array([spread(trial.scores) for trial in trials]),
        "rank_test_score": 1 + np.sort(-standings).searchsorted(-standings),
        "mean_test_loss": np.array([fmean(trial.losses) for trial in trials]),
        "std_test_loss": np.array([spread(trial.losses) for trial in trials]),
        "mean_n_leaves": np.array([fmean(trial.leaves) for trial in trials]),
        "n_timed_out": np.array([sum(trial.timed_out) for trial in trials]),
    }
