"""The deep regression tree that improves on a greedy one for as long as it may."""

from typing import Any, ClassVar

from certree.estimators.fitting import Improved
from certree.estimators.regressor import TreeRegressor
from certree.model.fit_record import FitRecord
from certree.model.predictor import Values
from certree.solve.checks import DEPTH, one_of
from certree.solve.options import REGRESSION_LOSS


class DilemmaTreeRegressor(Improved, TreeRegressor):
    """A greedy regression tree, for one or many targets, improved by revisiting its closest calls.

    Lowers `loss + complexity_cost * splits`, where the loss is a weighted mean over the rows and
    targets. A longer search never has a higher training objective.

    Parameters
    ----------
    max_depth : int, default=6
        The most splits between the root and a leaf.
    loss : {"squared_error", "poisson"}, default="squared_error"
        "poisson" is the mean Poisson deviance of one target of 0 or more, such as a count. It takes
        no `monotonic_cst`.
    criterion : {"squared_error"}, default="squared_error"
        Splits are scored by the fall in `loss`, whichever that is.
    complexity_cost : float or "auto", default=0.0
        The price of a split: what it must take off the loss.
    exposure : str, int or None, default=None
        As in `OptimalTreeRegressor`.
    exact_depth : int, default=2
        The bottom levels that are solved exactly, from 0 to 3.
    time_limit, max_iterations, max_leaf_nodes, min_samples_leaf, categorical_features, \
category_splits, priority, depth_weight, n_jobs, random_state, verbose
        As in `DilemmaTreeClassifier`.

    Attributes
    ----------
    result_ : SearchResult
        The objective, its history, and why the search stopped. The other attributes are those of
        `OptimalTreeRegressor`, but for the two about rules.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [1, 5, 5, 1]
    >>> DilemmaTreeRegressor(max_depth=2).fit(X, y).predict(X)
    array([1., 5., 5., 1.])
    """

    _saved_as = "DilemmaTreeRegressor"
    _own_options: ClassVar = {
        "loss": REGRESSION_LOSS,
        "criterion": one_of("squared_error"),
        "max_depth": DEPTH,
    }

    def __init__(
        self,
        max_depth: int = 6,
        *,
        loss: str = "squared_error",
        criterion: str = "squared_error",
        time_limit: float | None = None,
        max_iterations: int | None = None,
        complexity_cost: float | str = 0.0,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: float | str = 1,
        exposure: str | int | None = None,
        monotonic_cst: Any = None,
        missing_as: Any = None,
        root_split: Any = None,
        categorical_features: Any = "from_dtype",
        category_splits: str = "grouped",
        priority: str = "default",
        depth_weight: float = 0.0,
        exact_depth: int = 2,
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
        self.exposure = exposure
        self.monotonic_cst = monotonic_cst
        self.missing_as = missing_as
        self.root_split = root_split
        self.categorical_features = categorical_features
        self.category_splits = category_splits
        self.priority = priority
        self.depth_weight = depth_weight
        self.exact_depth = exact_depth
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _check_loaded(self, predictor: Values, record: FitRecord) -> None:
        if predictor.outputs.rules:
            raise ValueError("it must hold no rules")
        super()._check_loaded(predictor, record)
