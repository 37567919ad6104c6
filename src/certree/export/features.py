"""Trees for the formats whose only split is `number <= threshold`.

Numbers and booleans stay as they are. Each different split of any other column becomes a feature
that is 1 for the rows that it sends left, so the tree keeps its nodes and their numbers. For a
format that rounds to float32, so does each split of a number that is too fine for it.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree.export.splits import Split, split_of
from certree.model.predictor import Predictor
from certree.model.tree import LEAF, Tree


class NumericTree(NamedTuple):
    feature: NDArray[np.int32]
    threshold: NDArray[np.float64]  # infinite where only missing values go right
    missing_left: NDArray[np.bool_]
    left: NDArray[np.int32]
    right: NDArray[np.int32]


class Features:
    def __init__(self, predictor: Predictor, *, in_float32: bool) -> None:
        self.columns = columns = predictor.columns
        self._fine = columns.fine_thresholds if in_float32 else {}
        self._to_round = columns.thresholds_to_round if in_float32 else {}
        self._encoded = {
            column for column, own in columns.types.items() if own.kind not in {"number", "boolean"}
        }
        self._splits: dict[int, dict[Split, None]] = defaultdict(dict)  # an ordered set by column
        for tree in predictor.trees:
            for node in self._encoded_nodes(tree):
                split = split_of(tree, node, columns)
                self._splits[split.column][split] = None

    @cached_property
    def all(self) -> list[int | Split]:
        """The features in column order: each is the place of a column that stays, or a split."""
        columns = self.columns
        features: list[int | Split] = []
        for column in range(columns.count):
            splits = list(self._splits.get(column, ()))
            if column not in self._encoded:
                features += [column, *splits]
            else:  # a column that no tree uses still needs a number to stand for it
                own = columns.type_of(column)
                features += splits or [Split(column, columns.name_of(column), own, "missing", True)]
        return features

    @cached_property
    def _place(self) -> Mapping[int | Split, int]:
        return {feature: place for place, feature in enumerate(self.all)}

    @property
    def are_columns(self) -> bool:
        return not self._encoded and not self._fine

    def tree_of(self, tree: Tree) -> NumericTree:
        feature = tree.feature.copy()
        if not self.are_columns:
            feature[:] = [self._place.get(column, LEAF) for column in feature.tolist()]
        # `number <= threshold` is true for the rows that such a split sends right, so its children
        # are swapped. That goes for a test for missing values, and for a 0-or-1 feature.
        is_swapped = (tree.feature != LEAF) & np.isinf(tree.threshold)
        threshold = np.where(is_swapped, np.inf, tree.threshold)
        to_round = _are_among(self._to_round, tree)
        threshold[to_round] = threshold[to_round].astype(np.float32)
        for node in self._encoded_nodes(tree):
            feature[node] = self._place[split_of(tree, node, self.columns)]
            threshold[node], is_swapped[node] = 0.5, True
        left, right = np.where(is_swapped, [tree.right, tree.left], [tree.left, tree.right])
        return NumericTree(feature, threshold, tree.missing_left ^ is_swapped, left, right)

    def values_of(self, values: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
        """Computes the features from the values that certree's own trees see."""
        return np.column_stack(
            [
                values[:, one] if isinstance(one, int) else _goes_left(one, values)
                for one in self.all
            ]
        ).astype(np.float64)

    def _encoded_nodes(self, tree: Tree) -> list[int]:
        is_encoded = np.isin(tree.feature, list(self._encoded)) | _are_among(self._fine, tree)
        return list(np.flatnonzero(is_encoded).tolist())


def _are_among(by_column: Mapping[int, tuple[float, ...]], tree: Tree) -> NDArray[np.bool_]:
    """For each node, whether its threshold is listed under its column."""
    is_listed = np.zeros(len(tree.feature), dtype=np.bool_)
    for column, thresholds in by_column.items():
        is_listed |= (tree.feature == column) & np.isin(tree.threshold, thresholds)
    return is_listed


def _goes_left(split: Split, values: NDArray[np.floating[Any]]) -> NDArray[np.bool_]:
    own = values[:, split.column]
    named = set(split.levels if split.type.kind == "category" else ())
    is_named = np.isin(own, [at for at, level in enumerate(split.type.levels) if level in named])
    return np.where(np.isnan(own), split.missing_left, is_named | (own <= split.threshold))
