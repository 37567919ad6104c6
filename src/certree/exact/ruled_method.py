"""The exact search under rules, whose projections can be stopped or can end without a proof."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from certree import _core
from certree.constraints.deadline import Deadline, Stopped
from certree.exact.interval_method import IntervalMethod
from certree.problems.leaf_rules import LeafRules
from certree.problems.native_problem import MARGIN


class RuledMethod(IntervalMethod):
    """Tells `LeafRules` which stage the search is in, and each stage's deadline."""

    def __init__(
        self, rules: LeafRules, greedy: _core.Node, ends_at: float, *search: Any, **options: Any
    ) -> None:
        """`greedy` is the first tree, whose cost need not be known yet."""
        super().__init__(*search, **options)
        self._first_tree = greedy
        self._rules, self._greedy, self._ends_at = rules, greedy, ends_at
        self.may_give_up = rules.may_leave_gaps

    def first_trees(self, stop: _core.StopSignal) -> Iterator[_core.Node]:
        # Only Ctrl-C sets this signal, while the search's own is also set by a finished proof.
        self._deadline = Deadline(self._ends_at, lambda: stop.stopped)
        self._rules.enter("start", self._deadline)
        return map(self._problem.objective.simplify, super().first_trees(stop))

    def _search(self, *arguments: Any) -> None:
        self._rules.enter("search", self._deadline)
        # A job that is ended in this way reports nothing, so its bound stays as it was.
        with suppress(Stopped):
            super()._search(*arguments)

    def flatten(self, root: _core.Node) -> _core.FlatTree:
        self._rules.enter("finish", self._deadline.renewed())
        found = super().flatten(root)
        if self._rules.is_quick:
            return found
        # The search compared lower bounds, by which the worse tree may have seemed the better.
        greedy = super().flatten(self._greedy)
        return greedy if greedy.cost < found.cost * (1 - MARGIN) else found
