"""How a model came about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from certree.model.result import SearchResult
from certree.model.trials import Trial
from certree.model.validation import Validation


@dataclass(frozen=True, kw_only=True, eq=False)
class FitRecord:
    estimator: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    # The numbers that "auto", or a share of the rows, came to.
    resolved: Mapping[str, float] = field(default_factory=dict)
    result: SearchResult | None = None  # None for a greedy fit
    trials: Sequence[Trial] = ()  # of tuning
    cuts_solved: int = 0  # by a greedy fit
    validation: Validation | None = None  # on held-out rows, if the model was told to keep it

    @property
    def settings(self) -> dict[str, Any]:
        """The parameters, with those numbers in their place."""
        return {**self.parameters, **self.resolved}
