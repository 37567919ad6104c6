"""What each technique of the exact search is worth: the time without it, over the time with all."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from unittest.mock import patch

from harness import (
    DataSet,
    Proof,
    Table,
    beside_the_first,
    read_set,
    require_agreement,
    run,
    take_turns,
    timed_proof,
    train_sets,
)

from certree.problems import class_problem as problem
from certree.problems.duplicates import Merger

NEVER = 10**8
# Only these are large enough for equal rows to be merged.
LARGE_SETS = "shuttle", "skin"


def without(shortcut: str) -> AbstractContextManager[object]:
    limits = problem.SHORTCUTS._replace(**{shortcut: NEVER})
    return patch.object(problem, "SHORTCUTS", limits)


# Each of these switches its technique off.
TECHNIQUES: dict[str, AbstractContextManager[object]] = {
    "Hard rows": without("rows_to_thin"),
    "Screen": without("rows_to_screen"),
    "Merged rows": patch.object(Merger, "of", lambda *_: Merger()),
    "Cold start": patch.object(problem.ClassProblem, "brief_work", 0),
}


def prove(data_set: DataSet, setting: AbstractContextManager[object]) -> Proof:
    with setting:
        return timed_proof(data_set, 3)


def main(data: Path, *, rounds: int = 5) -> None:
    table = Table("Set", {"With all, s": ".3g"} | dict.fromkeys(TECHNIQUES, ".2f"))
    settings = nullcontext(), *TECHNIQUES.values()

    def compare(name: str) -> None:
        by_way = take_turns(partial(prove, read_set(data, name)), settings, rounds)
        require_agreement(name, (proof.optimum for proofs in by_way for proof in proofs))
        table.add(name, *beside_the_first(by_way))

    for name in train_sets(data):
        compare(name)
    table.add_geometric_means(*TECHNIQUES)
    for name in LARGE_SETS:
        compare(name)


if __name__ == "__main__":
    run(main)
