"""What every fitted regressor offers, and what every single regression tree does."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from certree.estimators import options as parameters
from certree.estimators.regression_inputs import RuledSet, numeric_targets, outputs_of
from certree.estimators.table_model import SingleTree, TableModel
from certree.estimators.target_columns import labels_of_frame
from certree.estimators.weights import sample_weights
from certree.model.columns import Columns, counts_columns
from certree.model.fit_record import FitRecord
from certree.model.outputs import Outputs
from certree.model.predictor import Values
from certree.model.tree import ValueTree
from certree.model_file import SavedRegressor
from certree.problems.coordinator import Outcome
from certree.table.float32 import noting_fine_thresholds


class Regressor(MultiOutputMixin, RegressorMixin, TableModel):
    @property
    def n_outputs_(self) -> int:
        """The number of targets."""
        return self._fitted_outputs().count

    @property
    def target_names_(self) -> list[str] | None:
        """The targets' names, if they have any."""
        names = self._fitted_outputs().names
        return names and list(names)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared, averaged over the targets. Frames of targets are matched by label."""
        predicted, (targets, names) = self.predict(X), numeric_targets(y)
        own, names = self.target_names_ or self._outputs.other_labels, names or labels_of_frame(y)
        if own and names and len(own) > 1:
            if set(names) == set(own):
                targets = targets[:, [names.index(name) for name in own]]
            elif not (counts_columns(own) or counts_columns(names)):
                raise ValueError(f"y has the targets {names}, but {own} during fit")
        weights = sample_weights(sample_weight, len(targets))
        return float(r2_score(targets, predicted, sample_weight=weights))

    def _fitted_outputs(self) -> Outputs:
        check_is_fitted(self)
        return self._outputs

    def _predictor(self) -> Values:
        names = self.target_names_
        criterion = self._settings.get("criterion", "squared_error")
        return Values(self._trees, self._columns, names, criterion)

    def _record(self) -> FitRecord:
        return replace(super()._record(), outputs=self._outputs)

    def _shaped(self, predictions: NDArray[np.float64]) -> NDArray[np.float64]:
        return predictions[:, 0] if self.n_outputs_ == 1 else predictions

    def _set_fitted(self, columns: Columns, outputs: Outputs, trees: Sequence[ValueTree]) -> Self:
        self._set_columns(columns)
        self._outputs, self._trees = outputs, list(trees)
        return self

    def _to_saved(self) -> SavedRegressor:
        return SavedRegressor(
            outputs=self._fitted_outputs(),
            estimator=self._saved_as,
            parameters=parameters.to_saved(self._settings),
            columns=self._columns,
            trees=self._trees,
        )

    def _restore(self, saved: SavedRegressor) -> Self:
        return self._set_fitted(saved.columns, saved.outputs, saved.trees)


class TreeRegressor(Regressor, SingleTree):
    def predict(self, X: Any) -> NDArray[np.float64]:
        """A row of targets for each row of `X`; one number each, if there is one target."""
        leaves = self.apply(X)
        return self._shaped(self._fitted_tree().node_value.take(leaves, axis=0))

    @property
    def training_loss_(self) -> float:
        """The criterion's weighted mean over the training rows and the targets."""
        return self._fitted_tree().loss

    def _fitted_tree(self) -> ValueTree:
        check_is_fitted(self)
        return self._trees[0]

    def _restore(self, saved: SavedRegressor) -> Self:
        if len(saved.trees) != 1:
            raise ValueError("it must hold one tree")
        return super()._restore(saved)


class SearchedRegressor(TreeRegressor):
    """A tree with the result of the search that found it."""

    def _set_found(self, data: RuledSet, outcome: Outcome[ValueTree]) -> Self:
        self.result_ = outcome.result
        outputs = outputs_of(data.rules, data.targets[data.weights > 0], data.other_labels)
        columns = noting_fine_thresholds(data.columns, [outcome.tree], data.values)
        return self._set_fitted(columns, outputs, [outcome.tree])

    def _to_saved(self) -> SavedRegressor:
        return replace(super()._to_saved(), result=self.result_)

    def _restore(self, saved: SavedRegressor) -> Self:
        if saved.result is None:
            raise ValueError("it must hold a result")
        self.result_ = saved.result
        return super()._restore(saved)
