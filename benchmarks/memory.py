"""Peak memory of a fresh process that reads a set and fits it at depth 3, beside pycontree's."""

from pathlib import Path

from common import (
    argument_parser,
    peak_megabytes_of,
    print_header,
    print_machine,
    print_row,
    read_set,
)


def fit(learner: str, data: Path, name: str) -> None:
    if learner == "certree":
        from certree import OptimalTreeClassifier as Learner
    else:
        from pycontree import ConTree as Learner

    Learner(max_depth=3).fit(*read_set(data, name))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--set", default="skin")
    arguments = parser.parse_args()

    learners = "pycontree", "certree"
    peaks = [peak_megabytes_of(fit, one, arguments.data, arguments.set) for one in learners]
    print_machine("pycontree")
    print_header("Set", "pycontree, MB", "certree, MB", "Ratio")
    print_row([arguments.set, *(f"{peak:.0f}" for peak in peaks), f"{peaks[0] / peaks[1]:.2f}"])


if __name__ == "__main__":
    main()
