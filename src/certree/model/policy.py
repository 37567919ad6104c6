"""A tree whose leaves choose actions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from certree.model.tree import ValueTree


@dataclass(frozen=True, eq=False)
class PolicyTree(ValueTree):
    """A node's value is the mean reward of its action, and its loss that action's mean regret."""

    node_class: NDArray[np.intp]  # the action that it takes, or would as a leaf
    node_regrets: NDArray[np.float64]  # by node and action

    @property
    def node_rewards(self) -> NDArray[np.float64]:
        """By node and action."""
        return self.node_value + (self.node_loss[:, np.newaxis] - self.node_regrets)

    @property
    def action_shares(self) -> NDArray[np.float64]:
        """Of the training rows' weight."""
        leaves, n_actions = self.leaves, self.node_regrets.shape[1]
        weights = np.bincount(self.node_class[leaves], self.node_weight[leaves], n_actions)
        return np.asarray(weights / weights.sum())

    def with_actions(self, actions: NDArray[np.intp]) -> Self:
        chosen = np.arange(len(actions)), actions
        value, loss = self.node_rewards[chosen][:, np.newaxis], self.node_regrets[chosen]
        return replace(self, node_class=actions, node_value=value, node_loss=loss)
