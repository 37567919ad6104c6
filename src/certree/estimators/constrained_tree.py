"""The regression tree whose predictions obey rules."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from certree.errors import despite_ctrl_c
from certree.estimators import parameters
from certree.estimators.constrained_regressor import ConstrainedRegressor
from certree.estimators.regressor import TreeRegressor
from certree.greedy.growth import Growth
from certree.model.fit_record import FitRecord
from certree.solve.growth_plan import growth_plan


class ConstrainedTreeRegressor(ConstrainedRegressor, TreeRegressor):
    """A greedy regression tree, for one or many targets, whose every prediction obeys the rules.

    Training rows may break the rules. Predictions meet bounds, zeros and whole numbers exactly,
    and other rules within 1e-9 of the largest target.

    Parameters
    ----------
    constraints : list of str, Constraints or None, default=None
        Rules such as "north + south == total" and "all >= 0"; see `Constraints`.
    exposure : str, int or None, default=None
        As in `OptimalTreeRegressor`.
    criterion : {"squared_error", "absolute_error", "poisson"}, default="squared_error"
        The loss that splits and leaves make least.
    split_search : {"exact", "repair", "mip"}, default="exact"
        "exact" takes the split whose best allowed predictions have the least loss. "repair"
        splits as if there were no rules, and is quicker. "mip" finds what "exact" does, far more
        slowly, with one mixed-integer program for each split.
    leaf : {"optimal", "medoid"}, default="optimal"
        "optimal" predicts the allowed point of least loss. "medoid" predicts the leaf's allowed
        training row of least loss, where it has one. The splits are the same.
    max_depth : int or None, default=None
        The most splits between the root and a leaf.
    max_leaf_nodes : int or None, default=None
        The most leaves. The splits that save most are made first.
    min_samples_split : int or float, default=2
        The fewest rows in a node that is split. A float is a share of the rows.
    min_samples_leaf : int, float or "auto", default=1
        The fewest rows in a leaf, whatever their weight. A float is a share of the rows, and "auto"
        is three quarters of their square root.
    max_features : int, float, "sqrt", "log2" or None, default=None
        How many columns each node draws to try. None is all.
    categorical_features : "from_dtype" or list, default="from_dtype"
        As in `OptimalTreeClassifier`.
    category_splits : {"grouped", "single"}, default="grouped"
        As in `OptimalTreeClassifier`. The levels are ordered once, from all the training rows.
    random_state : int, RandomState or None, default=None
        For `max_features`. Without that, the tree is the same every time.
    verbose : bool, default=False
        Counts the leaves on standard error as they grow.

    Attributes
    ----------
    n_cuts_solved_ : int
        The candidate splits whose sides the exact search solved; it ruled out the rest.

    It also has the attributes of `OptimalTreeRegressor`, but for `result_`.

    Examples
    --------
    >>> model = ConstrainedTreeRegressor(["all >= 0", "sum(all) == 10"])
    >>> model.fit([[0]], [[-2, 5, 9]]).predict([[0]])
    array([[0., 3., 7.]])
    """

    _saved_as = "ConstrainedTreeRegressor"

    def __init__(
        self,
        constraints: Any = None,
        *,
        criterion: str = "squared_error",
        split_search: str = "exact",
        leaf: str = "optimal",
        max_depth: int | None = None,
        max_leaf_nodes: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float | str = 1,
        max_features: float | str | None = None,
        exposure: str | int | None = None,
        monotonic_cst: Any = None,
        missing_as: Any = None,
        categorical_features: Any = "from_dtype",
        category_splits: str = "grouped",
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.constraints = constraints
        self.criterion = criterion
        self.split_search = split_search
        self.leaf = leaf
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.exposure = exposure
        self.monotonic_cst = monotonic_cst
        self.missing_as = missing_as
        self.categorical_features = categorical_features
        self.category_splits = category_splits
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Checks the rules, then grows the tree.

        The arguments are as in `OptimalTreeRegressor.fit`. Ctrl-C leaves the tree so far on the
        estimator, and raises `KeyboardInterrupt`.
        """
        settings = parameters.checked(self)
        data = self._data_of(X, y, sample_weight, settings).without_weightless_rows()
        plan = growth_plan(data, settings)
        draws_features = plan.n_features_tried < plan.columns.count
        seed = check_random_state(self.random_state).randint(2**31) if draws_features else 0
        growth = Growth(plan, plan.weights, np.random.default_rng(seed))

        def keep() -> None:
            if growth.n_nodes:
                predictor = self._predictor_of(data, [growth.tree()])
                self._set_fitted(predictor, FitRecord(cuts_solved=growth.n_cuts_solved))

        try:
            with self._counting("leaves") as report:
                growth.run(report)
            keep()
        except KeyboardInterrupt:
            despite_ctrl_c(keep)
            raise
        return self
