"""The choice of a subtree, as a state of the search. An action is a cut or an exact solve."""

import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from certree._core import Node, Shape
from certree.dilemma.node_evaluator import NodeEvaluator, NodePath
from certree.table.ranks import Cut

_CUTS_PER_COLUMN = 8
# Scored cuts are fetched this many at a time, which bounds the memory of a state.
_BATCH = 16
# Under a leaf limit, a cut's score is multiplied by this for each leaf moved to its other side.
_KEPT_PER_MOVED_LEAF = 0.9
# An exact solve of up to two levels tries this many columns at its root.
_ROOTS_PER_SOLVE = 4
# A state holds this many root columns at a time, so its memory does not grow with the table.
_ROOTS_HELD = 64
# Three levels are solved only after this many cuts, and only in tables of so few columns.
_CUTS_BEFORE_SOLVING = 8
_MOST_COLUMNS_TO_SOLVE = 64


@dataclass(slots=True)
class Branching:
    cut: Cut
    leaves_on_left: int  # under a leaf limit; 0 until greedy subtrees have decided it


@dataclass(slots=True)
class Solve:
    roots: list[int]


Scored = Iterator[tuple[Branching | Solve, float]]


class Subtree:
    __slots__ = "_bound", "_cutoff", "_evaluator", "_leaf", "_unsolved", "floor", "path", "shape"

    def __init__(self, evaluator: NodeEvaluator, path: NodePath, shape: Shape) -> None:
        self._evaluator, self.path, self.shape = evaluator, path, shape
        self._leaf, self.floor = evaluator.leaf_and_bound(path, shape)
        self._cutoff = self._leaf.cost
        # The number of exact solves still to run, and the least lower bound of those that have run.
        self._unsolved, self._bound = 0, math.inf

    def actions(self) -> Scored:
        depth, evaluator = self.shape.depth, self._evaluator
        if self._leaf.cost <= self.floor:
            return iter(())
        if depth <= min(evaluator.exact_depth, 2):
            return self._solves(_ROOTS_PER_SOLVE)
        if depth <= evaluator.exact_depth and evaluator.n_columns <= _MOST_COLUMNS_TO_SOLVE:
            first = itertools.islice(self._branchings(), _CUTS_BEFORE_SOLVING)
            return _never_rising(itertools.chain(first, self._solves(1)))
        return iter(()) if depth == 1 and evaluator.scores_loss else self._branchings()

    def finish(self) -> Node:
        if self._leaf.cost <= self.floor:
            return self._leaf
        return self._evaluator.greedy(self.path, self.shape)

    def parts(self, action: Branching | Solve) -> Sequence["Subtree"]:
        if isinstance(action, Solve):
            return ()
        evaluator, shape = self._evaluator, self.shape
        left, right = sides = evaluator.split(self.path, action.cut)
        left_shape = right_shape = Shape(shape.depth - 1)
        if shape.limits_leaves:
            leaves = action.leaves_on_left or evaluator.leaves_on_left(self.path, sides, shape)
            action.leaves_on_left = leaves
            left_shape = Shape(shape.depth - 1, leaves)
            right_shape = Shape(shape.depth - 1, shape.leaves - leaves)
        return Subtree(evaluator, left, left_shape), Subtree(evaluator, right, right_shape)

    def join(self, action: Branching | Solve, solutions: Sequence[Node]) -> Node:
        if isinstance(action, Solve):
            tree = self._solve(action.roots)
        else:
            tree = self._evaluator.join(action.cut, *solutions)
        if tree.cost >= self._leaf.cost * (1 - self._evaluator.margin):
            return self._leaf
        self._cutoff = min(self._cutoff, tree.cost)
        return tree

    def _solve(self, roots: list[int]) -> Node:
        solution = self._evaluator.solve(self.path, self.shape, roots, self._cutoff)
        self._unsolved -= 1
        self._bound = min(self._bound, solution.lower_bound)
        if not self._unsolved:
            self.floor = max(self.floor, min(self._bound, self._leaf.cost))
        return solution.tree

    def _solves(self, size: int) -> Scored:
        """Yields solves of `size` root columns each, which together cover all that have a cut."""
        for begin in range(0, self._evaluator.n_columns, _ROOTS_HELD):
            cuts = self._evaluator.cuts(self.path, 1, begin, begin + _ROOTS_HELD)
            roots, scores = [cut[0] for cut, _ in cuts], [score for _, score in cuts[::size]]
            del cuts  # A paused generator would keep them in memory.
            # The engine fetches an action before it runs the previous one, so the count reaches
            # zero only after the last solve of all.
            self._unsolved += len(scores)
            for batch, score in enumerate(scores):
                yield Solve(roots[batch * size : (batch + 1) * size]), score
            if len(roots) < _ROOTS_HELD:
                return

    def _branchings(self) -> Scored:
        """Under a leaf limit, each cut is yielded again for every way to divide the leaves."""
        cuts, shape = self._cuts(), self.shape
        if not shape.limits_leaves:
            yield from ((Branching(cut, 0), score) for cut, score in cuts)
            return
        # An entry is (-score, cut, leaves on the left, step). A cut starts with step 0 and the
        # greedy division, and comes back with one more leaf moved each time, by step -1 or 1.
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
        # Most states are never revisited, and need only the best cut and the runner-up.
        first = self._evaluator.cuts(self.path, 1, 0, 2)
        yield from first
        given = [cut for cut, _ in first]
        for begin in itertools.count(0, _BATCH):
            batch = self._evaluator.cuts(self.path, _CUTS_PER_COLUMN, begin, begin + _BATCH)
            yield from (scored for scored in batch if scored[0] not in given)
            if len(batch) < _BATCH:
                return


def _never_rising(scored: Scored) -> Scored:
    least = math.inf
    for action, score in scored:
        yield action, (least := min(least, score))
