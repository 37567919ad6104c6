"""The provably optimal classification tree."""

import os
from typing import Any, Self

from certree.estimators.fitting import Proven
from certree.estimators.tree_classifier import TreeClassifier


class OptimalTreeClassifier(Proven, TreeClassifier):
    """The decision tree with the least training loss, and a lower bound that proves it.

    Minimises `loss + complexity_cost * splits` over all trees within the limits on their size, with
    every threshold of every feature considered. The loss is a weighted mean over the rows: by
    default, the error rate. A search that stops early still gives a true lower bound and a tree no
    worse than a greedy one.

    Parameters
    ----------
    max_depth : int or None, default=3
        The most splits between the root and a leaf. Each level multiplies the time of a proof.
        None is any depth up to 100, and needs a positive `complexity_cost` or a `max_leaf_nodes`.
    loss : {"misclassification", "brier", "log_loss"}, default="misclassification"
        The last two score the leaves' class shares, as scikit-learn's `brier_score_loss` and
        `log_loss` do. Costs then decide only what `predict` says.
    complexity_cost : float or "auto", default=0.0
        The price of a split: at 0.01, it must lower the loss by 0.01. "auto" is about what a split
        gains by chance, from the number of rows and their noise.
    max_leaf_nodes : int or None, default=None
        The most leaves.
    min_samples_leaf : int, float or "auto", default=1
        The fewest training rows in a leaf, whatever their weight. A float is a share of the rows,
        and "auto" is three quarters of their square root.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the weight of each class's rows. "balanced" gives all classes the same total.
    cost_matrix : array-like of shape (n_classes, n_classes) or None, default=None
        `cost_matrix[true, predicted]`, in the order of `classes_`. None is 1 for any mistake.
    monotonic_cst : list, dict or None, default=None
        1, 0 or -1 for each column, or a dict of those by column. With 1, the prediction and the
        probability of the positive class never fall as that column rises, for any input. It needs
        two classes.
    missing_as : dict or None, default=None
        "lowest" or "highest" by column. Its missing values then rank there in every split.
    root_split : column, (column, threshold) or None, default=None
        The tree starts with that column, or with that test. For a category, give a level or a list
        of levels in place of the threshold. The proof is among the trees that start so.
    excluded_features : list or None, default=None
        Columns that no split may use. `predict` still takes them.
    requirements : list of str or None, default=None
        What must hold on the training rows, for two classes, such as `["recall >= 0.95",
        "gap(positive_rate) <= 0.05"]`. The measures are recall, specificity, precision,
        positive_rate and accuracy. A gap is between the groups of `sensitive_features`.
    requirement_confidence : float or None, default=None
        With 0.9, a required recall, specificity or positive rate must hold for its one-sided 90%
        Wilson bound. That is a margin for new rows, not a guarantee.
    maximize : {"f1", "recall", "specificity"} or None, default=None
        The loss is then 1 less that measure.
    smoothing : float, default=0.0
        Adds that many rows of mean weight, at the overall class shares, to each leaf's
        probabilities. It changes neither the tree, the proof nor `predict`.
    pos_label : label or None, default=None
        Of two classes, the one that rates and named scorers refer to. None is the last.
    categorical_features : "from_dtype" or list, default="from_dtype"
        Text and unordered categories are always split by level. A list of names, of numbers or
        of a boolean per column adds further columns.
    category_splits : {"grouped", "single"}, default="grouped"
        For a column of over five levels. "single" tries one level against the rest. "grouped" adds
        every threshold in an order of the levels by their mean target. A proof covers these splits.
    time_limit : float or None, default=60.0
        Seconds after which `fit` returns its best tree, with a `ConvergenceWarning`.
    max_gap : float, default=0.0
        Stops once the tree is proven to be within this fraction of the optimum.
    method : "interval", "reduced_space" or "mip", default="interval"
        The last two are the branch and bound of Hua, Ren and Cao, and their whole mixed-integer
        program. They are far slower, and take no weights, costs or limits on leaves, and no
        `max_depth=None`.
    method_options : dict or None, default=None
        For "reduced_space": the switches `closed_form_bound`, `relaxed_bound`, `group_bound` and
        `sample_reduction`, which are all on, `group_size` (100) and `seed` (0).
    cache_size : float, default=1000
        Megabytes in which the search remembers solved subsets of rows. When they are full it
        forgets the oldest, which costs only time. Threads share them, and each worker process of a
        cluster has its own.
    n_jobs : int or None, default=None
        Threads. None is one and -1 is all. With one, a finished search always gives the same
        tree; with several, the same objective.
    scheduler : distributed.Client, str or None, default=None
        A Dask client or cluster, or a scheduler's address such as "tcp://127.0.0.1:8786". Its
        workers then search.
    verbose : bool, default=False
        Shows the best objective, the lower bound and the gap on standard error.

    Attributes
    ----------
    result_ : SearchResult
        The objective, lower bound, gap and status.
    classes_ : ndarray
        The labels, sorted.
    pos_label_ : label or None
    complexity_cost_ : float
    min_samples_leaf_ : int
        The numbers that the search used.
    single_leaf_loss_ : float
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only when fitted on a frame whose column names are strings.
    feature_types_ : list of str
    categories_ : list of list
    is_weighted_ : bool
    feature_importances_ : ndarray

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> model = OptimalTreeClassifier(max_depth=3).fit(*load_iris(return_X_y=True))
    >>> model.result_.status, round(model.result_.objective * 150)
    ('optimal', 1)
    """

    _saved_as = "OptimalTreeClassifier"

    def __init__(
        self,
        max_depth: int | None = 3,
        *,
        loss: str = "misclassification",
        complexity_cost: float | str = 0.0,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: float | str = 1,
        class_weight: Any = None,
        cost_matrix: Any = None,
        monotonic_cst: Any = None,
        missing_as: Any = None,
        root_split: Any = None,
        excluded_features: Any = None,
        requirements: Any = None,
        requirement_confidence: float | None = None,
        maximize: str | None = None,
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
        self.complexity_cost = complexity_cost
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.class_weight = class_weight
        self.cost_matrix = cost_matrix
        self.monotonic_cst = monotonic_cst
        self.missing_as = missing_as
        self.root_split = root_split
        self.excluded_features = excluded_features
        self.requirements = requirements
        self.requirement_confidence = requirement_confidence
        self.maximize = maximize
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

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        sensitive_features: Any = None,
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Searches for the optimal tree.

        Ctrl-C leaves the best tree so far on the estimator, and raises `KeyboardInterrupt`. If no
        tree meets the requirements, a `ValueError` says whether none exists or none was found.

        Parameters
        ----------
        X : array-like, or pandas or polars frame, of shape (n_samples, n_features)
            Numbers, booleans, dates, text or categories. Any value may be missing.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,) or None
            A row of weight zero counts as absent.
        sensitive_features : array-like or frame, or None
            Each row's group, for a requirement on a gap. It is no feature, and `predict` does not
            need it. Several columns make a group of each combination.
        checkpoint : path or None
            A file to which the search is saved as it goes, and from which it resumes if it exists.
        """
        return self._prove(X, y, sample_weight, checkpoint, sensitive_features)
