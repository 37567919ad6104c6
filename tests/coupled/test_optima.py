"""The search under requirements and directions, against a list of all trees."""

import math
import re

import numpy as np
import pytest
from all_trees import value_of
from coupled_problems import coupled_problem
from monotone_oracle import ordered_leaves
from sklearn.exceptions import ConvergenceWarning
from sweeps import sweep

from certree.problems.coordinator import Limits
from certree.solve import searches

KINDS = pytest.mark.parametrize("kind", ["rates", "monotone", "both"])


def assert_allowed(problem, model):
    assert model.result_.objective == pytest.approx(problem.objective_of(model), abs=1e-12)
    assert problem.is_met_by(model.predict(problem.X))
    assert model.get_depth() <= problem.max_depth
    assert model.get_n_leaves() <= (problem.max_leaf_nodes or math.inf)
    assert min(np.unique(model.apply(problem.X), return_counts=True)[1]) >= problem.min_samples_leaf
    tree = model._fitted().tree
    nodes = np.arange(len(tree.left))
    if problem.y.dtype == bool:
        outputs = np.column_stack([tree.node_class, tree.probabilities(nodes, 0)[:, 1]])
    else:
        outputs = tree.node_value
    for lower, upper in ordered_leaves(tree, model.columns_):
        assert (outputs[lower] <= outputs[upper]).all()


@KINDS
@sweep("seed", range(150))
def test_the_optimum_is_that_of_all_trees(kind, seed):
    problem = coupled_problem(kind, seed)
    if problem.optimum == math.inf:
        quoted = re.escape(repr(problem.requirements[0]))
        with pytest.raises(ValueError, match=f"meets {quoted}.*which is proven"):
            problem.fit()
        return
    model = problem.fit()
    result = model.result_
    assert result.status == "optimal"
    assert result.objective == result.lower_bound == pytest.approx(problem.optimum, abs=1e-9)
    assert_allowed(problem, model)
    rows = problem.y, model.predict(problem.X), problem.weights, problem.groups
    values = {one: value_of(one, *rows) for one in problem.requirements or ()}
    assert result.requirement_values == pytest.approx(values)


@KINDS
@sweep("seed", range(30))
def test_the_price_is_against_the_optimum_of_all_free_trees(kind, seed):
    problem = coupled_problem(kind, seed)
    if problem.optimum == math.inf or not (problem.requirements or problem.monotonic_cst):
        problem = coupled_problem("monotone", seed)
    result = problem.fit().result_
    free = problem.with_parameters(requirements=None, monotonic_cst=None)
    assert result.free_objective == result.free_lower_bound
    assert result.free_objective == pytest.approx(free.optimum, abs=1e-9)


@KINDS
@sweep("seed", range(45))
@pytest.mark.filterwarnings("ignore", category=ConvergenceWarning)
def test_an_early_stop_gives_an_allowed_tree_and_a_true_bound(kind, seed, monkeypatch):
    problem = coupled_problem(kind, seed)
    for scans in 0, 10, 50, 200, 1000:
        monkeypatch.setattr(searches._Run, "limits", Limits(scans=scans))
        try:
            model = problem.fit()
        except ValueError as error:
            if "may exist" in str(error) or problem.optimum == math.inf:
                continue
            raise
        assert_allowed(problem, model)
        for _, objective, bound in model.result_.history:
            assert bound - 1e-9 <= problem.optimum <= objective + 1e-9


@KINDS
@sweep("seed", range(200, 230))
def test_threads_a_gap_and_any_depth_keep_the_bound_true(kind, seed):
    problem = coupled_problem(kind, seed)
    if problem.optimum == math.inf:
        problem = coupled_problem("monotone", seed)
    result = problem.fit(max_gap=0.2, n_jobs=2).result_
    assert result.gap <= 0.2
    assert result.lower_bound - 1e-9 <= problem.optimum <= result.objective + 1e-9
    small = problem.with_parameters(max_depth=3, max_leaf_nodes=4)
    if problem.max_depth == 3 and small.optimum < math.inf:
        assert small.fit(max_depth=None).result_.objective == pytest.approx(small.optimum)


@sweep("seed", range(12))
def test_groups_of_levels_keep_a_tree_monotone_and_never_make_it_worse(seed):
    problems = (coupled_problem("monotone", 1000 * seed + step) for step in range(1000))
    problem = next(
        one for one in problems if one.X["c"].dtype != float and one.X["c"].nunique() > 5
    )
    model = problem.fit(category_splits="grouped")
    assert model.result_.status == "optimal"
    assert model.result_.objective <= problem.optimum + 1e-9
    assert_allowed(problem, model)
