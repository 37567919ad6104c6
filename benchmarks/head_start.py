"""What the dilemma-first head start costs the proofs at depth 4 that take under a minute."""

import statistics
import time
from unittest.mock import patch

from common import argument_parser, print_header, print_machine, print_row, read_set

from certree import OptimalTreeClassifier
from certree.dilemma.head_start import head_start
from certree.solve import searches

SETS = "bank", "bidding", "occupancy", "page", "raisin", "room", "segment", "wilt"
ROUNDS = 3


def prove(table, is_on: bool) -> tuple[float, float, int]:
    """Seconds in all and in the head start, and the scans outside it."""
    own = []

    def timed(*arguments):
        started = time.perf_counter()
        if is_on:
            head_start(*arguments)
        own.append(time.perf_counter() - started)

    with patch.object(searches, "head_start", timed):
        result = OptimalTreeClassifier(4, time_limit=None).fit(*table).result_
    return result.seconds, sum(own), result.statistics["scans"]


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    print_machine()
    print_header("Set", "Without, s", "Time, ratio", "Share in the head start", "Scans, ratio")
    ratios = []
    for name in SETS:
        table = read_set(data, f"{name}-train")
        rounds = [(prove(table, False), prove(table, True)) for _ in range(ROUNDS)]
        (without, _, all_scans), (with_it, own, scans) = map(min, zip(*rounds, strict=True))
        ratios.append(with_it / without)
        figures = f"{without:.3g}", f"{ratios[-1]:.2f}", f"{own / with_it:.1%}"
        print_row([name, *figures, f"{scans / all_scans:.3f}"])
    print_row(["Geometric mean", "", f"{statistics.geometric_mean(ratios):.2f}", "", ""])


if __name__ == "__main__":
    main()
