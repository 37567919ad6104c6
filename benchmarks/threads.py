"""Times two threads beside one at depth 3, on the *-train sets that take over half a second."""

import time
from statistics import geometric_mean, median

from common import (
    Table,
    argument_parser,
    print_header,
    print_machine,
    print_row,
    read_set,
    train_sets,
)

from certree import OptimalTreeClassifier


def seconds_to_fit(table: Table, n_jobs: int) -> float:
    started = time.perf_counter()
    OptimalTreeClassifier(time_limit=None, n_jobs=n_jobs).fit(*table)
    return time.perf_counter() - started


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("sets", nargs="*", help="other sets to time as well")
    arguments = parser.parse_args()

    print_machine()
    print_header("Set", "One thread, s", "Two threads, s", "Ratio")
    ratios = []
    for name in train_sets(arguments.data) + arguments.sets:
        table = read_set(arguments.data, name)
        if seconds_to_fit(table, 1) <= 0.5:
            continue
        # Taking turns spreads the machine's noise over both.
        pairs = [(seconds_to_fit(table, 1), seconds_to_fit(table, 2)) for _ in range(9)]
        one, two = map(median, zip(*pairs, strict=True))
        ratios.append(median(single / double for single, double in pairs))
        print_row([name, f"{one:.3g}", f"{two:.3g}", f"{ratios[-1]:.2f}"])
    if ratios:
        print_row(["Geometric mean", "", "", f"{geometric_mean(ratios):.2f}"])


if __name__ == "__main__":
    main()
