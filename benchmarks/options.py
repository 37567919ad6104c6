"""What weights, costs and leaf limits cost in time, over the plain fit of the *-train sets."""

import time
from statistics import geometric_mean, median
from typing import Any

import numpy as np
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


def options_for(labels: Any) -> dict[str, dict[str, Any]]:
    rng = np.random.default_rng(0)
    n_rows, n_classes = len(labels), labels.max() + 1
    # With two classes, a ratio of 5 to 1; with more, any cost from 1 to 5.
    costs = rng.integers(1, 6, (n_classes, n_classes)) if n_classes > 2 else np.array([[1], [5]])
    return {
        "Plain, s": {},
        "Integer weights": {"sample_weight": rng.integers(1, 11, n_rows)},
        "Real weights": {"sample_weight": rng.uniform(0.1, 2, n_rows)},
        "Balanced": {"class_weight": "balanced"},
        "Cost matrix": {"cost_matrix": costs * (1 - np.eye(n_classes))},
        "20 rows a leaf": {"min_samples_leaf": 20},
        "6 leaves": {"max_leaf_nodes": 6},
    }


def seconds_to_prove(table: Table, sample_weight: Any = None, **parameters: Any) -> float:
    model = OptimalTreeClassifier(3, time_limit=None, **parameters)
    started = time.perf_counter()
    model.fit(*table, sample_weight)
    return time.perf_counter() - started


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    print_machine()
    ratios: list[list[float]] = []
    for name in train_sets(arguments.data):
        table = read_set(arguments.data, name)
        options = options_for(table[1])
        if not ratios:
            print_header("Set", *options)
        # Taking turns spreads the machine's noise over all the options.
        rounds = [
            [seconds_to_prove(table, **option) for option in options.values()]
            for _ in range(arguments.rounds)
        ]
        plain, *others = map(median, zip(*rounds, strict=True))
        ratios.append([seconds / plain for seconds in others])
        print_row([name, f"{plain:.3g}", *(f"{ratio:.2f}" for ratio in ratios[-1])])
    means = [f"{geometric_mean(column):.2f}" for column in zip(*ratios, strict=True)]
    print_row(["Geometric mean", "", *means])


if __name__ == "__main__":
    main()
