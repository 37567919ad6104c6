"""The choice of a subtree, as a state of the search. An action is a cut or an exact solve."""

import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from certree._core import Node, Shape
from certree.dilemma.node_evaluator import Cut, NodeEvaluator, Place

_CUTS_PER_COLUMN = 8
# Scored cuts are fetched this many at a time, which bounds the memory of a state.
_BATCH = 16
# What a cut keeps of its score for each leaf that moves from one of its sides to the other.
_KEPT_PER_MOVED_LEAF = 0.9
# A solve of up to two levels takes this many root columns.
_ROOTS_PER_SOLVE = 4
# A state holds this many at a time, so that its memory does not grow with the table's width.
_ROOTS_HELD = 64
# Three levels are solved only after this many cuts, and only in tables of so few columns.
_CUTS_BEFORE_SOLVING = 8
_MOST_COLUMNS_TO_SOLVE = 64


@dataclass(slots=True)
class Branching:
    cut: Cut
    leaves_on_left: int  # under a leaf limit; 0 until greedy subtrees have settled it


@dataclass(slots=True)
class Solve:
    roots: list[int]


Scored = Iterator[tuple[Branching | Solve, float]]


class Subtree:
    __slots__ = "_bound", "_cutoff", "_leaf", "_shop", "_unsolved", "floor", "place", "shape"

    def __init__(self, shop: NodeEvaluator, place: Place, shape: Shape) -> None:
        self._shop, self.place, self.shape = shop, place, shape
        self._leaf, self.floor = shop.outlook(place, shape)
        self._cutoff = self._leaf.cost
        # Solves that are still to come, and the least bound of those before.
        self._unsolved, self._bound = 0, math.inf

    def actions(self) -> Scored:
        depth, shop = self.shape.depth, self._shop
        if self._leaf.cost <= self.floor:
            return iter(())
        if depth <= min(shop.exact_depth, 2):
            return self._solves(_ROOTS_PER_SOLVE)
        if depth <= shop.exact_depth and shop.n_columns <= _MOST_COLUMNS_TO_SOLVE:
            first = itertools.islice(self._branchings(), _CUTS_BEFORE_SOLVING)
            return _never_rising(itertools.chain(first, self._solves(1)))
        return iter(()) if depth == 1 and shop.scores_loss else self._branchings()

    def finish(self) -> Node:
        if self._leaf.cost <= self.floor:
            return self._leaf
        return self._shop.greedy(self.place, self.shape)

    def parts(self, action: Branching | Solve) -> Sequence["Subtree"]:
        if isinstance(action, Solve):
            return ()
        shop, shape = self._shop, self.shape
        left, right = sides = shop.split(self.place, action.cut)
        left_shape = right_shape = Shape(shape.depth - 1)
        if shape.limits_leaves:
            leaves = action.leaves_on_left or shop.leaves_on_left(self.place, sides, shape)
            action.leaves_on_left = leaves
            left_shape = Shape(shape.depth - 1, leaves)
            right_shape = Shape(shape.depth - 1, shape.leaves - leaves)
        return Subtree(shop, left, left_shape), Subtree(shop, right, right_shape)

    def join(self, action: Branching | Solve, solutions: Sequence[Node]) -> Node:
        if isinstance(action, Solve):
            tree = self._solve(action.roots)
        else:
            tree = self._shop.join(action.cut, *solutions)
        if tree.cost >= self._leaf.cost * (1 - self._shop.margin):
            return self._leaf
        self._cutoff = min(self._cutoff, tree.cost)
        return tree

    def _solve(self, roots: list[int]) -> Node:
        solution = self._shop.solve(self.place, self.shape, roots, self._cutoff)
        self._unsolved -= 1
        self._bound = min(self._bound, solution.lower_bound)
        if not self._unsolved:
            self.floor = max(self.floor, min(self._bound, self._leaf.cost))
        return solution.tree

    def _solves(self, size: int) -> Scored:
        """Between them they cover every column that has a cut."""
        for begin in range(0, self._shop.n_columns, _ROOTS_HELD):
            cuts = self._shop.cuts(self.place, 1, begin, begin + _ROOTS_HELD)
            roots, scores = [cut[0] for cut, _ in cuts], [score for _, score in cuts[::size]]
            del cuts
            # These are counted before the last solve of those before them runs.
            self._unsolved += len(scores)
            for batch, score in enumerate(scores):
                yield Solve(roots[batch * size : (batch + 1) * size]), score
            if len(roots) < _ROOTS_HELD:
                return

    def _branchings(self) -> Scored:
        """Under a leaf limit, each cut comes again for every way to share out the leaves."""
        cuts, shape = self._cuts(), self.shape
        if not shape.limits_leaves:
            yield from ((Branching(cut, 0), score) for cut, score in cuts)
            return
        waiting: list[tuple[float, Cut, int, int]] = []
        step = 0
        while True:
            for cut, score in itertools.islice(cuts, 0 if step else 1):
                heapq.heappush(waiting, (-score, cut, 0, 0))
            if not waiting:
                return
            key, cut, leaves, step = heapq.heappop(waiting)
            yield (taken := Branching(cut, leaves)), -key
            for move in [step] if step else [-1, 1]:
                leaves = taken.leaves_on_left + move
                if min(leaves, shape.leaves - leaves) >= shape.fewest_on_a_side:
                    heapq.heappush(waiting, (key * _KEPT_PER_MOVED_LEAF, cut, leaves, move))

    def _cuts(self) -> Iterator[tuple[Cut, float]]:
        # Most states are never revisited, and need only the best cut and a rival.
        first = self._shop.cuts(self.place, 1, 0, 2)
        yield from first
        given = [cut for cut, _ in first]
        for begin in itertools.count(0, _BATCH):
            batch = self._shop.cuts(self.place, _CUTS_PER_COLUMN, begin, begin + _BATCH)
            yield from (scored for scored in batch if scored[0] not in given)
            if len(batch) < _BATCH:
                return


def _never_rising(scored: Scored) -> Scored:
    least = math.inf
    for action, score in scored:
        yield action, (least := min(least, score))
