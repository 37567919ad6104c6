"""The screen and the hard rows against brute force, on problems that are made to need them."""

import math
from dataclasses import replace

import numpy as np
import pytest
from class_problems import EVERY_SHORTCUT, Case, draw_columns, draw_options
from exact_searches import ROUNDING, assert_true_throughout, optima_by_rank_column, search, solve
from regression_problems import RegressionCase
from sweeps import sweep

from certree import _core
from certree.problems.class_problem import Shortcuts

NO_SHORTCUT = Shortcuts(2**31, 2**31, 0.0, 0.0, cuts_to_count=0, depth_to_pair=1000)


def wide_case(seed):
    """Depth 2, with more roots than one screen holds and several classes in a block."""
    rng = np.random.default_rng(seed)
    n_rows, n_features = rng.integers(60, 260), rng.integers(3, 12)
    n_values = rng.choice([1, 2, 5, 17, 18, 34, 10**9], size=n_features)
    X = rng.integers(n_values, size=(n_rows, n_features)) / n_values
    n_classes = rng.choice([2, 3, 7, 8, 9])
    y = (X @ rng.normal(size=n_features) ** 3 // 0.5).astype(int) % n_classes
    y = np.where(
        rng.random(n_rows) < rng.choice([0, 0.1, 1]), rng.integers(n_classes, size=n_rows), y
    )
    options = [{}, {}, {"min_samples_leaf": int(rng.integers(2, 20))}, {"max_leaf_nodes": 3}][
        seed % 4
    ]
    shortcuts = NO_SHORTCUT._replace(rows_to_screen=int(rng.choice([1, 6, 30])))
    return Case(X, y, 2, rng.choice([0, 0.5, 2]) / n_rows, options=options, shortcuts=shortcuts)


@sweep("seed", range(120))
def test_screened_bounds_hold_for_every_root(seed, monkeypatch):
    case = wide_case(seed)
    for kernel in _core.kernels():
        monkeypatch.setenv("CERTREE_KERNEL", kernel)
        problem, _ = case.problem()
        best = solve(case)
        assert best.lower_bound == best.tree.cost
        assert problem.objective_at(best.tree.cost) == pytest.approx(case.optimum, abs=ROUNDING)
        # Under a low cutoff, the bounds are the screen's own.
        for cutoff in (1, best.tree.cost // 2, best.tree.cost - 1, math.inf):
            bounds = solve(case, cutoff).bounds_by_root
            for bound, optimum in zip(bounds, optima_by_rank_column(case), strict=True):
                assert problem.objective_at(bound) <= optimum + ROUNDING


def mixed_case(seed):
    """Depth 2, with few-valued roots that share a screen, levels, weights and often a rare class.
    The columns are long enough for a scan to skip blocks in their middle or in a tie."""
    rng = np.random.default_rng([6, seed])
    n_rows, n_features = rng.integers(300, 1300), rng.integers(3, 9)
    n_values = rng.choice([2, 3, 9, 30, 150], size=n_features, p=[0.3, 0.2, 0.2, 0.2, 0.1])
    hidden = (rng.random((n_rows, n_features)) + rng.random((n_rows, 1)) * (seed % 2)) / (
        1 + seed % 2
    )
    X = np.floor(hidden ** rng.choice([0.1, 1, 6], size=n_features) * n_values) / n_values
    score = X @ rng.normal(size=n_features) + rng.normal(size=n_rows) * rng.choice([0.1, 0.5, 3])
    shares = [[0.5], [0.97], [0.9], [0.05], [0.3, 0.6, 0.95]][seed % 5]
    y = np.digitize(score, np.quantile(score, shares))
    shortcuts = NO_SHORTCUT if seed % 3 == 0 else EVERY_SHORTCUT
    case = Case(X, y, 2, rng.choice([0, 0, 1]) / n_rows, shortcuts=shortcuts)
    if seed % 4 < 2:
        case.options["categorical_features"] = np.flatnonzero(n_values > 5)[::2].tolist()
    if seed % 7 < 3:
        draw_options(case, rng)
    return case


def assert_bounds_hold_for_every_root(case, monkeypatch, rounding=ROUNDING):
    optima = optima_by_rank_column(case)
    for kernel in _core.kernels():
        monkeypatch.setenv("CERTREE_KERNEL", kernel)
        problem, _ = case.problem()
        best = solve(case).tree.cost
        assert problem.objective_at(best) == pytest.approx(case.optimum, abs=rounding)
        for cutoff in best // 2, best * 0.99, math.inf:
            for bound, optimum in zip(solve(case, cutoff).bounds_by_root, optima, strict=True):
                assert problem.objective_at(bound) <= optimum + rounding


@sweep("seed", range(150))
def test_bounds_hold_on_mixed_tables(seed, monkeypatch):
    assert_bounds_hold_for_every_root(mixed_case(seed), monkeypatch)


@sweep("seed", range(60))
def test_screened_squared_errors_are_bounds(seed, monkeypatch):
    case, rng = mixed_case(seed), np.random.default_rng(seed)
    noise = rng.standard_t(2, size=(len(case.y), rng.choice([1, 1, 3]))) * rng.choice(
        [0, 1e-3, 0.3]
    )
    options = {key: one for key, one in case.options.items() if key[:2] not in {"cl", "co"}}
    Y = case.y[:, np.newaxis] + noise
    case = RegressionCase(case.X, Y, 2, case.penalty, case.sample_weight, options)
    assert_bounds_hold_for_every_root(case, monkeypatch, 1e-9)


def test_a_table_too_wide_to_keep_all_its_screened_bounds():
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(40, 420)).astype(float)
    case = Case(X, rng.integers(5, size=40), 2, shortcuts=EVERY_SHORTCUT)
    assert solve(case).lower_bound == pytest.approx(case.optimum * 40)


def clean_case(seed):
    """Few mistakes, so that most rows stay easy. Values repeat, so some rows contradict others."""
    rng = np.random.default_rng([1, seed])
    depth = 3 if seed % 4 else 4
    n_rows, n_values = rng.integers(200, 500), rng.choice([12, 24] if depth == 3 else [7])
    X = rng.integers(n_values, size=(n_rows, 3)) / n_values
    n_classes = rng.choice([2, 3])
    score = X @ rng.normal(size=3)
    y = np.digitize(score, np.quantile(score, [0.85, 0.95][: n_classes - 1]))
    y = np.where(rng.random(n_rows) < 0.01, rng.integers(n_classes, size=n_rows), y)
    case = Case(X, y, depth, rng.choice([0, 0, 0.5]) / n_rows, shortcuts=EVERY_SHORTCUT)
    if seed % 3 == 0:
        if depth == 3:
            draw_columns(case, rng)
        draw_options(case, rng)
    return case


@sweep("seed", range(90))
def test_hard_rows_lead_to_the_optimum_on_all_rows(seed):
    case = clean_case(seed)
    for n_threads in 2, 1:
        _, result = search(case, n_threads)
        assert result.status == "optimal"
        assert result.objective == pytest.approx(case.optimum, abs=ROUNDING)
        assert_true_throughout(result, case.optimum)
    for share in 0.1, 0.4, 0.8:
        _, stopped = search(case, scans=int(share * result.statistics["scans"]))
        assert_true_throughout(stopped, case.optimum)


def test_these_problems_do_take_the_shortcuts():
    def work(cases, name):
        return sum(search(case)[1].statistics[name] for case in cases)

    def without(cases):
        return [replace(case, shortcuts=NO_SHORTCUT) for case in cases]

    wide, clean = list(map(wide_case, range(20))), list(map(clean_case, range(20)))
    assert work(wide, "scans") < work(without(wide), "scans")
    # A cut is solved again whenever the easy rows refute its tree.
    assert work(clean, "cuts") > work(without(clean), "cuts")
