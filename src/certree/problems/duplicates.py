"""Rows that agree in every feature and in their label or targets, searched as one heavier row."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from certree import _core
from certree.model.tree import LEAF
from certree.table.from_cuts import CutTree

# Weights slow the kernel down, so merging pays only where it drops many of many rows.
_MANY_ROWS, _MOST_KEPT = 20_000, 0.7


@dataclass(frozen=True)
class Merger:
    """Without `stand_in`, every row stands for itself."""

    stand_in: NDArray[np.int32] | None = None  # by row: its place among the kept rows
    kept: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, dtype=np.int32))

    @classmethod
    def of(cls, groups: NDArray[np.int64], answers: NDArray[Any]) -> Self:
        """`groups` numbers the rows with the same features. `answers` has a line for each row."""
        n_rows = len(groups)
        if n_rows < _MANY_ROWS or groups.max() >= _MOST_KEPT * n_rows:
            return cls()
        for column in answers.reshape(n_rows, -1).T:
            codes, distinct = pd.factorize(column)
            groups = pd.factorize(groups * len(distinct) + codes)[0]
        if groups.max() >= _MOST_KEPT * n_rows:
            return cls()
        kept = np.empty(groups.max() + 1, dtype=np.int32)
        kept[groups] = np.arange(n_rows, dtype=np.int32)
        return cls(groups.astype(np.int32), kept)

    def one_of(self, by_row: NDArray[Any], axis: int = 0) -> NDArray[Any]:
        return by_row if self.stand_in is None else by_row.take(self.kept, axis)

    def total(self, by_row: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.stand_in is None:
            return by_row
        return np.bincount(self.stand_in, by_row).astype(np.float64, copy=False)

    def cuts_and_rows(self, flat: _core.FlatTree) -> tuple[CutTree, NDArray[np.uint32]]:
        """In terms of all the table's rows."""
        cuts = CutTree(*flat.nodes.T)
        if self.stand_in is None:
            return cuts, flat.rows
        leaves = np.flatnonzero(cuts.left == LEAF)
        leaf_of_kept = np.empty(len(flat.rows), dtype=np.min_scalar_type(len(leaves)))
        leaf_of_kept[flat.rows] = np.arange(len(leaves)).repeat(cuts.n_rows[leaves])
        rows = leaf_of_kept[self.stand_in].argsort(kind="stable").astype(np.uint32)
        before = np.append(0, np.bincount(self.stand_in)[flat.rows].cumsum()).astype(np.int32)
        first = before[cuts.first_row]
        return cuts._replace(
            row_below=self.kept[cuts.row_below],
            row_above=self.kept[cuts.row_above],
            first_row=first,
            n_rows=before[cuts.first_row + cuts.n_rows] - first,
        ), rows
