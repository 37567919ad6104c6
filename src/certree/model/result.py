"""What a search found and proved."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Status = Literal[
    "optimal", "gap_reached", "time_limit", "iteration_limit", "interrupted", "row_rules"
]


class Progress(NamedTuple):
    seconds: float
    objective: float
    lower_bound: float


def relative_gap(objective: float, lower_bound: float) -> float:
    return (objective - lower_bound) / objective if objective > 0 else 0.0


@dataclass(frozen=True, kw_only=True)
class SearchResult:
    """The outcome of a search for an optimal tree.

    Attributes
    ----------
    objective : float
        The returned tree's training loss plus `complexity_cost` times its splits. Under
        `maximize`, the loss is 1 less that measure.
    lower_bound : float
        No tree within the limits and requirements has a lower objective, however the search ended.
    gap : float
        `(objective - lower_bound) / objective`, or 0 when the objective is 0.
    status : str
        "optimal" if the gap is closed, else why the search stopped. With "row_rules" it ran to its
        end, but rules move each row's prediction in ways that it could not count.
    statistics : mapping
        The search's counters.
    seconds : float
        Wall time of the fit.
    history : tuple of (seconds, objective, lower_bound)
        An entry for each improvement of either figure.
    requirement_values : mapping
        By the text of each requirement, its measure on the training rows.
    free_objective, free_lower_bound : float or None
        The same figures without `requirements` and `monotonic_cst`, if the optimal search had
        either. `objective - free_objective` is their price.
    leaf_objective, leaf_lower_bound : float or None
        The same figures before those rules move the predictions, if there are any. They are what
        the search made least and proved, and what `history` then holds.
    """

    objective: float
    lower_bound: float
    gap: float = field(init=False)
    status: Status
    statistics: Mapping[str, float]
    seconds: float
    history: tuple[Progress, ...] = field(repr=False)
    requirement_values: Mapping[str, float] = field(default_factory=dict, repr=False)
    free_objective: float | None = field(default=None, repr=False)
    free_lower_bound: float | None = field(default=None, repr=False)
    leaf_objective: float | None = field(default=None, repr=False)
    leaf_lower_bound: float | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "gap", relative_gap(self.objective, self.lower_bound))
