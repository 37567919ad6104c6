"""What a fitted classification tree offers, however it was found."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score

from certree.estimators.single_tree import SingleTree
from certree.estimators.targets import class_labels, costs_among, training_set
from certree.estimators.weights import sample_weights
from certree.model.fit_record import FitRecord
from certree.model.predictor import Classes
from certree.model.tree import ClassTree
from certree.table.float32 import noting_fine_thresholds
from certree.table.training_set import TrainingSet


class TreeClassifier(ClassifierMixin, SingleTree[Classes]):
    _data_of = training_set
    _implied_loss = "misclassification"  # where `loss` is no parameter

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the weight in each row's leaf, in the order of `classes_`."""
        leaves = self.apply(X)
        return self._predictor.tree.counts.shares_in(leaves)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that are classified correctly, without class weights or costs."""
        predicted, labels = self.predict(X), class_labels(y)
        weights = sample_weights(sample_weight, len(labels))
        return float(accuracy_score(labels, predicted, sample_weight=weights))

    @property
    def is_weighted_(self) -> bool:
        """Whether a training row had a weight other than 0 or 1, its class's weight included."""
        return self._fitted().tree.is_weighted

    def _predictor_of(self, data: TrainingSet, trees: Sequence[ClassTree]) -> Classes:
        columns = noting_fine_thresholds(data.columns, trees, data.values)
        return Classes(trees=trees, columns=columns, labels=data.classes, name=data.target_name)

    def _set_fitted(self, predictor: Classes, record: FitRecord) -> Self:
        super()._set_fitted(predictor, record)
        self.classes_ = predictor.labels
        if self.cost_matrix is not None:
            costs = np.asarray(costs_among(self.cost_matrix, predictor.labels)).tolist()
            own = {**self._record.parameters, "cost_matrix": costs}
            self._record = replace(self._record, parameters=own)
        return self

    def _check_loaded(self, predictor: Classes, record: FitRecord) -> None:
        if self.cost_matrix is not None and len(self.cost_matrix) != len(predictor.labels):
            raise ValueError(
                f"cost_matrix is {len(self.cost_matrix):,} by {len(self.cost_matrix):,}, but there "
                f"are {len(predictor.labels):,} classes"
            )
        super()._check_loaded(predictor, record)
