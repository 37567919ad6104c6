"""Time and peak memory of proofs on two threads: two large sets, and generated rows.

Each fit has a fresh process, whose peak includes Python, the libraries and the table itself.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from common import (
    Table,
    argument_parser,
    measured,
    print_header,
    print_machine,
    print_row,
    read_set,
)
from peer import peer_fit

# pycontree is stopped once it has taken this many times as long.
ENOUGH = 30


def generated(n_rows: int, n_features: int = 8) -> Table:
    """All values differ. Labels follow a tree of depth 2, and a tenth of them are flipped."""
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, n_features))
    y = np.where(X[:, 0] < 0.4, X[:, 1] < 0.7, X[:, 2] > 0.6) ^ (rng.random(n_rows) < 0.1)
    return X, y.astype(np.intp)


def prove(make_table: Callable[[], Table], depth: int) -> tuple[int, int, float]:
    from certree import OptimalTreeClassifier

    X, y = make_table()
    result = OptimalTreeClassifier(depth, time_limit=None, n_jobs=2).fit(X, y).result_
    if result.status != "optimal":
        raise SystemExit(f"the status is {result.status}")
    return len(y), round(result.objective * len(y)), result.seconds


def peer_ratio(make_table: Callable[[], Table], depth: int, own_seconds: float) -> str:
    fitted = peer_fit(make_table, depth, ENOUGH * own_seconds)
    return f"{fitted[0] / own_seconds:.1f}" if fitted else f"over {ENOUGH}"


def main() -> None:
    parser = argument_parser(__doc__)
    data = parser.parse_args().data

    print_machine("pycontree")
    print_header(
        "Set", "Depth", "Rows", "Errors", "Seconds", "Peak, MB", "pycontree's time over ours"
    )
    for name, depth in ("chest-accel", 3), ("kddcup99-10pct", 2):
        make_table = partial(read_set, data, name)
        (n_rows, errors, seconds), peak = measured(prove, make_table, depth)
        figures = f"{n_rows:,}", f"{errors:,}", f"{seconds:.3g}", f"{peak:.0f}"
        print_row([name, depth, *figures, peer_ratio(make_table, depth, seconds)])

    print()
    print_header(
        "Generated rows",
        "Seconds",
        "Per million rows",
        "Peak, MB",
        "Bytes a row, over the idle process",
    )
    _, idle = measured(prove, partial(generated, 100), 2)
    for n_rows in 10**5, 10**6, 10**7:
        (_, _, seconds), peak = measured(prove, partial(generated, n_rows), 2)
        times = f"{seconds:.3g}", f"{seconds / n_rows * 1e6:.2f}"
        print_row([f"{n_rows:,}", *times, f"{peak:.0f}", f"{(peak - idle) * 1e6 / n_rows:.0f}"])


if __name__ == "__main__":
    main()
