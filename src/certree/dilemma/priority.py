"""The default order in which to revisit the nodes of trees."""

import math
from typing import Any

from certree.dilemma.subtrees import Solve, Subtree
from certree.search.engine import Dilemma

# Visiting a node has a fixed cost, which is about the work for this many rows.
_OVERHEAD_ROWS = 30


class GainPerWork:
    """A priority of roughly -log(possible gain / work) for a revisit. The lowest goes first.

    The published priority sees only differences in score, on which small deep nodes tie exactly.
    This one also sees the costs that were reached, in units of a mistake on a typical row.
    """

    def __init__(self, row_loss: float) -> None:
        self._row_loss = row_loss

    def of_state(self, state: Dilemma[Any], last_served: float) -> float:
        node = state.task
        assert isinstance(node, Subtree)
        shortfall = 1 - state.score / state.top_score if state.top_score > 0 else 0.0
        mistakes = max((state.best.cost - node.floor) / self._row_loss, 1e-9)
        work_per_mistake = (node.path.size + _OVERHEAD_ROWS) / mistakes
        is_deep_solve = isinstance(state.action, Solve) and node.shape.depth > 2
        priority = shortfall + 0.7 * math.log(state.tried) + 0.5 * math.log(work_per_mistake)
        return priority + 1 if is_deep_solve else priority

    def of_detour(self, cost: float, best_cost: float) -> float:
        """Among m mistakes a lead of sqrt(m) can be luck, so this is 2 * lead / sqrt(m + 1)."""
        return 2 * (cost - best_cost) / self._row_loss / math.sqrt(best_cost / self._row_loss + 1)
