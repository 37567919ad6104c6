"""What every loss declares.

A *loss* is what a user picks. An *objective* is what the core can search, and several losses may
share one: such a loss only says how its targets become that objective's arrays.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Objective = Literal["misclassification", "squared_error"]


class Points(NamedTuple):
    """Targets for the objective "squared_error". A row's loss is its squared distance from the
    weighted mean of its leaf, over `divisor`."""

    coordinates: Floats  # by row and coordinate
    divisor: float


class Loss(ABC):
    name: ClassVar[str]
    task: ClassVar[Literal["classification", "regression"]]
    objective: ClassVar[Objective | None] = None  # None if only greedy trees take it

    @abstractmethod
    def wording(self, has_costs: bool) -> str:
        """Its mean over the rows, as a report names it."""

    def score_of(self, mean_loss: float, has_costs: bool) -> float:
        """Tuning's default score, of which more is better."""
        return -mean_loss


class ClassOutput(Protocol):
    """What a classifier says of some rows."""

    @property
    def classes(self) -> NDArray[np.intp]:
        """Each row's predicted class, as a place among the classes."""

    @property
    def shares(self) -> Floats:
        """By row and class."""


class ClassLoss(Loss):
    task = "classification"

    @abstractmethod
    def row_losses(
        self, labels: NDArray[np.intp], output: ClassOutput, costs: Floats | None
    ) -> Floats:
        """`costs` is by true and predicted class, or None for 1 for any mistake."""

    def encode(self, labels: NDArray[np.intp], n_classes: int) -> Points | None:
        """None if its objective takes the labels as they are."""
        return None


class ValueLoss(Loss):
    task = "regression"
    refuses_negative: ClassVar[bool] = False  # targets

    @abstractmethod
    def row_losses(self, actual: Floats, predicted: Floats) -> Floats:
        """By row and target. Reports give their weighted mean over both."""

    def encode(self, targets: Floats) -> Points | None:
        """None if it has no objective."""
        return None
