"""The Poisson deviance 2 (y log(y / p) - y + p), which is least at the weighted mean."""

from typing import Any

import numpy as np
from scipy.special import kl_div

from certree.losses.base import Floats, ProgramTerms, ValueLoss


class Poisson(ValueLoss):
    name = cut_statistic = "poisson"
    words = "mean Poisson deviance"
    objective = "poisson"
    refuses_negative = True
    loss_per_impurity = 2
    degree = 1
    is_bregman = is_logarithmic = True
    solve_time = 5

    def row_losses(self, actual: Floats, predicted: Floats) -> Floats:
        return self.loss_per_impurity * self.impurities(actual, predicted)

    def impurities(self, actual: Floats, predicted: Floats) -> Floats:
        return np.asarray(kl_div(actual, predicted))

    def gradient(self, actual: Floats, predicted: Floats) -> Floats:
        # log(y / p). At y = 0 a finite number stands for -inf, so that a step of 0 changes nothing.
        with np.errstate(divide="ignore"):
            return np.where(actual > 0, np.log(actual / np.where(actual > 0, predicted, 1)), -1e200)

    def cut_rounding(self, weights: Floats, centres: Floats) -> Floats:
        # A score is a difference of terms y log(y), whose rounding grows with the counts.
        return np.asarray(1e-14 * weights * centres.sum(axis=1))

    def reach(self, impurity: float, targets: Floats) -> Floats:
        # The impurity is at least p / 2 - y log(2), so p is at most 2 (impurity + y).
        return np.asarray(2 * impurity + targets.max(axis=0))

    def in_program(self, terms: ProgramTerms, values: Floats, weights: Floats) -> Any:
        # With the centre c, the impurity at p is that at c, plus (p - c) - y log(p / c).
        totals = weights.sum(axis=0).tolist()
        sums = ((weights * values).sum(axis=0) / terms.unit).tolist()
        return float((weights * kl_div(values, terms.centre)).sum() / terms.unit) + terms.total(
            totals[t] * terms.move(t) - (sums[t] * terms.log(t) if sums[t] else 0)
            for t in range(len(sums))
        )
