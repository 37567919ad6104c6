"""The two searches behind `fit`, for any task. These bases come first among an estimator's own."""

import time
from dataclasses import replace
from functools import partial
from typing import Any, Self

from sklearn.base import BaseEstimator

from certree.estimators import parameters
from certree.estimators.evaluation.groups import members_of
from certree.problems.ruled_set import Data
from certree.solve.automatic import automatic_numbers
from certree.solve.coupled import Groups, check_coupled
from certree.solve.options import Settings
from certree.solve.resuming import as_checkpointed, termination_deferred
from certree.solve.searches import announce_stop, find_tree, improve_tree


class Proven(BaseEstimator):
    def _prove(
        self, X: Any, y: Any, sample_weight: Any, checkpoint: Any, sensitive_features: Any = None
    ) -> Self:
        started = time.perf_counter()
        settings = parameters.checked(self, checkpoint)
        data, groups = self._problem_of(X, y, sample_weight, sensitive_features, settings)
        data = as_checkpointed(data, settings)
        rows = data.without_weightless_rows()
        numbers = automatic_numbers(rows, settings)
        with termination_deferred(checkpoint):
            keep = partial(self._set_found, data, numbers)
            resolved = replace(settings, **numbers)
            outcome = find_tree(rows, resolved, started, keep=keep, groups=groups)
            announce_stop(outcome, settings)
        return self

    def _problem_of(
        self, X: Any, y: Any, sample_weight: Any, sensitive_features: Any, settings: Settings
    ) -> tuple[Data, Groups]:
        data = self._data_of(X, y, sample_weight, settings)
        has_weight = slice(None) if data.weights is None else data.weights > 0
        groups = members_of(sensitive_features, len(data.values), has_weight)
        check_coupled(data, settings, groups)
        return data, groups


class Improved(BaseEstimator):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grows the greedy tree, and improves it until a limit is reached.

        The arguments, and what Ctrl-C does, are as in `OptimalTreeClassifier.fit`.
        """
        started = time.perf_counter()
        settings = parameters.checked(self)
        data = self._data_of(X, y, sample_weight, settings)
        rows = data.without_weightless_rows()
        numbers = automatic_numbers(rows, settings)
        keep = partial(self._set_found, data, numbers)
        outcome = improve_tree(rows, replace(settings, **numbers), started, keep)
        if outcome.interrupted:
            raise KeyboardInterrupt
        return self
