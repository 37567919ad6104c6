"""Converts a training set to the published methods' table, and their trees back to a model's."""

from functools import lru_cache

import numpy as np

from certree.model.tree import LEAF, ClassTree
from certree.reduced_space.prices import Prices
from certree.reduced_space.table import Rows, Table, children_of
from certree.reduced_space.trees import Candidate, sides_of
from certree.table.class_tree import class_tree
from certree.table.from_cuts import CutTree
from certree.table.ranks import RankedTable
from certree.table.training_set import TrainingSet

MAX_DEPTH = 6
MOST_CELLS = 10**8


class FullTreeProblem:
    """A classification problem without row weights or misclassification costs."""

    def __init__(self, data: TrainingSet, complexity_cost: float, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise ValueError(f'max_depth can be over {MAX_DEPTH} only with method="interval"')
        self._data, self._complexity_cost = data, complexity_cost
        n_rows, n_classes = len(data.labels), len(data.classes)
        ranked = data.ranked()
        n_features = int(np.where(ranked.by_level, ranked.ranks.max(axis=1) + 1, 1).sum())
        if n_rows * (n_features + 2**depth) > MOST_CELLS:
            raise ValueError(
                f"the published methods take at most {MOST_CELLS:,} rows times features and "
                f"leaves; got {n_rows:,} rows and {n_features:,} features. "
                'Use method="interval"'
            )
        self._ranked = _with_a_feature_per_level(ranked)
        prices = Prices(complexity_cost, n_rows, 2**depth - 1)
        self.objective_at, self.cutoff = prices.objective_at, lru_cache(1)(prices.cutoff)
        ranks = self._ranked.ranks.astype(np.int32)
        self.table = Table(ranks, data.labels, n_classes, depth, prices.error, prices.split)

    def final_bound(self, bound: float, searched: float, recounted: float) -> float:
        return bound

    def objective_of(self, tree: ClassTree) -> float:
        loss = int(tree.node_errors[tree.feature == LEAF].sum()) / self.table.n_rows
        return loss + self._complexity_cost * len(tree.splits)

    def is_faithful(self, tree: ClassTree, cost: float) -> bool:
        return True

    def to_tree(self, found: Candidate) -> ClassTree:
        nodes: list[list[int]] = []
        by_leaf: list[Rows] = []

        def add(node: int, rows: Rows) -> int:
            place = len(nodes)
            nodes.append([LEAF] * 5 + [sum(map(len, by_leaf)), len(rows)])
            if (cut := found.cuts.get(node)) is None:
                by_leaf.append(rows)
                return place
            left, right = sides = sides_of(self.table, cut, rows)
            ranks = self.table.ranks[cut.feature]
            nearest = left[ranks[left].argmax()], right[ranks[right].argmin()]
            nodes[place][:5] = cut.feature, *map(add, children_of(node), sides), *nearest
            return place

        add(0, np.arange(self.table.n_rows))
        cuts = CutTree(*np.array(nodes, dtype=np.int32).T)
        return class_tree(cuts, np.concatenate(by_leaf).astype(np.uint32), self._ranked, self._data)


def _with_a_feature_per_level(ranked: RankedTable) -> RankedTable:
    """Gives each level a 0/1 feature, so that one level against the rest is a threshold too."""
    blocks = [
        ranks != np.arange(ranks.max() + 1)[:, np.newaxis] if by_level else ranks[np.newaxis]
        for ranks, by_level in zip(ranked.ranks, ranked.by_level, strict=True)
    ]
    sizes = list(map(len, blocks))
    ranks = np.concatenate(blocks, dtype=np.uint32)
    old = np.arange(len(sizes)).repeat(sizes)
    return RankedTable(ranks, ranked.source[old], ranked.by_level[old], ranked.pool_rank[old])
