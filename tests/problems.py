"""Seeded problems, small enough for brute force."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from oracle import BruteForce

# kind: (rows, features, distinct values of a feature, depths, how many problems)
KINDS = {
    "tiny": ((1, 14), (1, 3), (2, 14), (1, 2, 3, 4, 5, 6), 120),
    "ties": ((20, 150), (2, 5), (2, 5), (1, 2, 3, 4), 110),
    "medium": ((25, 60), (2, 4), (10, 60), (2, 3), 80),
    "deep": ((18, 34), (2, 3), (6, 16), (4,), 40),
    "distinct": ((130, 500), (2, 4), (10**9, 10**9), (2,), 70),
    "distinct_deep": ((105, 135), (2, 2), (10**9, 10**9), (3,), 24),
}
NAMES = [f"{kind}-{seed}" for kind, shape in KINDS.items() for seed in range(shape[-1])]


@dataclass
class Case:
    X: np.ndarray
    y: np.ndarray
    depth: int
    penalty: float

    @cached_property
    def optima_by_root(self):
        oracle, features = BruteForce(self.X, self.y, self.penalty), range(self.X.shape[1])
        return np.array([oracle.with_root(root, self.depth, oracle.all_rows) for root in features])

    @cached_property
    def optimum(self):
        return min(BruteForce(self.X, self.y).optimum(0), *self.optima_by_root)

    @property
    def labels(self):
        return np.unique(self.y, return_inverse=True)[1]


@cache
def make_case(name):
    kind, seed = name.split("-")
    rng = np.random.default_rng([list(KINDS).index(kind), int(seed)])
    rows, features, values, depths, _ = KINDS[kind]
    n_rows, n_features = (rng.integers(*limits, endpoint=True) for limits in (rows, features))
    n_values = rng.integers(*values, size=n_features, endpoint=True)
    X = rng.integers(n_values, size=(n_rows, n_features)) / n_values

    # Labels follow boxes or a slanted rule, with no noise up to nothing else.
    n_classes = rng.choice([2, 2, 2, 3, 3, 4, 7])
    if rng.random() < 0.5:
        box = (rng.random(n_features) < X) @ 2 ** np.arange(n_features)
        y = rng.integers(n_classes, size=2**n_features)[box]
    else:
        y = (X @ rng.normal(size=n_features) * n_classes // 1).astype(int) % n_classes
    is_noise = rng.random(n_rows) < rng.choice([0.02, 0.1, 0.3, 1.0])
    y = np.where(is_noise, rng.integers(n_classes, size=n_rows), y)

    # In rows per split. Whole and half rows make trees of different sizes tie.
    price = rng.choice([0.01, 0.5, 1, 2, 4 * rng.random()]) if int(seed) % 2 else 0
    return Case(X, y, int(rng.choice(depths)), float(price / n_rows))


def noise(n_rows, n_features, n_classes=2):
    rng = np.random.default_rng(0)
    return rng.random((n_rows, n_features)), rng.integers(n_classes, size=n_rows)


def objective_of(model, X, y, penalty=0.0):
    """Of a fitted certree or scikit-learn tree, from its predictions."""
    return np.mean(model.predict(X) != y) + penalty * (model.get_n_leaves() - 1)
