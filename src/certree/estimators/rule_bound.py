"""What a regressor that takes output rules offers once it is fitted."""

from certree.constraints.bound_rules import BoundRules
from certree.constraints.rules import Constraints, bind
from certree.estimators.regressor import Regressor
from certree.model.fit_record import FitRecord
from certree.model.outputs import Outputs
from certree.model.predictor import Values


class RuleBound(Regressor):
    @property
    def constraints_(self) -> Constraints:
        """The rules of the fit. They know the targets' names, so `violation` takes an array."""
        outputs = self._fitted().outputs
        return Constraints(outputs.rules, targets=outputs.names, n_variables=outputs.n_variables)

    @property
    def rows_breaking_(self) -> dict[str, int] | None:
        """How many training rows break each rule. None for rules with helper variables."""
        outputs = self._fitted().outputs
        counts = outputs.rows_breaking
        return None if counts is None else dict(zip(outputs.rules, counts, strict=True))

    def _bound_rules(self) -> BoundRules:
        return _rules_of(self._fitted().outputs)

    def _check_loaded(self, predictor: Values, record: FitRecord) -> None:
        rules = _rules_of(predictor.outputs)
        for tree in predictor.trees if rules.texts and not rules.n_helpers else ():
            scale = max(predictor.outputs.scale, abs(tree.node_value).max())
            if not rules.obeyed_by(tree.node_value, scale).all():
                raise ValueError("a prediction breaks the rules")
        super()._check_loaded(predictor, record)


def _rules_of(outputs: Outputs) -> BoundRules:
    constraints = Constraints(outputs.rules, n_variables=outputs.n_variables)
    return bind(constraints, outputs.count, outputs.names)
