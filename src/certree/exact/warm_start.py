"""Good trees from shallower exact searches, since best-first search finds deep ones late."""

from certree import _core
from certree.exact.incumbent import Incumbent
from certree.exact.threads import ThreadExecutor


def warm_start(executor: ThreadExecutor, subset: _core.Subset, depth: int, best: Incumbent) -> None:
    """Each level of search costs many times the last, so all this is a small part of a proof."""
    for height in range(2, depth):
        if best.is_settled or executor.stop.stopped:
            return
        best.update(_solve_bottom(executor, subset, best.tree, depth, height))
        top = _solve(executor, subset, _greedy(executor, subset, height), height)
        best.update(_solve_bottom(executor, subset, top, depth, height))


def _greedy(executor: ThreadExecutor, subset: _core.Subset, depth: int) -> _core.Node:
    return executor.objective.grow_greedy(subset, depth, executor.stop, 0)


def _solve(
    executor: ThreadExecutor, subset: _core.Subset, start: _core.Node, depth: int
) -> _core.Node:
    incumbent = Incumbent(start, executor.objective.floor(subset, depth))
    executor.search(subset, depth, incumbent)
    return incumbent.tree


def _solve_bottom(
    executor: ThreadExecutor, subset: _core.Subset, node: _core.Node, depth: int, height: int
) -> _core.Node:
    """Grows the tree greedily to `depth`, with its last `height` levels solved exactly."""
    if executor.stop.stopped:
        return node
    if depth <= height:
        return _solve(executor, subset, node, depth)
    if node.is_leaf:
        node = _greedy(executor, subset, depth)
        if node.is_leaf:
            return node
    # Each subset is let go once split, or a lopsided tree would hold a copy of the table per level.
    sides = list(executor.objective.split(subset, node))
    del subset
    return executor.objective.with_subtrees(
        node,
        _solve_bottom(executor, sides.pop(0), node.left, depth - 1, height),
        _solve_bottom(executor, sides.pop(0), node.right, depth - 1, height),
    )
