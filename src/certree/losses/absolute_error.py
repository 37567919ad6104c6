"""|y - p|, which is least at a weighted median."""

from typing import Any

import numpy as np

from certree.losses.base import Floats, ProgramTerms, ValueLoss


class AbsoluteError(ValueLoss):
    name = cut_statistic = "absolute_error"
    words = "mean absolute error"
    degree = 1
    solve_time = 20

    def row_losses(self, actual: Floats, predicted: Floats) -> Floats:
        return abs(actual - predicted)

    def in_program(self, terms: ProgramTerms, values: Floats, weights: Floats) -> Any:
        offsets = (values - terms.centre) / terms.unit
        return terms.total(
            float(weights[row, target]) * terms.gap(target, float(offsets[row, target]))
            for row, target in np.ndindex(values.shape)
        )
