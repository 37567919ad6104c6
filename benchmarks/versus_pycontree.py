"""Times certree, on each of its kernels, beside pycontree on the *-train sets, one thread each."""

import os
from statistics import geometric_mean
from unittest import mock

from common import (
    argument_parser,
    print_header,
    print_machine,
    print_row,
    read_set,
    timed_fit,
    train_sets,
)
from pycontree import ConTree

from certree import OptimalTreeClassifier, _core


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--depth", type=int, default=3)
    arguments = parser.parse_args()
    depth, kernels = arguments.depth, _core.kernels()

    print_machine("pycontree")
    print_header("Set", "Errors", "pycontree, s", "certree, s", *(f"Ratio, {k}" for k in kernels))
    ratios = []
    for name in train_sets(arguments.data):
        table = read_set(arguments.data, name)
        peer_seconds, peer_errors = timed_fit(lambda: ConTree(max_depth=depth), table)
        own_seconds = []
        for kernel in kernels:
            with mock.patch.dict(os.environ, CERTREE_KERNEL=kernel):
                seconds, errors = timed_fit(
                    lambda: OptimalTreeClassifier(depth, time_limit=None), table
                )
            if errors != peer_errors:
                raise SystemExit(f"{name}: certree makes {errors} errors, pycontree {peer_errors}")
            own_seconds.append(seconds)
        ratios.append([peer_seconds / seconds for seconds in own_seconds])
        times = [f"{peer_seconds:.3g}", f"{own_seconds[0]:.3g}"]
        print_row([name, peer_errors, *times, *(f"{ratio:.1f}" for ratio in ratios[-1])])
    means = [f"{geometric_mean(column):.1f}" for column in zip(*ratios, strict=True)]
    print_row(["Geometric mean", "", "", "", *means])


if __name__ == "__main__":
    main()
