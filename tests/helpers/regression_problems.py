"""The seeded problems again, with numbers as targets, and rules that the oracle knows as boxes."""

import itertools
from dataclasses import dataclass
from functools import cache, cached_property
from unittest import mock

import numpy as np
from class_problems import KINDS, Case, make_case
from oracle import RegressionBruteForce

from certree import OptimalTreeRegressor
from certree.estimators.parameters import checked
from certree.estimators.regression_inputs import regression_set
from certree.problems.native_problem import shape_of
from certree.problems.squared_error_problem import ROWS_TO_SCREEN, SquaredErrorProblem

INF = np.inf
ANY, ZERO = (-INF, INF), (0, 0)
# In these coordinates, a rule about the sum or the difference of two targets is a box too.
TURN = np.array([[1, 1], [1, -1]]) / 2**0.5
POINTS = [one for one in itertools.product(range(4), repeat=3) if sum(one) == 3 and 0 in one]
# Text in which {n} stands for the number n, the boxes, and whether those are turned.
RULES = {
    "box": (["{0} <= all <= {2}"], [[(0, 2)] * 2], False),
    "affine": (["y[0] - y[1] == 0"], [[ANY, ZERO]], True),
    "half plane": (["y[0] >= y[1]"], [[ANY, (0, INF)]], True),
    "segment": (["y[0] == y[1]", "{0} <= y[0] <= {1}"], [[(0, 2**0.5), ZERO]], True),
    "gap": (["y[0] <= {0} or y[0] >= {2}"], [[(-INF, 0)], [(2, INF)]], False),
    "either": (
        ["y[0] == {0} or y[1] >= {2}", "y[1] <= {3}"],
        [[ZERO, (-INF, 3)], [ANY, (2, 3)]],
        False,
    ),
    "sparse": (
        ["count_nonzero(all) <= 1", "all >= 0"],
        [[(0, INF), ZERO], [ZERO, (0, INF)]],
        False,
    ),
    "counts": (
        ["all >= 0", "integer(all)", "sum(all) == 3", "count_nonzero(all) <= 2"],
        [[(x, x) for x in point] for point in POINTS],
        False,
    ),
}
FREE = [
    f"{kind}-{seed}{mixed}"
    for kind, shape in KINDS.items()
    for seed in range(shape[-1] // 4)
    for mixed in ("", "-mixed")
]
_SMALL = [name for name in FREE if "deep" not in name and int(name.split("-")[1]) < 12]
RULED = [f"{name}/{kind}" for name, kind in zip(_SMALL, itertools.cycle([*RULES, "counts"]))]
NAMES = FREE + RULED


@dataclass
class RegressionCase(Case):
    rules: str = ""

    @cached_property
    def weights(self):
        return np.ones(len(self.y)) if self.sample_weight is None else self.sample_weight

    @property
    def target_lines(self):
        return self.y

    def oracle(self, X, **categories):
        _, boxes, is_turned = RULES.get(self.rules, (None, None, False))
        options = {"weights": self.weights, "boxes": boxes, "min_leaf": self.min_leaf}
        Y = self.y @ TURN.T if is_turned else self.y
        return RegressionBruteForce(X, Y, self.penalty, **options, **categories)

    def objective_of(self, predicted, n_leaves):
        squares = ((self.y - predicted.reshape(self.y.shape)) ** 2).mean(axis=1)
        return np.average(squares, weights=self.weights) + self.penalty * (n_leaves - 1)

    def estimator(self, scale=1.0, offset=0.0, **more):
        numbers = [repr(number * scale + offset) for number in range(4)]
        texts = [text.format(*numbers) for text in RULES[self.rules][0]] if self.rules else None
        penalty = self.penalty * scale**2
        return OptimalTreeRegressor(
            self.depth, constraints=texts, complexity_cost=penalty, **self.options, **more
        )

    @cached_property
    def data(self):
        estimator = self.estimator()
        return regression_set(estimator, self.X, self.y, self.sample_weight, checked(estimator))

    def problem(self):
        data = self.data.without_weightless_rows()
        feasible = data.rules.feasible_set() if self.rules else None
        # Two thirds of the problems are screened down to their smallest subsets.
        rows_to_screen = 1 if len(self.y) % 3 else ROWS_TO_SCREEN
        with mock.patch("certree.problems.squared_error_problem.ROWS_TO_SCREEN", rows_to_screen):
            problem = SquaredErrorProblem(data, self.penalty, self.min_leaf, feasible)
        return problem, shape_of(self.depth, self.max_leaves, self.min_leaf, len(data.weights))


@cache
def regression_case(name):
    name, _, rules = name.partition("/")
    base = make_case(name)
    rng = np.random.default_rng(list((name + rules).encode()))
    width = len(RULES[rules][1][0]) if rules else rng.choice([1, 1, 2, 5])
    # A level for each label, with no noise, a little, or outliers. In 64ths, so offsets are exact.
    levels = rng.integers(-1, 4, size=(base.labels.max() + 1, width))
    noise = rng.standard_t(3, size=(len(base.y), width)) * rng.choice([0, 0.1, 0.5, 1])
    Y = np.round((levels[base.labels] + noise) * 64) / 64
    options = {key: one for key, one in base.options.items() if key[:2] not in {"cl", "co"}}
    depth = min(base.depth, 3 if len(Y) < 15 or "ties" in name else 2) if rules else base.depth
    return RegressionCase(base.X, Y, depth, base.penalty, base.sample_weight, options, rules)
