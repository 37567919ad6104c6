"""What the coupled search minimises: a sum over the rows, plus a cost for each split."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

from certree import _core
from certree.problems.native_problem import NativeProblem
from certree.table.outline import Branch, Outline

# As a share of the single leaf's loss, what rounding can change in the core's sums.
ROUNDING = 1e-13


class Relaxed(NamedTuple):
    """The problem with independent leaves. An allowed tree costs at least what it does there."""

    problem: NativeProblem[Any]
    units: float  # of the problem's cost, in 1 of the goal's
    offset: float  # what the goal's cost has on top

    def bound_from(self, cost: float) -> float:
        return cost / self.units + self.offset


class Solved(NamedTuple):
    outline: Branch
    bound: float


# Gives a tree and a bound for a relaxed problem, within a limit on the tree's size.
Solve = Callable[[Relaxed, _core.Shape, _core.StopSignal], Solved]


class Goal(Protocol):
    split_cost: float
    noise: float  # by how much rounding can overstate a bound of the core

    def relax(
        self, shape: _core.Shape, solve: Solve, cutoff: Callable[[], float], stop: _core.StopSignal
    ) -> Iterator[Solved]:
        """Solves relaxed problems, until no other would give a much better bound."""

    def repaired(self, outline: Branch, cutoff: float) -> Iterator[Any]:
        """Trees with some of these splits, which are monotone and should meet the requirements."""

    def for_core(self) -> tuple[Relaxed, dict[str, Any]]:
        """The best relaxed problem so far, on merged rows. With it come the arguments of
        `_core.search_coupled` that are about those rows."""

    def tree_of(self, outline: Outline) -> Any:
        """From what `_core.search_coupled` found."""
