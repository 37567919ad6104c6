"""The provably optimal regression tree."""

import os
from typing import Any, ClassVar, Self

from certree.estimators.fitting import Proven
from certree.estimators.regressor import TreeRegressor
from certree.estimators.rule_bound import RuleBound
from certree.solve.options import REGRESSION_LOSS


class OptimalTreeRegressor(Proven, RuleBound, TreeRegressor):
    """The regression tree with the least loss, and a lower bound that proves it.

    Minimises `loss + complexity_cost * splits` over all trees within the limits on their size whose
    predictions obey the rules. The loss is a weighted mean over the rows and the targets. A
    search that stops early still gives a true lower bound, and a tree that obeys the rules
    and is no worse than a greedy one, as far as that grew within the time limit.

    Parameters
    ----------
    max_depth : int or None, default=3
        The most splits between the root and a leaf. Each level multiplies the time of a proof.
        None is any depth up to 100, and needs a positive `complexity_cost` or a `max_leaf_nodes`.
    loss : {"squared_error", "poisson"}, default="squared_error"
        "poisson" is the mean Poisson deviance of one target of 0 or more, such as a count. It takes
        no `constraints` or `monotonic_cst`.
    constraints : list of str, Constraints or None, default=None
        Rules for the predictions, such as `["north + south == total", "all >= 0"]`. They may
        name numeric columns of X; `result_.status` is "row_rules" if that costs the proof.
    exposure : str, int or None, default=None
        A positive column of X. Leaves then hold amounts per unit of it, and a prediction is the
        leaf's value times the row's exposure. The loss stays in the targets' own units.
    complexity_cost : float or "auto", default=0.0
        The price of a split, in the loss's units. "auto" is about what a split gains by
        chance, from the number of rows and their noise.
    monotonic_cst : list, dict or None, default=None
        1, 0 or -1 for each column, or a dict of those by column. With 1, the prediction never falls
        as that column rises, for any input. It needs one target.
    max_leaf_nodes, min_samples_leaf, missing_as, root_split, excluded_features, \
categorical_features, category_splits, time_limit, max_gap, cache_size, n_jobs, scheduler, verbose
        As in `OptimalTreeClassifier`.

    Attributes
    ----------
    result_ : SearchResult
        The objective, lower bound, gap and status.
    training_loss_ : float
    single_leaf_loss_ : float
    complexity_cost_ : float
    min_samples_leaf_ : int
    constraints_ : Constraints
    rows_breaking_ : dict or None
    n_outputs_ : int
    target_names_ : list of str or None
    n_features_in_ : int
    feature_names_in_ : ndarray of str
    feature_types_ : list of str
    categories_ : list of list
    feature_importances_ : ndarray

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> model = OptimalTreeRegressor(max_depth=2).fit(*load_diabetes(return_X_y=True))
    >>> model.result_.status, round(model.result_.objective)
    ('optimal', 3342)
    """

    _saved_as = "OptimalTreeRegressor"
    _own_options: ClassVar = {"loss": REGRESSION_LOSS}

    def __init__(
        self,
        max_depth: int | None = 3,
        *,
        loss: str = "squared_error",
        constraints: Any = None,
        complexity_cost: float | str = 0.0,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: float | str = 1,
        exposure: str | int | None = None,
        monotonic_cst: Any = None,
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
        self.loss = loss
        self.constraints = constraints
        self.complexity_cost = complexity_cost
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.exposure = exposure
        self.monotonic_cst = monotonic_cst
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

        `y` has finite numbers, of shape (n_samples,) or (n_samples, n_targets), and rules may use a
        frame's column names. The rest, and what Ctrl-C does, is as in `OptimalTreeClassifier.fit`.
        """
        return self._prove(X, y, sample_weight, checkpoint)
