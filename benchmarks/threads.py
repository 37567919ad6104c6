"""Times two threads beside one at depth 3, on the *-train sets that take over 0.2 s.

Two separate fits at once share no work, so their speed-up shows what the machine allows.
"""

import time
from concurrent.futures import ThreadPoolExecutor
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

ROUNDS = 21


def seconds_per_fit(table: Table, n_jobs: int = 1, fits_at_once: int = 1) -> float:
    models = [OptimalTreeClassifier(time_limit=None, n_jobs=n_jobs) for _ in range(fits_at_once)]
    started = time.perf_counter()
    with ThreadPoolExecutor(fits_at_once) as pool:
        list(pool.map(lambda model: model.fit(*table), models))
    return (time.perf_counter() - started) / fits_at_once


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("sets", nargs="*", help="other sets to time as well")
    arguments = parser.parse_args()

    print_machine()
    print_header("Set", "One thread, s", "Speed-up, two threads", "Speed-up, two separate fits")
    speed_ups = []
    for name in train_sets(arguments.data) + arguments.sets:
        table = read_set(arguments.data, name)
        if median(seconds_per_fit(table) for _ in range(3)) <= 0.2:
            continue
        # Taking turns spreads the machine's noise over all three.
        rounds = [
            [seconds_per_fit(table, *setting) for setting in ((1, 1), (2, 1), (1, 2))]
            for _ in range(ROUNDS)
        ]
        speed_ups.append([median(times[0] / times[way] for times in rounds) for way in (1, 2)])
        single = median(times[0] for times in rounds)
        print_row([name, f"{single:.3g}", *(f"{ratio:.2f}" for ratio in speed_ups[-1])])
    if speed_ups:
        means = [f"{geometric_mean(column):.2f}" for column in zip(*speed_ups, strict=True)]
        print_row(["Geometric mean", "", *means])


if __name__ == "__main__":
    main()
