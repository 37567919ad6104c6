"""The optimal classification tree whose depth and penalty cross-validation picks."""

from typing import Any

from certree.estimators.cross_validation import CrossValidated
from certree.estimators.optimal_classifier import OptimalTreeClassifier
from certree.estimators.tree_classifier import TreeClassifier


class OptimalTreeClassifierCV(CrossValidated, TreeClassifier):
    """An optimal tree whose depth and `complexity_cost` are picked by cross-validation.

    Tries each depth up to `max_depth` with each penalty, then fits the best pair on all rows. It
    predicts, prints and saves as that tree.

    Parameters
    ----------
    max_depth : int or None, default=3
        The deepest trees to try. None tries each penalty once, at any depth up to 100. That needs
        `complexity_costs` that are all positive, or a `max_leaf_nodes`.
    cv : int, splitter or iterable, default=5
        As in scikit-learn. A number gives stratified folds, without shuffling.
    scoring : str, callable or None, default=None
        A scikit-learn scorer. None picks the least held-out loss, with weights, costs and
        smoothing. Of two classes, a scorer given by name takes `pos_label` as the positive one.
    complexity_costs : list of float or None, default=None
        The penalties to try. None is six, from 0 to a tenth of a single leaf's loss.
    time_limit : float or None, default=60.0
        Seconds for all the fits together.
    loss, max_leaf_nodes, min_samples_leaf, class_weight, cost_matrix, smoothing, pos_label, \
categorical_features, category_splits, max_gap, method, method_options, cache_size, n_jobs, \
scheduler, verbose
        As in `OptimalTreeClassifier`.

    Attributes
    ----------
    best_estimator_ : OptimalTreeClassifier
    best_params_ : dict
    best_score_ : float
    cv_results_ : dict
        Held-out scores and losses, and numbers of leaves, for each pair that was tried.
    result_ : SearchResult
        Of the last fit, with seconds counted from the start of the first.
    """

    _saved_as = "OptimalTreeClassifierCV"
    _single = OptimalTreeClassifier

    def __init__(
        self,
        max_depth: int | None = 3,
        *,
        loss: str = "misclassification",
        cv: Any = 5,
        scoring: Any = None,
        complexity_costs: Any = None,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: float | str = 1,
        class_weight: Any = None,
        cost_matrix: Any = None,
        monotonic_cst: Any = None,
        missing_as: Any = None,
        root_split: Any = None,
        excluded_features: Any = None,
        smoothing: float = 0.0,
        pos_label: Any = None,
        categorical_features: Any = "from_dtype",
        category_splits: str = "grouped",
        time_limit: float | None = 60.0,
        max_gap: float = 0.0,
        method: str = "interval",
        method_options: Any = None,
        cache_size: float = 1000,
        n_jobs: int | None = None,
        scheduler: Any = None,
        verbose: bool = False,
    ) -> None:
        self.max_depth = max_depth
        self.loss = loss
        self.cv = cv
        self.scoring = scoring
        self.complexity_costs = complexity_costs
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.class_weight = class_weight
        self.cost_matrix = cost_matrix
        self.monotonic_cst = monotonic_cst
        self.missing_as = missing_as
        self.root_split = root_split
        self.excluded_features = excluded_features
        self.smoothing = smoothing
        self.pos_label = pos_label
        self.categorical_features = categorical_features
        self.category_splits = category_splits
        self.time_limit = time_limit
        self.max_gap = max_gap
        self.method = method
        self.method_options = method_options
        self.cache_size = cache_size
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.verbose = verbose
