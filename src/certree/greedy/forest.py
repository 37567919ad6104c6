"""Grows trees on resampled rows, in parallel."""

from collections.abc import Iterator, Sequence

import numpy as np
from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from certree.greedy.growth import Growth
from certree.greedy.plan import Plan
from certree.model.tree import ValueTree


def grow_trees(
    plan: Plan, seeds: Sequence[int], n_draws: int | None, n_jobs: int
) -> Iterator[tuple[ValueTree, int]]:
    """Yields each tree and the number of cuts solved for it. A tree depends on its seed alone."""
    # Projections hold the GIL, which made two threads slower than one, so workers are processes.
    jobs = [delayed(_grow)(plan, seed, n_draws) for seed in seeds]
    backend, _ = get_active_backend()
    if backend.supports_return_generator:
        yield from Parallel(n_jobs, return_as="generator")(jobs)
        return
    # Such a backend returns nothing until a whole call ends. With one tree for each worker in a
    # call, Ctrl-C still leaves the trees of the calls before it.
    with Parallel(n_jobs) as parallel:
        for first in range(0, len(jobs), n_jobs):
            yield from parallel(jobs[first : first + n_jobs])


def _grow(plan: Plan, seed: int, n_draws: int | None) -> tuple[ValueTree, int]:
    random, weights = np.random.default_rng(seed), plan.weights
    if n_draws is not None:
        draws = random.integers(len(weights), size=n_draws)
        weights = weights * np.bincount(draws, minlength=len(weights))
    growth = Growth(plan, weights, random)
    growth.run()
    return growth.tree(), growth.n_cuts_solved
