"""The default order in which to revisit the nodes of trees."""

import math
from typing import Any

from certree.dilemma.subtrees import Solve, Subtree
from certree.search.engine import Dilemma

# A node costs about this many rows' work besides its own.
_OVERHEAD_ROWS = 30


class ByPromise:
    """Roughly, minus the logarithm of what a revisit may gain for its work.

    The published rule sees only differences in score, and small deep nodes tie exactly. This one
    also sees the costs that were reached, counted in mistakes on a typical row.
    """

    def __init__(self, row_loss: float) -> None:
        self._row_loss = row_loss

    def of_state(self, state: Dilemma[Any], last_served: float) -> float:
        node = state.task
        assert isinstance(node, Subtree)
        shortfall = 1 - state.score / state.top_score if state.top_score > 0 else 0.0
        mistakes = max((state.best.cost - node.floor) / self._row_loss, 1e-9)
        work_per_mistake = (node.place.size + _OVERHEAD_ROWS) / mistakes
        is_deep_solve = isinstance(state.action, Solve) and node.shape.depth > 2
        return (
            shortfall
            + 0.7 * math.log(state.tried)
            + 0.5 * math.log(work_per_mistake)
            + is_deep_solve
        )

    def of_detour(self, cost: float, best_cost: float) -> float:
        """Among m mistakes, a lead of about the root of m can be luck."""
        return 2 * (cost - best_cost) / self._row_loss / math.sqrt(best_cost / self._row_loss + 1)
