"""The Brier score: the squared distance from the predicted shares of the classes to the true class.

As in scikit-learn's `brier_score_loss`, it is summed over the classes, and halved if there are two.
A leaf's class shares are the weighted mean of its one-hot labels, so the best tree is the best
regression tree for those.
"""

import numpy as np
from numpy.typing import NDArray

from certree.losses.base import ClassLoss, ClassOutput, Floats, Points

MAX_CELLS = 2**26  # of the one-hot labels


class Brier(ClassLoss):
    name = "brier"
    words = "Brier score"
    objective = "squared_error"

    def row_losses(
        self, labels: NDArray[np.intp], output: ClassOutput, costs: Floats | None
    ) -> Floats:
        shares = output.shares()
        n_classes = shares.shape[1]
        squares = ((shares - _one_hot(labels, n_classes)) ** 2).sum(axis=1)
        return np.asarray(squares / 2 if n_classes == 2 else squares)

    def encode(self, labels: NDArray[np.intp], n_classes: int) -> Points:
        if n_classes == 2:  # both shares are off by the same amount, so one of them is enough
            return Points(labels[:, np.newaxis].astype(np.float64), divisor=1)
        if (n_cells := len(labels) * n_classes) > MAX_CELLS:
            raise ValueError(
                f'loss="brier" takes at most {MAX_CELLS:,} rows times classes, not {n_cells:,}'
            )
        return Points(_one_hot(labels, n_classes).astype(np.float64), divisor=1)


def _one_hot(labels: NDArray[np.intp], n_classes: int) -> NDArray[np.bool_]:
    return np.asarray(labels[:, np.newaxis] == np.arange(n_classes))
