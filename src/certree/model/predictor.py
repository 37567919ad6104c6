"""What every format is given."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from certree.model.columns import Columns
from certree.model.tree import ClassTree, Tree, ValueTree
from certree.table.disclosure import without_private_levels


@dataclass(frozen=True, eq=False)
class Classes:
    tree: ClassTree
    columns: Columns
    labels: NDArray[Any]
    name: str | None  # of the target

    @property
    def trees(self) -> Sequence[ClassTree]:
        return [self.tree]

    def without_private_levels(self) -> Self:
        columns, [tree] = without_private_levels(self.columns, self.trees)
        return replace(self, columns=columns, tree=tree)


@dataclass(frozen=True, eq=False)
class Values:
    """Several trees predict their mean, summed as offsets from the first."""

    trees: Sequence[ValueTree]
    columns: Columns
    names: Sequence[str] | None
    criterion: str
    is_forest: bool = False

    @property
    def tree(self) -> ValueTree:
        return self.trees[0]

    @property
    def targets(self) -> Sequence[str]:
        return self.names or [f"y{place}" for place in range(self.tree.node_value.shape[1])]

    def without_private_levels(self) -> Self:
        columns, trees = without_private_levels(self.columns, self.trees)
        return replace(self, columns=columns, trees=trees)


Predictor: TypeAlias = Classes | Values


def used_columns(trees: Iterable[Tree]) -> list[int]:
    return sorted(set().union(*(np.unique(tree.feature[tree.splits]).tolist() for tree in trees)))
