"""What every fitted regressor offers, and what every single regression tree does."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score

from certree.constraints.feasible_set import TOLERANCE
from certree.constraints.predictions import predictions
from certree.constraints.rules import naming_rules, rules_of
from certree.estimators.by_row import (
    about_predictions,
    by_row_of,
    exposure_of,
    with_losses,
    with_offsets,
)
from certree.estimators.missing_branches import mostly_missing
from certree.estimators.regression_inputs import outputs_of, regression_set, targets_as_fitted
from certree.estimators.single_tree import SingleTree
from certree.estimators.table_model import TableModel
from certree.estimators.weights import sample_weights
from certree.model.fit_record import FitRecord
from certree.model.predictor import Values
from certree.model.result import SearchResult
from certree.model.tree import ValueTree
from certree.problems.coordinator import Outcome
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

    def predict(self, X: Any) -> NDArray[np.float64]:
        """A row of targets for each row of `X`; one number each, if there is one target.

        Raises `ValueError` if a row allows no prediction, or lacks a column that a rule names.
        """
        points = predictions(self._fitted(), self._values_of(X))
        return points[:, 0] if points.shape[1] == 1 else points

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared, averaged over the targets. Frames of targets are matched by label."""
        predicted, targets = self.predict(X), targets_as_fitted(y, self._predictor.outputs)
        weights = sample_weights(sample_weight, len(targets))
        return float(r2_score(targets, predicted, sample_weight=weights))

    @property
    def _implied_loss(self) -> str:
        return str(getattr(self, "loss", None) or self.criterion)

    def _values_of(self, X: Any) -> NDArray[np.floating[Any]]:
        with naming_rules(self._fitted().outputs.rules):
            return super()._values_of(X)

    def _check_loaded(self, predictor: Values, record: FitRecord) -> None:
        outputs = predictor.outputs
        if exposure_of(predictor.columns, self.exposure) != predictor.exposure:
            raise ValueError("its exposure is not the one in its parameters")
        rules = rules_of(replace(predictor, loss=self._implied_loss))
        if outputs.by_row != by_row_of(rules, predictor.is_weighted):
            raise ValueError("its rules disagree with the columns that it lists for them")
        if record.result and (record.result.leaf_objective is None) == bool(
            predictor.uncounted_rules
        ):
            raise ValueError("it must hold a leaf objective if, and only if, rules are uncounted")
        kept = rules.kept_by_leaves()
        for tree in predictor.trees if rules.texts and not rules.n_helpers else ():
            scale = max(outputs.scale, abs(tree.node_value).max())
            if not kept.plainly_contains(tree.node_value, TOLERANCE * scale).all():
                raise ValueError("a prediction breaks the rules")
        super()._check_loaded(predictor, record)

    def _predictor_of(self, data: RuledSet, trees: Sequence[ValueTree]) -> Values:
        if data.rules.row_columns:
            rows = data.without_weightless_rows()
            trees = [with_offsets(tree, rows) for tree in trees]
        columns, trees = with_whole_thresholds(data.columns, trees, data.values, data.weights)
        columns = noting_fine_thresholds(columns, trees, data.values)
        return Values(trees=trees, columns=columns, outputs=outputs_of(data))


class TreeRegressor(Regressor, SingleTree[Values]):
    @property
    def training_loss_(self) -> float:
        """The loss's weighted mean over the training rows and the targets."""
        return self._fitted().training_loss

    def _result_of(self, data: RuledSet, outcome: Outcome[Any], predictor: Values) -> SearchResult:
        if not predictor.uncounted_rules:
            return outcome.result
        penalty = max(outcome.result.objective - data.training_loss(outcome.tree), 0)
        bound = data.without_weightless_rows().least_loss()
        return about_predictions(outcome.result, predictor.training_loss + penalty, bound)

    def _predictor_of(self, data: RuledSet, trees: Sequence[ValueTree]) -> Values:
        found = super()._predictor_of(data, trees)
        missing = mostly_missing(found.columns, found.tree, data.values, data.weights)
        outputs = found.outputs
        if outputs.by_row:
            by_row = with_losses(outputs.by_row, found.tree, data.without_weightless_rows())
            outputs = replace(outputs, by_row=by_row)
        return replace(found, mostly_missing=missing, outputs=outputs)
