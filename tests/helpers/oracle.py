"""Brute force over every tree. It uses no bound and nothing from certree."""

import ctypes
import itertools
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np


@cache
def compiled_loops():
    source = Path(__file__).with_suffix(".cpp")
    # A sanitizer's runtime is for the tests, not for the compiler.
    plain = os.environ | {"LD_PRELOAD": ""}
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "oracle.so"
        command = "c++", "-std=c++17", "-O3", "-shared", "-fPIC", source, "-o", library
        subprocess.run(command, env=plain, check=True)
        return ctypes.CDLL(library)


class BruteForce:
    """Objectives as certree reports them: mean cost plus `penalty` for each split.

    NaN in `X` is a missing value. `subsets` and `one_level` list the features that are split into
    any two sets of levels, and into one level and the rest. `groups` gives further sets of levels
    by feature, with -1 for a missing value. `y` holds places in `costs`, if given.
    """

    boxes, is_log_loss = np.zeros((0, 0, 2)), False

    def __init__(
        self,
        X,
        y,
        penalty=0.0,
        *,
        weights=None,
        costs=None,
        min_leaf=1,
        subsets=(),
        one_level=(),
        groups=None,
    ):
        self.X = np.asarray(X, dtype=float)
        weights = np.ones(len(self.X)) if weights is None else weights
        costs = np.asarray(y)[:, None] != np.unique(y) if costs is None else costs[y]
        # By predicted class and row: its share of the loss.
        self.losses = (costs * weights[:, None] / weights.sum()).T
        self.penalty, self.min_leaf = penalty, min_leaf
        self.subsets, self.one_level, self.groups = subsets, one_level, groups or {}
        self.all_rows = np.flatnonzero(weights)

    def optimum(self, depth):
        # A table that is smaller than the leaf minimum still gets its one leaf.
        return min([self.leaf_loss(), *(self.optima_by_root(depth) if depth else [])])

    def leaf_loss(self):
        return self.losses.sum(axis=1).min()

    def optima_by_root(self, depth, leaves=None):
        """For each feature, the best tree that starts with a split on it.

        Without a leaf minimum, that split may leave a side empty.
        """
        by_feature = [self.splits(feature, self.all_rows) for feature in range(self.X.shape[1])]
        lefts = np.ascontiguousarray(np.vstack(by_feature), dtype=np.uint8)
        losses = np.ascontiguousarray(self.losses.T[self.all_rows], dtype=float)
        optima = np.empty(len(lefts))
        sizes = *losses.shape, len(lefts), self.min_leaf, leaves or 0, depth
        arrays = losses.ctypes, lefts.ctypes, len(self.boxes), self.boxes.ctypes
        arrays += self.is_log_loss, optima.ctypes
        compiled_loops().optima_by_split(*sizes, ctypes.c_double(self.penalty), *arrays)
        parts = np.split(optima, np.cumsum([len(one) for one in by_feature])[:-1])
        return [part.min(initial=np.inf) for part in parts]

    def splits(self, feature, rows):
        """A line for each split, which marks the rows that go left. One of them marks all."""
        values = self.X[rows, feature]
        is_missing = np.isnan(values)
        distinct = np.unique(values[~is_missing])[:, None]
        if feature in self.subsets:
            is_level = np.vstack([values == distinct, is_missing])
            choices = list(itertools.product([False, True], repeat=len(distinct)))
            return np.column_stack([choices, np.ones(len(choices))]) @ is_level > 0
        if feature in self.one_level:
            levels = np.nan_to_num(values, nan=-1)
            groups = [np.isin(levels, list(group)) for group in self.groups.get(feature, ())]
            everyone = np.ones(len(rows), dtype=bool)
            return np.unique(np.vstack([values == distinct, is_missing, *groups, everyone]), axis=0)
        lefts = values <= distinct
        return np.vstack([lefts, lefts | is_missing, is_missing]) if is_missing.any() else lefts


class RegressionBruteForce(BruteForce):
    """The mean squared error, with each prediction in one of `boxes`: by box, target and end."""

    def __init__(self, X, Y, penalty=0.0, *, weights=None, boxes=None, **options):
        super().__init__(X, np.zeros(len(Y)), penalty, weights=weights, **options)
        shares = np.ones(len(Y)) if weights is None else weights
        self.Y, self.shares = Y, shares / shares.sum() / Y.shape[1]
        self.losses = np.vstack([np.ones(len(Y)), Y.T, (Y**2).sum(axis=1)]) * self.shares
        everywhere = [[(-np.inf, np.inf)] * Y.shape[1]]
        self.boxes = np.ascontiguousarray(everywhere if boxes is None else boxes, dtype=float)

    def leaf_loss(self):
        mean = np.average(self.Y, axis=0, weights=self.shares)
        return min(self.shares @ ((self.Y - mean.clip(*box.T)) ** 2).sum(1) for box in self.boxes)


class LogLossBruteForce(BruteForce):
    is_log_loss = True

    def __init__(self, X, labels, penalty=0.0, **options):
        super().__init__(X, labels, penalty, costs=np.eye(labels.max() + 1), **options)

    def leaf_loss(self):
        return -sum(share * np.log(share) for share in self.losses.sum(axis=1) if share > 0)
