"""What weights, costs and leaf limits cost in time, over the plain fit of the *-train sets."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import (
    DataSet,
    Proof,
    Table,
    beside_the_first,
    read_set,
    run,
    take_turns,
    timed_proof,
    train_sets,
)

RATIOS = "Integer weights", "Real weights", "Balanced", "Cost matrix", "100 rows a leaf", "6 leaves"


def options_for(labels: Any) -> list[dict[str, Any]]:
    """The options of the plain fit, then those of each column in `RATIOS`."""
    rng = np.random.default_rng(0)
    n_rows, n_classes = len(labels), labels.max() + 1
    # With two classes, a ratio of 5 to 1; with more, any cost from 1 to 5.
    costs = rng.integers(1, 6, (n_classes, n_classes)) if n_classes > 2 else np.array([[1], [5]])
    return [
        {},
        {"sample_weight": rng.integers(1, 11, n_rows)},
        {"sample_weight": rng.uniform(0.1, 2, n_rows)},
        {"class_weight": "balanced"},
        {"cost_matrix": costs * (1 - np.eye(n_classes))},
        {"min_samples_leaf": 100},
        {"max_leaf_nodes": 6},
    ]


def prove(data_set: DataSet, options: dict[str, Any]) -> Proof:
    return timed_proof(data_set, 3, **options)


def main(data: Path, *, rounds: int = 5) -> None:
    table = Table("Set", {"Plain, s": ".3g"} | dict.fromkeys(RATIOS, ".2f"))
    for name in train_sets(data):
        data_set = read_set(data, name)
        by_way = take_turns(partial(prove, data_set), options_for(data_set[1]), rounds)
        table.add(name, *beside_the_first(by_way))
    table.add_geometric_means(*RATIOS)


if __name__ == "__main__":
    run(main)
