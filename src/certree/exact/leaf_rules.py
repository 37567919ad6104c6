"""What output rules add to a regression's leaves, in the form that costs the search least."""

import _thread
import threading

import numpy as np

from certree.constraints.conditions import Floats
from certree.constraints.feasible_set import FeasibleSet
from certree.constraints.goals import Means, coarse
from certree.constraints.projections import SOUND_BITS

_MOST_BYTES, _BYTES_PER_ENTRY = 2**26, 150
_TURN = threading.Lock()  # for the slow projections' memory


class LeafRules:
    """Every allowed point meets the equalities. So a row's loss is its distance from them, which
    no tree changes, plus its loss once it is moved onto them."""

    def __init__(self, feasible: FeasibleSet, targets: Floats) -> None:
        self.is_quick = feasible.is_quick
        self.moved_targets = feasible.equalities().best(Means("squared_error", targets))
        # The mean of allowed rows is allowed, if the rules are convex.
        self.can_bind = not (
            feasible.is_convex and feasible.plainly_contains(self.moved_targets).all()
        )
        self._feasible, self._width = feasible, targets.shape[1]
        self._known: dict[bytes, float] = {}

    def nearest(self, means: Floats) -> Floats:
        while True:
            try:
                with _TURN:
                    return self._feasible.best(Means("squared_error", means))
            except KeyboardInterrupt:
                if threading.current_thread() is threading.main_thread():
                    raise
                _thread.interrupt_main()  # SCIP took the Ctrl-C that was meant for the coordinator

    def distances(self, packed_means: bytes) -> Floats:
        """The core's question. A slow projection answers for one mean, so that it can stop."""
        means = np.frombuffer(packed_means).reshape(-1, self._width)[: None if self.is_quick else 1]
        # Many splits, taken in another order, lead to the same leaf.
        keys = coarse(means, SOUND_BITS).view(f"V{8 * self._width}").ravel().tolist()
        found = np.array([self._known.get(key, -1.0) for key in keys])
        if len(new := np.flatnonzero(found < 0)):
            found[new] = np.linalg.norm(self.nearest(means[new]) - means[new], axis=1)
            if len(self._known) * (_BYTES_PER_ENTRY + 8 * self._width) > _MOST_BYTES:
                self._known.clear()
            self._known.update(zip(keys, found.tolist(), strict=True))
        return found
