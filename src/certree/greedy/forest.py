"""Grows trees on resampled rows, side by side."""

from collections.abc import Iterator, Sequence

import numpy as np
from joblib import Parallel, delayed

from certree.greedy.growth import Growth
from certree.greedy.plan import Plan
from certree.tree import ValueTree


def grow_trees(
    plan: Plan, seeds: Sequence[int], n_draws: int | None, n_jobs: int
) -> Iterator[tuple[ValueTree, int]]:
    """Each with the number of cuts it solved. A tree depends on its seed alone."""
    # In processes: projections hold the GIL, which made two threads slower than one.
    parallel = Parallel(n_jobs, return_as="generator")
    yield from parallel(delayed(_grow)(plan, seed, n_draws) for seed in seeds)


def _grow(plan: Plan, seed: int, n_draws: int | None) -> tuple[ValueTree, int]:
    random, weights = np.random.default_rng(seed), plan.weights
    if n_draws is not None:
        draws = random.integers(len(weights), size=n_draws)
        weights = weights * np.bincount(draws, minlength=len(weights))
    growth = Growth(plan, weights, random)
    growth.run()
    return growth.tree(), growth.n_cuts_solved
