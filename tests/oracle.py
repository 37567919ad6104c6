"""Brute force over every tree. It uses no bound and nothing from certree."""

import numpy as np


class BruteForce:
    """Objectives as certree reports them: error rate plus `penalty` for each split."""

    def __init__(self, X, y, penalty=0.0):
        self.X = np.asarray(X, dtype=float)
        self.is_class = np.asarray(y)[:, None] == np.unique(y)
        self.penalty = penalty
        self.all_rows = np.arange(len(self.X))
        self.known = {}

    def optimum(self, depth, rows=None):
        rows = self.all_rows if rows is None else rows
        key = depth, rows.tobytes()
        if key not in self.known:
            best = self.leaf_cost(self.is_class[rows].sum(axis=0))
            if depth > 0 and best > 0:
                features = range(self.X.shape[1])
                best = min(best, *(self.with_root(feature, depth, rows) for feature in features))
            self.known[key] = best
        return self.known[key]

    def with_root(self, feature, depth, rows):
        """The best tree that starts with a split on `feature`, which may leave a side empty."""
        lefts = self.splits(feature, rows)
        sides = self.optima(depth - 1, rows, lefts) + self.optima(depth - 1, rows, ~lefts)
        return self.penalty + sides.min()

    def optima(self, depth, rows, members):
        """The optimum for each subset of `rows` that a line of `members` marks."""
        if depth > 1:
            return np.array([self.optimum(depth, rows[member]) for member in members])
        is_class = self.is_class[rows].astype(np.float32)
        counts = members @ is_class
        best = self.leaf_cost(counts.T)
        if depth == 1:
            lefts = np.vstack([self.splits(feature, rows) for feature in range(self.X.shape[1])])
            # By class, subset and split: the rows of the class in the subset that go left.
            left = np.array([(members * column) @ lefts.T for column in is_class.T])
            stumps = self.leaf_cost(left) + self.leaf_cost(counts.T[:, :, None] - left)
            best = np.minimum(best, self.penalty + stumps.min(axis=1))
        return best

    def splits(self, feature, rows):
        values = self.X[rows, feature]
        return values <= np.unique(values)[:, None]

    def leaf_cost(self, rows_by_class):
        errors = rows_by_class.sum(axis=0) - rows_by_class.max(axis=0)
        return errors.astype(float) / len(self.X)
