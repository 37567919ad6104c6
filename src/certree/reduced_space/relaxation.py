"""The relaxed-MIP bound (19): rows choose among the leaves they reach, under one labelling."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import LinearConstraint, milp

from certree.reduced_space.box import Box
from certree.reduced_space.sample import Sample
from certree.reduced_space.table import Flags, Table
from certree.table.ranks import group_identical_rows

# Up to this many leaves, enumerating their subsets is far quicker than a solver.
_FEW_LEAVES = 8
# The time limit is short, because nothing can interrupt the solver.
_SOLVER_SECONDS = 0.2
# HiGHS's tolerance on each variable and row. Its bound is trusted to this much for each unit of
# the objective's coefficients and each variable, all of which lie from 0 to 1.
_SOLVER_TOLERANCE = 1e-6


def relaxed_errors(table: Table, box: Box, sample: Sample) -> int:
    most_hits = _by_subsets if table.n_leaves <= _FEW_LEAVES else _by_solver
    hits = most_hits(sample.reach, table.labels[sample.rows], box.labels)
    return len(sample.lost) + len(sample.rows) - hits


def _by_subsets(reach: Flags, labels: NDArray[np.intp], allowed: Flags) -> int:
    """Returns the most rows that one labelling gets right, by dynamic programming over classes:
    best[S] = max over subsets T of the leaves S of best[S - T] + hits[class, T]."""
    n_leaves, n_classes = allowed.shape
    bits, subsets = 1 << np.arange(n_leaves), np.arange(1 << n_leaves)
    kinds = labels * len(subsets) + bits @ reach
    counts = np.bincount(kinds, minlength=n_classes * len(subsets)).reshape(n_classes, -1)
    overlap, wholes, parts, starts = _subset_tables(n_leaves)
    # By class and subset. A leaf that may not have the class is of no use to it.
    usable = subsets & (bits @ allowed.astype(np.intp))[:, np.newaxis]
    hits = np.take_along_axis(counts @ overlap, usable, axis=1)
    best = hits[0]
    for own in hits[1:]:
        best = np.maximum.reduceat(best[wholes ^ parts] + own[parts], starts)
    return int(best[-1])


@cache
def _subset_tables(n_leaves: int) -> tuple[NDArray[np.intp], ...]:
    """Returns which subsets overlap, all pairs (set, subset), and each set's first pair."""
    subsets = np.arange(1 << n_leaves)
    common = subsets[:, np.newaxis] & subsets
    wholes, parts = np.nonzero(common == subsets)
    return (common > 0).astype(np.intp), wholes, parts, np.searchsorted(wholes, subsets)


def _by_solver(reach: Flags, labels: NDArray[np.intp], allowed: Flags) -> int:
    """Bounds the rows that one labelling gets right. The dual bound holds even after a timeout."""
    n_leaves, n_classes = allowed.shape
    useful = reach & allowed[:, labels]
    if not len(rows := np.flatnonzero(useful.any(axis=0))):
        return 0
    keys = np.vstack([np.packbits(useful[:, rows], axis=0), labels[rows]])
    kinds = group_identical_rows(keys.astype(np.uint32))
    examples, counts = np.empty(kinds.max() + 1, dtype=np.intp), np.bincount(kinds)
    examples[kinds] = rows

    # The variables are the leaves' labels, and then whether each kind of row is right.
    leaf, kind = np.nonzero(useful[:, examples])
    serves = sparse.coo_array(
        (np.ones(len(kind)), (kind, leaf * n_classes + labels[examples[kind]])),
        shape=(len(counts), allowed.size),
    )
    one_label = sparse.kron(sparse.eye_array(n_leaves), np.ones((1, n_classes)))
    matrix = sparse.block_array([[one_label, None], [-serves, sparse.eye_array(len(counts))]])
    solved = milp(
        np.concatenate([np.zeros(allowed.size), -counts]),
        constraints=LinearConstraint(matrix, ub=np.repeat([1, 0], [n_leaves, len(counts)])),
        integrality=np.repeat([1, 0], [allowed.size, len(counts)]),
        bounds=(0, 1),
        options={"time_limit": _SOLVER_SECONDS, "mip_rel_gap": 0},
    )
    dual = solved.mip_dual_bound if solved.status in {0, 1} else None
    slack = 0.01 + _SOLVER_TOLERANCE * (counts.sum() + matrix.shape[1])
    return int(min(counts.sum(), math.inf if dual is None else slack - dual))
