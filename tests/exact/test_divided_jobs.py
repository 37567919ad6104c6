"""Jobs that are divided at every level from 4, and come back from many workers in any order."""

import random
from dataclasses import replace
from functools import partial

import pytest
import regression_problems
from class_problems import NAMES, make_case
from sweeps import sweep

from certree.exact.interval_method import IntervalMethod
from certree.exact.threads import ThreadExecutor
from certree.problems.coordinator import Coordinator, Limits

ROUNDING = 1e-8

pytestmark = pytest.mark.usefixtures("divide_all")


class ShufflingExecutor(ThreadExecutor):
    def __init__(self, objective, n_workers, stop, store):
        super().__init__(objective, 1, stop, store)
        self.n_workers, self.order = n_workers, random.Random(n_workers)

    def run(self, search):
        out = []
        while not search.is_over:
            while len(out) < self.n_workers and (task := search.take()):
                out.append(task)
            if not out:
                return
            task = out.pop(self.order.randrange(len(out)))
            search.report(task, task.job.run(self.own_solver, task.part.rows))


def assert_any_order_finds_the_optimum(case):
    problem, shape = case.problem()
    for n_workers in 1, 3, 100:
        method = IntervalMethod(
            problem, shape, case.store(), partial(ShufflingExecutor, problem.objective, n_workers)
        )
        result = Coordinator(problem, method, Limits()).run().result
        assert result.status == "optimal"
        assert result.objective == pytest.approx(case.optimum, abs=ROUNDING)
        assert all(step.lower_bound <= case.optimum + ROUNDING for step in result.history)


@sweep("name", [name for name in NAMES if make_case(name).depth >= 4])
def test_classification(name):
    assert_any_order_finds_the_optimum(make_case(name))


@pytest.mark.parametrize(
    "name", [name for name in regression_problems.FREE if name.startswith("deep")]
)
def test_regression(name):
    assert_any_order_finds_the_optimum(regression_problems.regression_case(name))


@pytest.mark.parametrize("name", ["deep-1", "deep-2", "deep-3-mixed", "deep-4-mixed"])
def test_divided_jobs_within_divided_jobs(name):
    assert_any_order_finds_the_optimum(replace(make_case(name), depth=5))
