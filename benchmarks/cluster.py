"""Times one proof on a thread, and on one and two Dask workers of one thread each."""

import time
from statistics import median
from typing import Any

from common import Table, argument_parser, print_header, print_machine, print_row, read_set
from distributed import Client, LocalCluster

from certree import OptimalTreeClassifier

ROUNDS = 3


def local_cluster(n_workers: int) -> LocalCluster:
    cluster = LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    )
    with Client(cluster, set_as_default=False) as client:
        client.run(exec, "import certree.exact.on_cluster")
    return cluster


def timed_proof(table: Table, depth: int, **options: Any) -> tuple[float, float]:
    started = time.perf_counter()
    result = OptimalTreeClassifier(depth, time_limit=None, **options).fit(*table).result_
    return time.perf_counter() - started, result.objective


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--set", default="htru-train")
    parser.add_argument("--depth", type=int, default=4)
    arguments = parser.parse_args()
    table = read_set(arguments.data, arguments.set)

    with local_cluster(1) as one, local_cluster(2) as two:
        ways = {
            "One worker": {"scheduler": one.scheduler_address},
            "Two workers": {"scheduler": two.scheduler_address},
            "One thread": {},
            "Two threads": {"n_jobs": 2},
        }
        # Taking turns spreads the machine's noise over all four.
        rounds = [
            {name: timed_proof(table, arguments.depth, **way) for name, way in ways.items()}
            for _ in range(ROUNDS)
        ]
    if len({objective for fits in rounds for _, objective in fits.values()}) != 1:
        raise SystemExit(f"the optima differ: {rounds}")
    print_machine("distributed")
    print_header("Run on", "Seconds", "Speed-up over one worker", "Least and most")
    for name in ways:
        ratios = [fits["One worker"][0] / fits[name][0] for fits in rounds]
        seconds, spread = median(fits[name][0] for fits in rounds), (min(ratios), max(ratios))
        print_row(
            [name, f"{seconds:.1f}", f"{median(ratios):.2f}", "{:.2f}, {:.2f}".format(*spread)]
        )


if __name__ == "__main__":
    main()
