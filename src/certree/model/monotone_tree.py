"""A tree of two classes whose probabilities follow the directions of its columns."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certree.model.columns import Columns
from certree.model.leaf_order import LeafOrder
from certree.model.tree import ClassTree


@dataclass(frozen=True, eq=False)
class MonotoneClassTree(ClassTree):
    """Its counts are still those of the training rows. The probabilities follow from them."""

    columns: Columns = field(metadata={"by_node": False})
    positive: int = field(metadata={"by_node": False})  # the class that the directions are about

    def probabilities(
        self, nodes: NDArray[np.integer[Any]], smoothing: float
    ) -> NDArray[np.float64]:
        """The isotonic regression of the leaves' smoothed shares. A split has its leaves' mean."""
        if smoothing not in self._tables:
            self._tables[smoothing] = self._pooled(smoothing)
        return self._tables[smoothing].take(nodes, axis=0)

    @cached_property
    def _tables(self) -> dict[float, NDArray[np.float64]]:
        return {}

    def _pooled(self, smoothing: float) -> NDArray[np.float64]:
        weight = self.node_weight
        own = super().probabilities(np.arange(len(weight)), smoothing)[:, self.positive]
        sizes = weight / weight[0] * self.node_rows[0] + smoothing
        pooled = LeafOrder(self, self.columns).pooled(own, sizes)
        rates = np.append(own[0], self.means_of_leaves(pooled, weight)[1:])
        return np.column_stack([1 - rates, rates] if self.positive else [rates, 1 - rates])


def with_pooled_shares(tree: ClassTree, columns: Columns, positive: int | None) -> ClassTree:
    """The predicted classes stay as they are."""
    if positive is None or not columns.directions:
        return tree
    parts = {part.name: getattr(tree, part.name) for part in fields(ClassTree)}
    return MonotoneClassTree(**parts, columns=columns, positive=positive)
