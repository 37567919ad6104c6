"""Dilemma-first search among the trees whose root cuts one of a few rank columns."""

from collections.abc import Iterator, Sequence
from typing import Any

from certree._core import Node, Shape, StopSignal
from certree.dilemma.method import DilemmaMethod
from certree.dilemma.node_evaluator import NodeEvaluator
from certree.dilemma.subtrees import Branching, Scored, Solve, Subtree
from certree.exact.rooted_method import root_cuts
from certree.table.ranks import Cut

# The root has few columns to choose from, so it gets more cuts of each than other nodes do.
_CUTS_PER_COLUMN = 64


class _Root(Subtree):
    """It always splits, even where a leaf would do better."""

    def __init__(
        self, evaluator: NodeEvaluator, shape: Shape, greedy: Node, cuts: list[tuple[Cut, float]]
    ) -> None:
        super().__init__(evaluator, evaluator.root, shape)
        self._greedy, self._allowed = greedy, cuts

    def actions(self) -> Scored:
        return self._branchings()

    def finish(self) -> Node:
        return self._greedy

    def join(self, action: Branching | Solve, solutions: Sequence[Node]) -> Node:
        assert isinstance(action, Branching)
        return self._evaluator.join(action.cut, *solutions)

    def _cuts(self) -> Iterator[tuple[Cut, float]]:
        return iter(self._allowed)


class RootedDilemmaMethod(DilemmaMethod):
    def __init__(self, greedy: Node, columns: Sequence[int], *search: Any, **options: Any) -> None:
        super().__init__(*search, **options)
        self._greedy, self._columns = greedy, columns

    def first_trees(self, stop: StopSignal) -> Iterator[Node]:
        yield self._greedy

    def _root(self, evaluator: NodeEvaluator) -> Subtree:
        brancher = self._problem.brancher(self._criterion, StopSignal())
        cuts = root_cuts(brancher, self._problem.all_rows, self._columns, _CUTS_PER_COLUMN)
        return _Root(evaluator, self._shape, self._greedy, cuts)
