"""A regression's training rows, with the rules for its predictions."""

from dataclasses import dataclass

from certree.constraints.bound_rules import BoundRules
from certree.table.training_set import RegressionSet, TrainingSet


@dataclass(frozen=True)
class RuledSet(RegressionSet):
    rules: BoundRules
    other_labels: list[str] | None = None  # of a frame of targets, if they are not text

    @property
    def allowed_range(self) -> tuple[float, float]:
        return self.rules.allowed_range


# What an estimator hands to a search.
Data = TrainingSet | RuledSet
