"""What a regressor that takes output rules offers once it is fitted."""

from certree.constraints.rules import Constraints
from certree.estimators.regressor import Regressor


class RuleBound(Regressor):
    @property
    def constraints_(self) -> Constraints:
        """The rules of the fit. They know the targets' names, so `violation` takes an array."""
        outputs = self._fitted().outputs
        return Constraints(outputs.rules, targets=outputs.names, n_variables=outputs.n_variables)

    @property
    def uncounted_rules_(self) -> list[str]:
        """The rules that move each row's prediction in ways that the search did not count."""
        return self._fitted().uncounted_rules

    @property
    def rows_breaking_(self) -> dict[str, int] | None:
        """How many training rows break each rule. None for rules with helper variables."""
        outputs = self._fitted().outputs
        counts = outputs.rows_breaking
        return None if counts is None else dict(zip(outputs.rules, counts, strict=True))
