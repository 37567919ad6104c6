"""How a model came about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.model.outputs import Outputs
from certree.model.result import SearchResult
from certree.model.trials import Trial


@dataclass(frozen=True, kw_only=True, eq=False)
class FitRecord:
    estimator: str
    settings: Mapping[str, Any]  # those that the result is about
    importances: NDArray[np.float64]
    result: SearchResult | None
    outputs: Outputs | None = None
    trials: Sequence[Trial] = ()
