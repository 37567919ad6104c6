"""Depth 4 on the *-train sets: ten minutes on two threads, and one thread beside pycontree.

Name sets after the folder to run only those.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import (
    DataSet,
    Table,
    count_errors,
    measured,
    pycontree_fit,
    quiet_fit,
    read_set,
    require_agreement,
    run,
    train_sets,
)

from certree import OptimalTreeClassifier, SearchResult

DEPTH, OWN_SECONDS, PEER_SECONDS = 4, 600, 120
# Where two threads take longer than this, pycontree needs much of its time for depth 3 alone.
HOPELESS_SECONDS = 30


def search(read: Callable[[], DataSet], n_jobs: int) -> tuple[int, SearchResult]:
    data_set = read()
    model = quiet_fit(OptimalTreeClassifier(DEPTH, time_limit=OWN_SECONDS, n_jobs=n_jobs), data_set)
    return count_errors(model, data_set), model.result_


def beside_peer(name: str, read: Callable[[], DataSet], errors: int) -> tuple[object, object]:
    peer = pycontree_fit(read, DEPTH, PEER_SECONDS)
    if peer is None:
        return f"over {PEER_SECONDS}", ""
    require_agreement(name, [errors, peer.errors])
    (_, result), _ = measured(search, read, 1)
    return peer.seconds, peer.seconds / result.seconds


def main(data: Path, *sets: str) -> None:
    columns = {"Errors": "", "Status": "", "Gap": ".1%", "Seconds": ".3g", "Peak, MB": ".0f"}
    table = Table("Set", columns | {"pycontree, s": ".3g", "Ratio, one thread": ".0f"})
    for name in sets or train_sets(data):
        read = partial(read_set, data, name)
        (errors, result), peak = measured(search, read, 2)
        is_tried = result.seconds <= HOPELESS_SECONDS
        peer = beside_peer(name, read, errors) if is_tried else ("not run", "")
        table.add(name, errors, result.status, result.gap, result.seconds, peak, *peer)


if __name__ == "__main__":
    run(main, "pycontree")
