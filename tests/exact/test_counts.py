"""Counts over bit sets, and the store of subsets, against brute force."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from class_problems import EVERY_SHORTCUT, NAMES, Case, draw_options, make_case
from exact_searches import ROUNDING, assert_true_throughout, optima_by_rank_column, search, solve
from sweeps import sweep

from certree import _core

ALWAYS_COUNTED = EVERY_SHORTCUT._replace(cuts_to_count=1000)


@cache
def binary_case(seed):
    """0/1 columns, with copies, complements, constants and nested thresholds among them. Wide ones
    need several registers of tests, and long ones more words than a byte can count."""
    rng = np.random.default_rng([2, seed])
    sizes = [((30, 90), (5, 9), 5), ((40, 200), (8, 14), 4), ((40, 150), (15, 40), 3)]
    sizes += [((60, 300), (60, 150), 2), ((1500, 4500), (4, 9), 3)]
    rows, columns, depth = sizes[seed % len(sizes)]
    n_rows, n_columns = rng.integers(*rows), rng.integers(*columns)
    hidden = rng.random((n_rows, n_columns // 2 + 2))
    X = hidden[:, rng.integers(hidden.shape[1], size=n_columns)] < rng.random(n_columns)
    X[:, 1], X[:, -1] = X[:, 0] ^ (seed % 2 == 0), X[:, -1] | (seed % 3 == 0)
    n_classes = rng.choice([2, 2, 3, 6])
    y = (X @ rng.normal(size=n_columns)).astype(int) % n_classes
    y = np.where(rng.random(n_rows) < 0.1, rng.integers(n_classes, size=n_rows), y)
    case = Case(X.astype(float), y, depth, rng.choice([0, 0, 0.5, 2]) / n_rows)
    if seed % 4:
        draw_options(case, rng)
    return case


def assert_solves(case, monkeypatch):
    trees = set()
    for place, kernel in enumerate(_core.kernels()):
        monkeypatch.setenv("CERTREE_KERNEL", kernel)
        tree, result = search(case)
        assert result.status == "optimal"
        assert result.objective == pytest.approx(case.optimum, abs=ROUNDING)
        trees.add((tree.feature.tobytes(), tree.threshold.tobytes()))

        quick = replace(case, tries_quick_proof=True)
        quick.__dict__["problems"] = case.problems
        for way in case, quick:
            assert search(way, 2)[1].objective == pytest.approx(case.optimum, abs=ROUNDING)
            for share in 0.05, 0.3 + place / 4:
                _, stopped = search(way, scans=int(share * result.statistics["scans"]))
                assert_true_throughout(stopped, case.optimum)
    assert len(trees) == 1

    problem, _ = case.problem()
    best, optima = solve(case).tree.cost, optima_by_rank_column(case)
    for cutoff, work_limit in (best // 2, None), (best + 1, None), (math.inf, 20):
        bounds = solve(case, cutoff, work_limit).bounds_by_root
        for bound, optimum in zip(bounds, optima, strict=True):
            assert problem.objective_at(bound) <= optimum + ROUNDING


@sweep("seed", range(150))
def test_binary_tables(seed, monkeypatch):
    assert_solves(binary_case(seed), monkeypatch)


@sweep("name", [name for name in NAMES[1::3] if "distinct" not in name])
def test_any_table_can_be_counted(name, monkeypatch):
    assert_solves(replace(make_case(name), shortcuts=ALWAYS_COUNTED), monkeypatch)


def test_whole_weights_are_counted_exactly_and_real_ones_for_bounds():
    case = binary_case(0)
    rng, size = np.random.default_rng(0), len(case.y)
    for weights, is_exact in (rng.integers(1, 999, size), True), (rng.random(size), False):
        problem, _ = replace(case, sample_weight=weights.astype(float)).problem()
        assert problem.objective.only_counts == is_exact


def deep_case():
    rng = np.random.default_rng(0)
    return Case(rng.integers(2, size=(150, 9)).astype(float), rng.integers(2, size=150), 5)


def cuts_solved(case, store):
    problem, shape = case.problem()
    solver = problem.objective.solver(_core.StopSignal(), store)
    found = solver.solve(problem.all_rows, shape, math.inf, [0] * problem.all_rows.features)
    assert found.lower_bound == found.tree.cost
    assert problem.objective_at(found.tree.cost) == pytest.approx(case.optimum, abs=ROUNDING)
    return solver.cuts_solved


def test_eviction_costs_only_time_and_keeps_to_the_cap():
    case, roomy, small = deep_case(), _core.SubsetStore(10**9), _core.SubsetStore(100_000)
    assert (
        cuts_solved(case, roomy)
        < cuts_solved(case, small)
        < cuts_solved(case, _core.SubsetStore(0))
    )
    assert roomy.evictions == 0 < small.evictions
    assert 0 < small.bytes <= 100_000 < roomy.bytes


@pytest.mark.parametrize("hash_bits", [0, 1, 4])
def test_colliding_hashes_change_nothing(hash_bits):
    case = deep_case()
    colliding = cuts_solved(case, _core.SubsetStore(10**9, hash_bits))
    assert colliding == cuts_solved(case, _core.SubsetStore(10**9))


@sweep("seed", range(30))
def test_a_stopped_search_leaves_only_true_findings_in_the_store(seed):
    case = binary_case(5 * seed + seed % 2)
    store, (problem, _) = _core.SubsetStore(10**9), case.problem()
    for work_limit in 3, 10, 30, 100, 300:
        found = solve(case, work_limit=work_limit, store=store)
        assert problem.objective_at(found.lower_bound) <= case.optimum + ROUNDING
    found = solve(case, store=store)
    assert found.lower_bound == found.tree.cost
    assert problem.objective_at(found.tree.cost) == pytest.approx(case.optimum, abs=ROUNDING)
