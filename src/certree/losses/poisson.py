"""The Poisson deviance 2 (y log(y / p) - y + p), which is least at the weighted mean."""

import numpy as np
from scipy.special import kl_div

from certree.losses.base import Floats, ValueLoss


class Poisson(ValueLoss):
    name = "poisson"
    refuses_negative = True

    def wording(self, has_costs: bool) -> str:
        return "mean Poisson deviance"

    def row_losses(self, actual: Floats, predicted: Floats) -> Floats:
        return np.asarray(2 * kl_div(actual, predicted))
