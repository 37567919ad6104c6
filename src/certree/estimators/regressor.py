"""What every fitted regressor offers, and what every single regression tree does."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score

from certree.estimators.missing_branches import mostly_missing
from certree.estimators.regression_inputs import outputs_of, regression_set, targets_as_fitted
from certree.estimators.single_tree import SingleTree
from certree.estimators.table_model import TableModel
from certree.estimators.weights import sample_weights
from certree.model.predictor import Values
from certree.model.tree import ValueTree
from certree.problems.ruled_set import RuledSet
from certree.table.float32 import noting_fine_thresholds
from certree.table.whole_numbers import with_whole_thresholds


class Regressor(MultiOutputMixin, RegressorMixin, TableModel[Values]):
    _data_of = regression_set

    @property
    def n_outputs_(self) -> int:
        """The number of targets."""
        return self._fitted().outputs.count

    @property
    def target_names_(self) -> list[str] | None:
        """The targets' names, if they have any."""
        names = self._fitted().outputs.names
        return names and list(names)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared, averaged over the targets. Frames of targets are matched by label."""
        predicted, targets = self.predict(X), targets_as_fitted(y, self._predictor.outputs)
        weights = sample_weights(sample_weight, len(targets))
        return float(r2_score(targets, predicted, sample_weight=weights))

    @property
    def _implied_loss(self) -> str:
        return getattr(self, "criterion", "squared_error")

    def _predictor_of(self, data: RuledSet, trees: Sequence[ValueTree]) -> Values:
        columns, trees = with_whole_thresholds(data.columns, trees, data.values, data.weights)
        columns = noting_fine_thresholds(columns, trees, data.values)
        return Values(trees=trees, columns=columns, outputs=outputs_of(data))


class TreeRegressor(Regressor, SingleTree[Values]):
    @property
    def training_loss_(self) -> float:
        """The loss's weighted mean over the training rows and the targets."""
        return self._fitted().tree.loss

    def _predictor_of(self, data: RuledSet, trees: Sequence[ValueTree]) -> Values:
        found = super()._predictor_of(data, trees)
        missing = mostly_missing(found.columns, found.tree, data.values, data.weights)
        return replace(found, mostly_missing=missing)
