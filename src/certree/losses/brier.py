"""The Brier score: the squared distance from the predicted shares of the classes to the true class.

As in scikit-learn's `brier_score_loss`, it is summed over the classes, and halved if there are two.
"""

import numpy as np
from numpy.typing import NDArray

from certree.losses.base import ClassOutput, Floats, ShareLoss


class Brier(ShareLoss):
    name = "brier"
    words = "Brier score"
    formula = "Brier"

    def row_losses(
        self, labels: NDArray[np.intp], output: ClassOutput, costs: Floats | None
    ) -> Floats:
        shares = output.shares()
        n_classes = shares.shape[1]
        squares = ((shares - (labels[:, np.newaxis] == np.arange(n_classes))) ** 2).sum(axis=1)
        return np.asarray(squares / 2 * self.scale(n_classes))

    def scale(self, n_classes: int) -> float:
        return 1 if n_classes == 2 else 2

    def part_of_leaf(self, own: Floats, others: Floats) -> Floats:
        return others / (own + others) / 2
