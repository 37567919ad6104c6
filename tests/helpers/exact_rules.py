"""Seeded rules at any scale, each with its allowed set in fractions, and the exact optima there.

A set is a list of pieces. A piece is a list of limits `(side, least)`, each of which says that
`side . y >= least`, and a grid `{target: (origin, step)}` for the targets that move in steps.
"""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations, product

import numpy as np

from certree import Constraints

KINDS = (
    "bounds", "linear", "sum", "whole", "whole sum", "count_nonzero", "or", "whole helpers",
    "binary helpers", "continuous helpers", "mixture",
)  # fmt: skip
# The size of the targets' spread, and of their distance from zero.
SIZES = (1e-9, 0), (1e-9, 1e-3), (1, 0), (1e6, 0), (1e12, 0), (1, 1e6), (1, 1e9), (1, 1e12)
# No piece here has its nearest point on a grid more steps than this from its nearest point of all.
MOST_STEPS = 40


def dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True) if a)


def least_in_polytope(limits, mean):
    """The least squared distance, and where: the best of the projections onto every face."""
    found = math.inf, None
    for count in range(len(mean) + 1):
        for face in combinations(limits, count):
            point, done, weights = mean, [], []
            for side, least in face:
                way = side
                for other in done:
                    share = Fraction(dot(side, other), dot(other, other))
                    way = [a - share * b for a, b in zip(way, other, strict=True)]
                if not any(way):
                    break
                weights.append((least - dot(side, point)) / dot(side, way))
                point = [x + weights[-1] * a for x, a in zip(point, way, strict=True)]
                done.append(way)
            if all(dot(side, point) >= least for side, least in limits):
                cost = sum((x - m) ** 2 for x, m in zip(point, mean, strict=True))
                if count <= 1 and all(weight >= 0 for weight in weights):
                    return cost, point  # the nearest point of a half-space that holds the set
                found = min(found, (cost, point), key=lambda pair: pair[0])
    return found


def least_in_piece(limits, grid, mean):
    """Fixes one target at each of its values in turn. The rest's cost is convex in that value."""

    def fixed(target, value):
        def without(values):
            return [one for place, one in enumerate(values) if place != target]

        rest = [(without(side), least - side[target] * value) for side, least in limits]
        return rest, without(mean), (value - mean[target]) ** 2

    cost, point = least_in_polytope(limits, mean)
    if point is None or not grid:
        return cost
    target, best = max(grid), math.inf
    (origin, step), others = grid[target], {t: one for t, one in grid.items() if t != target}
    below = math.floor((point[target] - origin) / step)
    for count in range(MOST_STEPS):
        is_promising = False
        for place in (below - count, below + 1 + count):
            rest, rest_of_mean, own = fixed(target, origin + place * step)
            if own + least_in_polytope(rest, rest_of_mean)[0] < best:
                is_promising = True
                best = min(best, own + least_in_piece(rest, others, rest_of_mean))
        if not is_promising:
            break
    return best


