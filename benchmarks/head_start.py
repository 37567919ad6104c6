"""What the dilemma-first head start costs the proofs at depth 4 that take under a minute."""

from functools import partial
from pathlib import Path
from unittest.mock import patch

from harness import Table, read_set, run, seconds_of, take_turns

from certree import OptimalTreeClassifier
from certree.dilemma.head_start import head_start
from certree.solve import searches

SETS = "bank", "bidding", "occupancy", "page", "raisin", "room", "segment", "wilt"
ROUNDS = 3


def prove(data_set, is_on: bool) -> tuple[float, float, int]:
    """Seconds in all and in the head start, and the scans outside it."""
    own = []

    def timed(*arguments):
        own.append(seconds_of(list, head_start(*arguments)) if is_on else 0.0)
        yield from ()

    with patch.object(searches, "head_start", timed):
        result = OptimalTreeClassifier(4, time_limit=None).fit(*data_set).result_
    return result.seconds, sum(own), result.statistics["scans"]


def main(data: Path) -> None:
    columns = {"Without, s": ".3g", "Time, ratio": ".2f", "Share in the head start": ".1%"}
    table = Table("Set", columns | {"Scans, ratio": ".3f"})
    for name in SETS:
        by_way = take_turns(partial(prove, read_set(data, f"{name}-train")), (False, True), ROUNDS)
        (without, _, all_scans), (with_it, own, scans) = map(min, by_way)
        table.add(name, without, with_it / without, own / with_it, scans / all_scans)
    table.add_geometric_means("Time, ratio")


if __name__ == "__main__":
    run(main)
