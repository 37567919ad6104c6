"""Peak memory of a fresh process that reads a set and fits it at depth 3, beside pycontree's."""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from common import argument_parser, print_header, print_machine, print_row, read_set


def peak_megabytes(learner: str, data: Path, name: str) -> float:
    if learner == "certree":
        from certree import OptimalTreeClassifier as Learner
    else:
        from pycontree import ConTree as Learner

    Learner(max_depth=3).fit(*read_set(data, name))
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e6


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--set", default="skin")
    arguments = parser.parse_args()

    peaks = []
    for learner in ("pycontree", "certree"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            peaks.append(
                pool.submit(peak_megabytes, learner, arguments.data, arguments.set).result()
            )
    print_machine("pycontree")
    print_header("Set", "pycontree, MB", "certree, MB", "Ratio")
    print_row([arguments.set, *(f"{peak:.0f}" for peak in peaks), f"{peaks[0] / peaks[1]:.2f}"])


if __name__ == "__main__":
    main()
