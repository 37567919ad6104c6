"""What every loss declares.

A *loss* is what a user picks. An *objective* is what the core can search, and several losses may
share one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Task = Literal["classification", "regression", "policy", "survival"]
Objective = Literal["misclassification", "from_sums", "squared_error", "poisson", "regret"]


class Loss(ABC):
    name: ClassVar[str]
    words: ClassVar[str]  # for its mean over the rows, in a report
    task: ClassVar[Task]
    objective: ClassVar[Objective | None] = None  # None if only greedy trees take it

    def wording(self, has_costs: bool = False) -> str:
        return self.words

    def score_of(self, mean_loss: float, has_costs: bool) -> float:
        """Tuning's default score, of which more is better."""
        return -mean_loss


class ClassOutput(NamedTuple):
    """What a classifier says of some rows."""

    classes: NDArray[np.intp]  # each row's predicted class, as a place among the classes
    shares: Callable[[], Floats]  # by row and class; a large table, so it is made only on demand


class ClassLoss(Loss):
    task = "classification"

    @abstractmethod
    def row_losses(
        self, labels: NDArray[np.intp], output: ClassOutput, costs: Floats | None
    ) -> Floats:
        """`costs` is by true and predicted class, or None for 1 for any mistake."""


class ShareLoss(ClassLoss):
    """A loss of the predicted shares, which is least at a leaf's own shares. A leaf's loss is then
    a formula of its classes' weights."""

    objective = "from_sums"
    formula: ClassVar[str]  # the class of the core that has it

    def scale(self, n_classes: int) -> float:
        """The loss as a multiple of that formula."""
        return 1

    @abstractmethod
    def part_of_leaf(self, own: Floats, others: Floats) -> Floats:
        """The formula is the sum over the classes of their own weight times this."""


class ProgramTerms(Protocol):
    """Expressions in the prediction p of a mixed-integer program, one target at a time."""

    centre: Floats
    unit: float  # of length

    def total(self, terms: Iterable[Any]) -> Any: ...

    def move(self, target: int) -> Any:
        """(p - centre) / unit."""

    def square(self, target: int) -> Any:
        """At least the square of `move`."""

    def gap(self, target: int, offset: float) -> Any:
        """At least |move - offset|."""

    def log(self, target: int) -> Any:
        """At most log(p / centre)."""


class ValueLoss(Loss):
    """A convex loss of a prediction p for a target y. Greedy trees and projections work with its
    *impurity*, which is the loss over a constant, as in scikit-learn."""

    task: ClassVar[Task] = "regression"
    refuses_negative: ClassVar[bool] = False  # targets
    loss_per_impurity: ClassVar[float] = 1
    # Multiplying y and p by s multiplies the loss by s ** degree.
    degree: ClassVar[int]
    # The member of `_core.Criterion` that scores the sides of a cut.
    cut_statistic: ClassVar[str]

    # Its shape, which decides how a leaf's best prediction within the rules is found.
    # A Bregman divergence is least at the weighted mean, and a leaf's best allowed prediction
    # depends on that mean alone. The only other shape that has a solver is |y - p|.
    is_bregman: ClassVar[bool] = False
    # The best allowed prediction is the Euclidean projection of the mean.
    is_squared_distance: ClassVar[bool] = False
    # It has the form p - y log(p), so p must be positive wherever y is, and never negative.
    is_logarithmic: ClassVar[bool] = False
    # About how long one convex solve takes, as a multiple of one Euclidean projection.
    solve_time: ClassVar[int] = 1

    @property
    def criterion(self) -> str:
        """scikit-learn's name for it."""
        return self.name

    @abstractmethod
    def row_losses(self, actual: Floats, predicted: Floats) -> Floats:
        """By row and target. Reports give their weighted mean over both."""

    def impurities(self, actual: Floats, predicted: Floats) -> Floats:
        """`row_losses` over `loss_per_impurity`."""
        return self.row_losses(actual, predicted)

    def gradient(self, actual: Floats, predicted: Floats) -> Floats:
        """Of the impurity with respect to y. Only a Bregman divergence's is used."""
        return np.zeros_like(actual)

    def cut_rounding(self, weights: Floats, centres: Floats) -> Floats | float:
        """By node: the rounding in a cut's score that does not shrink with the node's impurity."""
        return 0.0

    def reach(self, impurity: float, targets: Floats) -> Floats | float:
        """How far outside the targets' range p can lie, if its mean impurity is at most that."""
        return float(impurity ** (1 / self.degree))

    @abstractmethod
    def in_program(self, terms: ProgramTerms, values: Floats, weights: Floats) -> Any:
        """The weighted sum of the impurities of `values`, over `terms.unit ** degree`, as a linear
        expression in the terms. `values` and `weights` are by row and target."""
