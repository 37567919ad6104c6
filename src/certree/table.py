"""From feature values to the ranks that searches work on, and from cuts back to thresholds."""

import numpy as np
from numpy.typing import NDArray


def rank_columns(values: NDArray[np.float64]) -> NDArray[np.uint32]:
    """One row per feature: 0 for its lowest value, 1 for the next distinct one, and so on."""
    ranks = np.empty(values.shape[::-1], dtype=np.uint32)
    for feature, column in enumerate(values.T):
        ranks[feature] = np.unique(column, return_inverse=True)[1]
    return ranks


def group_identical_rows(ranks: NDArray[np.uint32]) -> NDArray[np.int64]:
    """Numbers the rows from 0 without gaps, so that only identical rows share a number."""
    n_rows = ranks.shape[1]
    key = np.zeros(n_rows, dtype=np.int64)
    key_range = 1
    for column in ranks:
        n_values = int(column.max()) + 1
        if key_range * n_values >= 2**63:
            distinct, key = np.unique(key, return_inverse=True)
            key_range = len(distinct)
            if key_range == n_rows:
                return key
        key = key * n_values + column
        key_range *= n_values
    return np.unique(key, return_inverse=True)[1]


def threshold_between(below: float, above: float) -> float:
    """A short decimal near the midpoint, with `below <= threshold < above`.

    Being short, it can be printed in full, so a printed rule is exactly the rule applied.
    """
    # Halving first cannot overflow.
    middle, leeway = below / 2 + above / 2, (above / 2 - below / 2) / 10
    for digits in range(1, 18):
        threshold = float(f"{middle:.{digits}g}")
        if abs(threshold - middle) <= leeway and below <= threshold < above:
            return threshold
    # The midpoint of adjacent doubles can round up to the higher one.
    return below
