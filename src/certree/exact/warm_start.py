"""Good trees from shallower exact searches, since best-first search finds deep ones late."""

from certree._core import Node, Shape
from certree.exact.jobs import Cut, Part
from certree.exact.searcher import Searcher
from certree.problems.incumbent import Incumbent


def warm_start(
    searcher: Searcher, table: Part, shape: Shape, start: Node, height: int, best: Incumbent[Node]
) -> None:
    """Each level of search costs many times the last, so all this is a small part of a proof."""
    best.update(solve_bottom(searcher, table, start, shape, height))
    top_shape = Shape(height, shape.leaves)
    top = _solve(searcher, table, _greedy(searcher, table, top_shape), top_shape)
    best.update(solve_bottom(searcher, table, top, shape, height))


def _greedy(searcher: Searcher, part: Part, shape: Shape) -> Node:
    return searcher.objective.grow_greedy(part.rows, shape, searcher.stop, 0)


def _solve(searcher: Searcher, part: Part, start: Node, shape: Shape) -> Node:
    incumbent = Incumbent(start, searcher.objective.floor(part.rows, shape))
    searcher.search(part, shape, incumbent)
    if not searcher.stop.stopped:
        searcher.close()
    return incumbent.tree


def solve_bottom(searcher: Searcher, part: Part, node: Node, shape: Shape, height: int) -> Node:
    """Grows the tree greedily to its shape, with its last `height` levels solved exactly."""
    if searcher.stop.stopped:
        return node
    if shape.depth <= height:
        return _solve(searcher, part, node, shape)
    if node.is_leaf:
        node = _greedy(searcher, part, shape)
        if node.is_leaf:
            return node
    # Each part is let go once split, or a lopsided tree would hold a copy of the table per level.
    feature, rank = node.cut
    sides = part.sides(searcher.objective, Cut(feature, rank, rank, rank))
    del part
    left = solve_bottom(searcher, sides.pop(0), node.left, _beside(node.right, shape), height)
    right = solve_bottom(searcher, sides.pop(0), node.right, _beside(left, shape), height)
    return searcher.objective.join(node.cut, left, right)


def _beside(sibling: Node, parent: Shape) -> Shape:
    return Shape(parent.depth - 1, parent.leaves - sibling.leaves * parent.limits_leaves)
