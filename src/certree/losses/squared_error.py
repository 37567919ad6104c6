"""(y - p)^2, which is least at the weighted mean."""

from certree.losses.base import Floats, Points, ValueLoss


class SquaredError(ValueLoss):
    name = "squared_error"
    objective = "squared_error"

    def wording(self, has_costs: bool) -> str:
        return "mean squared error"

    def row_losses(self, actual: Floats, predicted: Floats) -> Floats:
        return (actual - predicted) ** 2

    def encode(self, targets: Floats) -> Points:
        return Points(targets, targets.shape[1])
