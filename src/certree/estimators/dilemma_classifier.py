"""The deep classification tree that improves on a greedy one for as long as it may."""

from typing import Any, ClassVar

from certree.estimators.fitting import Improved
from certree.estimators.tree_classifier import TreeClassifier
from certree.solve.checks import DEPTH, one_of


class DilemmaTreeClassifier(Improved, TreeClassifier):
    """A greedy decision tree, improved by revisiting its closest calls.

    Lowers `loss + complexity_cost * splits`, as `OptimalTreeClassifier` does, at depths where a
    proof is out of reach. A longer search never has a higher training objective.

    Parameters
    ----------
    max_depth : int, default=6
        The most splits between the root and a leaf.
    criterion : {"entropy", "gini"}, default="entropy"
        What scores the splits. It guides the search, and is no part of the objective.
    time_limit : float or None, default=None
        Seconds after which `fit` returns its best tree.
    max_iterations : int or None, default=None
        0 gives the greedy tree. With neither limit, 1,000 iterations; fewer on a large table, but
        the same number every time.
    priority : {"default", "published", "random"}, default="default"
        Which node is revisited next. "published" takes the least difference in score; "default"
        also weighs the errors that are at stake against the work.
    depth_weight : float, default=0.0
        For the published priority: taken off a node's difference in score for each level above it.
    exact_depth : int, default=3
        How many bottom levels, from 0 to 3, may be solved exactly.
    n_jobs : int or None, default=None
        Threads. None is one and -1 is all. With more than one, the order in which nodes are
        revisited depends on the clock, so two fits may differ.
    random_state : int, RandomState or None, default=None
        For the random priority. The others draw nothing.
    loss, complexity_cost, max_leaf_nodes, min_samples_leaf, class_weight, cost_matrix, smoothing, \
pos_label, categorical_features, category_splits, verbose
        As in `OptimalTreeClassifier`.

    Attributes
    ----------
    result_ : SearchResult
        The objective, its history, and why the search stopped. The other attributes are those of
        `OptimalTreeClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> DilemmaTreeClassifier(max_depth=4).fit(X, y).score(X, y)
    1.0
    """

    _saved_as = "DilemmaTreeClassifier"
    _own_options: ClassVar = {"criterion": one_of("entropy", "gini"), "max_depth": DEPTH}

    def __init__(
        self,
        max_depth: int = 6,
        *,
        loss: str = "misclassification",
        criterion: str = "entropy",
        time_limit: float | None = None,
        max_iterations: int | None = None,
        complexity_cost: float | str = 0.0,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: float | str = 1,
        class_weight: Any = None,
        cost_matrix: Any = None,
        monotonic_cst: Any = None,
        missing_as: Any = None,
        root_split: Any = None,
        smoothing: float = 0.0,
        pos_label: Any = None,
        categorical_features: Any = "from_dtype",
        category_splits: str = "grouped",
        priority: str = "default",
        depth_weight: float = 0.0,
        exact_depth: int = 3,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.max_depth = max_depth
        self.loss = loss
        self.criterion = criterion
        self.time_limit = time_limit
        self.max_iterations = max_iterations
        self.complexity_cost = complexity_cost
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.class_weight = class_weight
        self.cost_matrix = cost_matrix
        self.monotonic_cst = monotonic_cst
        self.missing_as = missing_as
        self.root_split = root_split
        self.smoothing = smoothing
        self.pos_label = pos_label
        self.categorical_features = categorical_features
        self.category_splits = category_splits
        self.priority = priority
        self.depth_weight = depth_weight
        self.exact_depth = exact_depth
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
