"""Runs the exact search on a seeded problem, and checks what it claims."""

import math

import numpy as np
import pytest

from certree import _core
from certree.problems.coordinator import Limits

ROUNDING = 1e-12


def assert_shape_allowed(case, tree, leaves):
    assert tree.depth <= case.depth
    assert tree.n_leaves <= (case.max_leaves or math.inf)
    leaf_sizes = np.unique(leaves[case.weights > 0], return_counts=True)[1]
    assert len(leaf_sizes) == tree.n_leaves
    assert tree.n_leaves == 1 or leaf_sizes.min() >= case.min_leaf


def search(case, n_threads=1, **limits):
    tree, result, _ = case.coordinator(Limits(**limits), n_threads).run()
    leaves = tree.apply(case.data.values)
    recounted = case.objective_of(tree.node_class[leaves], tree.n_leaves)
    assert result.objective == pytest.approx(recounted, abs=ROUNDING)
    assert_shape_allowed(case, tree, leaves)
    return tree, result


def solve(case, cutoff=math.inf, work_limit=None, store=None):
    problem, shape = case.problem()
    solver = problem.objective.solver(_core.StopSignal(work_limit), store or case.store())
    return solver.solve(problem.all_rows, shape, cutoff, [0] * problem.all_rows.features)


def assert_true_throughout(result, optimum):
    seconds, objectives, bounds = map(list, zip(*result.history, strict=True))
    assert seconds == sorted(seconds)
    assert objectives == sorted(objectives, reverse=True)
    assert bounds == sorted(bounds)
    assert (objectives[-1], bounds[-1]) == (result.objective, result.lower_bound)
    assert result.lower_bound - ROUNDING <= optimum <= result.objective + ROUNDING
    assert (result.status == "optimal") == (result.gap == 0)


def optima_by_rank_column(case):
    present = case.weights > 0
    ranked = case.data.without_weightless_rows().ranked()
    if len(ranked.ranks) == case.X.shape[1]:
        return case.optima_by_root
    ranks = np.zeros((len(present), len(ranked.ranks)))
    ranks[present] = ranked.ranks.T
    oracle = case.oracle(ranks, one_level=np.flatnonzero(ranked.by_level))
    return oracle.optima_by_root(case.depth, case.max_leaves)
