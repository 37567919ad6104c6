"""The cost of each row's predicted class: by default, 1 if it is wrong."""

import numpy as np
from numpy.typing import NDArray

from certree.losses.base import ClassLoss, ClassOutput, Floats


class Misclassification(ClassLoss):
    name = "misclassification"
    words = "share of rows misclassified"
    objective = "misclassification"

    def wording(self, has_costs: bool = False) -> str:
        return "mean cost" if has_costs else self.words

    def score_of(self, mean_loss: float, has_costs: bool) -> float:
        """Without costs, the accuracy."""
        return -mean_loss if has_costs else 1 - mean_loss

    def row_losses(
        self, labels: NDArray[np.intp], output: ClassOutput, costs: Floats | None
    ) -> Floats:
        if costs is None:
            return np.asarray(labels != output.classes, dtype=np.float64)
        return costs[labels, output.classes]
