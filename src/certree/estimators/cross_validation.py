"""What the estimators that pick a depth and a penalty by cross-validation share."""

import math
import sys
import time
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import get_scorer
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import check_is_fitted

from certree.estimators import parameters
from certree.estimators.searches import announce_stop
from certree.estimators.tuning import Data, Fold, Scorer, candidates, run_trials
from certree.exact.coordinator import Outcome
from certree.export.account import Account
from certree.export.trials import TRIALS_HEADING, trial_line, trials_table
from certree.trials import Trial, best_trial, results_table

# The rest of the time limit is kept for the last fit.
_SHARE_FOR_FOLDS = 0.75


class CrossValidated(BaseEstimator):
    """It comes before the base that predicts and saves. It tunes the estimator `_single`."""

    _single: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """As the estimator that it tunes. `groups` is for splitters such as `GroupKFold`."""
        started = time.perf_counter()
        settings, search = parameters.checked(self), self._single._search
        data = self._single._data_of(self, X, y, sample_weight, settings)
        folds, to_try = self._folds(data, groups), candidates(data, settings)
        deadline = started + _SHARE_FOR_FOLDS * (settings["time_limit"] or math.inf)

        trials: list[Trial] = []
        interrupted = False
        try:
            scorer = self._scorer(X, data, sample_weight)
            for trial in run_trials(search, data, folds, to_try, settings, scorer, deadline):
                if self.verbose:
                    print(f"{TRIALS_HEADING}\n" * (not trials) + trial_line(trial), file=sys.stderr)
                trials.append(trial)
        except KeyboardInterrupt:
            interrupted = True
        if trials and best_trial(trials).standing == -math.inf:
            raise ValueError(f"scoring={self.scoring!r} is undefined on these folds")

        last = settings | _choice(trials, settings)
        outcome = search(data.without_weightless_rows(), last, started, interrupted)
        saved = self._single()._set_found(data, outcome)._to_saved()
        self._restore(replace(saved, trials=trials))
        announce_stop(outcome, settings)
        _warn_if_short_of_time(trials, len(to_try))
        return self

    def size_against_error(self) -> str:
        """A table of each depth and penalty's mean leaves and held-out loss, smallest first."""
        check_is_fitted(self)
        return trials_table(self._trials)

    def _folds(self, data: Data, groups: Any) -> list[Fold]:
        """Leaves out a fold if either of its parts has no weight."""
        rows = np.arange(len(data.values))
        weights = np.ones(len(rows)) if data.weights is None else data.weights
        splitter = check_cv(self.cv, data.y, classifier=is_classifier(self))
        folds = [
            (rows[train], rows[test])
            for train, test in splitter.split(data.values, data.y, groups)
            if weights[train].any() and weights[test].any()
        ]
        if not folds:
            raise ValueError("cv gives no fold with weight in both its training and its test rows")
        return folds

    def _scorer(self, X: Any, data: Data, sample_weight: Any) -> Scorer:
        if self.scoring is None:
            is_share = is_classifier(self) and self.cost_matrix is None
            return lambda _, __, loss: is_share - loss
        scorer, (table,) = get_scorer(self.scoring), indexable(X)

        def score(outcome: Outcome[Any], rows: NDArray[np.intp], _: float) -> float:
            weights = {}
            if sample_weight is not None:
                weights["sample_weight"] = np.full(len(data.values), sample_weight, float)[rows]
            model = self._single()._set_found(data, outcome)
            return float(scorer(model, _safe_indexing(table, rows), data.as_given(rows), **weights))

        return score

    def _account(self) -> Account:
        account: Account = super()._account()
        return replace(account, settings=self._settings | self.best_params_, trials=self._trials)

    def _to_saved(self) -> Any:
        return replace(super()._to_saved(), trials=self._trials)

    def _restore(self, saved: Any) -> Self:
        super()._restore(saved)
        own, trials = self.get_params(deep=False), saved.trials
        self._trials = trials
        self.cv_results_ = results_table(trials)
        self.best_params_ = _choice(trials, parameters.checked(self))
        self.best_score_ = float(np.mean(best_trial(trials).scores)) if trials else math.nan
        shared = {name: own[name] for name in own.keys() & self._single().get_params()}
        self.best_estimator_ = self._single(**shared | self.best_params_)._restore(saved)
        return self


def _choice(trials: list[Trial], settings: Mapping[str, Any]) -> dict[str, Any]:
    if trials:
        return best_trial(trials).parameters
    penalty = min(settings["complexity_costs"] or [0.0])
    return {"max_depth": settings["max_depth"], "complexity_cost": penalty}


def _warn_if_short_of_time(trials: list[Trial], n_candidates: int) -> None:
    n_stopped = sum(sum(trial.timed_out) for trial in trials)
    if n_stopped or len(trials) < n_candidates:
        warnings.warn(
            f"Within the time limit, cross-validation tried {len(trials)} of {n_candidates} pairs "
            f"of depth and penalty, and {n_stopped} of its fits ended without a proof. Raise the "
            "limit for a choice that does not depend on the clock.",
            ConvergenceWarning,
            stacklevel=3,
        )
