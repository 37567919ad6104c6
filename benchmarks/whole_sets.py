"""Depth 3 on the 19 whole sets of Hua, Ren and Cao, beside pycontree on two. One thread each."""

from functools import partial
from pathlib import Path

from harness import Table, read_set, require_agreement, run, timed_fit
from pycontree import ConTree

from certree import OptimalTreeClassifier

PEER_SETS = "eeg", "htru"
SETS = (
    *("seeds", "glass", "body", "statlog-german", "concrete", "banknote", "contraceptive"),
    *("ozone-eight", "ozone-one", "thyroid-ann", "statlog-landsat", "spambase", "wall-following"),
    *("page-block", "pendigits", *PEER_SETS, "shuttle", "skin"),
)


def main(data: Path) -> None:
    columns = {"Rows": ",", "Features": "", "Errors": ""}
    table = Table("Set", columns | {"certree, s": ".3g", "pycontree, s": ".0f"})
    peer_seconds = {}
    for name in SETS:
        data_set, model = read_set(data, name), OptimalTreeClassifier(3, time_limit=None)
        seconds, errors = timed_fit(lambda model=model: model, data_set)
        if model.result_.status != "optimal":
            raise SystemExit(f"{name}: the status is {model.result_.status}")
        if name in PEER_SETS:
            peer = timed_fit(partial(ConTree, 3, time_limit=10**6), data_set)
            require_agreement(name, [errors, peer.errors])
            peer_seconds[name] = peer.seconds
        table.add(name, *data_set[0].shape, errors, seconds, peer_seconds.get(name, ""))
    own_total, peer_total = sum(table.column("certree, s")), sum(peer_seconds.values())
    table.add("Total", "", "", "", own_total, peer_total)
    print(f"\ncertree's total is {own_total / peer_total:.3f} of pycontree's")


if __name__ == "__main__":
    run(main, "pycontree")
