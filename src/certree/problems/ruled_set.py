"""A regression's training rows, with the rules for its predictions."""

from dataclasses import dataclass

import numpy as np

from certree.constraints.bound_rules import BoundRules
from certree.constraints.conditions import Floats
from certree.constraints.row_step import RowStep
from certree.model.tree import ValueTree
from certree.table.training_set import RegressionSet, TrainingSet, mean_of


@dataclass(frozen=True)
class RuledSet(RegressionSet):
    rules: BoundRules
    other_labels: list[str] | None = None  # of a frame of targets, if they are not text

    @property
    def allowed_range(self) -> tuple[float, float]:
        return self.rules.allowed_range

    def loss_of_tree(self, tree: ValueTree) -> float:
        """Of its whole predictions for these rows, none of which has a weight of zero."""
        return self.loss_of_outputs(tree.node_value[tree.apply(self.values)])

    def loss_of_outputs(self, outputs: Floats) -> float:
        """The same, given the output of each row's leaf. They are overwritten."""
        if self.rules.row_columns:
            outputs = RowStep(self.rules).predict(outputs, self.values)
        return mean_of(self.loss.row_losses(self.original.targets, outputs), self.original.weights)

    def least_loss(self) -> float:
        """A lower bound on the mean squared error of any predictions that obey the rules."""
        targets, weights = self.original.targets, self.original.weights
        squares = RowStep(self.rules).least_squares(targets, self.values)
        return mean_of(squares[:, np.newaxis] / targets.shape[1], weights)


# What an estimator hands to a search.
Data = TrainingSet | RuledSet
