"""Time and peak memory of proofs on two threads: two large sets, and generated rows.

Each fit has a fresh process, whose peak includes Python, the libraries and the table itself.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from harness import DataSet, Table, measured, peak_megabytes_of, pycontree_fit, read_set, run

# pycontree is stopped once it has taken this many times as long.
ENOUGH = 30


def generated(n_rows: int, n_features: int = 8) -> DataSet:
    """All values differ. Labels follow a tree of depth 2, and a tenth of them are flipped."""
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, n_features))
    y = np.where(X[:, 0] < 0.4, X[:, 1] < 0.7, X[:, 2] > 0.6) ^ (rng.random(n_rows) < 0.1)
    return X, y.astype(np.intp)


def prove(read: Callable[[], DataSet], depth: int) -> tuple[int, int, float]:
    from certree import OptimalTreeClassifier

    X, y = read()
    result = OptimalTreeClassifier(depth, time_limit=None, n_jobs=2).fit(X, y).result_
    if result.status != "optimal":
        raise SystemExit(f"the status is {result.status}")
    return len(y), round(result.objective * len(y)), result.seconds


def main(data: Path) -> None:
    columns = {"Depth": "", "Rows": ",", "Errors": ",", "Seconds": ".3g", "Peak, MB": ".0f"}
    table = Table("Set", columns | {"pycontree's time over ours": ".1f"})
    for name, depth in ("chest-accel", 3), ("kddcup99-10pct", 2):
        read = partial(read_set, data, name)
        (n_rows, errors, seconds), peak = measured(prove, read, depth)
        peer = pycontree_fit(read, depth, ENOUGH * seconds)
        ratio = peer.seconds / seconds if peer else f"over {ENOUGH}"
        table.add(name, depth, n_rows, errors, seconds, peak, ratio)

    columns = {"Seconds": ".3g", "Per million rows": ".2f", "Peak, MB": ".0f"}
    table = Table("Generated rows", columns | {"Bytes a row, over the idle process": ".0f"})
    idle = peak_megabytes_of(prove, partial(generated, 100), 2)
    for n_rows in 10**5, 10**6, 10**7:
        (_, _, seconds), peak = measured(prove, partial(generated, n_rows), 2)
        millions = n_rows / 1e6
        table.add(f"{n_rows:,}", seconds, seconds / millions, peak, (peak - idle) / millions)


if __name__ == "__main__":
    run(main, "pycontree")
