"""What the estimators that pick a depth and a penalty by cross-validation share."""

import math
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.validation import check_is_fitted

from certree._core import StopSignal
from certree.errors import warn
from certree.estimators import parameters
from certree.estimators.scoring import HeldOutScorer
from certree.estimators.tuning import Fold, Scorer, candidates, run_trials
from certree.export.trials import TRIALS_HEADING, trial_line, trials_table
from certree.model.fit_record import FitRecord
from certree.model.tree import MAX_DEPTH
from certree.model.trials import Trial, best_trial, results_table
from certree.problems.coordinator import Outcome
from certree.problems.ruled_set import Data
from certree.solve.automatic import automatic_numbers
from certree.solve.coupled import check_coupled
from certree.solve.searches import announce_stop, find_tree

# The rest of the time limit is kept for the last fit.
_SHARE_FOR_FOLDS = 0.75


class CrossValidated(BaseEstimator):
    """Tunes the estimator `_single`. It must come first among the bases, since it extends them."""

    _single: Any
    # Under metadata routing it is the splitter that asks for groups, and not the estimator.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, **metadata: Any
    ) -> Self:
        """As the estimator that it tunes. `groups` is for splitters such as `GroupKFold`.

        With scikit-learn's metadata routing on, the splitter and the scorer get what they request.
        """
        started = time.perf_counter()
        settings = parameters.checked(self)
        for_splitter, for_scorer = self._route(sample_weight, groups, metadata)
        data = self._data_of(X, y, sample_weight, settings)
        check_coupled(data, settings)
        rows = data.without_weightless_rows()
        numbers = automatic_numbers(rows, settings)
        settings = replace(settings, **numbers)
        folds, to_try = self._folds(data, for_splitter), candidates(data, settings)
        deadline = started + _SHARE_FOR_FOLDS * settings.seconds

        trials: list[Trial] = []
        ctrl_c = StopSignal()
        try:
            scorer = self._scorer(X, data, sample_weight, for_scorer)
            with closing(run_trials(data, folds, to_try, settings, scorer, deadline)) as each:
                for trial in each:
                    if self.verbose:
                        heading = "" if trials else f"{TRIALS_HEADING}\n"
                        print(heading + trial_line(trial), file=sys.stderr)
                    trials.append(trial)
        except KeyboardInterrupt:
            ctrl_c.stop()
        if trials and best_trial(trials).standing == -math.inf:
            raise ValueError(f"scoring={self.scoring!r} is undefined on these folds")

        last = replace(settings, **_choice(trials, settings.parameters))
        keep = partial(self._set_found, data, numbers, trials=trials)
        outcome = find_tree(rows, last, started, ctrl_c, keep)
        announce_stop(outcome, settings)
        _warn_if_short_of_time(trials, len(to_try))
        return self

    def size_against_error(self) -> str:
        """A table of each depth and penalty's mean leaves and held-out loss, smallest first."""
        check_is_fitted(self)
        return trials_table(self._record.trials)

    def get_metadata_routing(self) -> MetadataRouter:
        """`fit` uses `sample_weight` itself, and routes metadata to `cv` and to `scoring`."""
        return (
            MetadataRouter(owner=type(self).__name__)
            .add_self_request(self)
            .add(splitter=self.cv, method_mapping=MethodMapping().add(caller="fit", callee="split"))
            .add(
                scorer=self.scoring,
                method_mapping=MethodMapping().add(caller="fit", callee="score"),
            )
        )

    def _route(
        self, sample_weight: Any, groups: Any, metadata: Mapping[str, Any]
    ) -> tuple[Mapping[str, Any], Mapping[str, Any] | None]:
        """The arguments for the splitter, and those for the scorer if it makes requests."""
        if not get_config()["enable_metadata_routing"]:
            if metadata:
                raise TypeError(
                    f"fit takes {min(metadata)!r} only with metadata routing; turn that on with "
                    "sklearn.set_config(enable_metadata_routing=True)"
                )
            return {"groups": groups}, None
        given = {"sample_weight": sample_weight, "groups": groups, **metadata}
        routed = process_routing(
            self, "fit", **{name: value for name, value in given.items() if value is not None}
        )
        # A name or a plain function has no way to request the weights, and must not lose them.
        request = get_routing_for_object(self.scoring)
        has_requests = isinstance(request, MetadataRouter) or request.score.requests
        return routed["splitter"]["split"], routed["scorer"]["score"] if has_requests else None

    def _folds(self, data: Data, metadata: Mapping[str, Any]) -> list[Fold]:
        """Leaves out a fold if either of its parts has no weight."""
        rows = np.arange(len(data.values))
        weights = np.ones(len(rows)) if data.weights is None else data.weights
        splitter = check_cv(self.cv, data.y, classifier=is_classifier(self))
        folds = [
            (rows[train], rows[test])
            for train, test in splitter.split(data.values, data.y, **metadata)
            if weights[train].any() and weights[test].any()
        ]
        if not folds:
            raise ValueError("cv gives no fold with weight in both its training and its test rows")
        return folds

    def _scorer(
        self, X: Any, data: Data, sample_weight: Any, routed: Mapping[str, Any] | None
    ) -> Scorer:
        if self.scoring is None:
            has_costs = getattr(data, "costs", None) is not None
            return lambda _, __, loss: data.loss.score_of(loss, has_costs)

        def model_of(outcome: Outcome[Any]) -> Any:
            # Without its penalty, an estimator of any depth would be refused.
            return self._single_with(max_depth=MAX_DEPTH)._set_found(data, {}, outcome)

        return HeldOutScorer(self.scoring, model_of, X, data, sample_weight, routed)

    def _single_with(self, **chosen: Any) -> Any:
        """An unfitted estimator of the kind that is tuned, with the parameters that both take."""
        own = self.get_params(deep=False)
        shared = {name: own[name] for name in own.keys() & parameters.options_of(self._single)}
        return self._single(**shared | chosen)

    def _record_to_show(self) -> FitRecord:
        record: FitRecord = self._record
        return replace(record, parameters={**record.parameters, **self.best_params_})

    def _set_fitted(self, predictor: Any, record: FitRecord) -> Self:
        super()._set_fitted(predictor, record)
        trials = record.trials
        self.cv_results_ = results_table(trials)
        self.best_params_ = _choice(trials, self._record.parameters)
        self.best_score_ = float(np.mean(best_trial(trials).scores)) if trials else math.nan
        single = self._single_with(**self.best_params_)
        self.best_estimator_ = single._set_fitted(
            predictor, replace(record, trials=(), validation=None)
        )
        return self


def _choice(trials: Sequence[Trial], own: Mapping[str, Any]) -> dict[str, Any]:
    if trials:
        return best_trial(trials).parameters
    penalty = min(own["complexity_costs"] or [0.0])
    return {"max_depth": own["max_depth"], "complexity_cost": penalty}


def _warn_if_short_of_time(trials: list[Trial], n_candidates: int) -> None:
    n_stopped = sum(sum(trial.timed_out) for trial in trials)
    if n_stopped or len(trials) < n_candidates:
        warn(
            f"Within the time limit, cross-validation tried {len(trials)} of {n_candidates} pairs "
            f"of depth and penalty, and {n_stopped} of its fits ended without a proof. Raise the "
            "limit for a choice that does not depend on the clock.",
            ConvergenceWarning,
        )