class RandomRules:
    def __init__(self, kind, seed, scale, offset, size=2):
        self.random = random = np.random.default_rng([seed, KINDS.index(kind)])
        self.scale, self.offset, self.size = scale, offset, size
        self.texts, self.pieces, self._n_variables = [], [([], {})], size
        self._axes = np.eye(size, dtype=int).tolist()
        parts = [kind]
        if kind == "mixture":
            stepped = random.choice(["whole", "whole helpers"])
            parts = [stepped, *random.choice(["or", "count_nonzero", "continuous helpers"], 2)]
        for part in dict.fromkeys(parts):
            getattr(self, "_" + part.replace(" ", "_"))()
        self.constraints = Constraints(self.texts, n_variables=self._n_variables)

    def targets(self, n_rows):
        return self.random.normal(2, 4, (n_rows, self.size)) * self.scale + self.offset

    def least_distance(self, mean):
        """Squared. Infinite if the rules allow nothing."""
        return min(least_in_piece(*piece, list(map(Fraction, mean))) for piece in self.pieces)

    def least_loss(self, X, Y, depth):
        """The mean squared error of the best tree."""

        @cache
        def best(rows, depth):
            if depth == 0:
                columns = [list(map(Fraction, column)) for column in Y[list(rows)].T]
                mean = [sum(column) / len(rows) for column in columns]
                pairs = zip(columns, mean, strict=True)
                spread = sum((y - centre) ** 2 for column, centre in pairs for y in column)
                return spread + len(rows) * self.least_distance(mean)
            options = [best(rows, 0)]
            for column in X.T:
                for value in np.unique(column[list(rows)])[:-1]:
                    left = tuple(row for row in rows if column[row] <= value)
                    right = tuple(row for row in rows if column[row] > value)
                    options.append(best(left, depth - 1) + best(right, depth - 1))
            return min(options)

        return best(tuple(range(len(Y))), depth) / Y.size

    def _add(self, text, cases=([],), grid=None):
        self.texts.append(text)
        pairs = product(self.pieces, cases)
        self.pieces = [(limits + more, own | (grid or {})) for (limits, own), more in pairs]

    def _helper(self):
        self._n_variables += 1
        return f"y[{self._n_variables - 1}]"

    def _limit(self, side=None, at=None):
        """Its text and itself. The point where all targets are 2 meets it, unless `at` is given."""
        if side is None:
            side = self.random.choice([-3, -2, -1, 1, 2, 3], self.size).tolist()
        at = 2 * sum(side) - self.random.choice([0.5, 1.3, 4]) if at is None else at
        least = repr(float(at * self.scale + self.offset * sum(side)))
        terms = " + ".join(f"{a}*y[{target}]" for target, a in enumerate(side))
        return f"{terms} >= {least}", (side, Fraction(least))

    def _require(self, *arguments):
        text, limit = self._limit(*arguments)
        self._add(text, [[limit]])

    def _bounds(self):
        for axis in self._axes:
            self._require([a * int(self.random.choice([-1, 1])) for a in axis])

    def _linear(self):
        for _ in range(3):
            self._require()

    def _sum(self):
        self._bounds()
        text, (side, least) = self._limit([1] * self.size, 2 * self.size)
        self._add(text.replace(">=", "=="), [[(side, least), ([-1] * self.size, -least)]])

    def _whole(self):
        self._require()
        self._require()
        for target in range(self.random.integers(1, self.size + 1)):
            self._add(f"integer(y[{target}])", grid={target: (0, 1)})

    def _whole_sum(self):
        self._require(self._axes[0])
        self._require(self.random.choice([-1, 1], self.size).tolist())
        self._add("integer(all)", grid=dict.fromkeys(range(self.size), (0, 1)))

    def _count_nonzero(self):
        self._require()
        zeros = [[(axis, 0), ([-a for a in axis], 0)] for axis in self._axes]
        self._add(f"count_nonzero(all) <= {self.size - 1}", zeros)

    def _or(self):
        for _ in range(2):
            texts, limits = zip(self._limit(), self._limit(None, 11), self._limit(), strict=True)
            self._add(
                "{} and {} or {}".format(*texts[::2], texts[1]), [[*limits[::2]], [limits[1]]]
            )

    def _whole_helpers(self):
        """Whole multiples of two numbers make every multiple of their greatest common divisor."""
        sizes = [(6, 10), (4, 6), (15, 21), (2, 7)][self.random.integers(4)]
        unit = repr(self.scale if self.random.random() < 0.5 else min(self.scale, 1.0))
        a, b = self._helper(), self._helper()
        text = f"y[0] == {unit}*({sizes[0]}*{a} + {sizes[1]}*{b}) and integer({a}, {b})"
        self._add(text, grid={0: (0, Fraction(unit) * math.gcd(*sizes))})
        self._require()

    def _binary_helpers(self):
        """A helper that is 0 or 1 loosens one limit or the other by a big M."""
        switch, big = self._helper(), repr(self.scale * 10 ** int(self.random.integers(1, 7)))
        (first, one), (second, other) = self._limit(None, 9), self._limit(None, 9)
        loose = [(side, least - Fraction(big)) for side, least in (one, other)]
        text = f"{first} - {big}*{switch} and {second} - {big}*(1 - {switch})"
        text += f" and integer({switch}) and 0 <= {switch} <= 1"
        self._add(text, [[one, loose[1]], [loose[0], other]])

    def _continuous_helpers(self):
        """Some value lies between lower and upper limits if each lower one is below each upper."""
        helper, unit = self._helper(), 10.0 ** int(self.random.integers(-6, 7))
        lowers, uppers = ([self._limit() for _ in range(2)] for _ in range(2))
        weights = self.random.choice([1, 2, 1000], 2).tolist()
        texts = [f"{text} - {unit}*{helper}" for text, _ in lowers]
        texts += [f"{one[0]} + {w}*{unit}*{helper}" for one, w in zip(uppers, weights, strict=True)]
        limits = [
            ([w * a + b for a, b in zip(low[0], up[0], strict=True)], w * low[1] + up[1])
            for (_, low), ((_, up), w) in product(lowers, zip(uppers, weights, strict=True))
        ]
        self._add(" and ".join(texts), [limits])
