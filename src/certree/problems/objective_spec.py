"""Makes a native objective and sorts its table, here or on another machine."""

import hashlib
import os
import pickle
from typing import Any, NamedTuple

from certree import _core
from certree.table.parallel import by_column


class ObjectiveSpec(NamedTuple):
    kind: str  # a class of the core
    arguments: dict[str, Any]

    def build(self) -> Any:
        return getattr(_core, self.kind)(**self.arguments, kernel=chosen_kernel())

    def digest(self) -> bytes:
        """Specs that share it are the same problem."""
        return hashlib.sha256(pickle.dumps(self)).digest()

    def sorted_rows(self, objective: _core.ObjectiveBase, n_threads: int = 1) -> _core.Subset:
        sorter, (n_columns, n_rows) = objective.sorter(), self.arguments["ranks"].shape
        list(by_column(sorter.sort, range(n_columns), n_rows, n_threads))
        return sorter.finish()


def chosen_kernel() -> str:
    """The fastest kernel for this processor, unless `CERTREE_KERNEL` names another."""
    supported = _core.kernels()
    kernel = os.environ.get("CERTREE_KERNEL") or supported[0]
    if kernel not in supported:
        raise ValueError(
            f"CERTREE_KERNEL is {kernel!r}, but this processor can run only {', '.join(supported)}"
        )
    return kernel
