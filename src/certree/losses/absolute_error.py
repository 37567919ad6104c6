"""|y - p|, which is least at a weighted median."""

from certree.losses.base import Floats, ValueLoss


class AbsoluteError(ValueLoss):
    name = "absolute_error"

    def wording(self, has_costs: bool) -> str:
        return "mean absolute error"

    def row_losses(self, actual: Floats, predicted: Floats) -> Floats:
        return abs(actual - predicted)
