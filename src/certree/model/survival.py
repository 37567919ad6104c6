"""Curves over time, estimated from times that may be censored."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Steps(NamedTuple):
    """A function that changes only at these times, which rise."""

    times: Floats
    values: Floats

    def at(self, times: Floats, before: float) -> Floats:
        return np.append(before, self.values)[self.times.searchsorted(times, side="right")]


class Outcomes(NamedTuple):
    """Each row's time, and whether its event came then. If not, it was censored then."""

    times: Floats
    events: NDArray[np.bool_]

    def of(self, rows: Any) -> "Outcomes":
        return Outcomes(self.times[rows], self.events[rows])


def nelson_aalen(outcomes: Outcomes, weights: Floats) -> Steps:
    """The cumulative hazard, at the times of events."""
    times, hazards = _hazards(outcomes, weights)
    return Steps(times[hazards > 0], hazards.cumsum()[hazards > 0])


def kaplan_meier(outcomes: Outcomes, weights: Floats) -> Steps:
    """The share without an event so far, at the times of events and at the last time of all."""
    times, hazards = _hazards(outcomes, weights)
    is_kept = (hazards > 0) | (times == times[-1])
    return Steps(times[is_kept], (1 - hazards).cumprod()[is_kept])


def _hazards(outcomes: Outcomes, weights: Floats) -> tuple[Floats, Floats]:
    """At each time, the share of those still at risk whose event comes then. All have weight."""
    times, places = np.unique(outcomes.times, return_inverse=True)
    at_risk = np.bincount(places, weights)[::-1].cumsum()[::-1]
    return times, np.minimum(np.bincount(places, weights * outcomes.events) / at_risk, 1)
