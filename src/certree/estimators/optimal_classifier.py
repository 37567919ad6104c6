"""The provably optimal classification tree."""

import math
import time
import warnings
from contextlib import nullcontext
from typing import Any, Self

from sklearn.exceptions import ConvergenceWarning

from certree.estimators import parameters
from certree.estimators.inputs import encode_labels, training_features
from certree.estimators.tree_classifier import TreeClassifier
from certree.exact.coordinator import Coordinator, Limits
from certree.exact.problem import Problem
from certree.progress import progress_display


class OptimalTreeClassifier(TreeClassifier):
    """The decision tree with the fewest training errors, and a lower bound that proves it.

    Minimises `error rate + complexity_cost * splits` over all trees within `max_depth`, with
    every threshold of every feature considered. A search that stops early still gives a true
    lower bound and a tree no worse than CART's.

    Parameters
    ----------
    max_depth : int, default=3
        The most splits between the root and a leaf. Each level multiplies the time of a proof.
    complexity_cost : float, default=0.0
        The price of a split: at 0.01, it must classify a further 1% of the rows correctly.
    time_limit : float or None, default=60.0
        Seconds after which `fit` returns its best tree, with a `ConvergenceWarning`.
    max_gap : float, default=0.0
        Stops once the tree is proven to be within this fraction of the optimum.
    n_jobs : int or None, default=None
        Threads. None is one and -1 is all. With one, a finished search always gives the same
        tree; with several, the same objective.
    verbose : bool, default=False
        Shows the best objective, the lower bound and the gap on standard error.

    Attributes
    ----------
    result_ : SearchResult
        The objective, lower bound, gap and status.
    classes_ : ndarray
        The labels, sorted.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only when fitted on a frame whose column names are strings.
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
        max_depth: int = 3,
        *,
        complexity_cost: float = 0.0,
        time_limit: float | None = 60.0,
        max_gap: float = 0.0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.max_depth = max_depth
        self.complexity_cost = complexity_cost
        self.time_limit = time_limit
        self.max_gap = max_gap
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Searches for the optimal tree.

        Ctrl-C leaves the best tree so far on the estimator, and raises `KeyboardInterrupt`.

        Parameters
        ----------
        X : array-like, or pandas or polars frame, of shape (n_samples, n_features)
            Finite numbers, taken as float64.
        y : array-like of shape (n_samples,)
            Class labels.
        """
        started = time.perf_counter()
        settings = parameters.checked(self.get_params())
        values, columns = training_features(self, X)
        classes, labels = encode_labels(y, values)
        problem = Problem(values, labels, settings["complexity_cost"])

        with progress_display() if self.verbose else nullcontext() as listener:
            tree, result, interrupted = Coordinator(
                problem,
                settings["max_depth"],
                Limits(seconds=settings["time_limit"] or math.inf, gap=settings["max_gap"]),
                n_threads=parameters.thread_count(settings["n_jobs"]),
                started=started,
                listener=listener,
            ).run()
            self._set_fitted(columns, classes, tree, result)

        if interrupted:
            raise KeyboardInterrupt
        if result.status == "time_limit":
            warnings.warn(
                f"The time limit of {settings['time_limit']:g} s ended the search with a gap of "
                f"{100 * result.gap:.3g}%, so the tree is not proven optimal. "
                "Raise the limit or lower the depth for a proof.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self
