"""The deep regression tree that improves on a greedy one for as long as it may."""

import time
from functools import partial
from typing import Any, ClassVar, Self

from certree.estimators import parameters
from certree.estimators.regression_inputs import regression_set
from certree.estimators.regressor import TreeRegressor
from certree.model.fit_record import FitRecord
from certree.model.predictor import Values
from certree.solve.checks import one_of
from certree.solve.searches import improve_tree


class DilemmaTreeRegressor(TreeRegressor):
    """A greedy regression tree, for one or many targets, improved by revisiting its closest calls.

    Lowers `loss + complexity_cost * splits`, where the loss is the weighted mean squared error over
    the rows and targets. A longer search never has a higher training objective.

    Parameters
    ----------
    max_depth : int, default=6
        The most splits between the root and a leaf.
    criterion : {"squared_error"}, default="squared_error"
        The loss, whose fall also scores the splits.
    time_limit : float or None, default=None
        Seconds after which `fit` returns its best tree.
    max_iterations : int or None, default=None
        0 gives the greedy tree. With neither limit, 1,000 iterations; fewer on a large table, but
        the same number every time.
    complexity_cost : float, default=0.0
        The price of a split: what it must take off the mean squared error.
    max_leaf_nodes : int or None, default=None
        The most leaves.
    min_samples_leaf : int or float, default=1
        The fewest training rows in a leaf, whatever their weight. A float is a share of the rows.
    categorical_features : "from_dtype" or list, default="from_dtype"
        Text and unordered categories are always split by level. A list of names, of numbers or
        of a boolean per column adds further columns.
    priority : {"default", "published", "random"}, default="default"
        Which node is revisited next. "published" takes the least difference in score; "default"
        also weighs the errors that are at stake against the work.
    depth_weight : float, default=0.0
        For the published priority: taken off a node's difference in score for each level above it.
    exact_depth : int, default=2
        The bottom levels that are solved exactly, from 0 to 3.
    random_state : int, RandomState or None, default=None
        For the random priority. The others draw nothing.
    verbose : bool, default=False
        Shows the best objective on standard error.

    Attributes
    ----------
    result_ : SearchResult
        The objective, its history, and why the search stopped.
    training_loss_ : float
    n_outputs_ : int
    target_names_ : list of str or None
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only when fitted on a frame whose column names are strings.
    feature_types_ : list of str
    categories_ : list of list
    feature_importances_ : ndarray

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [1, 5, 5, 1]
    >>> DilemmaTreeRegressor(max_depth=2).fit(X, y).predict(X)
    array([1., 5., 5., 1.])
    """

    _saved_as = "DilemmaTreeRegressor"
    _own_options: ClassVar = {"criterion": one_of("squared_error")}

    def __init__(
        self,
        max_depth: int = 6,
        *,
        criterion: str = "squared_error",
        time_limit: float | None = None,
        max_iterations: int | None = None,
        complexity_cost: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: float = 1,
        categorical_features: Any = "from_dtype",
        priority: str = "default",
        depth_weight: float = 0.0,
        exact_depth: int = 2,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.max_depth = max_depth
        self.criterion = criterion
        self.time_limit = time_limit
        self.max_iterations = max_iterations
        self.complexity_cost = complexity_cost
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.categorical_features = categorical_features
        self.priority = priority
        self.depth_weight = depth_weight
        self.exact_depth = exact_depth
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grows the greedy tree, and improves it until a limit is reached.

        Ctrl-C leaves the best tree so far on the estimator, and raises `KeyboardInterrupt`.

        Parameters
        ----------
        X : array-like, or pandas or polars frame, of shape (n_samples, n_features)
            Numbers, booleans, dates, text or categories. Any value may be missing.
        y : array-like or frame of shape (n_samples,) or (n_samples, n_targets)
            Finite numbers.
        sample_weight : array-like of shape (n_samples,) or None
            A row of weight zero counts as absent.
        """
        started = time.perf_counter()
        settings = parameters.checked(self)
        data = regression_set(self, X, y, sample_weight, settings).without_weightless_rows()
        outcome = improve_tree(data, settings, started, partial(self._set_found, data))
        if outcome.interrupted:
            raise KeyboardInterrupt
        return self

    def _check_loaded(self, predictor: Values, record: FitRecord) -> None:
        if predictor.outputs.rules:
            raise ValueError("it must hold no rules")
        super()._check_loaded(predictor, record)
