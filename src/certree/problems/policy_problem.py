"""Rewards as a table of gains, with a line for each row."""

from typing import Any

from certree import _core
from certree.problems.class_problem import ClassProblem
from certree.problems.gains import gains_of_regrets
from certree.table.policy_set import policy_tree


class PolicyProblem(ClassProblem):
    _gains_of = staticmethod(gains_of_regrets)
    _data: Any

    def to_tree(self, flat: _core.FlatTree) -> Any:
        return policy_tree(*self._merger.cuts_and_rows(flat), self._ranked, self._data)
