"""Grows trees on resampled rows, in parallel."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from itertools import chain

import numpy as np
from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from certree._core import StopSignal
from certree.cluster.dispatcher import connect, unstoppable, warn_of_local_jobs
from certree.greedy.growth import Growth
from certree.greedy.plan import Plan
from certree.model.tree import ValueTree

Grown = tuple[ValueTree, int]  # with the number of cuts that were solved for it
Grow = Callable[[int], Grown]
Report = Callable[[int, Grown], object]  # gets the place of each seed, and its tree


def grow_tree(plan: Plan, n_draws: int | None, seed: int) -> Grown:
    random, weights = np.random.default_rng(seed), plan.weights
    if n_draws is not None:
        draws = random.integers(len(weights), size=n_draws)
        weights = weights * np.bincount(draws, minlength=len(weights))
    growth = Growth(plan, weights, random)
    growth.run()
    return growth.tree(), growth.n_cuts_solved


def in_processes(grow: Grow, seeds: Sequence[int], n_jobs: int, report: Report) -> None:
    """Projections hold the GIL, which made two threads slower than one."""
    jobs, (backend, _) = list(map(delayed(grow), seeds)), get_active_backend()
    trees: Iterable[Grown]
    if backend.supports_return_generator:
        trees = Parallel(n_jobs, return_as="generator")(jobs)
    else:
        # Such a backend returns nothing until a whole call ends. With one tree for each worker in
        # a call, Ctrl-C still leaves the trees of the calls before it.
        calls = (jobs[first : first + n_jobs] for first in range(0, len(jobs), n_jobs))
        trees = chain.from_iterable(map(Parallel(n_jobs), calls))
    for place, tree in enumerate(trees):
        report(place, tree)


def on_cluster(grow: Grow, seeds: Sequence[int], address: str, report: Report) -> None:
    with closing(connect(address, partial(unstoppable, grow), math.inf)) as dispatcher:
        dispatcher.map(seeds, StopSignal(), report)
    if n_jobs := dispatcher.statistics["local_jobs"]:
        warn_of_local_jobs(n_jobs)
