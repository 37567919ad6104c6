"""Good trees from shallower exact searches, since best-first search finds deep ones late."""

from certree._core import Node, Shape
from certree.exact.jobs import Cut, Part
from certree.exact.open_search import Steps
from certree.exact.searcher import Searcher
from certree.problems.incumbent import Incumbent

_LEVELS_OVERLAPPED = 4


def warm_start(
    searcher: Searcher, table: Part, shape: Shape, start: Node, height: int, best: Incumbent[Node]
) -> Steps[None]:
    """Each level of search costs many times the last, so all this is a small part of a proof."""

    def from_the_top() -> Steps[None]:
        top_shape = Shape(height, shape.leaves)
        top = yield from searcher.solve(table, top_shape, _greedy(searcher, table, top_shape))
        yield from below_its_top(searcher, table, shape, top, height, best)

    below_start = below_its_top(searcher, table, shape, start, height, best)
    yield from searcher.together(below_start, from_the_top())


def below_its_top(
    searcher: Searcher, table: Part, shape: Shape, start: Node, height: int, best: Incumbent[Node]
) -> Steps[None]:
    best.update((yield from _solve_bottom(searcher, table, start, shape, height)))


def _greedy(searcher: Searcher, part: Part, shape: Shape) -> Node:
    return searcher.objective.grow_greedy(part.rows, shape, searcher.stop, 0)


def _solve_bottom(
    searcher: Searcher, part: Part, node: Node, shape: Shape, height: int
) -> Steps[Node]:
    """Grows the tree greedily to its shape, with its last `height` levels solved exactly."""
    if searcher.stop.stopped:
        return node
    if shape.depth <= height:
        return (yield from searcher.solve(part, shape, node))
    if node.is_leaf:
        node = _greedy(searcher, part, shape)
        if node.is_leaf:
            return node
    # Each part is let go once split, or a lopsided tree would hold a copy of the table per level.
    feature, rank = node.cut
    sides = part.sides(searcher.objective, Cut(feature, rank, rank, rank))
    del part

    def solved(child: Node, sibling: Node) -> Steps[Node]:
        own = Shape(shape.depth - 1, shape.leaves - sibling.leaves * shape.limits_leaves)
        return _solve_bottom(searcher, sides.pop(0), child, own, height)

    # Under a leaf limit, the right side gets the leaves that the left one does not use. Steps that
    # overlap are only ever the last few levels, as each holds a copy of its rows.
    if shape.limits_leaves or shape.depth > height + _LEVELS_OVERLAPPED:
        left = yield from solved(node.left, node.right)
        right = yield from solved(node.right, left)
    else:
        both = solved(node.left, node.right), solved(node.right, node.left)
        left, right = yield from searcher.together(*both)
    return searcher.objective.join(node.cut, left, right)
