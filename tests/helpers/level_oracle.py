"""The groups of levels that the manual defines, level by level and with nothing from certree."""

import math
from fractions import Fraction

import numpy as np


def rows_stood_for(weights):
    ratios = [Fraction(weight / min(weights)) for weight in weights]
    near = [ratio.limit_denominator(20) for ratio in ratios]
    lightest = math.lcm(*(ratio.denominator for ratio in near))
    if lightest > 20 or not all(map(math.isclose, ratios, near)):
        return [1] * len(weights)
    return [int(ratio * lightest) for ratio in near]


def groups_of_levels(column, targets, weights, sample_weight=None):
    """The sets of levels that a grouped split may take, with -1 for a missing value.

    `targets` has a line of numbers for each row, which is one-hot for classes. `weights` include
    those of the classes, and `sample_weight` does not.
    """
    present = np.flatnonzero(weights)
    given = np.ones(len(weights)) if sample_weight is None else sample_weight
    repeats = dict(zip(present, rows_stood_for(given[present].tolist()), strict=True))
    n_rows = sum(repeats.values())
    weights = weights * n_rows / weights.sum()
    deviations = targets - np.average(targets, axis=0, weights=weights)
    rows_of = {}
    for row in present:
        rows_of.setdefault(-1 if np.isnan(column[row]) else column[row], []).append(row)
    if len(rows_of) <= 5:
        return []

    def weight(levels):
        return sum(weights[row] for level in levels for row in rows_of[level])

    def total(levels):
        return sum(weights[row] * deviations[row] for level in levels for row in rows_of[level])

    size = {level: sum(repeats[row] for row in rows) for level, rows in rows_of.items()}
    small = {level for level in size if 32 * size[level] < n_rows}
    pool = {level for level in small if size[level] < 5}
    if tested := small - pool:
        explained = sum((total([level]) ** 2).sum() / size[level] for level in tested)
        by_chance = sum(
            ((weights[row] * deviations[row]) ** 2).sum() / repeats[row] / size[level]
            for level in tested
            for row in rows_of[level]
        )
        if explained <= by_chance * (1 + 3 * math.sqrt(2 / len(tested))) + 1e-9:
            pool = small

    places = [{level} for level in size if level not in pool] + ([pool] if pool else [])
    means = [total(place) / (weight(place) + 10) for place in places]
    explained = sum(mean * total(place) for mean, place in zip(means, places, strict=True))
    chosen = sorted(range(len(explained)), key=lambda target: -round(explained[target], 9))[:4]
    return [
        set().union(*(p for p, m in zip(places, means, strict=True) if m[target] <= top + 1e-11))
        for target in chosen
        for top in {mean[target] for mean in means}
    ]
