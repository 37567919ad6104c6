"""Seeded models on every kind of column, and rows that sit on and beside each of their splits."""

from functools import cache

import numpy as np
import pandas as pd

from certree import (
    ConstrainedForestRegressor,
    ConstrainedTreeRegressor,
    DilemmaTreeClassifier,
    OptimalTreeClassifier,
    OptimalTreeRegressor,
)

N_ROWS = 90
GRADES = ["poor", "fair", "good", "fine", "superb"]
UNSEEN = {"few": "new", "many": "new", "grade": "new", "code": 7}
LABELS = [["no", "yes"], [-1, 2_000_000, 7], [False, True], ["a", "it's", "é", "d"], [1.0, 2.0]]
TREES, FORESTS = range(30), range(30, 34)


def random_table(random, is_numeric):
    def pick(values):
        return random.choice(values, N_ROWS)

    seconds = pd.to_timedelta(random.integers(0, 10**6, N_ROWS), "s")
    table = pd.DataFrame(
        {
            "real": random.normal(size=N_ROWS) * 10.0 ** random.integers(-20, 20),
            "count": pick(range(-3, 4)),
            "tenths": pick(range(9)) / 10,
            "flag": pick([False, True]),
            "few": pick(["north", "south", "east", "it's"]),
            "many": pick(list("abcdefgh")),
            "grade": pd.Categorical(pick(GRADES), GRADES, ordered=True),
            "code": pd.Categorical(pick([10, 20, 30])),
            "day": pd.Timestamp("1969-12-20") + pd.to_timedelta(pick(range(30)), "D"),
            "time": pd.Timestamp("2024-03-30", tz="UTC") + seconds,
        }
    )
    names = table.columns[:4] if is_numeric else random.permutation(table.columns)[:5]
    table = table.astype({"flag": "boolean"})[list(names)]
    return table.mask(random.random(table.shape) < random.choice([0, 0.2, 0.3], table.shape[1]))


@cache
def random_model(seed):
    """The model, and its table. Noise for targets gives trees of every shape."""
    random = np.random.default_rng(seed)
    X, kind = random_table(random, is_numeric=seed % 4 == 0), seed % 5
    weights = random.integers(1, 4, N_ROWS) if seed % 3 == 0 else None
    y = random.normal(size=(N_ROWS, 3)) + 2 * X.isna().to_numpy()[:, :3]
    y = pd.DataFrame(y, columns=["a", "b c", "total"])
    if seed in FORESTS:
        rules = ["a + `b c` == total", "a >= 0.3"] if seed % 2 else ["a <= 0.7"]
        model = ConstrainedForestRegressor(rules, n_estimators=5, max_depth=4, random_state=seed)
        y = y if seed % 2 else y["a"]
    elif kind == 0:
        model = ConstrainedTreeRegressor(["sum(all) == 4", "integer(all)"], max_depth=7)
    elif kind == 1:
        model, y = OptimalTreeRegressor(max_depth=2), y["a"]
    else:
        model = OptimalTreeClassifier() if kind == 2 else DilemmaTreeClassifier(max_iterations=3)
        y = random.choice(LABELS[seed // 2 % len(LABELS)], N_ROWS)
    return model.fit(X, y, weights), X


def probing_rows(model, X, precision=np.float64):
    """For each split, training rows that reach it, with its column set to each awkward value."""
    rows = X.astype(object).where(X.notna(), None).to_dict("records")
    for single in getattr(model, "estimators_", [model]):
        tree, leaves = single._predictor.tree, single.apply(X)
        for node in tree.splits:
            name = X.columns[tree.feature[node]]
            values = [None, *_awkward_values(X[name], tree.threshold[node], precision)]
            for side in tree.left[node], tree.right[node]:
                row = rows[np.flatnonzero(leaves == leaves[leaves >= side].min())[0]]
                rows += [row | {name: value} for value in values]
    numbers = dict.fromkeys(X.columns.intersection(["real", "count", "tenths"]), precision)
    others = {name: X[name].dtype for name in X.columns.intersection(["flag", "day", "time"])}
    return pd.DataFrame(rows).astype(numbers | others)


def _awkward_values(column, threshold, precision):
    if column.name in UNSEEN:
        return [*column.dropna().unique(), UNSEEN[column.name]]
    if column.name == "flag":
        return [False, True]
    if np.isinf(threshold):
        return []
    if column.name in {"day", "time"}:
        near = (int(threshold) + step for step in range(-2, 3))
        return [pd.Timestamp(one, unit="us", tz=column.dt.tz) for one in near]
    on = precision(threshold)
    return [np.nextafter(on, precision(-np.inf)), on, np.nextafter(on, precision(np.inf))]
