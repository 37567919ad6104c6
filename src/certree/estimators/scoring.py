"""Scores a fold's tree on its held-out rows with a scikit-learn scorer."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import _check_method_params

from certree.errors import warn
from certree.estimators.tuning import UndefinedScoreError
from certree.problems.coordinator import Outcome
from certree.problems.ruled_set import Data
from certree.table.training_set import TrainingSet


class HeldOutScorer:
    """`routed` is the metadata that the scorer asked for, or None if routing does not apply to it.

    It then gets the weights, if it takes any, and never sees a row of weight zero.
    """

    def __init__(
        self,
        scoring: Any,
        model_of: Callable[[Outcome[Any]], Any],
        X: Any,
        data: Data,
        sample_weight: Any,
        routed: Mapping[str, Any] | None,
    ) -> None:
        self._scorer, self._model_of = get_scorer(scoring), model_of
        (self._table,) = indexable(X)
        self._data = data
        has_two = isinstance(data, TrainingSet) and len(data.classes) == 2
        self._takes_one_as_positive = has_two and isinstance(scoring, str)
        self._takes_weights = _takes_weights(self._scorer)
        self._metadata = dict(routed or {})
        self._is_scored = np.ones(len(data.values), dtype=np.bool_)
        if routed is None and sample_weight is not None:
            weights = np.full(len(data.values), sample_weight, float)
            self._is_scored = weights > 0
            if self._takes_weights:
                self._metadata["sample_weight"] = weights
            elif np.ptp(weights[self._is_scored]):
                warn(
                    f"scoring={scoring!r} takes no sample_weight, so the trees are fitted with "
                    "weights and scored without them."
                )

    def __call__(self, outcome: Outcome[Any], rows: NDArray[np.intp], _loss: float) -> float:
        model, rows = self._model_of(outcome), rows[self._is_scored[rows]]
        absent = self._a_row_of_each_class_not_in(rows)
        if not len(absent):
            return self._score(model, rows)
        try:
            score = self._score_without_some_classes(model, rows, absent)
        except ValueError as error:
            raise UndefinedScoreError(str(error)) from error
        if math.isnan(score):
            raise UndefinedScoreError("their held-out rows lack a class")
        return score

    def _score_without_some_classes(
        self, model: Any, rows: NDArray[np.intp], absent: NDArray[np.intp]
    ) -> float:
        try:
            return self._score(model, rows)
        except ValueError:
            if not self._takes_weights:
                raise
        # Scores of probabilities, such as the log loss, learn the classes from the true labels.
        # Rows of weight zero name the absent ones without changing the score.
        return self._score(model, np.concatenate([rows, absent]), n_weightless=len(absent))

    def _score(self, model: Any, rows: NDArray[np.intp], n_weightless: int = 0) -> float:
        metadata = _check_method_params(self._data.values, self._metadata, rows)
        if n_weightless:
            weights = np.full(len(rows), metadata.get("sample_weight", 1), float)
            weights[-n_weightless:] = 0
            metadata["sample_weight"] = weights
        table, y = _safe_indexing(self._table, rows), self._data.as_given(rows)
        if self._takes_one_as_positive:
            model, y = _PositiveAsOne(model), (y == model.pos_label_).astype(np.intp)
        return float(self._scorer(model, table, y, **metadata))

    def _a_row_of_each_class_not_in(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        if not isinstance(self._data, TrainingSet):
            return rows[:0]
        labels, first_rows = np.unique(self._data.labels, return_index=True)
        return first_rows[~np.isin(labels, self._data.labels[rows])]


class _PositiveAsOne(ClassifierMixin, BaseEstimator):
    """A fitted model with its positive class as 1 and the other as 0, as named scorers expect."""

    classes_ = np.arange(2)

    def __init__(self, model: Any) -> None:
        self.model = model

    def predict(self, X: Any) -> NDArray[np.intp]:
        return np.asarray(self.model.predict(X) == self.model.pos_label_, dtype=np.intp)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        order = np.argsort(self.model.classes_ == self.model.pos_label_)
        return np.asarray(self.model.predict_proba(X)[:, order])


def _takes_weights(scorer: Any) -> bool:
    # What `make_scorer` returns takes any argument, and hands it to the metric inside.
    parameters = inspect.signature(getattr(scorer, "_score_func", scorer)).parameters
    takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    return takes_any or "sample_weight" in parameters
