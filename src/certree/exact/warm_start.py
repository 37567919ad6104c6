"""Good trees from shallower exact searches, since best-first search finds deep ones late."""

from certree._core import Node, Shape, Subset
from certree.exact.incumbent import Incumbent
from certree.exact.threads import ThreadExecutor


def warm_start(
    executor: ThreadExecutor, subset: Subset, shape: Shape, best: Incumbent[Node], heights: range
) -> None:
    """Each level of search costs many times the last, so all this is a small part of a proof."""
    for height in heights:
        if best.is_settled or executor.stop.stopped:
            return
        best.update(_solve_bottom(executor, subset, best.tree, shape, height))
        top_shape = Shape(height, shape.leaves)
        top = _solve(executor, subset, _greedy(executor, subset, top_shape), top_shape)
        best.update(_solve_bottom(executor, subset, top, shape, height))


def _greedy(executor: ThreadExecutor, subset: Subset, shape: Shape) -> Node:
    return executor.objective.grow_greedy(subset, shape, executor.stop, 0)


def _solve(executor: ThreadExecutor, subset: Subset, start: Node, shape: Shape) -> Node:
    incumbent = Incumbent(start, executor.objective.floor(subset, shape))
    executor.search(subset, shape, incumbent)
    return incumbent.tree


def _solve_bottom(
    executor: ThreadExecutor, subset: Subset, node: Node, shape: Shape, height: int
) -> Node:
    """Grows the tree greedily to its shape, with its last `height` levels solved exactly."""
    if executor.stop.stopped:
        return node
    if shape.depth <= height:
        return _solve(executor, subset, node, shape)
    if node.is_leaf:
        node = _greedy(executor, subset, shape)
        if node.is_leaf:
            return node
    # Each subset is let go once split, or a lopsided tree would hold a copy of the table per level.
    sides = list(executor.objective.split(subset, node))
    del subset
    left = _solve_bottom(executor, sides.pop(0), node.left, _beside(node.right, shape), height)
    right = _solve_bottom(executor, sides.pop(0), node.right, _beside(left, shape), height)
    return executor.objective.join(node.cut, left, right)


def _beside(sibling: Node, parent: Shape) -> Shape:
    return Shape(parent.depth - 1, parent.leaves - sibling.leaves * parent.limits_leaves)
