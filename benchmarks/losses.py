"""What the Brier score and log loss cost in time, over the fewest errors, on the *-train sets."""

from functools import partial
from pathlib import Path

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

LOSSES = "misclassification", "brier", "log_loss"


def prove(data_set: DataSet, loss: str) -> Proof:
    return timed_proof(data_set, 3, loss=loss)


def main(data: Path, *, rounds: int = 3) -> None:
    table = Table("Set", {"Errors, s": ".3g"} | dict.fromkeys(LOSSES[1:], ".2f"))
    for name in train_sets(data):
        by_way = take_turns(partial(prove, read_set(data, name)), LOSSES, rounds)
        table.add(name, *beside_the_first(by_way))
    table.add_geometric_means(*LOSSES[1:])


if __name__ == "__main__":
    run(main)
