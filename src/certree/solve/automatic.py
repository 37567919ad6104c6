"""The numbers that `complexity_cost="auto"` and `min_samples_leaf="auto"` stand for.

Even where the columns say nothing about the target, the best split lowers the training loss by
chance. The automatic penalty is about that gain, so that a split must do better than chance. It
follows from the numbers of rows and of cuts, and from the noise, which is what a pruned greedy tree
leaves unexplained.
"""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from certree.problems.ruled_set import Data
from certree.solve.checks import AUTO
from certree.solve.options import Settings, count_of
from certree.solve.searches import improve_tree
from certree.table.policy_set import PolicySet
from certree.table.training_set import RegressionSet, TrainingSet

# These two were chosen on held-out rows; see `benchmarks/default_trees.py`.
_CUTS_POWER = 0.55  # neighbouring cuts are much alike, so m of them count as m ** this tries
_STANDARD_ERRORS = 0.3  # of the error rate, that a split must save

_PILOT_DEPTH, _PILOT_ROUNDS = 6, 2
_MOST_PILOT_ROWS = 100_000
# However few the rows, a split that removes this share of the single leaf's loss pays for itself.
_LARGEST_SHARE = 0.25
_ROWS_FOR_CORRELATION = 1000
# The last bits of a sum differ between processors, and a checkpoint must resume on any of them.
_DIGITS = 10


def automatic_numbers(data: Data, settings: Settings) -> dict[str, Any]:
    """The number for each option that is "auto". `data` has no rows of weight zero."""
    numbers: dict[str, Any] = {}
    if settings.min_samples_leaf == AUTO:
        numbers["min_samples_leaf"] = count_of(AUTO, len(data.values))
    if settings.complexity_cost == AUTO:
        numbers["complexity_cost"] = float(f"{_penalty(data, settings):.{_DIGITS}g}")
    return numbers


def _penalty(data: Data, settings: Settings) -> float:
    """Starts by taking all of the single leaf's loss for noise. Each round prunes a greedy tree
    with the penalty so far, and takes what that tree leaves as the new estimate."""
    n_rows, total, sample = _effective_rows(data), data.leaf_loss, _pilot_rows(data)
    if total <= 0:
        return 1 / n_rows  # No split gains anything, so any positive price gives the single leaf.
    n_cuts = int(sample.ranked(settings.n_threads).ranks.max(axis=1).sum(dtype=np.int64))
    chance = _Chance(n_rows, _CUTS_POWER * math.log(max(n_cuts, 1)))
    chance_gain = CHANCE_GAINS[data.loss.name]

    def penalty_at(loss: float) -> float:
        # A tree without error does not show that there is no noise, so one row's worth remains.
        return min(chance_gain(data, max(loss, total / n_rows), chance), _LARGEST_SHARE * total)

    penalty = penalty_at(total)
    for _ in range(_PILOT_ROUNDS):
        penalty = penalty_at(sample.training_loss(_greedy_tree(sample, settings, penalty)))
    return penalty


def _effective_rows(data: Data) -> float:
    """Kish's effective sample size, sum(w)^2 / sum(w^2), which ignores the weights' scale."""
    if data.weights is None:
        return len(data.values)
    weights = data.weights / data.weights.max()
    return float(weights.sum() ** 2 / (weights**2).sum())


def _pilot_rows(data: Data) -> Data:
    """The greedy trees do not heed the time limit, so a large table gives only a sample."""
    if (n_rows := len(data.values)) <= _MOST_PILOT_ROWS:
        return data
    return data.subset(np.sort(np.random.default_rng(0).choice(n_rows, _MOST_PILOT_ROWS, False)))


def _greedy_tree(data: Data, settings: Settings, penalty: float) -> Any:
    """It obeys no rules or directions, as what they add to the loss is not noise."""
    pilot = Settings(
        own={},
        loss=settings.loss,
        max_depth=_PILOT_DEPTH,
        min_samples_leaf=AUTO,
        complexity_cost=penalty,
        criterion="entropy",
        max_iterations=0,
        n_jobs=settings.n_jobs,
    )
    free = replace(data, columns=data.columns.without_directions())
    outcome = improve_tree(free, pilot, time.perf_counter())
    if outcome.interrupted:
        raise KeyboardInterrupt
    return outcome.tree


