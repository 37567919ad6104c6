"""Every tree of a small table of numbers, by plain recursion. It shares no code with the search."""

import functools

import numpy as np
import pandas as pd


def small_table(rng, n_rows):
    """With ties, missing values, and a category of three levels."""
    X = pd.DataFrame({"a": rng.random(n_rows), "b": rng.integers(0, 5, n_rows).astype(float)})
    if rng.random() < 0.5:
        X.loc[rng.random(n_rows) < 0.2, "b"] = np.nan
    if rng.random() < 0.5:
        X["c"] = rng.choice(list("xyz"), n_rows)
    return X if rng.random() < 0.8 else X.drop(columns="a")


def splits_of(X):
    for _, column in X.items():
        if not pd.api.types.is_numeric_dtype(column):
            yield from ((column == level).to_numpy() for level in column.unique())
            continue
        for threshold in [-np.inf, *column.dropna().unique()]:
            yield (column <= threshold).to_numpy()
            yield ((column <= threshold) | column.isna()).to_numpy()


def least_cost(X, outcomes_of_leaf, depth, penalty=0, min_leaf=1, most_leaves=None, most_use=0):
    """A leaf's outcomes are pairs of a cost and a use, from its rows. The uses must add up to at
    most `most_use`."""
    tests = list(splits_of(X))

    @functools.cache
    def costs(rows, depth):
        """By use and number of leaves."""
        rows, found = np.array(rows), {}

        def offer(cost, use, leaves):
            if use <= most_use and leaves <= (most_leaves or np.inf):
                key = use, leaves if most_leaves else 0
                found[key] = min(cost, found.get(key, np.inf))

        for cost, use in outcomes_of_leaf(rows):
            offer(cost, use, 1)
        sides = {(tuple(rows[one[rows]]), tuple(rows[~one[rows]])) for one in tests if depth}
        for left, right in sides:
            if min(len(left), len(right)) >= min_leaf:
                for (use, leaves), cost in costs(left, depth - 1).items():
                    for (more, others), rest in costs(right, depth - 1).items():
                        offer(cost + rest + penalty, use + more, leaves + others)
        return found

    return min(costs(tuple(range(len(X))), depth).values())


def random_limits(rng, scale):
    """As the oracle's arguments, and as an estimator's."""
    limits = [
        int(rng.choice([1, 2, 2, 3, 3])),
        float(rng.choice([0, 0, 0.02]) * scale),
        int(rng.choice([1, 1, 3])),
        [None, None, 3, 5][rng.integers(4)],
    ]
    names = "max_depth", "complexity_cost", "min_samples_leaf", "max_leaf_nodes"
    return limits, dict(zip(names, limits, strict=True))


def assert_proven(model, optimum):
    result, close = model.result_, 1e-7 * optimum + 1e-11
    assert result.status == "optimal"
    assert abs(result.objective - optimum) <= close
    assert max(step.lower_bound for step in result.history) <= optimum + close
