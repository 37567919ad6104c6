"""Times certree, on each vector kernel, beside pystreed on the 0/1 sets, one thread each.

pystreed's time is that of the faster of its two orders of features, for each set and depth.
"""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from harness import DataSet, Fit, Table, chosen_sets, read_set, require_agreement, run, timed_fit
from pystreed import STreeDClassifier

from certree import OptimalTreeClassifier, _core

# The portable kernel runs only where the processor has no other.
KERNELS = [kernel for kernel in _core.kernels() if kernel != "portable"] or ["portable"]


def peer_fits(data_set: DataSet, depth: int) -> list[Fit]:
    """Its other switches are fastest as they come. The task "accuracy" has no penalty."""
    make_model = partial(STreeDClassifier, "accuracy", max_depth=depth, time_limit=10**6)
    return [
        timed_fit(partial(make_model, feature_ordering=order), data_set)
        for order in ("gini", "in-order")
    ]


def own_fit(data_set: DataSet, depth: int, kernel: str) -> Fit:
    with mock.patch.dict(os.environ, CERTREE_KERNEL=kernel):
        return timed_fit(partial(OptimalTreeClassifier, depth, time_limit=None), data_set)


def compare(data: Path, names: Sequence[str], depth: int) -> None:
    ratios = {f"Ratio, {kernel}": ".3g" for kernel in KERNELS}
    seconds = {"pystreed, s": ".3g", "certree, s": ".3g"}
    table = Table(f"Set, depth {depth}", {"Errors": ""} | seconds | ratios)
    for name in names:
        # Both get the type that pystreed works in, which spares it a conversion.
        X, y = (part.astype(np.intc) for part in read_set(data, name, "binary"))
        peers, own = peer_fits((X, y), depth), [own_fit((X, y), depth, one) for one in KERNELS]
        require_agreement(name, (fit.errors for fit in (*peers, *own)))
        peer = min(peers)
        speed_ups = (peer.seconds / fit.seconds for fit in own)
        table.add(name, peer.errors, peer.seconds, own[0].seconds, *speed_ups)
    least = [min(table.column(title)) for title in ratios]
    table.add_geometric_means(*ratios)
    table.add("Least", "", "", "", *least)


def main(data: Path, *names: str, depths: Sequence[int] = (4, 5)) -> None:
    files = sorted((data / "binary").glob("*.csv.gz"))
    if not files:
        raise SystemExit(f"{data / 'binary'} holds no *.csv.gz files")
    chosen = chosen_sets((file.name.removesuffix(".csv.gz") for file in files), names)
    for depth in depths:
        compare(data, chosen, depth)


if __name__ == "__main__":
    run(main, "pystreed")
