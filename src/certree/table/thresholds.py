"""Thresholds that are easy to read."""

import numpy as np
from numpy.typing import NDArray

# Powers of ten above 1e22 are not exact in float64.
_MOST_PLACES = 22
# A millisecond, a second, a minute, an hour and a day, in microseconds.
_TIME_UNITS = (1e3, 1e6, 6e7, 3.6e9, 8.64e10)


def thresholds_between(
    below: NDArray[np.float64], above: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Short decimals near the midpoints, with `below <= threshold < above`.

    Being short, they can be printed in full, so a printed test is exactly the test applied.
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


def thresholds_between_dates(
    below: NDArray[np.float64], above: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Returns the last double before a round time near the midpoint, to read "before that time"."""
    middle = (below + above) / 2
    starts = above.copy()
    for unit in _TIME_UNITS:
        for rounded in (np.floor(middle / unit) * unit, np.ceil(middle / unit) * unit):
            fits = (below < rounded) & (rounded <= above)
            starts[fits] = rounded[fits]
    return np.nextafter(starts, -np.inf)
