"""The two searches as an estimator's `fit`, for any task. These bases come first among its own."""

import os
import time
from dataclasses import replace
from functools import partial
from typing import Any, Self

from sklearn.base import BaseEstimator

from certree.estimators import parameters
from certree.solve.automatic import automatic_numbers
from certree.solve.resuming import as_checkpointed, termination_deferred
from certree.solve.searches import announce_stop, find_tree, improve_tree


class Proven(BaseEstimator):
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Searches for the optimal tree.

        Ctrl-C leaves the best tree so far on the estimator, and raises `KeyboardInterrupt`.

        Parameters
        ----------
        X : array-like, or pandas or polars frame, of shape (n_samples, n_features)
            Numbers, booleans, dates, text or categories. Any value may be missing.
        y : array-like or frame of shape (n_samples,) or (n_samples, n_targets)
            Class labels, or a regression's finite numbers. Rules may use a frame's column names.
        sample_weight : array-like of shape (n_samples,) or None
            A row of weight zero counts as absent.
        checkpoint : path or None
            A file to which the search is saved as it goes, and from which it resumes if it exists.
        """
        started = time.perf_counter()
        settings = parameters.checked(self, checkpoint)
        data = as_checkpointed(self._data_of(X, y, sample_weight, settings), settings)
        rows = data.without_weightless_rows()
        numbers = automatic_numbers(rows, settings)
        with termination_deferred(checkpoint):
            keep = partial(self._set_found, data, numbers)
            outcome = find_tree(rows, replace(settings, **numbers), started, keep=keep)
            announce_stop(outcome, settings)
        return self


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
