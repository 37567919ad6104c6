"""The optimal regression tree whose depth and penalty cross-validation picks."""

from typing import Any, ClassVar

from certree.estimators.cross_validation import CrossValidated
from certree.estimators.optimal_regressor import OptimalTreeRegressor
from certree.estimators.regressor import TreeRegressor
from certree.estimators.rule_bound import RuleBound
from certree.solve.options import REGRESSION_LOSS


class OptimalTreeRegressorCV(CrossValidated, RuleBound, TreeRegressor):
    """An optimal regression tree whose depth and `complexity_cost` are picked by cross-validation.

    Its parameters and attributes are those of `OptimalTreeClassifierCV` and `OptimalTreeRegressor`.
    A number in `cv` gives plain folds, without shuffling. Without `scoring`, the score is minus the
    held-out loss.
    """

    _saved_as = "OptimalTreeRegressorCV"
    _own_options: ClassVar = {"loss": REGRESSION_LOSS}
    _single = OptimalTreeRegressor

    def __init__(
        self,
        max_depth: int | None = 3,
        *,
        loss: str = "squared_error",
        constraints: Any = None,
        cv: Any = 5,
        scoring: Any = None,
        complexity_costs: Any = None,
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
        self.cv = cv
        self.scoring = scoring
        self.complexity_costs = complexity_costs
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
