"""The group bound (20): each group of rows gets its own best tree, and the costs add up."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np

from certree.cluster.dispatcher import Dispatcher
from certree.problems.incumbent import Stop
from certree.reduced_space.box import Box
from certree.reduced_space.sample import Sample
from certree.reduced_space.subproblem import Best, Stopped, Subproblem
from certree.reduced_space.table import Rows, Table

# By group, its best tree in this box or an enclosing one; None until the first is found.
Bests = tuple[Best | None, ...]
# With fewer pairs of cuts, solving a group mostly holds the GIL, so threads would not help.
_PAIRS_WORTH_A_THREAD = 2**19


class GroupBound(NamedTuple):
    cost: int
    bests: Bests
    new: list[Best]


class GroupJob(NamedTuple):
    box: Box
    open_rows: Rows
    n_lost: int
    n_rows: int


def group_solver(table: Table, stop: Stop) -> Callable[[GroupJob], Best | None]:
    error_cost = table.error_cost * table.n_rows

    def solve(job: GroupJob) -> Best | None:
        problem = Subproblem(table, job.box, error_cost, table.split_cost * job.n_rows, stop)
        try:
            best = problem.best(job.open_rows)
        except Stopped:
            return None
        return best._replace(cost=best.cost + error_cost * job.n_lost)

    return solve


class Groups:
    """The groups of rows. Costs are scaled by `n_rows`, so a group's share of a split is whole."""

    def __init__(self, table: Table, size: int, random: np.random.Generator) -> None:
        self._table = table
        shuffled = random.permutation(table.n_rows)
        by_class = shuffled[np.argsort(table.labels[shuffled], kind="stable")]
        n_groups = math.ceil(table.n_rows / size)
        self.members = [by_class[group::n_groups] for group in range(n_groups)]
        self.unsolved: Bests = (None,) * n_groups

    def bound(
        self,
        box: Box,
        sample: Sample,
        inherited: Bests,
        cutoff: float,
        stop: Any,
        pool: Executor | Dispatcher | None = None,
    ) -> GroupBound:
        """Sums the groups' optima. One that `cutoff` or `stop` skips keeps its inherited cost."""
        table = self._table
        is_open, is_lost = np.zeros((2, table.n_rows), dtype=bool)
        is_open[sample.rows] = is_lost[sample.lost] = True

        def job_of(group: int) -> GroupJob:
            rows = self.members[group]
            # Settled rows keep their share of the penalty.
            return GroupJob(box, rows[is_open[rows]], int(is_lost[rows].sum()), len(rows))

        bests, new = list(inherited), []
        total = sum(map(_cost_of, bests))
        # The best tree of a wider box is the best of this one too, if it lies within.
        stale = [group for group, best in enumerate(bests) if not (best and box.holds(*best[1:]))]
        jobs = map(job_of, stale)
        solved: Iterator[Best | None]
        if isinstance(pool, Dispatcher):
            found: list[Best | None] = [None] * len(stale)
            pool.map(list(jobs), stop, found.__setitem__)
            solved = iter(found)
        elif pool and self._pairs_of_cuts(box, sample) >= _PAIRS_WORTH_A_THREAD:
            solved = pool.map(group_solver(table, stop), jobs)
        else:
            solved = map(group_solver(table, stop), jobs)
        for group, best in zip(stale, solved, strict=True):
            if best is None:
                break
            total += _cost_of(best) - _cost_of(bests[group])
            bests[group] = best
            new.append(best)
            if total > (cutoff - 1) * table.n_rows:
                break
        return GroupBound(-(-total // table.n_rows), tuple(bests), new)

    def _pairs_of_cuts(self, box: Box, sample: Sample) -> float:
        """Estimates how many pairs of a parent's cut and a child's cut a typical group has."""
        n_rows = len(sample.rows) / len(self.members)
        n_cuts = np.clip(box.last - box.first + 1, 0, n_rows).sum(axis=1)
        return float(n_cuts[1:] @ n_cuts.repeat(2)[: len(n_cuts) - 1])


def _cost_of(best: Best | None) -> int:
    return int(best.cost) if best else 0
