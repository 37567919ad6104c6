"""Seeded problems, small enough for brute force."""

from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from unittest import mock

import numpy as np
from level_oracle import groups_of_levels
from oracle import BruteForce

from certree import OptimalTreeClassifier, _core
from certree.dilemma.head_start import head_start
from certree.estimators.parameters import checked
from certree.estimators.targets import training_set
from certree.exact.interval_method import IntervalMethod
from certree.exact.quick_proof import is_brief_proof
from certree.problems.class_problem import SHORTCUTS, ClassProblem, Shortcuts
from certree.problems.coordinator import Coordinator
from certree.problems.native_problem import shape_of
from certree.problems.objective_spec import chosen_kernel

# kind: (rows, features, distinct values of a feature, depths, how many problems)
KINDS = {
    "tiny": ((1, 14), (1, 3), (2, 14), (1, 2, 3, 4, 5, 6), 120),
    "ties": ((20, 150), (2, 5), (2, 5), (1, 2, 3, 4), 110),
    "medium": ((25, 60), (2, 4), (10, 60), (2, 3), 80),
    "deep": ((18, 34), (2, 3), (6, 16), (4,), 40),
    "distinct": ((130, 500), (2, 4), (10**9, 10**9), (2,), 70),
    "distinct_deep": ((105, 135), (2, 2), (10**9, 10**9), (3,), 24),
}
PLAIN = [f"{kind}-{seed}" for kind, shape in KINDS.items() for seed in range(shape[-1])]
# The same sizes again, with weights, costs, leaf limits, categories and missing values.
MIXED = [f"{name}-mixed" for name in PLAIN]
NAMES = PLAIN + MIXED
# Problems this small would take none, but many would be counted and so never scanned.
EVERY_SHORTCUT = Shortcuts(
    1, 1, loss_to_thin=1.0, loss_to_screen=0.0, cuts_to_count=0, depth_to_pair=3
)
# The bytes of a store and the bits of its hashes: roomy, evicting, colliding, and both.
STORES = (10**9, 64), (60_000, 64), (10**6, 3), (200_000, 1)


