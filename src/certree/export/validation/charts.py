"""Calibration, the ROC curve, and a histogram of residuals."""

from collections.abc import Sequence

import numpy as np

from certree.export.pictures.chart import ticks_over
from certree.export.pictures.plane import SHARES, Axis, Plane, tick_text
from certree.export.pictures.shapes import (
    BLUE,
    PAPER,
    Box,
    Dot,
    Path,
    Picture,
)
from certree.export.wording import percent
from certree.model.validation import Band, Bar


def calibration_chart(name: str, bands: Sequence[Band], are_rates: bool) -> Picture:
    points = [value for band in bands for value in (band.predicted, band.observed)]
    if are_rates:
        ticks = ticks_over(0, min(1, np.nanmax([*points, *(band.high for band in bands)])))
        axes = (
            Axis("predicted probability", ticks, percent),
            Axis("observed rate", ticks, percent),
        )
    else:
        ticks = ticks_over(min(points), max(points))
        axes = Axis("predicted", ticks, tick_text), Axis("observed mean", ticks, tick_text)
    plot = Plane(f"Calibration: {name}", *axes)
    plot.draw_diagonal()
    for _, predicted, observed, low, high in bands:
        if not np.isnan(low):
            plot.shapes.append(Path([plot.at(predicted, low), plot.at(predicted, high)], BLUE, 2))
        plot.shapes.append(Dot(*plot.at(predicted, observed)))
    return plot.picture


def roc_chart(area: str, bands: Sequence[Band]) -> Picture:
    """Each corner takes one more band for positive, from the highest probability down."""
    steps = [(band.share * (1 - band.observed), band.share * band.observed) for band in bands]
    corners = np.cumsum([(0, 0), *reversed(steps)], axis=0)
    across = Axis("other rows flagged (1 - specificity)", SHARES, percent)
    up = Axis("positive rows found (recall)", SHARES, percent)
    plot = Plane(f"ROC curve: AUC {area}", across, up)
    plot.draw_diagonal()
    plot.shapes.append(Path([plot.at(x, y) for x, y in (corners / corners[-1]).tolist()], BLUE, 2))
    return plot.picture


def residual_chart(name: str, bars: Sequence[Bar]) -> Picture:
    across = Axis("observed less predicted", ticks_over(bars[0].start, bars[-1].end), tick_text)
    up = Axis("share of rows", ticks_over(0, max(bar.share for bar in bars)), percent)
    plot = Plane(f"Residuals: {name}", across, up)
    for start, end, share in bars:
        (left, top), (right, bottom) = plot.at(start, share), plot.at(end, 0)
        plot.shapes.append(Box(left, top, right - left, bottom - top, BLUE, PAPER, percent(share)))
    return plot.picture
