"""What a fitted classification tree offers, however it was found."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from certree.estimators import options as parameters
from certree.estimators.table_model import SingleTree
from certree.estimators.targets import class_labels, costs_among
from certree.estimators.weights import sample_weights
from certree.model.predictor import Classes
from certree.model.result import SearchResult
from certree.model.tree import ClassTree
from certree.model_file import SavedClassifier
from certree.table.float32 import noting_fine_thresholds
from certree.table.training_set import TrainingSet


class TreeClassifier(ClassifierMixin, SingleTree):
    def predict(self, X: Any) -> NDArray[Any]:
        """The class that costs least in each row's leaf; the first of `classes_` in a tie."""
        leaves = self.apply(X)
        return self.classes_[self._tree.node_class].take(leaves)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the weight in each row's leaf, in the order of `classes_`."""
        leaves = self.apply(X)
        return self._tree.shares_in(leaves)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that are classified correctly, without class weights or costs."""
        predicted, labels = self.predict(X), class_labels(y)
        weights = sample_weights(sample_weight, len(labels))
        return float(accuracy_score(labels, predicted, sample_weight=weights))

    @property
    def is_weighted_(self) -> bool:
        """Whether a training row had a weight other than 0 or 1, its class's weight included."""
        return self._fitted_tree().is_weighted

    def _predictor(self) -> Classes:
        return Classes(self._fitted_tree(), self._columns, self.classes_, self._target_name)

    def _to_saved(self) -> SavedClassifier:
        return SavedClassifier(
            tree=self._fitted_tree(),
            estimator=self._saved_as,
            parameters=parameters.to_saved(self._settings),
            columns=self._columns,
            classes=self.classes_,
            target_name=self._target_name,
            result=self.result_,
        )

    def _restore(self, saved: SavedClassifier) -> Self:
        return self._set_fitted(saved, saved.tree, saved.result)

    def _fitted_tree(self) -> ClassTree:
        check_is_fitted(self)
        return self._tree

    def _set_fitted(
        self, source: TrainingSet | SavedClassifier, tree: ClassTree, result: SearchResult
    ) -> Self:
        columns = source.columns
        if isinstance(source, TrainingSet):
            columns = noting_fine_thresholds(columns, [tree], source.values)
        self._set_columns(columns)
        if self.cost_matrix is not None:
            costs = costs_among(self.cost_matrix, source.classes)
            self._settings["cost_matrix"] = np.asarray(costs).tolist()
        self._tree = tree
        self.classes_, self._target_name = source.classes, source.target_name
        self.result_ = result
        return self
