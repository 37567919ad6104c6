"""What constrained trees and forests share once they are fitted."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from certree.estimators.rule_bound import RuleBound
from certree.losses import VALUE_LOSSES
from certree.solve import checks
from certree.solve.progress import status_line


class ConstrainedRegressor(RuleBound):
    _has_result = False
    _own_options: ClassVar = {"max_depth": checks.LIMIT}  # only a search limits its depth

    @property
    def n_cuts_solved_(self) -> int:
        check_is_fitted(self)
        return self._record.cuts_solved

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        loss = VALUE_LOSSES.get(str(self.criterion))  # which `fit` has yet to check
        tags.target_tags.positive_only = bool(loss and loss.refuses_negative)
        return tags

    @contextmanager
    def _counting(self, noun: str) -> Iterator[Any]:
        if not self.verbose:
            yield lambda count: None
            return
        with status_line() as show:
            yield lambda count: show(f"{noun} {count:,}", count.bit_length())
