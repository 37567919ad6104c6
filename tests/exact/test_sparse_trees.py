"""Searches with no limit on depth, and their floors, against brute force."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from class_problems import EVERY_SHORTCUT, Case, draw_columns, draw_options
from exact_searches import ROUNDING, assert_true_throughout, search
from regression_problems import RegressionCase
from sweeps import sweep

from certree import _core
from certree.model.tree import MAX_DEPTH
from certree.problems.coordinator import Limits


def optimum_at_any_depth(case):
    """A split sets aside a value of some column at least, so no path is longer than their sum."""
    depth = sum(len(np.unique(column)) - 1 for column in case.X.T)
    return replace(case, depth=max(depth, 1)).optimum


@cache
def sparse_case(seed):
    rng = np.random.default_rng([3, seed])
    n_values = [[2] * 5, [8, 4], [6, 3, 2], [14], [2, 3, 6]][seed % 5]
    n_rows, n_classes = rng.integers(20, 80), rng.choice([2, 2, 3, 5])
    X = rng.integers(n_values, size=(n_rows, len(n_values))) / n_values
    y = (np.sin(X * rng.uniform(2, 9, X.shape[1])).sum(axis=1) * 1.5).astype(int) % n_classes
    y = np.where(
        rng.random(n_rows) < rng.choice([0, 0.1, 0.4]), rng.integers(n_classes, size=n_rows), y
    )
    shortcuts = EVERY_SHORTCUT._replace(cuts_to_count=seed % 2 * 1000)
    case = Case(
        X, y, MAX_DEPTH, rng.choice([0.5, 1, 2, 3, rng.uniform(1, 6)]) / n_rows, shortcuts=shortcuts
    )
    if seed % 3:
        if seed % 5 == 4:
            draw_columns(case, rng)
        draw_options(case, rng)
    if case.max_leaves and seed % 4 == 0:
        case.penalty = 0.0
    return case


def as_regression(case, seed):
    rng = np.random.default_rng([4, seed])
    shape = len(case.y), rng.choice([1, 1, 2])
    Y = case.y[:, np.newaxis] + rng.standard_t(3, size=shape) * rng.choice([0, 0.1, 0.5])
    options = {key: one for key, one in case.options.items() if key[:2] not in {"cl", "co"}}
    return RegressionCase(case.X, Y, MAX_DEPTH, case.penalty, case.sample_weight, options)


@sweep("seed", range(240))
def test_classes(seed, monkeypatch):
    case = sparse_case(seed)
    optimum = optimum_at_any_depth(case)
    monkeypatch.setenv("CERTREE_KERNEL", _core.kernels()[seed // 2 % len(_core.kernels())])
    for way, n_threads in (replace(case, tries_quick_proof=True), 1), (case, 2), (case, 1):
        _, result = search(way, n_threads)
        assert result.status == "optimal"
        assert result.objective == pytest.approx(optimum, abs=ROUNDING)
        assert_true_throughout(result, optimum)
    for share in 0, 0.2, 0.6, 0.9:
        _, stopped = search(case, scans=int(share * result.statistics["scans"]))
        assert_true_throughout(stopped, optimum)


@sweep("seed", range(90))
def test_numbers(seed):
    case = as_regression(sparse_case(seed), seed)
    optimum = optimum_at_any_depth(case)
    result = case.coordinator(Limits(), 1 + seed % 2).run().result
    assert result.status == "optimal"
    assert result.objective == pytest.approx(optimum, abs=1e-8)
    for share in 0, 0.5:
        limits = Limits(scans=int(share * result.statistics["scans"]))
        assert case.coordinator(limits).run().result.lower_bound <= optimum + 1e-8


def floor_of(case):
    problem, shape = case.problem()
    return problem.objective_at(problem.objective.floor(problem.all_rows, shape))


def test_pairs_show_that_stripes_cannot_gain_much_from_splits():
    """Each split can save one row, and costs one and a half."""
    X, y = np.arange(40.0)[:, np.newaxis], np.arange(40) % 2
    case = Case(X, y, MAX_DEPTH, 1.5 / 40)
    assert 0.45 < floor_of(case) <= 0.5
    without_pairs = replace(case, shortcuts=case.shortcuts._replace(depth_to_pair=1000))
    assert floor_of(without_pairs) == pytest.approx(1.5 / 40)


def test_the_best_few_values_bound_a_squared_error_before_any_search():
    """Eight values at best divide an even spread into eighths, with a 64th of its variance."""
    y = np.linspace(0, 1, 4000)[:, np.newaxis]
    assert 0.9 < floor_of(RegressionCase(y, y, 3)) / (y.var() / 64) <= 1


@sweep("seed", range(40))
def test_that_bound_holds_where_the_features_can_reach_it(seed):
    rng = np.random.default_rng([5, seed])
    offset = rng.choice([0, 1e6])
    y = np.sort(rng.standard_t(rng.choice([1, 3, 30]), size=(45, 1)), axis=0) + offset
    weights = rng.lognormal(sigma=rng.choice([0, 1, 5]), size=len(y))
    penalty = rng.choice([0, 0.02]) * y.var()
    # The oracle's sums of squares would cancel at the offset.
    optimum = RegressionCase(y, y - offset, 3, penalty, weights).optimum
    assert floor_of(RegressionCase(y, y, 3, penalty, weights)) <= optimum * (1 + 1e-9)
