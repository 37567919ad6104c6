"""The provably optimal policy tree."""

import os
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags, check_consistent_length

from certree.estimators.fitting import Proven
from certree.estimators.policy_inputs import budgeted_action, policy_set, rewards_as_fitted
from certree.estimators.single_tree import SingleTree, finishing_touches
from certree.estimators.weights import sample_weights
from certree.model.fit_record import FitRecord
from certree.model.policy import PolicyTree
from certree.model.predictor import Policy
from certree.table.policy_set import PolicySet


class OptimalPolicyTree(Proven, SingleTree[Policy]):
    """The tree of actions with the highest mean reward, and a bound that proves it.

    Minimises `regret + complexity_cost * splits`, where the regret is the weighted mean of how much
    less each row's action earns than its best action. `doubly_robust_rewards` makes the rewards
    from a trial or a log.

    Parameters
    ----------
    max_depth : int or None, default=2
        As in `OptimalTreeClassifier`.
    budget : dict or None, default=None
        One action and the largest share of the training rows' weight that may get it, such as
        `{"mail": 0.2}`. It takes at most six actions, and no checkpoint, scheduler or `root_split`.
    complexity_cost : float or "auto", default=0.0
        The price of a split, in the rewards' units. "auto" is about what a split gains by chance.
    max_leaf_nodes, min_samples_leaf, missing_as, root_split, excluded_features, \
categorical_features, category_splits, time_limit, max_gap, cache_size, n_jobs, scheduler, verbose
        As in `OptimalTreeClassifier`.

    Attributes
    ----------
    result_ : SearchResult
        The objective, lower bound, gap and status.
    actions_ : ndarray
        The labels of the rewards' columns, or else their positions.
    action_shares_ : dict
    training_reward_ : float

    Examples
    --------
    >>> X, rewards = [[20], [30], [60], [70]], [[1, 0], [2, 1], [0, 3], [1, 2]]
    >>> model = OptimalPolicyTree(max_depth=1).fit(X, rewards)
    >>> model.predict([[25], [65]]), model.score(X, rewards)
    (array([0, 1]), 2.0)
    """

    _saved_as = "OptimalPolicyTree"
    _implied_loss = "regret"
    _data_of = policy_set

    def __init__(
        self,
        max_depth: int | None = 2,
        *,
        budget: dict[Any, float] | None = None,
        complexity_cost: float | str = 0.0,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: float | str = 1,
        missing_as: Any = None,
        root_split: Any = None,
        excluded_features: Any = None,
        categorical_features: Any = "from_dtype",
        category_splits: str = "grouped",
        time_limit: float | None = 60.0,
        max_gap: float = 0.0,
        cache_size: float = 1000,
        n_jobs: int | None = None,
        scheduler: Any = None,
        verbose: bool = False,
    ) -> None:
        self.max_depth = max_depth
        self.budget = budget
        self.complexity_cost = complexity_cost
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.missing_as = missing_as
        self.root_split = root_split
        self.excluded_features = excluded_features
        self.categorical_features = categorical_features
        self.category_splits = category_splits
        self.time_limit = time_limit
        self.max_gap = max_gap
        self.cache_size = cache_size
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Searches for the optimal policy.

        `y` has the rewards, with a column for each action. The rest, and what Ctrl-C does, is as in
        `OptimalTreeClassifier.fit`.
        """
        return self._prove(X, y, sample_weight, checkpoint)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's action."""
        leaves = self.apply(X)
        return self._predictor.node_outputs[:, 0].take(leaves)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The mean reward of the actions that it takes. Frames of rewards are matched by label."""
        leaves, rewards = self.apply(X), rewards_as_fitted(y, self.actions_)
        check_consistent_length(leaves, rewards)
        earned = rewards[np.arange(len(leaves)), self._predictor.tree.node_class[leaves]]
        return float(np.average(earned, weights=sample_weights(sample_weight, len(leaves))))

    @property
    def actions_(self) -> NDArray[Any]:
        """The actions, in the order of the rewards' columns."""
        return self._fitted().labels

    @property
    def target_names_(self) -> list[str]:
        """The actions as text."""
        return list(map(str, self.actions_.tolist()))

    @property
    def action_shares_(self) -> dict[Any, float]:
        """By action, the share of the training rows' weight that gets it."""
        shares = self._fitted().tree.action_shares
        return dict(zip(self.actions_.tolist(), shares.tolist(), strict=True))

    @property
    def training_reward_(self) -> float:
        """The mean reward on the training rows. It flatters the policy, unlike `evaluate`."""
        return self._fitted().training_reward

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def _predictor_of(self, data: PolicySet, trees: Sequence[PolicyTree]) -> Policy:
        return Policy(**finishing_touches(data, trees), labels=data.classes)

    def _check_loaded(self, predictor: Policy, record: FitRecord) -> None:
        if (action := budgeted_action(self.budget, predictor.labels)) is not None:
            [most] = (self.budget or {}).values()
            if predictor.tree.action_shares[action] > most + 1e-9:
                raise ValueError("it does not keep to its budget")
        super()._check_loaded(predictor, record)
