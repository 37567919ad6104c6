"""What constrained trees and forests share once they are fitted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

from sklearn.utils import Tags

from certree.estimators import options as parameters
from certree.estimators.regression_inputs import outputs_of
from certree.estimators.rule_bound import RuleBound
from certree.greedy.plan import Plan
from certree.model.tree import ValueTree
from certree.model_file import SavedRegressor
from certree.solve.progress import status_line
from certree.table.float32 import noting_fine_thresholds


class ConstrainedRegressor(RuleBound):
    _own_rules = parameters.GREEDY_RULES

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.criterion == "poisson"
        return tags

    @contextmanager
    def _counting(self, noun: str) -> Iterator[Any]:
        if not self.verbose:
            yield lambda count: None
            return
        with status_line() as show:
            yield lambda count: show(f"{noun} {count:,}", count.bit_length())

    def _set_grown(self, plan: Plan, trees: Sequence[ValueTree], n_cuts_solved: int) -> None:
        columns = noting_fine_thresholds(plan.columns, trees, plan.values)
        self._set_fitted(columns, outputs_of(plan.rules, plan.targets, plan.other_labels), trees)
        self.n_cuts_solved_ = n_cuts_solved

    def _to_saved(self) -> SavedRegressor:
        return replace(super()._to_saved(), cuts_solved=self.n_cuts_solved_)

    def _restore(self, saved: SavedRegressor) -> Self:
        self.n_cuts_solved_ = saved.cuts_solved
        return super()._restore(saved)
