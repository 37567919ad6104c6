"""Brute force over every tree. It uses no bound and nothing from certree."""

import functools
import itertools

import numpy as np


class BruteForce:
    """Objectives as certree reports them: mean cost plus `penalty` for each split.

    NaN in `X` is a missing value. `subsets` and `one_level` list the features that are split into
    any two sets of levels, and into one level and the rest. `y` holds places in `costs`, if given.
    """

    def __init__(
        self, X, y, penalty=0.0, *, weights=None, costs=None, min_leaf=1, subsets=(), one_level=()
    ):
        self.X = np.asarray(X, dtype=float)
        weights = np.ones(len(self.X)) if weights is None else weights
        costs = np.asarray(y)[:, None] != np.unique(y) if costs is None else costs[y]
        # By row: its share of the loss for each predicted class, and last a 1 to count it by.
        self.terms = np.column_stack([costs * weights[:, None] / weights.sum(), weights > 0])
        self.penalty, self.min_leaf = penalty, min_leaf
        self.subsets, self.one_level = subsets, one_level
        self.all_rows = np.flatnonzero(weights)
        self.known = {}
        self.splits_of = functools.lru_cache(16)(self.splits_of)

    def optimum(self, depth, rows=None, leaves=None):
        if rows is None:
            # A table that is smaller than the leaf minimum still gets its one leaf.
            leaf = self.terms[:, :-1].sum(axis=0).min()
            return min(leaf, self.optimum(depth, self.all_rows, leaves))
        key = depth, leaves, rows.tobytes()
        if key not in self.known:
            best = self.leaf_cost(self.terms[rows].sum(axis=0))
            if depth > 0 and leaves != 1 and 0 < best < np.inf:
                features = range(self.X.shape[1])
                best = min(best, *(self.with_root(root, depth, rows, leaves) for root in features))
            self.known[key] = best
        return self.known[key]

    def optima_by_root(self, depth, leaves):
        features = range(self.X.shape[1])
        return [self.with_root(root, depth, self.all_rows, leaves) for root in features]

    def with_root(self, feature, depth, rows, leaves=None):
        """The best tree that starts with a split on `feature`.

        Without a leaf minimum, that split may leave a side empty.
        """
        lefts = self.splits_of(rows.tobytes())[feature]
        shares = [(None, None)] if leaves is None else [(n, leaves - n) for n in range(1, leaves)]
        sides = [
            self.optima(depth - 1, rows, lefts, left) + self.optima(depth - 1, rows, ~lefts, right)
            for left, right in shares
        ]
        return self.penalty + np.min(sides, initial=np.inf)

    def optima(self, depth, rows, members, leaves):
        """The optimum for each subset of `rows` that a line of `members` marks."""
        if depth > 1 and leaves not in (1, 2):
            leaves = None if leaves is None or leaves >= 2**depth else leaves
            return np.array([self.optimum(depth, rows[member], leaves) for member in members])
        terms = self.terms[rows]
        best = self.leaf_cost((members @ terms).T)
        if depth > 0 and leaves != 1:
            lefts = np.vstack(self.splits_of(rows.tobytes()))
            # By term, subset and split.
            in_subsets = members * terms.T[:, None, :]
            left = in_subsets @ lefts.T.astype(float)
            right = in_subsets.sum(axis=2, keepdims=True) - left
            stumps = self.leaf_cost(left) + self.leaf_cost(right)
            best = np.minimum(best, self.penalty + stumps.min(axis=1))
        return best

    def splits_of(self, row_bytes):
        rows = np.frombuffer(row_bytes, dtype=np.intp)
        return [self.splits(feature, rows) for feature in range(self.X.shape[1])]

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
            return np.vstack([values == distinct, is_missing, np.ones(len(rows), dtype=bool)])
        lefts = values <= distinct
        return np.vstack([lefts, lefts | is_missing, is_missing]) if is_missing.any() else lefts

    def leaf_cost(self, terms):
        cost = terms[:-1].min(axis=0)
        return cost if self.min_leaf == 1 else np.where(terms[-1] >= self.min_leaf, cost, np.inf)
