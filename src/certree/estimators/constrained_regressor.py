"""What constrained trees and forests share once they are fitted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

from sklearn.utils import Tags

from certree.constraints.bound_rules import BoundRules
from certree.constraints.rules import Constraints, bind
from certree.estimators import parameters
from certree.estimators.regressor import Regressor
from certree.greedy.plan import Plan
from certree.model_file import SavedRegressor
from certree.outputs import Outputs
from certree.progress import status_line
from certree.tree import ValueTree


class ConstrainedRegressor(Regressor):
    _own_rules = parameters.GREEDY_RULES

    @property
    def constraints_(self) -> Constraints:
        """The rules of the fit. They know the targets' names, so `violation` takes an array."""
        outputs = self._fitted_outputs()
        return Constraints(outputs.rules, targets=outputs.names, n_variables=outputs.n_variables)

    @property
    def rows_breaking_(self) -> dict[str, int] | None:
        """How many training rows break each rule. None for rules with helper variables."""
        outputs = self._fitted_outputs()
        counts = outputs.rows_breaking
        return None if counts is None else dict(zip(outputs.rules, counts, strict=True))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.criterion == "poisson"
        return tags

    def _bound_rules(self) -> BoundRules:
        return _rules_of(self._fitted_outputs())

    @contextmanager
    def _counting(self, noun: str) -> Iterator[Any]:
        if not self.verbose:
            yield lambda count: None
            return
        with status_line() as show:
            yield lambda count: show(f"{noun} {count:,}", count.bit_length())

    def _set_grown(self, plan: Plan, trees: Sequence[ValueTree], n_cuts_solved: int) -> None:
        rules, counts = plan.rules, plan.rules.rows_breaking(plan.targets)
        outputs = Outputs(
            count=rules.n_targets,
            names=None if rules.names is None else list(rules.names),
            scale=float(abs(plan.targets).max()),
            rules=list(rules.texts),
            n_variables=rules.n_variables,
            rows_breaking=None if counts is None else counts.tolist(),
        )
        self._set_fitted(plan.columns, outputs, trees)
        self.n_cuts_solved_ = n_cuts_solved

    def _to_saved(self) -> SavedRegressor:
        return replace(super()._to_saved(), cuts_solved=self.n_cuts_solved_)

    def _restore(self, saved: SavedRegressor) -> Self:
        rules = _rules_of(saved.outputs)
        for tree in () if rules.n_helpers else saved.trees:
            scale = max(saved.outputs.scale, abs(tree.node_value).max())
            if not rules.obeyed_by(tree.node_value, scale).all():
                raise ValueError("a prediction breaks the rules")
        self.n_cuts_solved_ = saved.cuts_solved
        return super()._restore(saved)


def _rules_of(outputs: Outputs) -> BoundRules:
    constraints = Constraints(outputs.rules, n_variables=outputs.n_variables)
    return bind(constraints, outputs.count, outputs.names)
