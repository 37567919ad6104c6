"""Brute force over every tree. It uses no bound and nothing from certree."""

import itertools

import numpy as np
from scipy.sparse import csr_array


def summing(masks):
    """A function for `values @ masks.T`. Large masks differ little from one line to the next."""
    masks = masks.astype(float)
    if masks.shape[1] < 200:
        return lambda values: values @ masks.T
    steps = csr_array(np.diff(masks, axis=0, prepend=0))

    def by_steps(values):
        changes = (steps @ values.reshape(-1, masks.shape[1]).T).T
        return np.ascontiguousarray(changes).cumsum(axis=1).reshape(*values.shape[:-1], -1)

    return by_steps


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
        # By predicted class and row: its share of the loss.
        self.losses = (costs * weights[:, None] / weights.sum()).T
        self.penalty, self.min_leaf = penalty, min_leaf
        self.subsets, self.one_level = subsets, one_level
        self.all_rows = np.flatnonzero(weights)
        self.known = {}

    def optimum(self, depth, rows=None, leaves=None):
        if rows is None:
            # A table that is smaller than the leaf minimum still gets its one leaf.
            leaf = self.losses.sum(axis=1).min()
            return min(leaf, self.optimum(depth, self.all_rows, leaves))
        key = depth, leaves, rows.tobytes()
        if key not in self.known:
            best = self.leaf_costs(self.losses[:, rows].sum(axis=1), len(rows))
            if depth > 0 and leaves != 1 and 0 < best < np.inf:
                best = min(best, *self.optima_by_root(depth, leaves, rows))
            self.known[key] = best
        return self.known[key]

    def optima_by_root(self, depth, leaves, rows=None):
        """For each feature, the best tree that starts with a split on it.

        Without a leaf minimum, that split may leave a side empty.
        """
        rows = self.all_rows if rows is None else rows
        by_feature = [self.splits(feature, rows) for feature in range(self.X.shape[1])]
        lefts = np.vstack(by_feature)
        sides, count = np.vstack([lefts, ~lefts]), len(lefts)
        if leaves is None:
            both = self.optima(depth - 1, rows, sides, None, lefts)
            totals = both[:count] + both[count:]
        else:
            both = {n: self.optima(depth - 1, rows, sides, n, lefts) for n in range(1, leaves)}
            shares = [both[n][:count] + both[leaves - n][count:] for n in both]
            totals = np.min([np.full(count, np.inf), *shares], axis=0)
        parts = np.split(totals, np.cumsum([len(one) for one in by_feature])[:-1])
        return [self.penalty + part.min(initial=np.inf) for part in parts]

    def optima(self, depth, rows, members, leaves, lefts):
        """The optimum for each subset of `rows` that a line of `members` marks."""
        if depth > 1 and leaves not in (1, 2):
            leaves = None if leaves is None or leaves >= 2**depth else leaves
            return np.array([self.optimum(depth, rows[member], leaves) for member in members])
        losses = self.losses[:, rows]
        best = self.leaf_costs(losses @ members.T, members.sum(axis=1))
        if depth > 0 and leaves != 1:
            sum_left = summing(lefts)
            # A few subsets at a time, which fit in the processor's cache.
            for start in range(0, len(members), 64):
                some = members[start : start + 64]
                # By class, subset and split.
                in_subsets = some * losses[:, None, :]
                left = sum_left(in_subsets)
                right = in_subsets.sum(axis=2, keepdims=True) - left
                n_left = sum_left(some) if self.min_leaf > 1 else 0
                n_right = some.sum(axis=1, keepdims=True) - n_left
                stumps = self.leaf_costs(left, n_left) + self.leaf_costs(right, n_right)
                own = best[start : start + 64]
                np.minimum(own, self.penalty + stumps.min(axis=1), out=own)
        return best

    def leaf_costs(self, losses, sizes):
        costs = losses.min(axis=0)
        return costs if self.min_leaf == 1 else np.where(sizes >= self.min_leaf, costs, np.inf)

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
