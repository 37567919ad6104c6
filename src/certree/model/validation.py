"""How a model did on some rows, as figures that each sum up many of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from certree.model.disclosure import LEAST_ROWS_TO_DISCLOSE, private_leaves
from certree.model.predictor import Policy, Predictor, Survival, Values

MAX_GROUPS = 1000
# Before the name of a figure about rewards.
GAIN_OVER, STANDARD_ERROR = "gain_over_", "standard_error_of_"

_OF_VALUES = "mse", "mae", "r2"
_OF_CLASSES = "roc_auc", "accuracy", "balanced_accuracy", "brier", "log_loss"
_OF_TWO_CLASSES = "recall", "specificity", "precision", "f1", "positive_rate"
_WITHHELD_GAP = (
    f"The model keeps no gap that rests on under {LEAST_ROWS_TO_DISCLOSE} rows of a group, so a "
    "required gap is blank."
)


def reward_names(predictor: Policy) -> list[str]:
    return ["mean_reward", *(f"{GAIN_OVER}{action}" for action in predictor.labels.tolist())]


def _metric_names(predictor: Predictor) -> tuple[str, ...]:
    """Those that a baseline and a group have too, which is all but `population_stability`."""
    if isinstance(predictor, Policy):
        return tuple(
            start + one for one in reward_names(predictor) for start in ("", STANDARD_ERROR)
        )
    if isinstance(predictor, Survival):
        return "concordance", "half_deviance"
    if isinstance(predictor, Values):
        return _OF_VALUES
    return _OF_CLASSES if predictor.positive is None else _OF_CLASSES + _OF_TWO_CLASSES


class Estimate(NamedTuple):
    """A figure and its 95% interval. NaN is a blank."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


class Band(NamedTuple):
    """Rows with like predictions, which make one point of a calibration chart."""

    share: float  # of the weight of all rows
    predicted: float
    observed: float
    low: float
    high: float


class Bar(NamedTuple):
    """A bar of a histogram of residuals. The first and the last also hold all beyond them."""

    start: float
    end: float
    share: float


class Group(NamedTuple):
    name: Any
    rows: int
    metrics: Mapping[str, Estimate]


@dataclass(frozen=True, kw_only=True, eq=False)
class Validation:
    """A leaf's or a band's figure is each target's mean, or the rate of one class: the positive
    one of two, and otherwise the one that is predicted."""

    rows: int
    is_weighted: bool
    metrics: Mapping[str, Estimate]
    baseline: Mapping[str, float]  # the metrics of a single leaf
    notes: Sequence[str]  # why a figure is blank, or how to read it
    leaf_rows: NDArray[np.int64]  # for each leaf in order; a forest has none
    observed_leaves: NDArray[np.intp]  # the places in that order of the leaves that have figures
    leaf_figures: NDArray[np.float64]  # by observed leaf, by target, and as in `Estimate`
    calibration: Sequence[Sequence[Band]]  # by target
    residuals: Sequence[Sequence[Bar]] = ()  # by target
    groups: Sequence[Group] = ()
    requirement_values: Mapping[str, float] = field(default_factory=dict)  # by their texts
    private_gaps: Sequence[str] = ()  # the texts of those that would tell of single rows

    def has_shape_for(self, predictor: Predictor) -> bool:
        names, n_targets = set(_metric_names(predictor)), len(predictor.targets)
        if predictor.loss == "poisson":  # Older files lack it.
            names |= self.metrics.keys() & {"poisson_deviance"}
        return (
            self.metrics.keys() == names | {"population_stability"}
            and self.baseline.keys() == names
            and len(self.leaf_rows) == (0 if predictor.is_forest else predictor.tree.n_leaves)
            and len(self.calibration) == n_targets
            and len(self.residuals) == (n_targets if type(predictor) is Values else 0)
        )

    def without_private_figures(self) -> Self:
        """Drops the small leaves' figures, the groups, which may be as small, and a gap that ends
        in a small group."""
        is_kept = ~private_leaves(self.leaf_rows)[self.observed_leaves]
        places, figures = self.observed_leaves[is_kept], self.leaf_figures[is_kept]
        return replace(
            self,
            observed_leaves=places,
            leaf_figures=figures,
            groups=(),
            requirement_values={
                **self.requirement_values,
                **dict.fromkeys(self.private_gaps, np.nan),
            },
            private_gaps=(),
            notes=[*self.notes, _WITHHELD_GAP] if self.private_gaps else self.notes,
        )
