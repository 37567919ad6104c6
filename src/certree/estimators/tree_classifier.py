"""What a fitted classification tree offers, however it was found."""

import os
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from certree.estimators import parameters
from certree.estimators.inputs import new_features
from certree.export.sql import to_sql
from certree.export.text import to_text
from certree.model_file import Columns, SavedModel, write_model
from certree.result import SearchResult
from certree.tree import Tree


class TreeClassifier(ClassifierMixin, BaseEstimator):
    def predict(self, X: Any) -> NDArray[Any]:
        """The commonest training class in each row's leaf; the first of `classes_` in a tie."""
        leaves = self.apply(X)
        return self.classes_[self._tree.node_class[leaves]]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The share of each class, in the order of `classes_`, in each row's leaf."""
        leaves = self.apply(X)
        return self._tree.class_shares[leaves]

    def apply(self, X: Any) -> NDArray[np.intp]:
        """The number of each row's leaf, which is its line in `to_text()`, counted from 0."""
        return self._fitted_tree().apply(new_features(self, X, self._columns))

    def get_depth(self) -> int:
        """The most splits between the root and a leaf."""
        return self._fitted_tree().depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self._fitted_tree().n_leaves

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each feature's share of the tree's decrease in Gini impurity."""
        return self._fitted_tree().feature_importances(self.n_features_in_)

    def to_text(self) -> str:
        """The tree as indented rules, with exact thresholds and training row counts."""
        return to_text(self._fitted_tree(), self._column_names(), self.classes_.tolist())

    def to_sql(self) -> str:
        """A SQL `CASE` expression that gives the same answers as `predict`."""
        return to_sql(self._fitted_tree(), self._column_names(), self.classes_.tolist())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model as JSON, atomically. `certree.load` reads it back."""
        model = SavedModel(
            tree=self._fitted_tree(),
            estimator=self._saved_as,
            parameters=parameters.checked(self.get_params()),
            columns=self._columns,
            classes=self.classes_,
            result=self.result_,
        )
        write_model(path, model)

    def _fitted_tree(self) -> Tree:
        check_is_fitted(self)
        return self._tree

    def _column_names(self) -> list[str]:
        return self._columns.names or [f"x{index}" for index in range(self._columns.count)]

    def _set_fitted(
        self, columns: Columns, classes: NDArray[Any], tree: Tree, result: SearchResult
    ) -> Self:
        self._columns = columns
        self._tree = tree
        self.classes_ = classes
        self.result_ = result
        self.n_features_in_ = columns.count
        if columns.names is not None:
            self.feature_names_in_ = np.array(columns.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self
