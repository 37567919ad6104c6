"""Models whose predictions depend on the row within a leaf, with rows to try them on."""

from functools import cache

import numpy as np
import pandas as pd

from certree import ConstrainedForestRegressor, ConstrainedTreeRegressor

# Rules that every export of formulas can express.
FORMULAS = {
    "nothing": [],
    "scaling": ["a + b + c == total", "all >= 0", "a <= total / 3"],
    "bounds": ["0 <= a <= 0.3 * (total - cap)", "b >= -cap**2", "c == total / cap"],
    "whole": ["integer(a, b)", "0.5 <= a <= 0.29 * total", "b >= cap"],
    "sum": ["a + 2*b == total", "c >= 0"],
    "range": ["cap <= a - b + c <= total"],
    "equalities": ["a + b == total", "b - c == cap"],
    "rate": ["a * rate <= cap", "b * rate == cap"],
    "test": ["`is open` > 0 or all == 0", "rate == 0 or a <= total / (rate + 2) or rate < 0"],
    "either": ["a == 0 or a >= cap * 4", "b <= total"],
    "few": ["count_nonzero(all) <= 1", "all <= total"],
}
# Those that take a loop, which only Python has.
LOOPS = {
    "shares": ["sum(all) == total", "cap / 9 <= all <= total"],
    "counts": ["sum(all) == total", "all >= 0", "integer(all)", "a <= cap"],
    "budget": ["rate*a + cap*b <= total", "all >= 0"],
}


def rows(seed, n_rows=200):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"x": random.normal(size=n_rows), "cap": random.integers(1, 9, n_rows)})
    X["total"] = random.choice([10, 11, 37, 100, 10**9], n_rows, p=[0.3, 0.2, 0.2, 0.29, 0.01])
    X["rate"] = random.choice([-2, 0.1, 1, 3], n_rows)
    X["is open"] = random.random(n_rows) < 0.7
    return X


@cache
def row_model(name, exposure, is_forest=False):
    X = rows(0).query("total < 1000")
    shares = np.random.default_rng(1).dirichlet([1, 1, 1], 4)[np.digitize(X["x"], [-1, 0, 1])]
    y = pd.DataFrame(shares * X[["total"]].to_numpy(), columns=["a", "b", "c"])
    model = ConstrainedForestRegressor(n_estimators=3) if is_forest else ConstrainedTreeRegressor()
    model.set_params(constraints=(FORMULAS | LOOPS)[name], exposure=exposure)
    return model.set_params(max_depth=2, random_state=0).fit(X, y)


def assert_close(found, expected):
    """To the last few bits of each row's largest number."""
    sizes = abs(expected).max(axis=1, keepdims=True)
    assert (abs(np.array(found, dtype=float) - expected) <= 1e-13 * sizes).all()
