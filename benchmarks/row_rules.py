"""`predict` under rules that name columns, over that of the same tree without rules."""

import tracemalloc

import numpy as np
import pandas as pd
from harness import Table, median_seconds, run

from certree import ConstrainedTreeRegressor

N_TRAINING_ROWS = 5_000
COUNTS = ["sum(all) == total", "0 <= all <= most", "integer(all)"]
TWO_SUMS = ["y[0] + y[1] <= total / 4", "y[1] + y[2] <= total / 4", "all >= 0"]
# The rules, the exposure, the targets and the rows.
CASES = {
    "A total, bounds and whole numbers": (COUNTS, "total", 3, 10**6),
    "The same, 8 targets": (COUNTS, "total", 8, 10**6),
    "The same, 30 targets": (COUNTS, "total", 30, 10**6),
    "The same, 3 targets and no exposure": (COUNTS, None, 3, 10**6),
    "Shares of a total": (["sum(all) == total", "all >= 0"], "total", 3, 10**6),
    "A budget at the row's prices": (["y[0]*most + y[1]*total <= 900", "all >= 0"], None, 3, 10**6),
    "Two inequalities": (TWO_SUMS, None, 3, 10**5),
    "Those in whole numbers": ([*TWO_SUMS, "integer(all)"], None, 3, 10**3),
}


def wards(n_rows: int, n_targets: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Hardly any two rows have the same total and bound."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(n_rows, 4))).add_prefix("x")
    X["total"] = np.rint(random.uniform(10, 5000, n_rows))
    X["most"] = np.ceil(X["total"] * random.uniform(1, 3, n_rows) / n_targets)
    shares = np.exp(
        X.iloc[:N_TRAINING_ROWS, :4].to_numpy() @ random.normal(size=(4, n_targets)) / 2
    )
    return X, shares / shares.sum(axis=1, keepdims=True) * X[["total"]][: len(shares)].to_numpy()


def peak_bytes(model: ConstrainedTreeRegressor, X: pd.DataFrame) -> int:
    tracemalloc.start()
    model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    columns = {"Rows": ",", "Plain, ms": ".2g", "Time, ratio": ",.1f", "Microseconds a row": ".3g"}
    table = Table("Rules", columns | {"Peak over output, plain": ".1f", "With rules": ".1f"})
    for name, (rules, exposure, n_targets, n_rows) in CASES.items():
        X, y = wards(n_rows, n_targets)
        models = [
            ConstrainedTreeRegressor(max_depth=5, **options).fit(X[: len(y)], y)
            for options in ({}, {"constraints": rules, "exposure": exposure})
        ]
        plain, own = (median_seconds(model.predict, X) for model in models)
        peaks = (peak_bytes(model, X) / (8 * n_rows * n_targets) for model in models)
        table.add(name, n_rows, 1000 * plain, own / plain, 1e6 * own / n_rows, *peaks)


if __name__ == "__main__":
    run(main)
