"""Times certree, on each of its kernels, beside pycontree on the *-train sets, one thread each."""

import os
from functools import partial
from pathlib import Path
from unittest import mock

from harness import Table, read_set, require_agreement, run, timed_fit, train_sets
from pycontree import ConTree

from certree import OptimalTreeClassifier, _core


def main(data: Path, *, depth: int = 3) -> None:
    ratios = {f"Ratio, {kernel}": ".1f" for kernel in _core.kernels()}
    table = Table("Set", {"Errors": "", "pycontree, s": ".3g", "certree, s": ".3g"} | ratios)
    for name in train_sets(data):
        data_set = read_set(data, name)
        peer, own = timed_fit(partial(ConTree, max_depth=depth), data_set), []
        for kernel in _core.kernels():
            with mock.patch.dict(os.environ, CERTREE_KERNEL=kernel):
                make_model = partial(OptimalTreeClassifier, depth, time_limit=None)
                own.append(timed_fit(make_model, data_set))
        require_agreement(name, (fit.errors for fit in (peer, *own)))
        speed_ups = (peer.seconds / fit.seconds for fit in own)
        table.add(name, peer.errors, peer.seconds, own[0].seconds, *speed_ups)
    table.add_geometric_means(*ratios)


if __name__ == "__main__":
    run(main, "pycontree")
