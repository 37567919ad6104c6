"""What the dilemma-first head start costs the proofs at depth 4 that take under a minute."""

import statistics
import time
from unittest.mock import patch

from common import argument_parser, print_header, print_machine, print_row, read_set

from certree import OptimalTreeClassifier
from certree.dilemma.head_start import head_start
from certree.estimators import searches

SETS = "bank", "bidding", "occupancy", "page", "raisin", "room", "segment", "wilt"
ROUNDS = 3


def prove(table, is_on: bool) -> tuple[float, float]:
    """Seconds in all, and in the head start."""
    own = []

    def timed(*arguments):
        started = time.perf_counter()
        if is_on:
            head_start(*arguments)
        own.append(time.perf_counter() - started)

    with patch.object(searches, "head_start", timed):
        return OptimalTreeClassifier(4, time_limit=None).fit(*table).result_.seconds, sum(own)


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    print_machine()
    print_header("Set", "Seconds without", "Seconds with", "Ratio", "Share in the head start")
    ratios = []
    for name in SETS:
        table = read_set(data, f"{name}-train")
        rounds = [(prove(table, False), prove(table, True)) for _ in range(ROUNDS)]
        (without, _), (with_it, own) = map(min, zip(*rounds, strict=True))
        ratios.append(with_it / without)
        figures = f"{without:.3g}", f"{with_it:.3g}", f"{ratios[-1]:.2f}", f"{own / with_it:.1%}"
        print_row([name, *figures])
    print_row(["Geometric mean", "", "", f"{statistics.geometric_mean(ratios):.2f}", ""])


if __name__ == "__main__":
    main()
