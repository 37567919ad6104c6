"""Monotone means: squared error, the Brier score and log loss."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from certree import _core
from certree.coupled.goal import ROUNDING, Relaxed, Solve, Solved
from certree.coupled.table import SearchTable
from certree.problems.native_problem import NativeProblem
from certree.problems.ruled_set import Data
from certree.problems.share_problem import ShareProblem
from certree.problems.squared_error_problem import SquaredErrorProblem
from certree.table.monotone import without_level_splits
from certree.table.outline import Branch, Outline
from certree.table.training_set import RegressionSet, TrainingSet


class ValueGoal:
    def __init__(self, table: SearchTable, split_cost: float) -> None:
        self._table, self.split_cost = table, split_cost
        self.noise = ROUNDING * table.data.leaf_loss

    def relax(
        self, shape: _core.Shape, solve: Solve, cutoff: Callable[[], float], stop: _core.StopSignal
    ) -> Iterator[Solved]:
        yield solve(self._relaxed(self._table.data), shape, stop)

    def repaired(self, outline: Branch, cutoff: float) -> Iterator[Any]:
        yield without_level_splits(self._table.tree_of(outline), self._table.data)

    def for_core(self) -> tuple[Relaxed, dict[str, Any]]:
        table, data = self._table, self._table.data
        targets = np.ravel(
            data.y == data.positive if isinstance(data, TrainingSet) else data.targets
        )
        codes, distinct = pd.factorize(targets)
        _, rows, merged = np.unique(table.merged_rows * len(distinct) + codes, True, True)
        weights = np.bincount(merged, table.weights / table.weights.sum()).astype(np.float64)
        kept = replace(data.subset(rows), weights=weights, ranks=table.ranks_of(rows))
        if isinstance(kept, RegressionSet):
            kept = replace(kept, loss_scale=data.loss_scale)
        # The Brier score of two classes is the squared error of a target of 0 or 1.
        kind, targets = _core.LeafKind.SHARE, targets[rows].astype(np.float64)
        if data.loss.name != "log_loss":
            kind = _core.LeafKind.MEAN
            targets = (targets - weights @ targets) * data.loss_scale**0.5
        totals = weights * targets
        arguments = {
            "kind": kind,
            "sums": table.leaf_sums(
                len(rows), weight=weights, targets=totals, squares=totals * targets
            ),
            "usage": np.zeros((len(rows), 0), dtype=np.int64),
            "limits": np.zeros((0, 4), dtype=np.int64),
            "ratio_gap": (0, 1.0),
        }
        return self._relaxed(kept), arguments

    def tree_of(self, outline: Outline) -> Any:
        tree = self._table.tree_of(outline, has_fixed_tests=True)
        return without_level_splits(tree, self._table.data)

    def _relaxed(self, data: Data) -> Relaxed:
        make: Any = ShareProblem if isinstance(data, TrainingSet) else SquaredErrorProblem
        min_leaf, n_threads = self._table.min_leaf, self._table.n_threads
        problem: NativeProblem[Any] = make(data, self.split_cost, min_leaf, n_threads=n_threads)
        return Relaxed(problem, 1 / problem.objective_at(1), 0)