@dataclass
class Case:
    X: np.ndarray
    y: np.ndarray
    depth: int
    penalty: float = 0.0
    sample_weight: np.ndarray | None = None
    options: dict = field(default_factory=dict)
    shortcuts: Shortcuts = SHORTCUTS
    tries_quick_proof: bool = field(default=False, kw_only=True)

    def store(self):
        return _core.SubsetStore(*STORES[len(self.y) // 2 % len(STORES)])

    @cached_property
    def labels(self):
        return np.unique(self.y, return_inverse=True)[1]

    @cached_property
    def weights(self):
        weights = np.ones(len(self.y)) if self.sample_weight is None else self.sample_weight
        class_weight = self.options.get("class_weight")
        if class_weight == "balanced":
            totals = np.array([weights[self.y == label].sum() for label in self.y])
            return weights / np.where(totals > 0, totals, 1)
        return weights * [(class_weight or {}).get(label, 1) for label in self.y]

    @property
    def costs(self):
        return self.options.get("cost_matrix", 1 - np.eye(self.labels.max() + 1))

    @property
    def max_leaves(self):
        return self.options.get("max_leaf_nodes")

    @property
    def min_leaf(self):
        return self.options.get("min_samples_leaf", 1)

    def oracle(self, X, **categories):
        options = {"weights": self.weights, "costs": self.costs, "min_leaf": self.min_leaf}
        return BruteForce(X, self.labels, self.penalty, **options, **categories)

    @property
    def target_lines(self):
        return np.eye(self.labels.max() + 1)[self.labels]

    @cached_property
    def groups(self):
        if self.options.get("category_splits") == "single":
            return {}
        rows = self.target_lines, self.weights, self.sample_weight
        categories = self.options.get("categorical_features", [])
        return {column: groups_of_levels(self.X[:, column], *rows) for column in categories}

    @property
    def full_oracle(self):
        categories = self.options.get("categorical_features", [])
        few = [
            column for column in categories if len(np.unique(self.X[self.weights > 0, column])) <= 5
        ]
        return self.oracle(
            self.X, subsets=few, one_level=set(categories) - set(few), groups=self.groups
        )

    @cached_property
    def optima_by_root(self):
        return self.full_oracle.optima_by_root(self.depth, self.max_leaves)

    @cached_property
    def optimum(self):
        return min(self.oracle(self.X).optimum(0), *self.optima_by_root)

    def objective_of(self, predicted_labels, n_leaves):
        loss = np.average(self.costs[self.labels, predicted_labels], weights=self.weights)
        return loss + self.penalty * (n_leaves - 1)

    def estimator(self, **more):
        return OptimalTreeClassifier(
            self.depth, complexity_cost=self.penalty, **self.options, **more
        )

    @cached_property
    def data(self):
        estimator = self.estimator()
        settings = checked(estimator)
        return training_set(estimator, self.X, self.y, self.sample_weight, settings)

    @cached_property
    def problems(self):
        """By kernel. No search changes its problem."""
        return {}

    def problem(self):
        """For tests below the estimator, which caps threads and has no work limit."""
        if (problem := self.problems.get(chosen_kernel())) is None:
            with mock.patch("certree.problems.class_problem.SHORTCUTS", self.shortcuts):
                problem = ClassProblem(
                    self.data.without_weightless_rows(), self.penalty, self.min_leaf
                )
            self.problems[chosen_kernel()] = problem
        return problem, shape_of(self.depth, self.max_leaves, self.min_leaf, problem.all_rows.size)

    def coordinator(self, limits, n_threads=1, checkpoint=None, **more):
        problem, shape = self.problem()
        ahead = partial(head_start, problem, shape, n_threads)
        # Half of the cases keep the warm start, as under a short time limit.
        is_cold = len(self.y) % 2 == 0 and is_brief_proof(problem, shape, limits)
        saved = checkpoint and checkpoint.saved
        method = IntervalMethod(
            problem,
            shape,
            self.store(),
            n_threads,
            ahead,
            saved=saved,
            starts_cold=is_cold,
            tries_quick_proof=self.tries_quick_proof,
        )
        return Coordinator(problem, method, limits, checkpoint=checkpoint, **more)


@cache
def make_case(name):
    kind, seed, *mixed = name.split("-")
    rng = np.random.default_rng([list(KINDS).index(kind), int(seed)] + [1] * len(mixed))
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
    case = Case(X, y, int(rng.choice(depths)), float(price / n_rows))
    if int(seed) % 3:
        case.shortcuts = EVERY_SHORTCUT
    if mixed:
        draw_columns(case, rng)
        draw_options(case, rng)
        case.options["category_splits"] = "single" if int(seed) % 5 == 4 else "grouped"
    return case


def draw_columns(case, rng):
    n_rows, n_features = case.X.shape
    case.options["categorical_features"] = categories = []
    for feature, column in enumerate(case.X.T):
        # With one feature left as it is, problems with many thresholds keep them.
        if (feature > 0 or n_features == 1) and rng.random() < 0.4:
            n_levels = rng.choice([2, 3, 4, 5, 6, 9, 40])
            column[:] = rng.permutation(n_levels)[
                (column ** rng.choice([1, 3]) * n_levels).astype(int)
            ]
            categories.append(feature)
        # Brute force is slow where missing values double many thresholds at depth.
        if rng.random() < 0.3 and (case.depth < 3 or len(np.unique(column)) < 30):
            chance = rng.choice([0.1, 0.4]) * np.where(case.y == case.y[0], rng.choice([1, 2]), 1)
            column[rng.random(n_rows) < chance] = np.nan


def draw_options(case, rng):
    n_rows, classes = len(case.y), np.unique(case.y).tolist()
    # Each of these needs lanes of another width.
    weights = [
        rng.integers(2, size=n_rows),
        rng.integers(6, size=n_rows),
        rng.integers(250, size=n_rows) + 5,
        rng.integers(100_000, size=n_rows),
        rng.integers(1, 9, size=n_rows) / 10,
        rng.lognormal(sigma=2, size=n_rows),
    ]
    if rng.random() < 0.6:
        case.sample_weight = weights[rng.integers(len(weights))].astype(float)
        case.sample_weight[0] += 1
    if rng.random() < 0.3:
        by_class = {label: int(rng.integers(1, 6)) for label in classes}
        case.options["class_weight"] = "balanced" if rng.random() < 0.5 else by_class
    if rng.random() < 0.4:
        size = (len(classes),) * 2
        costs = rng.integers(6, size=size) if rng.random() < 0.6 else rng.random(size)
        case.options["cost_matrix"] = costs * (1 - np.eye(len(classes)) * (rng.random() < 0.7))
    if rng.random() < 0.5:
        case.options["min_samples_leaf"] = int(rng.integers(2, 4 + n_rows // rng.choice([4, 16])))
    if rng.random() < 0.35:
        case.options["max_leaf_nodes"] = int(rng.integers(2, min(2**case.depth, 9), endpoint=True))


def noise(n_rows, n_features, n_classes=2):
    rng = np.random.default_rng(0)
    return rng.random((n_rows, n_features)), rng.integers(n_classes, size=n_rows)


def objective_of(model, X, y, penalty=0.0):
    """Of a fitted certree or scikit-learn tree, from its predictions."""
    return np.mean(model.predict(X) != y) + penalty * (model.get_n_leaves() - 1)
