"""Log loss: minus the natural logarithm of the share that is predicted for the true class."""

import numpy as np
from numpy.typing import NDArray

from certree.losses.base import ClassOutput, Floats, ShareLoss

# As in scikit-learn's `log_loss`, this keeps the loss of a class that a leaf lacks finite.
LEAST_SHARE = np.finfo(np.float64).eps


class LogLoss(ShareLoss):
    name = "log_loss"
    words = "log loss"
    formula = "LogLoss"

    def row_losses(
        self, labels: NDArray[np.intp], output: ClassOutput, costs: Floats | None
    ) -> Floats:
        shares = output.shares()[np.arange(len(labels)), labels]
        return np.asarray(0.0 - np.log(np.maximum(shares, LEAST_SHARE)))

    def part_of_leaf(self, own: Floats, others: Floats) -> Floats:
        return np.log1p(others / own)
