"""What every fitted model offers, and what every single tree does."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from certree.estimators import options as parameters
from certree.estimators.exports import ModelExports, TreeExports
from certree.estimators.inputs import new_features
from certree.export.result_wording import splits_covered
from certree.model.columns import Columns, Level
from certree.model.fit_record import FitRecord
from certree.model.predictor import used_columns
from certree.model.tree import ClassTree, ValueTree
from certree.model_file import write_model


class TableModel(ModelExports):
    @property
    def feature_types_(self) -> list[str]:
        """Each feature's "number", "boolean", "date", "ordered" or "category"."""
        check_is_fitted(self)
        return [self._columns.type_of(index).kind for index in range(self._columns.count)]

    @property
    def categories_(self) -> list[list[Level]]:
        """Each feature's levels, or after loading those that the file holds; none unless it is
        "ordered" or a "category"."""
        check_is_fitted(self)
        return [list(self._columns.type_of(index).levels) for index in range(self._columns.count)]

    @property
    def used_features_(self) -> list[int]:
        """The positions of the features that some split uses."""
        return used_columns(self._predictor().trees)

    @property
    def columns_(self) -> Columns:
        """All that the model knows of its columns, for the command. Its form may change."""
        check_is_fitted(self)
        return self._columns

    @property
    def splits_covered_(self) -> str:
        """In words, the splits that the search chose from, and so those that a proof is about."""
        check_is_fitted(self)
        return splits_covered(self._columns) or "all"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model atomically, as JSON unless it is large. `certree.load` reads it back.

        The file lists no level of a column that the model does not use, and a level that fewer
        than five rows share only if a split names it or it is a part of an order.
        """
        write_model(path, self._to_saved().without_private_levels())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _values_of(self, X: Any) -> NDArray[np.floating[Any]]:
        check_is_fitted(self)
        return new_features(type(self), self._columns, X)

    def _record(self) -> FitRecord:
        return FitRecord(
            estimator=self._saved_as,
            settings=self._settings,
            importances=self.feature_importances_,
            result=getattr(self, "result_", None),
        )

    def _set_columns(self, columns: Columns) -> None:
        # What is said of a fit must not follow a later `set_params`.
        self._settings = parameters.checked(self)
        self._columns = columns
        self.n_features_in_ = columns.count
        if columns.names is not None:
            self.feature_names_in_ = np.array(columns.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_


class SingleTree(TreeExports, TableModel):
    def apply(self, X: Any) -> NDArray[np.int64]:
        """The number of each row's leaf, which is its line in `to_text()`, counted from 0."""
        return self._fitted_tree().apply(self._values_of(X))

    def get_depth(self) -> int:
        """The most splits between the root and a leaf."""
        return self._fitted_tree().depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self._fitted_tree().n_leaves

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each feature's share of the tree's decrease in Gini impurity, or a regression's loss."""
        return self._fitted_tree().feature_importances(self.n_features_in_)

    def _fitted_tree(self) -> ClassTree | ValueTree:
        raise NotImplementedError
