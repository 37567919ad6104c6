"""Runs the exact search under an estimator's checked parameters."""

import math
import warnings
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from certree.estimators.parameters import count_of, thread_count
from certree.exact.coordinator import Coordinator, Limits, Outcome
from certree.exact.problem import Problem
from certree.progress import progress_display
from certree.table.training_set import TrainingSet


def find_tree(data: TrainingSet, settings: Mapping[str, Any], started: float) -> Outcome:
    """The time limit counts from `started`."""
    min_leaf = count_of(settings["min_samples_leaf"], len(data.labels))
    problem = Problem(data, settings["complexity_cost"], min_leaf)
    seconds = math.inf if settings["time_limit"] is None else settings["time_limit"]
    with progress_display() if settings["verbose"] else nullcontext() as listener:
        return Coordinator(
            problem,
            problem.shape(settings["max_depth"], settings["max_leaf_nodes"]),
            Limits(seconds=seconds, gap=settings["max_gap"]),
            n_threads=thread_count(settings["n_jobs"]),
            started=started,
            listener=listener,
        ).run()


def announce_stop(outcome: Outcome, settings: Mapping[str, Any]) -> None:
    """To be called from `fit`, once the tree is on the estimator."""
    if outcome.interrupted:
        raise KeyboardInterrupt
    gap = f"a gap of {100 * outcome.result.gap:.3g}%, so the tree is not proven optimal"
    if outcome.result.status == "time_limit":
        message = (
            f"The time limit of {settings['time_limit']:g} s ended the search with {gap}. "
            "Raise the limit or lower the depth for a proof."
        )
    elif outcome.result.gap > settings["max_gap"]:
        message = (
            f"The weights or costs are so uneven that the search cannot see the smallest. That "
            f"leaves {gap}. Bring the largest closer to the others for a proof."
        )
    else:
        return
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
