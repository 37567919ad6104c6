"""Checks of the weights of rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Keeps the sums and products of weights, costs and targets far from the ends of float64.
_MAGNITUDES = 1e-100, 1e100


def sample_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    try:
        weights = np.ma.filled(np.asanyarray(sample_weight, dtype=np.float64), np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from None
    if weights.shape not in {(), (n_rows,)}:
        raise ValueError(f"sample_weight has the shape {weights.shape}, but X has {n_rows} rows")
    weights = np.full(n_rows, weights)
    if (is_bad := ~((weights >= 0) & np.isfinite(weights))).any():
        raise ValueError(
            f"sample_weight is {weights[is_bad.argmax()]} in row {is_bad.argmax()}, counting from "
            "0; a weight must be finite and not negative"
        )
    return in_range("sample_weight", weights)


def in_range(name: str, values: NDArray[np.float64]) -> NDArray[np.float64]:
    lowest, highest = _MAGNITUDES
    if values.any() and not lowest <= values.max() <= highest:
        raise ValueError(f"the largest {name} must be from {lowest} to {highest}; rescale them")
    return values
