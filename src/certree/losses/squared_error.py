"""(y - p)^2, which is least at the weighted mean."""

from typing import Any

from certree.losses.base import Floats, ProgramTerms, ValueLoss


class SquaredError(ValueLoss):
    name = cut_statistic = "squared_error"
    words = "mean squared error"
    objective = "squared_error"
    degree = 2
    is_bregman = is_squared_distance = True

    def row_losses(self, actual: Floats, predicted: Floats) -> Floats:
        return (actual - predicted) ** 2

    def gradient(self, actual: Floats, predicted: Floats) -> Floats:
        return 2 * (actual - predicted)

    def in_program(self, terms: ProgramTerms, values: Floats, weights: Floats) -> Any:
        # (offset - move)^2 = offset^2 + move^2 - 2 offset move
        offsets = (values - terms.centre) / terms.unit
        totals, sums = weights.sum(axis=0).tolist(), (weights * offsets).sum(axis=0).tolist()
        return float((weights * offsets**2).sum()) + terms.total(
            totals[t] * terms.square(t) - 2 * sums[t] * terms.move(t) for t in range(len(sums))
        )
