"""What a fitted classification tree offers, however it was found."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score

from certree.estimators.single_tree import SingleTree, finishing_touches
from certree.estimators.targets import class_labels, costs_among, training_set
from certree.estimators.weights import sample_weights
from certree.export.wording import listed
from certree.model.fit_record import FitRecord
from certree.model.monotone_tree import with_pooled_shares
from certree.model.predictor import Classes
from certree.model.tree import ClassTree
from certree.solve.options import Settings
from certree.table.training_set import TrainingSet


class TreeClassifier(ClassifierMixin, SingleTree[Classes]):
    def predict(self, X: Any) -> NDArray[Any]:
        """The class that costs least in each row's leaf, and the first of `classes_` in a tie."""
        leaves = self.apply(X)
        return self._predictor.node_outputs[:, 0].take(leaves)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the weight in each row's leaf, after `smoothing`, in the order
        of `classes_`. Under `monotonic_cst`, leaves that would break it share a pooled value."""
        leaves = self.apply(X)
        return self._predictor.tree.probabilities(leaves, self._predictor.smoothing)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that are classified correctly, without class weights or costs."""
        predicted, labels = self.predict(X), class_labels(y)
        weights = sample_weights(sample_weight, len(labels))
        return float(accuracy_score(labels, predicted, sample_weight=weights))

    @property
    def is_weighted_(self) -> bool:
        """Whether a training row had a weight other than 0 or 1, its class's weight included."""
        return self._fitted().tree.is_weighted

    @property
    def target_names_(self) -> list[str] | None:
        """The target's name in a list of one, if it has a name."""
        name = self._fitted().name
        return None if name is None else [name]

    @property
    def pos_label_(self) -> Any:
        """The class that rates and named scorers refer to. None unless there are two classes."""
        positive = self._fitted().positive
        return None if positive is None else self.classes_.tolist()[positive]

    def _data_of(self, X: Any, y: Any, sample_weight: Any, settings: Settings) -> TrainingSet:
        data = training_set(self, X, y, sample_weight, settings)
        return replace(data, positive=_positive_place(settings.pos_label, data.classes))

    def _predictor_of(self, data: TrainingSet, trees: Sequence[ClassTree]) -> Classes:
        return Classes(**finishing_touches(data, trees), labels=data.classes, name=data.target_name)

    def _set_fitted(self, predictor: Classes, record: FitRecord) -> Self:
        super()._set_fitted(predictor, record)
        own = self._record.parameters
        positive = _positive_place(own["pos_label"], predictor.labels)
        trees = [with_pooled_shares(predictor.tree, self._predictor.columns, positive)]
        self._predictor = replace(
            self._predictor, trees=trees, smoothing=own["smoothing"], positive=positive
        )
        self.classes_ = predictor.labels
        if self.cost_matrix is not None:
            costs = np.asarray(costs_among(self.cost_matrix, predictor.labels)).tolist()
            self._record = replace(self._record, parameters={**own, "cost_matrix": costs})
        return self

    def _check_loaded(self, predictor: Classes, record: FitRecord) -> None:
        if self.cost_matrix is not None and len(self.cost_matrix) != len(predictor.labels):
            raise ValueError(
                f"cost_matrix is {len(self.cost_matrix):,} by {len(self.cost_matrix):,}, but there "
                f"are {len(predictor.labels):,} classes"
            )
        super()._check_loaded(predictor, record)


def _positive_place(pos_label: Any, classes: NDArray[Any]) -> int | None:
    if pos_label is None:
        return 1 if len(classes) == 2 else None
    labels = classes.tolist()
    if len(labels) > 2:
        raise ValueError(f"pos_label needs two classes, but there are {len(labels):,}")
    if pos_label not in labels:
        known = listed(map(repr, labels))
        raise ValueError(f"pos_label is {pos_label!r}, but the classes are {known}")
    return labels.index(pos_label) if len(labels) == 2 else None
