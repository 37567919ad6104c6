"""What the trees of one fit share."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from certree.constraints.bound_rules import BoundRules
from certree.losses import VALUE_LOSSES
from certree.losses.base import ValueLoss
from certree.model.columns import Columns
from certree.table.ranks import RankedTable


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan:
    values: NDArray[np.float64]
    columns: Columns
    ranked: RankedTable
    order: NDArray[np.uint32]  # the rows of each rank column, by rank
    targets: NDArray[np.float64]
    weights: NDArray[np.float64]  # all above zero
    rules: BoundRules
    other_labels: list[str] | None  # of the targets
    medoids: NDArray[np.bool_] | None  # the rows that a leaf may predict, if it is to take one

    criterion: str
    split_search: Literal["exact", "repair", "mip"]
    max_depth: int
    max_leaves: int | None
    min_split: int
    min_leaf: int
    n_features_tried: int

    @property
    def loss(self) -> ValueLoss:
        return VALUE_LOSSES[self.criterion]
