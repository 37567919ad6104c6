"""All that a model needs to predict. A row follows the splits to a leaf, and the leaf's output is
then a class with the shares of all classes, a value for each target, an action, or a risk."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from certree.model.columns import Columns
from certree.model.disclosure import without_private_levels
from certree.model.outputs import Outputs
from certree.model.policy import PolicyTree
from certree.model.survival import Steps
from certree.model.tree import ClassTree, ValueTree

_Tree = TypeVar("_Tree", ClassTree, ValueTree, PolicyTree)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Predictor(ABC, Generic[_Tree]):
    trees: Sequence[_Tree]
    columns: Columns
    loss: str = ""  # its name in `losses.LOSSES`; the estimator sets it from its parameters
    # A forest predicts the mean of its n trees, as first + sum(other - first) / n.
    is_forest: bool = False
    # By split of a single tree: its training rows that lack its column, if they are most of the
    # branch that takes them.
    mostly_missing: Mapping[int, int] = field(default_factory=dict)

    @property
    def tree(self) -> _Tree:
        return self.trees[0]

    @property
    @abstractmethod
    def targets(self) -> Sequence[str]:
        """The targets' names, one for each column of `node_outputs`."""

    @property
    @abstractmethod
    def node_outputs(self) -> NDArray[Any]:
        """What each node of the first tree predicts, or would as a leaf, by node and target."""

    @property
    def used_columns(self) -> list[int]:
        """Those that a prediction reads."""
        by_tree = (np.unique(tree.feature[tree.splits]).tolist() for tree in self.trees)
        return sorted(set(self.row_columns).union(*by_tree))

    @property
    def row_columns(self) -> list[int]:
        """Those that it reads once the leaf is known."""
        return []

    @property
    def exposure(self) -> int | None:
        return None

    @property
    def uncounted_rules(self) -> list[str]:
        """Those that move each row's prediction in ways that the search did not count."""
        return []

    @property
    def is_weighted(self) -> bool:
        return bool((self.tree.node_weight != self.tree.node_rows).any())

    @property
    def importances(self) -> NDArray[np.float64]:
        """Each column's share of the fall in impurity, averaged over the trees."""
        if not self.is_forest:
            return self.tree.feature_importances(self.columns.count)
        total = np.zeros(self.columns.count)
        for tree in self.trees:
            used = tree.feature[tree.splits]
            total[used] += tree.feature_importances(self.columns.count)[used]
        return np.asarray(total / (total.sum() or 1))

    def member(self, number: int) -> Self:
        """Returns one tree of a forest as a predictor of its own."""
        return replace(self, trees=[self.trees[number]], is_forest=False)

    def without_private_levels(self) -> Self:
        columns, trees = without_private_levels(self.columns, self.trees)
        return replace(self, columns=columns, trees=trees)


@dataclass(frozen=True, eq=False, kw_only=True)
class Classes(_Predictor[ClassTree]):
    labels: NDArray[Any]
    name: str | None  # of the target
    # The estimator sets these two from its parameters.
    smoothing: float = 0.0
    positive: int | None = None  # its place among the labels; None unless there are two

    @property
    def node_probabilities(self) -> NDArray[np.float64]:
        """By node and class. For a deep tree of many classes this table is very large."""
        return self.tree.probabilities(np.arange(len(self.tree.feature)), self.smoothing)

    @property
    def rated_classes(self) -> NDArray[np.intp]:
        """By node, the class whose rate is reported: the positive one, or else the predicted."""
        predicted = self.tree.node_class
        return predicted if self.positive is None else np.full_like(predicted, self.positive)

    @property
    def rated_probabilities(self) -> NDArray[np.float64]:
        """By node, the probability of that class."""
        rated = self.rated_classes
        return self.node_probabilities[np.arange(len(rated)), rated]

    @property
    def targets(self) -> Sequence[str]:
        return [self.name or "y"]

    @property
    def node_outputs(self) -> NDArray[Any]:
        return self.labels[self.tree.node_class, np.newaxis]


@dataclass(frozen=True, eq=False, kw_only=True)
class Values(_Predictor[ValueTree]):
    outputs: Outputs

    @property
    def targets(self) -> Sequence[str]:
        return self.outputs.names or [f"y{place}" for place in range(self.outputs.count)]

    @property
    def node_outputs(self) -> NDArray[np.float64]:
        return self.tree.node_value

    @property
    def row_columns(self) -> list[int]:
        return self.outputs.by_row.columns if self.outputs.by_row else []

    @property
    def exposure(self) -> int | None:
        return self.outputs.by_row.exposure if self.outputs.by_row else None

    @property
    def moving_rules(self) -> list[str]:
        places = self.outputs.by_row.moving_rules if self.outputs.by_row else ()
        return [self.outputs.rules[place] for place in places]

    @property
    def uncounted_rules(self) -> list[str]:
        places = self.outputs.by_row.uncounted_rules if self.outputs.by_row else ()
        return [self.outputs.rules[place] for place in places]

    @property
    def is_weighted(self) -> bool:
        return self.outputs.by_row.is_weighted if self.outputs.by_row else super().is_weighted

    @property
    def training_loss(self) -> float:
        return self.outputs.by_row.training_loss if self.outputs.by_row else self.tree.loss

    @property
    def single_leaf_loss(self) -> float:
        by_row = self.outputs.by_row
        return by_row.single_leaf_loss if by_row else float(self.tree.node_loss[0])


@dataclass(frozen=True, eq=False, kw_only=True)
class Survival(Values):
    """A node's value is its risk, and its weight the events that the overall hazard expects."""

    outcome_names: list[str]  # of the time and the event
    hazard: Steps  # cumulative, of all the training rows
    curves: Mapping[int, Steps]  # by leaf, the share without an event
    has_weights: bool
    loss_scale: float  # from a mean by the nodes' weights to one by the rows'

    @property
    def is_weighted(self) -> bool:
        return self.has_weights

    @property
    def training_loss(self) -> float:
        return super().training_loss * self.loss_scale

    @property
    def single_leaf_loss(self) -> float:
        return super().single_leaf_loss * self.loss_scale


@dataclass(frozen=True, eq=False, kw_only=True)
class Policy(_Predictor[PolicyTree]):
    labels: NDArray[Any]  # of the actions

    @property
    def targets(self) -> Sequence[str]:
        return ["action"]

    @property
    def node_outputs(self) -> NDArray[Any]:
        return self.labels[self.tree.node_class, np.newaxis]

    @property
    def training_reward(self) -> float:
        tree, leaves = self.tree, self.tree.leaves
        return float(np.average(tree.node_value[leaves, 0], weights=tree.node_weight[leaves]))


Predictor: TypeAlias = Classes | Values | Policy
