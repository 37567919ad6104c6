"""Seeded tiny problems under requirements and directions, with their optima."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
from all_trees import AllTrees, holds, rate

from certree import OptimalTreeClassifier, OptimalTreeRegressor

MEASURES = ["recall", "specificity", "precision", "positive_rate", "accuracy"]


@dataclass
class Problem:
    X: pd.DataFrame
    y: np.ndarray
    weights: np.ndarray
    groups: np.ndarray
    parameters: dict

    def __getattr__(self, name):
        return self.parameters.get(name)

    def estimator(self, **more):
        learner = OptimalTreeClassifier if self.y.dtype == bool else OptimalTreeRegressor
        return learner(**self.parameters | more)

    @property
    def about_rows(self):
        groups = {"sensitive_features": self.groups} if self.y.dtype == bool else {}
        return {"sample_weight": self.weights} | groups

    def fit(self, **more):
        return self.estimator(**more).fit(self.X, self.y, **self.about_rows)

    def with_parameters(self, **changed):
        return replace(self, parameters=self.parameters | changed)

    def is_met_by(self, predicted):
        rows = self.y, predicted, self.weights, self.groups
        return all(holds(one, *rows) for one in self.requirements or ())

    def loss_at(self, predicted):
        y, weights = self.y, self.weights
        if self.maximize:
            return 1 - rate(self.maximize, y, predicted, weights)
        if self.class_weight:
            weights = weights * np.where(y, self.class_weight[True], 1)
        if predicted.dtype == bool:
            costs = np.array(self.cost_matrix or [[0, 1], [1, 0]])
            return np.average(costs[y.astype(int), predicted.astype(int)], weights=weights)
        if self.loss == "log_loss":
            return np.average(-np.log(np.where(y, predicted, 1 - predicted)), weights=weights)
        return np.average((y - predicted) ** 2, weights=weights)

    @property
    def has_means(self):
        return self.y.dtype != bool or self.loss is not None

    @cached_property
    def optimum(self):
        X = self.X.assign(**dict.fromkeys(self.excluded_features or (), 0))
        root = (self.root_split, None) if isinstance(self.root_split, str) else self.root_split
        trees = AllTrees(X, self.monotonic_cst, self.missing_as, self.min_samples_leaf, root)
        sizes, penalty = (self.max_depth, self.max_leaf_nodes), self.complexity_cost
        if self.has_means:
            return trees.least_objective(self.y, self.weights, self.loss_at, *sizes, penalty)
        objectives = [
            self.loss_at(np.array(predicted)) + penalty * (leaves - 1)
            for predicted, leaves in trees.predictions(*sizes)
            if self.is_met_by(np.array(predicted))
        ]
        return min(objectives, default=math.inf)

    def objective_of(self, model):
        is_share = self.loss is not None
        predicted = model.predict_proba(self.X)[:, 1] if is_share else model.predict(self.X)
        return self.loss_at(predicted) + self.complexity_cost * (model.get_n_leaves() - 1)


# By depth, the most rows and each column's values. Columns of over five have searches of their own.
_SIZES = {
    1: [(25, 5, 4, 3), (40, 20, 9, 7)],
    2: [(25, 5, 4, 3), (25, 3, 3, 2), (36, 12, 8, 1), (30, 7, 3, 7)],
    3: [(13, 4, 3, 1), (13, 3, 2, 2), (13, 7, 2, 1)],
}


def _table(random, depth):
    most_rows, *sizes = random.choice(_SIZES[depth])
    n_rows = int(random.integers(8, most_rows))
    X = pd.DataFrame(random.integers(sizes, size=(n_rows, 3)) * 0.7, columns=list("abc"))
    if random.random() < 0.5:
        X["c"] = "level " + X["c"].astype(str)
    for name in "abc":
        if random.random() < 0.3:
            X.loc[random.choice(n_rows, 2), name] = np.nan
    return X


def _requirement(random):
    measure = random.choice(MEASURES)
    if random.random() < 0.4:
        return f"gap({measure}) <= {random.choice([0, 0.03, 0.1, 0.25])}"
    if random.random() < (0.6 if measure == "positive_rate" else 0.15):
        return f"{measure} <= {random.choice([0.1, 0.25, 0.5])}"
    return f"{measure} >= {random.choice([0.5, 0.75, 0.8, 0.9, 1])}"


@cache
def coupled_problem(kind, seed):
    """`kind` is "rates", "monotone" or "both"."""
    random = np.random.default_rng([seed, len(kind)])

    def sometimes(chance):
        return random.random() < chance

    depth = int(random.choice([1, 2, 2, 3, 3]))
    X = _table(random, depth)
    n_rows, n_groups = len(X), 2 + sometimes(0.3)
    y, groups = random.random(n_rows) < 0.5, random.integers(n_groups, size=n_rows)
    # Each group has both classes, so that every gap is defined.
    y[:6], groups[:6] = [False, True] * 3, np.arange(6) // 2 % n_groups
    weights = [np.ones(n_rows), random.integers(1, 4, n_rows), random.random(n_rows) + 0.1]
    parameters = {
        "max_depth": depth,
        "category_splits": "single",
        "min_samples_leaf": int(random.choice([1, 1, 1, 2, 3, 4])),
        "max_leaf_nodes": int(random.integers(2, 6)) if sometimes(0.3) else None,
        "complexity_cost": float(random.choice([0, 0, 0.003, 0.04])),
        "missing_as": {"a": str(random.choice(["lowest", "highest"]))} if sometimes(0.3) else None,
    }
    if kind != "rates":
        names = ["a", "b", "ab"][random.integers(3)]
        parameters["monotonic_cst"] = {name: int(random.choice([-1, 1])) for name in names}
    if kind == "monotone" and sometimes(0.75):
        if sometimes(0.5):
            y = random.normal(size=n_rows).round(1)
        else:
            parameters["loss"] = str(random.choice(["brier", "log_loss"]))
    elif kind != "monotone" and sometimes(0.35):
        parameters["maximize"] = str(random.choice(["f1", "f1", "recall", "specificity"]))
    elif sometimes(0.2):
        parameters["class_weight"] = {False: 1, True: 2.5}
    elif sometimes(0.2):
        parameters["cost_matrix"] = [[0.25, 1], [3, 0]]
    if kind != "monotone" and not ("maximize" in parameters and sometimes(0.3)):
        parameters["requirements"] = sorted(
            {_requirement(random) for _ in range(1 + sometimes(0.4))}
        )
    return Problem(X, y, weights[random.integers(3)].astype(float), groups, parameters)
