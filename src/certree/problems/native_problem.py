"""What the exact and the dilemma-first search need of a problem, whatever its objective."""

from typing import Protocol

from certree import _core
from certree.problems.coordinator import Fitted, TreeProblem
from certree.problems.objective_spec import ObjectiveSpec

# The share of a tree's objective that rounding may hide, if it is to be optimal.
MARGIN = 1e-7


class NativeProblem(TreeProblem[Fitted], Protocol):
    spec: ObjectiveSpec
    all_rows: _core.Subset
    row_loss: float  # what a mistake on a typical row costs
    scan_cost: float  # the time of an exact scan, over that of one for misclassification
    # A proof at depth 3 takes about a second where the rows times the cube of the columns are this.
    brief_work: float
    scores_loss: bool  # whether the stump that `brancher` scores highest has the least loss

    @property
    def objective(self) -> "_core.Searchable": ...

    def brancher(self, criterion: str, stop: _core.StopSignal) -> _core.Brancher:
        """What scores splits for dilemma-first search."""


def shape_of(depth: int, leaves: int | None, min_leaf: int, n_rows: int) -> _core.Shape:
    if leaves is None or leaves * min_leaf >= n_rows:
        return _core.Shape(depth)
    return _core.Shape(depth, leaves)
