"""Monotone leaf values by brute force, and probes of a model's monotonicity."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd

UNSEEN = -2.0
GRADES = ["low", "fair", "good", "top"]
SIGNS = {"amount": 1, "count": -1, "grade": 1}


def mixed_table(seed, n_rows):
    """Columns of most kinds with missing values, and a target that often defies `SIGNS`."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "amount": random.normal(size=n_rows).round(2),
            "count": random.integers(12, size=n_rows).astype(float),
            "grade": pd.Categorical.from_codes(random.integers(4, size=n_rows), GRADES, True),
            "town": random.choice(list("abcdefg")[: 3 + seed % 5], n_rows).astype(object),
            "free": random.normal(size=n_rows).round(2),
        }
    )
    y = X["amount"] - X["count"] / 6 + np.sin(3 * X["amount"]) + X["free"] * (X["town"] == "a")
    for name in X.columns[random.random(5) < 0.6]:
        X[name] = X[name].mask(random.random(n_rows) < 0.15)
    return X, (y + 1 + random.normal(size=n_rows)).to_numpy()


def leaf_of(tree, row):
    node = 0
    while tree.left[node] >= 0:
        value = row[tree.feature[node]]
        if np.isnan(value):
            is_left = tree.missing_left[node]
        else:
            is_left = value <= tree.threshold[node] or value in tree.named_levels(node)
        node = tree.left[node] if is_left else tree.right[node]
    return int(node)


def ordered_leaves(tree, columns):
    """Every pair of leaves that two inputs reach which differ only along one direction."""
    grid = []
    for column in range(columns.count):
        own, cuts = columns.type_of(column), tree.threshold[tree.feature == column]
        values = [*sorted(set(cuts[np.isfinite(cuts)])), 1e9]
        if own.kind == "category":
            values = [*range(len(own.levels)), UNSEEN]
        values = [np.nan, *values] if own.missing_as == "lowest" else [*values, np.nan]
        grid.append(values if len(cuts) else [0.0])
    leaves = np.reshape([leaf_of(tree, row) for row in product(*grid)], list(map(len, grid)))
    pairs = set()
    for column in range(columns.count):
        own = columns.type_of(column)
        for line in np.moveaxis(leaves, column, -1).reshape(-1, len(grid[column])).tolist():
            if own.direction:
                pairs |= set(
                    combinations(line[: None if own.missing_as else -1][:: own.direction], 2)
                )
    return pairs


def best_values(leaves, targets, weights, pairs):
    """By leaf. The upper set with the highest mean takes that mean, and so on with the rest."""
    totals = {leaf: [Fraction(0), Fraction(0)] for leaf in leaves}
    for leaf, target, weight in zip(leaves, targets, weights, strict=True):
        totals[leaf][0] += Fraction(float(target)) * Fraction(float(weight))
        totals[leaf][1] += Fraction(float(weight))

    def mean(chosen):
        return sum(totals[one][0] for one in chosen) / sum(totals[one][1] for one in chosen)

    values, rest = {}, set(totals)
    while rest:
        subsets = (one for size in range(len(rest)) for one in combinations(rest, size + 1))
        upper_sets = [
            one for one in subsets if all(b in one for a, b in pairs if a in one and b in rest)
        ]
        highest = max(upper_sets, key=mean)
        values |= dict.fromkeys(highest, float(mean(highest)))
        rest -= set(highest)
    return values


def probe_lines(seed, name, missing_as=None, n_lines=40):
    """A table whose rows come in runs, along which only the named column moves, and upwards."""
    random = np.random.default_rng(seed)
    choices = {
        "amount": [-1e30, *np.sort(random.normal(size=30) * 1.5), 1e30],
        "count": [-1e9, *np.arange(-1, 13, 0.25), 1e9],
        "grade": GRADES,
        "town": [*"abcdefg", "new", "newer"],
        "free": [-1e30, *random.normal(size=30) * 1.5, 1e30],
    }
    run = choices[name]
    run = {None: run, "lowest": [None, *run], "highest": [*run, None]}[missing_as]
    table = {}
    for column, values in choices.items():
        drawn = random.choice(np.array(values, dtype=object), n_lines)
        drawn[random.random(n_lines) < 0.2] = None
        table[column] = run * n_lines if column == name else drawn.repeat(len(run))
    frame = pd.DataFrame(table).astype(dict.fromkeys(["amount", "count", "free"], float))
    return frame.assign(grade=pd.Categorical(frame["grade"], GRADES, ordered=True)), n_lines


def assert_monotone(answer, missing_as=None, seed=0):
    """`answer` gives a number for each row of a table like that of `mixed_table`."""
    for name, sign in SIGNS.items():
        X, n_lines = probe_lines(seed, name, (missing_as or {}).get(name))
        answers = np.asarray(answer(X), dtype=float).reshape(n_lines, -1)
        assert (sign * np.diff(answers) >= 0).all(), name
