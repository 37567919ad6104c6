"""The provably optimal survival tree."""

import os
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import Tags, check_consistent_length

from certree.estimators.evaluation.survival import concordance
from certree.estimators.fitting import Proven
from certree.estimators.regression_inputs import outputs_of
from certree.estimators.single_tree import SingleTree, finishing_touches
from certree.estimators.survival_inputs import outcomes_of, survival_set
from certree.estimators.weights import sample_weights
from certree.model.predictor import Survival
from certree.model.survival import Outcomes, kaplan_meier, nelson_aalen
from certree.model.tree import ValueTree
from certree.problems.survival_set import SurvivalSet


class OptimalSurvivalTree(Proven, SingleTree[Survival]):
    """The tree that best tells how soon an event comes, and a lower bound that proves it.

    Each leaf has a *risk*, which multiplies the Nelson-Aalen hazard of all the rows. It minimises
    `loss + complexity_cost * splits`, where the loss is half the weighted mean deviance of LeBlanc
    and Crowley (1992). Times may be censored on the right.

    Parameters
    ----------
    max_depth : int or None, default=3
        As in `OptimalTreeClassifier`.
    complexity_cost : float or "auto", default=0.0
        The price of a split. "auto" is about what a split gains by chance.
    max_leaf_nodes, min_samples_leaf, missing_as, root_split, excluded_features, \
categorical_features, category_splits, time_limit, max_gap, cache_size, n_jobs, scheduler, verbose
        As in `OptimalTreeClassifier`.

    Attributes
    ----------
    result_ : SearchResult
        The objective, lower bound, gap and status.
    event_times_ : ndarray
    target_names_ : list of str

    Examples
    --------
    >>> import pandas as pd
    >>> y = pd.DataFrame({"time": [9, 8, 7, 3, 2, 1], "event": [0, 1, 0, 1, 1, 1]})
    >>> model = OptimalSurvivalTree(1, min_samples_leaf=3).fit([[age] for age in range(6)], y)
    >>> model.predict_survival_function([[0], [5]], times=[2]).round(2).to_numpy().tolist()
    [[1.0], [0.33]]
    """

    _saved_as = "OptimalSurvivalTree"
    _implied_loss = "hazard"
    _data_of = survival_set

    def __init__(
        self,
        max_depth: int | None = 3,
        *,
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
        """Searches for the optimal tree.

        `y` is a frame of `time` and `event`, or a structured array as scikit-survival makes it. The
        rest, and what Ctrl-C does, is as in `OptimalTreeClassifier.fit`.
        """
        return self._prove(X, y, sample_weight, checkpoint)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Each row's risk: its leaf's events over those expected. That of all the rows is 1."""
        leaves = self.apply(X)
        return self._predictor.tree.node_value[:, 0].take(leaves)

    def predict_survival_function(self, X: Any, times: Any = None) -> pd.DataFrame:
        """By row and time, the Kaplan-Meier estimate of its leaf that no event has come by then.

        The times are `event_times_` unless they are given. Past a leaf's last row, its curve stays
        as it was.
        """
        leaves = self.apply(X)
        times = self.event_times_ if times is None else np.array(times, dtype=np.float64, ndmin=1)
        if times.ndim > 1 or np.isnan(times).any():
            raise ValueError("times must be a list of numbers")
        reached, places = np.unique(leaves, return_inverse=True)
        curves = [self._predictor.curves[leaf].at(times, before=1) for leaf in reached.tolist()]
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(np.array(curves)[places], index, pd.Index(times, name="time"))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's concordance. It is NaN if no two rows can be compared."""
        risks, (outcomes, _) = self.predict(X), outcomes_of(y)
        check_consistent_length(risks, outcomes.times)
        return concordance(risks, outcomes, sample_weights(sample_weight, len(risks))).value

    @property
    def event_times_(self) -> NDArray[np.float64]:
        """The times at which a training row had its event."""
        return self._fitted().hazard.times

    @property
    def target_names_(self) -> list[str]:
        """The names of the time and the event."""
        return list(self._fitted().outcome_names)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _predictor_of(self, data: SurvivalSet, trees: Sequence[ValueTree]) -> Survival:
        rows, parts = data.without_weightless_rows(), finishing_touches(data, trees)
        outcomes, weights = Outcomes(rows.times, rows.y == 1), rows.original.weights
        leaves = parts["trees"][0].apply(rows.values)
        by_leaf: Any = pd.Series(leaves).groupby(leaves).indices
        curves = {
            int(leaf): kaplan_meier(outcomes.of(own), weights[own]) for leaf, own in by_leaf.items()
        }
        return Survival(
            **parts,
            outputs=outputs_of(data),
            outcome_names=data.outcome_names,
            hazard=nelson_aalen(outcomes, weights),
            curves=curves,
            has_weights=bool((weights != 1).any()),
            loss_scale=rows.loss_scale,
        )
