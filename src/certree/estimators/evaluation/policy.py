"""A policy's figures."""

import numpy as np

from certree.estimators.evaluation.groups import Members, figures_by_group
from certree.estimators.evaluation.leaves import leaf_validation
from certree.estimators.evaluation.sums import Places, Sums, only
from certree.losses.base import Floats
from certree.model.predictor import Policy
from certree.model.validation import STANDARD_ERROR, Estimate, Validation, reward_names


def validate_policy(
    predictor: Policy,
    values: Floats,
    rewards: Floats,
    weights: Floats | None,
    members: Members,
    training_sizes: Floats,
) -> Validation:
    tree = predictor.tree
    nodes = tree.apply(values)

    def metrics(
        rows: Places | slice, actions: Places = tree.node_class[nodes]
    ) -> dict[str, Estimate]:
        """Gains are differences within each row, so what all its actions share is no noise."""
        earned = rewards[np.arange(len(actions)), actions][rows]
        terms = [earned, *(earned - one for one in rewards[rows].T)]
        found = {}
        for name, own in zip(reward_names(predictor), terms, strict=True):
            sums = Sums.of_all(own, None if weights is None else weights[rows])
            found[name] = only(sums.as_means())
            found[STANDARD_ERROR + name] = Estimate(float(np.sqrt(sums.variance_of_mean[0])))
        return found

    earned = rewards[np.arange(len(nodes)), tree.node_class[nodes]]
    by_leaf = Sums.of(earned, weights, nodes, len(tree.left))[tree.leaves]
    baseline = metrics(slice(None), np.full(len(nodes), tree.node_class[0]))
    return leaf_validation(
        tree,
        by_leaf,
        by_leaf,
        Sums.as_means,
        training_sizes,
        is_weighted=weights is not None,
        metrics=metrics(slice(None)),
        baseline={name: one.value for name, one in baseline.items()},
        notes=[],
        groups=figures_by_group(members, metrics),
    )
