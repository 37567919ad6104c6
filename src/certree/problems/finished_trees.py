"""The coordinator's view of a search that hands it finished trees, each priced at its objective."""

from typing import Any, NamedTuple

from certree.problems.native_problem import MARGIN
from certree.table.training_set import RegressionSet, TrainingSet

# Where all objectives are multiples of one step, a better tree saves at least this share of a step.
_OF_A_STEP = 0.999


class Finished(NamedTuple):
    cost: float
    tree: Any  # a `ClassTree` or a `ValueTree`


class FinishedTrees:
    step = 0.0  # the objectives of any two trees differ by a multiple of this, if it is not 0

    def __init__(self, data: TrainingSet | RegressionSet, split_cost: float) -> None:
        self.data, self.split_cost = data, split_cost

    def judge(self, tree: Any) -> Finished:
        """Counts from the rows alone, so that the search cannot vouch for itself."""
        return Finished(self.objective_of(tree), tree)

    def least_saving(self, cost: float, share: float) -> float:
        return max(share * cost, _OF_A_STEP * self.step)

    def cutoff(self, cost: float, max_gap: float) -> float:
        # A slightly smaller gap keeps the reported one within the limit after rounding.
        return cost - self.least_saving(cost, max(max_gap * (1 - MARGIN), MARGIN / 10))

    def final_bound(self, bound: float, searched: float, recounted: float) -> float:
        return recounted if bound >= self.cutoff(recounted, 0) else bound

    def objective_at(self, cost: float) -> float:
        return cost

    def objective_of(self, tree: Any) -> float:
        return self.data.training_loss(tree) + self.split_cost * len(tree.splits)

    def is_faithful(self, tree: Any, cost: float) -> bool:
        return True

    def to_tree(self, found: Finished) -> Any:
        return found.tree
