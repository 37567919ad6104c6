"""Depth 4 on the *-train sets: ten minutes on two threads, and one thread beside pycontree."""

import warnings
from collections.abc import Callable
from functools import partial

from common import (
    Table,
    argument_parser,
    measured,
    print_header,
    print_machine,
    print_row,
    read_set,
    train_sets,
)
from peer import peer_fit

from certree import OptimalTreeClassifier, SearchResult

DEPTH, OWN_SECONDS, PEER_SECONDS = 4, 600, 120
# Where two threads take longer than this, pycontree needs much of its time for depth 3 alone.
HOPELESS_SECONDS = 30


def search(make_table: Callable[[], Table], n_jobs: int) -> tuple[int, SearchResult]:
    X, y = make_table()
    model = OptimalTreeClassifier(DEPTH, time_limit=OWN_SECONDS, n_jobs=n_jobs)
    with warnings.catch_warnings(action="ignore"):
        model.fit(X, y)
    return int((model.predict(X) != y).sum()), model.result_


def beside_peer(make_table: Callable[[], Table], errors: int) -> list[str]:
    fitted = peer_fit(make_table, DEPTH, PEER_SECONDS)
    if fitted is None:
        return [f"over {PEER_SECONDS}", ""]
    seconds, peer_errors = fitted
    if errors != peer_errors:
        raise SystemExit(f"certree makes {errors} errors, pycontree {peer_errors}")
    (_, result), _ = measured(search, make_table, 1)
    return [f"{seconds:.3g}", f"{seconds / result.seconds:.0f}"]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("sets", nargs="*", help="the sets to run, if not all")
    arguments = parser.parse_args()

    print_machine("pycontree")
    peer_titles = "pycontree, s", "Ratio, one thread"
    print_header("Set", "Errors", "Status", "Gap", "Seconds", "Peak, MB", *peer_titles)
    for name in arguments.sets or train_sets(arguments.data):
        make_table = partial(read_set, arguments.data, name)
        (errors, result), peak = measured(search, make_table, 2)
        own = errors, result.status, f"{result.gap:.1%}", f"{result.seconds:.3g}", f"{peak:.0f}"
        is_tried = result.seconds <= HOPELESS_SECONDS
        print_row([name, *own, *(beside_peer(make_table, errors) if is_tried else ["not run", ""])])


if __name__ == "__main__":
    main()
