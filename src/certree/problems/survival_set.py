"""Times to an event, as a Poisson regression."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from certree.problems.ruled_set import RuledSet


@dataclass(frozen=True)
class SurvivalSet(RuledSet):
    """A row's given target is 1 for an event. Its exposure is the cumulative hazard of all the
    rows at its time, so a leaf's rate is its events over those expected."""

    times: NDArray[np.float64] = field(kw_only=True)
    outcome_names: list[str] = field(kw_only=True)  # of the time and the event

    def subset(self, rows: NDArray[Any]) -> Self:
        return replace(super().subset(rows), times=self.times[rows[self.weights[rows] > 0]])
