"""What constrained trees and forests share once they are fitted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from certree.columns import Columns
from certree.constraints.bound_rules import BoundRules
from certree.constraints.rules import Constraints, bind
from certree.estimators import parameters
from certree.estimators.table_model import TableModel
from certree.greedy.plan import Plan
from certree.model_file import SavedRegressor
from certree.outputs import Outputs
from certree.progress import status_line
from certree.tree import ValueTree


class ConstrainedRegressor(MultiOutputMixin, RegressorMixin, TableModel):
    @property
    def n_outputs_(self) -> int:
        """The number of targets."""
        return self._fitted_outputs().count

    @property
    def target_names_(self) -> list[str] | None:
        """The targets' names, if they have any."""
        names = self._fitted_outputs().names
        return names and list(names)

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

    def _fitted_outputs(self) -> Outputs:
        check_is_fitted(self)
        return self._outputs

    def _bound_rules(self) -> BoundRules:
        return _rules_of(self._fitted_outputs())

    def _shaped(self, predictions: NDArray[np.float64]) -> NDArray[np.float64]:
        return predictions[:, 0] if self.n_outputs_ == 1 else predictions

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
        self._set_fitted(plan.columns, outputs, trees, n_cuts_solved)

    def _set_fitted(
        self, columns: Columns, outputs: Outputs, trees: Sequence[ValueTree], n_cuts_solved: int
    ) -> Self:
        self._set_columns(columns)
        self._outputs, self._trees, self.n_cuts_solved_ = outputs, list(trees), n_cuts_solved
        return self

    def _to_saved(self) -> SavedRegressor:
        return SavedRegressor(
            outputs=self._fitted_outputs(),
            estimator=self._saved_as,
            parameters=parameters.to_saved(self.get_params(deep=False)),
            columns=self._columns,
            trees=self._trees,
            cuts_solved=self.n_cuts_solved_,
        )

    def _restore(self, saved: SavedRegressor) -> Self:
        rules = _rules_of(saved.outputs)
        for tree in () if rules.n_helpers else saved.trees:
            scale = max(saved.outputs.scale, abs(tree.node_value).max())
            if not rules.obeyed_by(tree.node_value, scale).all():
                raise ValueError("a prediction breaks the rules")
        return self._set_fitted(saved.columns, saved.outputs, saved.trees, saved.cuts_solved)


def _rules_of(outputs: Outputs) -> BoundRules:
    constraints = Constraints(outputs.rules, n_variables=outputs.n_variables)
    return bind(constraints, outputs.count, outputs.names)
