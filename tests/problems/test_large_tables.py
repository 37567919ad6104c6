"""Merged rows and parallel sorting, brought down to problems that brute force can check."""

from dataclasses import replace

import numpy as np
import pytest
import regression_problems
from class_problems import NAMES, make_case
from sweeps import sweep

from certree import OptimalTreeClassifier
from certree.problems import duplicates
from certree.table import parallel

CASES = [(True, name) for name in NAMES[::9]]
CASES += [(False, name) for name in regression_problems.NAMES[::7]]


@sweep(("has_classes", "name"), CASES)
def test_repeated_rows_give_the_optimum_of_weighted_ones(has_classes, name, monkeypatch):
    make = make_case if has_classes else regression_problems.regression_case
    monkeypatch.setattr(duplicates, "_MANY_ROWS", 0)
    monkeypatch.setattr(parallel, "_ROWS_WORTH_THREADS", 0)
    case, rng = make(name), np.random.default_rng(0)
    case = replace(case, options=case.options | {"min_samples_leaf": 1})
    counts = rng.integers(1, 5, size=len(case.y))
    weights = np.ones(len(counts)) if case.sample_weight is None else case.sample_weight
    rows = rng.permutation(np.arange(len(counts)).repeat(counts))
    model = case.estimator(n_jobs=2).fit(case.X[rows], case.y[rows], weights[rows])

    optimum = replace(case, sample_weight=weights * counts).optimum
    assert model.result_.status == "optimal"
    assert model.result_.objective == pytest.approx(optimum, abs=1e-8)
    leaves, sizes = np.unique(model.apply(case.X[rows[weights[rows] > 0]]), return_counts=True)
    node_rows = model._predictor.tree.node_rows
    assert node_rows[leaves].tolist() == sizes.tolist()


def test_a_large_table_is_searched_by_its_distinct_rows():
    case = make_case("medium-2")
    large = replace(case, X=np.tile(case.X, (1000, 1)), y=np.tile(case.y, 1000))
    assert large.problem()[0].all_rows.size == len(np.unique(np.c_[case.X, case.y], axis=0))
    small_tree, large_tree = (
        OptimalTreeClassifier(1).fit(one.X, one.y)._predictor.tree for one in (case, large)
    )
    np.testing.assert_array_equal(large_tree.threshold, small_tree.threshold)
    large, small = large_tree.counts, small_tree.counts
    np.testing.assert_array_equal(large.table_of(large.weight), 1000 * small.table_of(small.weight))
