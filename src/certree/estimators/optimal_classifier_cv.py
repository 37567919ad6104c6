"""The optimal classification tree whose depth and penalty cross-validation picks."""

import math
import sys
import time
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import get_scorer
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import check_is_fitted

from certree.estimators import parameters
from certree.estimators.optimal_classifier import OptimalTreeClassifier
from certree.estimators.searches import announce_stop, find_tree
from certree.estimators.targets import training_set
from certree.estimators.tree_classifier import TreeClassifier
from certree.estimators.tuning import Fold, Scorer, candidates, run_trials
from certree.exact.coordinator import Outcome
from certree.export.trials import TRIALS_HEADING, trial_line, trials_table
from certree.model_file import SavedClassifier
from certree.table.training_set import TrainingSet
from certree.tree import ClassTree
from certree.trials import Trial, best_trial, results_table

# The rest of the time limit is kept for the last fit.
_SHARE_FOR_FOLDS = 0.75


class OptimalTreeClassifierCV(TreeClassifier):
    """An optimal tree whose depth and `complexity_cost` are picked by cross-validation.

    Tries each depth up to `max_depth` with each penalty, then fits the best pair on all rows. It
    predicts, prints and saves as that tree.

    Parameters
    ----------
    max_depth : int, default=3
        The deepest trees to try.
    cv : int, splitter or iterable, default=5
        As in scikit-learn. A number gives stratified folds, without shuffling.
    scoring : str, callable or None, default=None
        A scikit-learn scorer. None picks the least held-out loss, with weights and costs.
    complexity_costs : list of float or None, default=None
        The penalties to try. None is six, from 0 to a tenth of a single leaf's loss.
    time_limit : float or None, default=60.0
        Seconds for all the fits together.
    max_leaf_nodes, min_samples_leaf, class_weight, cost_matrix, categorical_features, max_gap, \
method, method_options, n_jobs, verbose
        As in `OptimalTreeClassifier`.

    Attributes
    ----------
    best_estimator_ : OptimalTreeClassifier
    best_params_ : dict
    best_score_ : float
    cv_results_ : dict
        Held-out scores and losses, and numbers of leaves, for each pair that was tried.
    result_ : SearchResult
        Of the last fit, with seconds counted from the start of the first.
    """

    _saved_as = "OptimalTreeClassifierCV"

    def __init__(
        self,
        max_depth: int = 3,
        *,
        cv: Any = 5,
        scoring: Any = None,
        complexity_costs: Any = None,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: float = 1,
        class_weight: Any = None,
        cost_matrix: Any = None,
        categorical_features: Any = "from_dtype",
        time_limit: float | None = 60.0,
        max_gap: float = 0.0,
        method: str = "interval",
        method_options: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.max_depth = max_depth
        self.cv = cv
        self.scoring = scoring
        self.complexity_costs = complexity_costs
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.class_weight = class_weight
        self.cost_matrix = cost_matrix
        self.categorical_features = categorical_features
        self.time_limit = time_limit
        self.max_gap = max_gap
        self.method = method
        self.method_options = method_options
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """As `OptimalTreeClassifier.fit`. `groups` is for splitters such as `GroupKFold`."""
        started = time.perf_counter()
        settings = parameters.checked(self)
        data = training_set(self, X, y, sample_weight, settings)
        folds, to_try = _folds(self.cv, data, groups), candidates(data, settings)
        deadline = started + _SHARE_FOR_FOLDS * (settings["time_limit"] or math.inf)

        trials: list[Trial] = []
        interrupted = False
        try:
            scorer = self._scorer(X, data, sample_weight)
            for trial in run_trials(data, folds, to_try, settings, scorer, deadline):
                if self.verbose:
                    print(f"{TRIALS_HEADING}\n" * (not trials) + trial_line(trial), file=sys.stderr)
                trials.append(trial)
        except KeyboardInterrupt:
            interrupted = True
        if trials and best_trial(trials).standing == -math.inf:
            raise ValueError(f"scoring={self.scoring!r} is undefined on these folds")

        last = settings | _choice(trials, settings) | ({"time_limit": 0} if interrupted else {})
        outcome = find_tree(data.without_weightless_rows(), last, started)
        result = outcome.result
        if interrupted and result.status == "time_limit":
            result = replace(result, status="interrupted")
        self._set_fitted(data.columns, data.classes, outcome.tree, result)._set_trials(trials)
        announce_stop(Outcome(outcome.tree, result, interrupted or outcome.interrupted), settings)
        _warn_if_short_of_time(trials, len(to_try))
        return self

    def size_against_error(self) -> str:
        """A table of each depth and penalty's mean leaves and held-out loss, smallest first."""
        check_is_fitted(self)
        return trials_table(self._trials)

    def _scorer(self, X: Any, data: TrainingSet, sample_weight: Any) -> Scorer:
        if self.scoring is None:
            return lambda _, __, loss: 1 - loss if data.costs is None else -loss
        scorer, (table,) = get_scorer(self.scoring), indexable(X)

        def score(outcome: Outcome[ClassTree], rows: NDArray[np.intp], _: float) -> float:
            model = OptimalTreeClassifier()
            model._set_fitted(data.columns, data.classes, outcome.tree, outcome.result)
            weights = {}
            if sample_weight is not None:
                weights["sample_weight"] = np.full(len(data.labels), sample_weight, float)[rows]
            labels = data.classes[data.labels[rows]]
            return float(scorer(model, _safe_indexing(table, rows), labels, **weights))

        return score

    def _set_trials(self, trials: list[Trial]) -> Self:
        own = self.get_params(deep=False)
        self._trials = trials
        self.cv_results_ = results_table(trials)
        self.best_params_ = _choice(trials, parameters.checked(self))
        self.best_score_ = float(np.mean(best_trial(trials).scores)) if trials else math.nan
        shared = {name: own[name] for name in own.keys() & OptimalTreeClassifier().get_params()}
        self.best_estimator_ = OptimalTreeClassifier(**shared | self.best_params_)._set_fitted(
            self._columns, self.classes_, self._tree, self.result_
        )
        return self

    def _to_saved(self) -> SavedClassifier:
        return replace(super()._to_saved(), trials=self._trials)

    def _restore(self, saved: SavedClassifier) -> Self:
        return super()._restore(saved)._set_trials(saved.trials)


def _folds(cv: Any, data: TrainingSet, groups: Any) -> list[Fold]:
    """Leaves out a fold if either of its parts has no weight."""
    rows = np.arange(len(data.labels))
    weights = np.ones(len(rows)) if data.weights is None else data.weights
    splits = check_cv(cv, data.labels, classifier=True).split(data.values, data.labels, groups)
    folds = [
        (rows[train], rows[test])
        for train, test in splits
        if weights[train].any() and weights[test].any()
    ]
    if not folds:
        raise ValueError("cv gives no fold with weight in both its training and its test rows")
    return folds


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
