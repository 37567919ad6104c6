"""Algorithm 1: best-first branch and bound over boxes."""

import heapq
import math
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certree.cluster.dispatcher import Dispatcher
from certree.problems.incumbent import Incumbent, Stop
from certree.reduced_space.box import Box
from certree.reduced_space.branching import Brancher
from certree.reduced_space.groups import Bests, Groups
from certree.reduced_space.relaxation import relaxed_errors
from certree.reduced_space.sample import Sample
from certree.reduced_space.table import Table
from certree.reduced_space.trees import Candidate, CartStartedMethod, counted

# The limit on features * group_size^2, as each cut of a group holds a flag for each row.
MOST_GROUP_CELLS = 10**8


@dataclass(frozen=True)
class Options:
    closed_form_bound: bool = True
    relaxed_bound: bool = True
    group_bound: bool = True
    sample_reduction: bool = True
    group_size: int = 100
    seed: int = 0


class _Waiting(NamedTuple):
    bound: int
    age: int  # of equal bounds, the newest goes first
    level: int
    box: Box
    packed_sample: NDArray[np.uint8] | None
    bests: Bests


class ReducedSpaceMethod(CartStartedMethod):
    may_give_up = False

    def __init__(self, table: Table, options: Options, workers: int | Dispatcher = 1) -> None:
        super().__init__(table)
        self._options, self._workers = options, workers
        size = min(options.group_size, table.n_rows)
        if options.group_bound and len(table.ranks) * size**2 > MOST_GROUP_CELLS:
            most = math.isqrt(MOST_GROUP_CELLS // len(table.ranks))
            raise ValueError(
                f"with {len(table.ranks):,} features, group_size can be {most} at most"
            )
        random = np.random.default_rng(options.seed)
        self._groups = Groups(table, size, random)
        self._brancher = Brancher(table, random)
        self._n_boxes = self._deepest = self._most_settled = self._all_settled = 0

    @property
    def statistics(self) -> dict[str, float]:
        n_rows = self.table.n_rows
        return {
            "boxes": self._n_boxes,
            "deepest_level": self._deepest,
            "largest_settled_share": self._most_settled / n_rows,
            "mean_settled_share": self._all_settled / n_rows / max(1, self._n_boxes),
        } | ({} if isinstance(self._workers, int) else self._workers.statistics)

    def improve(self, best: Incumbent[Candidate], stop: Stop) -> None:
        queue: list[_Waiting] = []
        parent: _Waiting | None = None
        n_threads = self._workers if isinstance(self._workers, int) else 1
        with ThreadPoolExecutor(n_threads, "certree") as threads:
            on_threads = threads if n_threads > 1 else None
            pool = on_threads if isinstance(self._workers, int) else self._workers
            while not (stop.stopped or best.is_settled):
                # Even after a stop both halves are queued, so that the bound stays true.
                for box, sample in self._halves(parent):
                    waiting = self._bounded(box, sample, parent, best, stop, pool)
                    if waiting.bound < best.tree.cost:
                        best.update(counted(self.table, box.middle()))
                        if not box.has_one_shape:  # else that tree was its best
                            heapq.heappush(queue, waiting)
                parent = heapq.heappop(queue) if queue else None
                best.update(best.tree, parent.bound if parent else math.inf)

    def _halves(self, parent: _Waiting | None) -> Iterator[tuple[Box, Sample]]:
        table = self.table
        if parent is None:
            box = Box.of_all_trees(table)
            yield box, Sample.whole(table, box)
        elif parent.packed_sample is None:
            for box in self._brancher.halves(parent.box):
                yield box, Sample.whole(table, box)
        else:
            inherited = Sample.unpacked(table, parent.packed_sample)
            for box in self._brancher.halves(parent.box):
                yield box, inherited.narrowed(table, parent.box, box)

    def _bounded(
        self,
        box: Box,
        sample: Sample,
        parent: _Waiting | None,
        best: Incumbent[Candidate],
        stop: Stop,
        pool: Executor | Dispatcher | None,
    ) -> _Waiting:
        """Computes the box's lower bounds, cheapest first, until one of them prunes it."""
        table, options = self.table, self._options
        if options.sample_reduction:
            sample = sample.reduced(table, box)
        level, bests = (parent.level + 1, parent.bests) if parent else (0, self._groups.unsolved)
        self._count(level, table.n_rows - len(sample.rows))

        penalty = box.fewest_splits * table.split_cost
        bound = max(penalty, parent.bound if parent else 0)
        if options.closed_form_bound:
            bound = max(bound, penalty + sample.unavoidable_errors(table, box) * table.error_cost)
        if options.relaxed_bound and bound < best.cutoff and not stop.stopped:
            bound = max(bound, penalty + relaxed_errors(table, box, sample) * table.error_cost)
        if options.group_bound and bound < best.cutoff:
            by_groups = self._groups.bound(box, sample, bests, best.cutoff, stop, pool)
            bound, bests = max(bound, by_groups.cost), by_groups.bests
            for tree in by_groups.new:
                if not stop.stopped:
                    best.update(counted(table, tree.cuts))
        packed = sample.packed(table) if options.sample_reduction else None
        return _Waiting(bound, -self._n_boxes, level, box, packed, bests)

    def _count(self, level: int, n_settled: int) -> None:
        self._n_boxes += 1
        self._deepest = max(self._deepest, level)
        self._most_settled = max(self._most_settled, n_settled)
        self._all_settled += n_settled
