"""Thresholds between dates, as text."""

import math

import numpy as np


def time_after(threshold: float, is_utc: bool) -> str:
    """The first time on the right of the threshold, as shortly as ISO 8601 and SQL both allow."""
    time = np.datetime64(math.ceil(math.nextafter(threshold, math.inf)), "us")
    text = str(time).replace("T", " ").removesuffix(".000000")
    return f"{text}+00:00" if is_utc else text.removesuffix(" 00:00:00")