class _Chance(NamedTuple):
    n_rows: float
    log_tries: float  # of the independent splits that the best is picked from

    def chi_square(self, freedom: float) -> float:
        """What a chi-square variable with k degrees of freedom exceeds at most once in exp(x)
        tries: k + 2 sqrt(k x) + 2 x."""
        return freedom + 2 * math.sqrt(freedom * self.log_tries) + 2 * self.log_tries

    def of_squares(self, loss: float, freedom: float) -> float:
        """With k independent targets of equal noise, a useless split gains loss / (n k) times a
        chi-square variable with k degrees of freedom."""
        return loss / (self.n_rows * freedom) * self.chi_square(freedom)


def _of_squared_error(data: RegressionSet, loss: float, chance: _Chance) -> float:
    """Targets with the covariance C count as trace(C)^2 / trace(C^2) independent ones."""
    step = 1 + len(data.targets) // _ROWS_FOR_CORRELATION
    errors = data.targets[::step] - np.average(data.targets, axis=0, weights=data.weights)
    errors *= np.sqrt(data.weights[::step, np.newaxis] / data.weights.max())
    errors /= abs(errors).max() or 1
    # The two products have the same traces, and the smaller is quicker.
    products = errors.T @ errors if errors.shape[1] <= len(errors) else errors @ errors.T
    freedom = np.trace(products) ** 2 / (products**2).sum() if products.any() else 1
    return chance.of_squares(loss, float(freedom))


def _of_brier(data: TrainingSet, loss: float, chance: _Chance) -> float:
    """As for squared error. One-hot labels with the shares p have C = diag(p) - p p'."""
    shares = data.class_weights / data.class_weights.sum()
    variances, squares = shares * (1 - shares), shares**2
    trace_of_square = (variances**2).sum() + (squares * (squares.sum() - squares)).sum()
    freedom = variances.sum() ** 2 / trace_of_square if trace_of_square else 1
    return chance.of_squares(loss, max(float(freedom), 1))


def _of_log_loss(data: TrainingSet, loss: float, chance: _Chance) -> float:
    """By Wilks's theorem, a useless split gains 1 / (2 n) times a chi-square variable with one
    degree of freedom fewer than there are classes, whatever the noise."""
    n_classes = int(np.count_nonzero(data.class_weights))
    return chance.chi_square(n_classes - 1) / (2 * chance.n_rows)


def _of_misclassification(data: TrainingSet, loss: float, chance: _Chance) -> float:
    """Where two classes are about level, a useless split gains in proportion to the standard error
    of the loss. That is sqrt(c loss / n) if a mistake costs c."""
    least, mistake = 0.0, 1.0
    if data.costs is not None:
        shares = data.class_weights / data.class_weights.sum()
        least = float(shares @ data.costs.min(axis=1))  # which no tree avoids, so it is no noise
        mistake = float(shares @ np.ptp(data.costs, axis=1)) or 1.0
    n_mistakes = max(chance.n_rows * (loss - least) / mistake, 1)
    return _STANDARD_ERRORS * math.sqrt(n_mistakes) * mistake / chance.n_rows


def _of_poisson(data: RegressionSet, loss: float, chance: _Chance) -> float:
    """A useless split saves a chi-square variable times the counts' variance over their mean, in
    total deviance. That ratio is Pearson's, less the share of the loss that is explained."""
    weights, rates = data.weights / data.weights.sum(), data.targets[:, 0]
    mean = weights @ rates
    dispersion = ((weights * (rates - mean)) ** 2).sum() / mean * loss / data.leaf_loss
    scale = data.loss_scale * data.loss.loss_per_impurity / 2
    return float(scale * dispersion * chance.chi_square(1))


def _of_regret(data: PolicySet, loss: float, chance: _Chance) -> float:
    """Where two actions are level, the best of exp(x) useless splits gains about sqrt(x / 2)
    standard errors of their difference. A split below the root has half of the rows or so."""
    leads = data.rewards - data.rewards.mean(axis=1, keepdims=True)
    leads -= data.shares @ leads
    variance = 2 * (data.shares @ leads**2).sum() / (leads.shape[1] - 1)  # over all pairs
    return math.sqrt(variance / chance.n_rows * max(chance.log_tries, 1) / 4)


# By loss: what a useless split gains, given the rows and the loss that is noise.
CHANCE_GAINS: dict[str, Callable[[Any, float, _Chance], float]] = {
    "misclassification": _of_misclassification,
    "brier": _of_brier,
    "log_loss": _of_log_loss,
    "squared_error": _of_squared_error,
    "poisson": _of_poisson,
    "hazard": _of_poisson,
    "regret": _of_regret,
}
