"""What each technique of the exact search is worth: the time without it, over the time with all."""

import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from statistics import geometric_mean, median
from unittest.mock import patch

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
from certree.exact import interval_method
from certree.problems import class_problem as problem
from certree.problems.duplicates import Merger

NEVER = 10**8
# Only these are large enough for equal rows to be merged.
LARGE_SETS = "shuttle", "skin"


def without(shortcut: str) -> AbstractContextManager[object]:
    limits = problem.SHORTCUTS._replace(**{shortcut: NEVER})
    return patch.object(problem, "SHORTCUTS", limits)


SETTINGS: dict[str, AbstractContextManager[object]] = {
    "With all, s": nullcontext(),
    "Hard rows": without("rows_to_thin"),
    "Screen": without("rows_to_screen"),
    "Merged rows": patch.object(Merger, "of", lambda *_: Merger()),
    "Cold start": patch.object(interval_method, "_BRIEF_WORK", 0),
}


def prove(table: Table, setting: AbstractContextManager[object]) -> tuple[float, float]:
    """Seconds, and the optimum."""
    model = OptimalTreeClassifier(3, time_limit=None)
    with setting:
        started = time.perf_counter()
        model.fit(*table)
        return time.perf_counter() - started, model.result_.objective


def compare(data: Path, name: str, n_rounds: int) -> list[float]:
    table = read_set(data, name)
    # Taking turns spreads the machine's noise over all the settings.
    rounds = [[prove(table, setting) for setting in SETTINGS.values()] for _ in range(n_rounds)]
    if len({optimum for fits in rounds for _, optimum in fits}) > 1:
        raise SystemExit(f"{name}: the optima differ")
    full, *others = (median(seconds for seconds, _ in fits) for fits in zip(*rounds, strict=True))
    ratios = [seconds / full for seconds in others]
    print_row([name, f"{full:.3g}", *(f"{ratio:.2f}" for ratio in ratios)])
    return ratios


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    data, n_rounds = arguments.data, arguments.rounds

    print_machine()
    print_header("Set", *SETTINGS)
    ratios = [compare(data, name, n_rounds) for name in train_sets(data)]
    means = [f"{geometric_mean(column):.2f}" for column in zip(*ratios, strict=True)]
    print_row(["Geometric mean", "", *means])
    for name in LARGE_SETS:
        compare(data, name, n_rounds)


if __name__ == "__main__":
    main()
