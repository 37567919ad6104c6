"""The best tree under requirements and directions, by listing every tree of a tiny table.

A region is a set of the table's possible inputs, as the bits of an integer.
"""

import math
from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd
from monotone_oracle import best_values


class AllTrees:
    def __init__(self, X, signs=None, missing_as=None, min_leaf=1, root=None):
        """`root` is a column and its threshold or levels, or None for any."""
        self._min_leaf, missing_as = min_leaf, missing_as or {}
        values = [[*sorted(set(X[name].dropna())), *[None] * X[name].hasnans] for name in X]
        values = [[*own, "unseen"] if _has_many_levels(own) else own for own in values]
        self._inputs = list(product(*values))
        self._rows = [
            self._inputs.index(tuple(None if pd.isna(value) else value for value in row))
            for row in X.itertuples(index=False)
        ]
        self._tests = [
            self._region(lambda point, at=at, left=left: point[at] in left)
            for at, name in enumerate(X)
            for left in _left_sides(X[name], values[at], missing_as.get(name))
        ]
        self._first_tests = None
        if root:
            at, test = X.columns.get_loc(root[0]), root[1]
            self._first_tests = [
                self._region(lambda point, left=left: point[at] in left)
                for left in _root_sides(X[root[0]], values[at], missing_as.get(root[0]), test)
            ]
        self._not_below = [0] * len(self._inputs)  # by input, those whose output may not be lower
        for name, sign in (signs or {}).items():
            at = X.columns.get_loc(name)
            order = _in_order(values[at], missing_as.get(name))[::sign]
            for place, point in enumerate(self._inputs):
                for later in order[order.index(point[at]) :] if point[at] in order else ():
                    moved = (*point[:at], later, *point[at + 1 :])
                    self._not_below[place] |= 1 << self._inputs.index(moved)
        self._everything = self._region(lambda _: True)
        for name in "_has_row", "_above", "_positive_regions", "_partitions":
            setattr(self, name, cache(getattr(self, name)))

    def predictions(self, depth, most_leaves=None):
        """What each monotone tree of two classes predicts for the rows, with its leaves."""
        return {
            (tuple(self._has_row(region)), leaves)
            for region, leaves in self._positive_regions(self._everything, depth).items()
            if leaves <= (most_leaves or leaves) and not self._above(region) & ~region
        }

    def least_objective(self, y, weights, loss, depth, most_leaves=None, penalty=0):
        """Of monotone means. `loss` takes the rows' predictions."""

        def objective(regions, value_of):
            predicted = sum(value_of(region) * self._has_row(region) for region in regions)
            return loss(predicted) + penalty * (len(regions) - 1)

        @cache
        def mean(region):
            return np.average(y, weights=weights * self._has_row(region))

        partitions = self._partitions(self._everything, depth)
        trees = [
            (objective(one, mean), *one) for one in partitions if len(one) <= (most_leaves or 99)
        ]
        best = math.inf
        for free, *regions in sorted(trees):
            if free >= best:  # no values are better than the means
                break
            pairs = [(a, b) for a, b in product(regions, regions) if self._above(a) & b]
            leaves = [next(one for one in regions if one >> row & 1) for row in self._rows]
            best = min(best, objective(regions, best_values(leaves, y, weights, pairs).get))
        return best

    def _region(self, holds):
        return sum(1 << place for place, point in enumerate(self._inputs) if holds(point))

    def _has_row(self, region):
        return np.array([bool(region >> row & 1) for row in self._rows])

    def _above(self, region):
        above = 0
        for place, others in enumerate(self._not_below):
            above |= others if region >> place & 1 else 0
        return above

    def _must_split(self, region):
        return self._first_tests is not None and region == self._everything

    def _splits(self, region, depth):
        tests = self._first_tests if self._must_split(region) else self._tests
        splits = {(region & test, region & ~test) for test in tests} if depth else ()
        return [one for one in splits if min(self._has_row(s).sum() for s in one) >= self._min_leaf]

    def _positive_regions(self, region, depth):
        """With the fewest leaves that give each."""
        found = {} if self._must_split(region) else {0: 1, region: 1}
        for sides in self._splits(region, depth):
            left, right = (self._positive_regions(side, depth - 1) for side in sides)
            for a, b in product(left, right):
                found[a | b] = min(found.get(a | b, math.inf), left[a] + right[b])
        return found

    def _partitions(self, region, depth):
        found = set() if self._must_split(region) else {frozenset([region])}
        for sides in self._splits(region, depth):
            found |= {a | b for a, b in product(*(self._partitions(s, depth - 1) for s in sides))}
        return found


def _in_order(values, missing_as):
    present, missing = [one for one in values if one is not None], [None] * (None in values)
    return {None: present, "lowest": missing + present, "highest": present + missing}[missing_as]


def _has_many_levels(values):
    return isinstance(values[0], str) and len(values) > 5


def _left_sides(column, values, missing_as):
    if _has_many_levels(values):
        return [[level] for level in values if level != "unseen"]
    if not pd.api.types.is_numeric_dtype(column):
        return [one for size in range(1, len(values)) for one in combinations(values, size)]
    ends = [missing_as] if missing_as else ["lowest", "highest"]
    return [_in_order(values, end)[:size] for end in ends for size in range(1, len(values))]


def _root_sides(column, values, missing_as, test):
    if test is None:
        return _left_sides(column, values, missing_as)
    if isinstance(test, list):
        return [test]
    low = [one for one in values if one is not None and one <= test]
    return {None: [low, [*low, None]], "lowest": [[*low, None]], "highest": [low]}[missing_as]


def rate(measure, y, predicted, weights):
    def share(part, whole):
        return weights[part & whole].sum() / (weights[whole].sum() or 1)

    if measure == "f1":
        recall, precision = share(predicted, y), share(y, predicted)
        return 2 * recall * precision / (recall + precision or 1)
    everyone = np.ones(len(y), dtype=bool)
    return share(
        *{
            "recall": (predicted, y),
            "specificity": (~predicted, ~y),
            "precision": (y, predicted),
            "positive_rate": (predicted, everyone),
            "accuracy": (predicted == y, everyone),
        }[measure]
    )


def value_of(requirement, y, predicted, weights, groups):
    name = requirement.split()[0]
    if not name.startswith("gap("):
        return rate(name, y, predicted, weights)
    return np.ptp(
        [rate(name[4:-1], y, predicted, weights * (groups == one)) for one in set(groups)]
    )


def holds(requirement, *rows):
    _, sign, limit = requirement.split()
    excess = value_of(requirement, *rows) - float(limit)
    return (excess if sign == "<=" else -excess) <= 1e-11
