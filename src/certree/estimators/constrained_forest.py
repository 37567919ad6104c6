"""The random forest whose predictions obey rules."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from certree.errors import despite_ctrl_c
from certree.estimators import parameters
from certree.estimators.constrained_regressor import ConstrainedRegressor
from certree.estimators.constrained_tree import ConstrainedTreeRegressor
from certree.greedy.forest import Grown, grow_tree, in_processes, on_cluster
from certree.model.fit_record import FitRecord
from certree.model.predictor import Values
from certree.solve.growth_plan import growth_plan
from certree.solve.options import count_of


class ConstrainedForestRegressor(ConstrainedRegressor):
    """A random forest of constrained trees, whose every prediction obeys the rules.

    It predicts the allowed point nearest to the mean of its trees. Under convex rules that is
    the mean itself.

    Parameters
    ----------
    constraints : list of str, Constraints or None, default=None
        Rules such as "north + south == total" and "all >= 0"; see `Constraints`.
    n_estimators : int, default=100
        The number of trees.
    bootstrap : bool, default=True
        Whether each tree gets rows drawn with replacement, not all rows.
    max_samples : int, float or None, default=None
        How many rows it draws. A float is a share of the rows, and None is as many as there are.
    n_jobs : int or None, default=None
        Processes that grow trees. None is one and -1 is one for each processor. The forest is
        the same for any number.
    scheduler : distributed.Client, str or None, default=None
        A Dask client or cluster, or a scheduler's address. Its workers then grow the same trees.
    random_state : int, RandomState or None, default=None
        For the rows and the columns that are drawn.
    verbose : bool, default=False
        Counts the trees on standard error.
    exposure, criterion, split_search, leaf, max_depth, max_leaf_nodes, min_samples_split, \
min_samples_leaf, max_features, categorical_features, category_splits
        As in `ConstrainedTreeRegressor`.

    Attributes
    ----------
    estimators_ : list of ConstrainedTreeRegressor

    It also has the tree's attributes, but for `training_loss_`.
    """

    _saved_as = "ConstrainedForestRegressor"

    def __init__(
        self,
        constraints: Any = None,
        *,
        n_estimators: int = 100,
        bootstrap: bool = True,
        max_samples: float | None = None,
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
        n_jobs: int | None = None,
        scheduler: Any = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.constraints = constraints
        self.n_estimators = n_estimators
        self.bootstrap = bootstrap
        self.max_samples = max_samples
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
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Checks the rules, then grows the trees; the arguments are those of a tree's `fit`.

        Ctrl-C leaves the finished trees on the estimator, and raises `KeyboardInterrupt`.
        """
        settings = parameters.checked(self)
        data = self._data_of(X, y, sample_weight, settings).without_weightless_rows()
        plan = growth_plan(data, settings)
        n_draws = count_of(settings.max_samples or 1.0, len(plan.targets))
        if n_draws > len(plan.targets):
            raise ValueError(f"max_samples is over the {len(plan.targets):,} rows that there are")
        seeds = check_random_state(self.random_state).randint(2**31, size=settings.n_estimators)
        grow = partial(grow_tree, plan, n_draws if settings.bootstrap else None)
        grown: dict[int, Grown] = {}

        def add(place: int, tree: Grown) -> None:
            grown[place] = tree
            report(len(grown))

        def keep() -> None:
            # A tree's root has only the rows that were drawn, so it cannot tell this count.
            least = {"min_samples_leaf": count_of(settings.min_samples_leaf, len(plan.targets))}
            resolved = {} if isinstance(settings.min_samples_leaf, int) else least
            trees, n_solved = zip(*map(grown.__getitem__, sorted(grown)), strict=True)
            record = FitRecord(resolved=resolved, cuts_solved=sum(n_solved))
            self._set_fitted(self._predictor_of(data, list(trees)), record)

        try:
            with self._counting("trees") as report:
                if settings.scheduler is None:
                    in_processes(grow, seeds.tolist(), settings.n_threads, add)
                else:
                    on_cluster(grow, seeds.tolist(), settings.scheduler, add)
        except KeyboardInterrupt:
            if grown:
                despite_ctrl_c(keep)
            raise
        despite_ctrl_c(keep)
        return self

    def apply(self, X: Any) -> NDArray[np.int64]:
        """The number of each row's leaf in each tree."""
        values = self._values_of(X)
        return np.column_stack([tree.apply(values) for tree in self._predictor.trees])

    @property
    def estimators_(self) -> list[ConstrainedTreeRegressor]:
        """The trees. Their `rows_breaking_` and `n_cuts_solved_` are the forest's."""
        forest = self._fitted()
        own = ConstrainedTreeRegressor().get_params().keys() - {"random_state"}
        shared = {name: self._record.parameters[name] for name in own}
        record = replace(self._record, validation=None)
        return [
            ConstrainedTreeRegressor(**shared)._set_fitted(
                replace(forest, trees=[tree], is_forest=False), record
            )
            for tree in forest.trees
        ]

    def _set_fitted(self, predictor: Values, record: FitRecord) -> Self:
        return super()._set_fitted(replace(predictor, is_forest=True), record)
