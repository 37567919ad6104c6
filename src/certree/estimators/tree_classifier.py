"""What a fitted classification tree offers, however it was found."""

import os
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from certree.columns import Columns, Level
from certree.estimators import parameters
from certree.estimators.inputs import new_features
from certree.export.sql import to_sql
from certree.export.text import to_text
from certree.model_file import SavedModel, write_model
from certree.result import SearchResult
from certree.tree import Tree


class TreeClassifier(ClassifierMixin, BaseEstimator):
    def predict(self, X: Any) -> NDArray[Any]:
        """The class that costs least in each row's leaf; the first of `classes_` in a tie."""
        leaves = self.apply(X)
        return self.classes_[self._tree.node_class[leaves]]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the weight in each row's leaf, in the order of `classes_`."""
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

    @property
    def feature_types_(self) -> list[str]:
        """Each feature's "number", "boolean", "date", "ordered" or "category"."""
        check_is_fitted(self)
        return [self._columns.type_of(index).kind for index in range(self._columns.count)]

    @property
    def categories_(self) -> list[list[Level]]:
        """Each feature's levels; none unless it is "ordered" or a "category"."""
        check_is_fitted(self)
        return [list(self._columns.type_of(index).levels) for index in range(self._columns.count)]

    @property
    def is_weighted_(self) -> bool:
        """Whether a training row had a weight other than 0 or 1, its class's weight included."""
        return self._fitted_tree().is_weighted

    def to_text(self) -> str:
        """The tree as indented rules, with exact thresholds and training row counts."""
        return to_text(self._fitted_tree(), self._columns, self.classes_.tolist())

    def to_sql(self) -> str:
        """A SQL `CASE` expression that gives the same answers as `predict`."""
        return to_sql(self._fitted_tree(), self._columns, self.classes_.tolist())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model as JSON, atomically. `certree.load` reads it back."""
        write_model(path, self._to_saved())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _to_saved(self) -> SavedModel:
        return SavedModel(
            tree=self._fitted_tree(),
            estimator=self._saved_as,
            parameters=parameters.to_saved(self.get_params(deep=False)),
            columns=self._columns,
            classes=self.classes_,
            result=self.result_,
        )

    def _restore(self, saved: SavedModel) -> Self:
        return self._set_fitted(saved.columns, saved.classes, saved.tree, saved.result)

    def _fitted_tree(self) -> Tree:
        check_is_fitted(self)
        return self._tree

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
