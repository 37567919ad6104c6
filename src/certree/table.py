"""From feature values to the ranks that searches work on, and from cuts back to thresholds."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_SAMPLE_ROWS = 256
# Higher powers of ten are not doubles exactly.
_MOST_PLACES = 22


def rank_columns(values: NDArray[np.float64]) -> NDArray[np.uint32]:
    """One row per feature: 0 for its lowest value, 1 for the next distinct one, and so on."""
    ranks = np.empty(values.shape[::-1], dtype=np.uint32)
    for feature, column in enumerate(values.T):
        # Sorting is many times slower where values repeat, and hashing where they do not.
        sample = column[:: 1 + len(column) // _SAMPLE_ROWS]
        if len(np.unique(sample)) > 0.9 * len(sample):
            ranks[feature] = np.unique(column, return_inverse=True)[1]
        else:
            ranks[feature] = pd.factorize(column, sort=True)[0]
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


def thresholds_between(
    below: NDArray[np.float64], above: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Short decimals near the midpoints, with `below <= threshold < above`.

    Being short, they can be printed in full, so a printed rule is exactly the rule applied.
    """
    with np.errstate(over="ignore", under="ignore", divide="ignore"):
        # Halving first cannot overflow.
        middle, leeway = below / 2 + above / 2, (above / 2 - below / 2) / 10
        # The midpoint of adjacent doubles can round up to the higher one.
        thresholds = np.where((below <= middle) & (middle < above), middle, below)
        # Rounding to this many places always stays within the leeway; to one fewer, sometimes.
        enough = np.ceil(-np.log10(2 * leeway))
        for places in (enough, enough - 1):
            scale = 10.0 ** np.minimum(abs(places), _MOST_PLACES)
            short = np.where(
                places > 0, np.rint(middle * scale) / scale, np.rint(middle / scale) * scale
            )
            fits = (abs(short - middle) <= leeway) & (below <= short) & (short < above)
            thresholds[fits] = short[fits]
    return thresholds + 0.0  # which turns -0.0 into 0.0
