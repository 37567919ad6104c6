"""How a model came about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from certree.model.result import SearchResult
from certree.model.trials import Trial


@dataclass(frozen=True, kw_only=True, eq=False)
class FitRecord:
    estimator: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    result: SearchResult | None = None  # None for a greedy fit
    trials: Sequence[Trial] = ()  # of tuning
    cuts_solved: int = 0  # by a greedy fit
