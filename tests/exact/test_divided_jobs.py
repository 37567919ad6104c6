"""Jobs that come back from many workers in any order, whether divided or run on a guess."""

import random
from dataclasses import replace
from functools import cache, partial

import pytest
import regression_problems
from class_problems import NAMES, Case, make_case, noise
from sweeps import sweep

from certree.checkpoint import Checkpoint, Identity
from certree.dilemma.head_start import head_start
from certree.exact.interval_method import IntervalMethod
from certree.exact.jobs import Tools
from certree.exact.threads import ThreadExecutor
from certree.problems.coordinator import Coordinator, Limits

ROUNDING = 1e-8
NO_LIMITS = Limits()


class ShufflingExecutor(ThreadExecutor):
    def __init__(self, objective, n_workers, stop, store):
        super().__init__(objective, 1, stop, store)
        self.n_workers, self.order = n_workers, random.Random(n_workers)
        self.tools, self.n_probes = Tools(objective, self.own_solver, stop), 0

    @property
    def statistics(self):
        return super().statistics | {"probes": self.n_probes}

    def next_work(self, search):
        if (work := search.take()) or search.is_over:
            return work
        self.n_probes += bool(work := search.probe())
        return work

    def run(self, search):
        out = []
        while not search.is_over:
            while len(out) < self.n_workers and (work := self.next_work(search)):
                out.append(work)
            if not search.is_over:
                work = out.pop(self.order.randrange(len(out)))
                work.report(work.job.run(self.tools, work.part.rows))


def search(case, n_workers, limits=NO_LIMITS, **more):
    problem, shape = case.problem()
    workers = partial(ShufflingExecutor, problem.objective, n_workers)
    ahead = partial(head_start, problem, shape, 1)
    checkpoint = more.get("checkpoint")
    saved = checkpoint.saved if checkpoint else None
    method = IntervalMethod(problem, shape, case.store(), workers, ahead, saved=saved)
    result = Coordinator(problem, method, limits, **more).run().result
    assert all(step.lower_bound <= case.optimum + ROUNDING for step in result.history)
    return result


def assert_any_order_finds_the_optimum(case):
    for n_workers in 1, 3, 100:
        result = search(case, n_workers)
        assert result.status == "optimal"
        assert result.objective == pytest.approx(case.optimum, abs=ROUNDING)


@sweep("name", [name for name in NAMES if make_case(name).depth >= 4])
def test_divided_classification(name, divide_all):
    assert_any_order_finds_the_optimum(make_case(name))


@pytest.mark.parametrize(
    "name", [name for name in regression_problems.FREE if name.startswith("deep")]
)
def test_divided_regression(name, divide_all):
    assert_any_order_finds_the_optimum(regression_problems.regression_case(name))


@pytest.mark.parametrize("name", ["deep-1", "deep-2", "deep-3-mixed", "deep-4-mixed"])
def test_divided_jobs_within_divided_jobs(name, divide_all):
    assert_any_order_finds_the_optimum(replace(make_case(name), depth=5))


@sweep("name", [name for name in NAMES if make_case(name).depth >= 3])
def test_probed_classification(name):
    assert_any_order_finds_the_optimum(make_case(name))


@sweep("name", regression_problems.FREE[::3])
def test_probed_regression(name):
    assert_any_order_finds_the_optimum(regression_problems.regression_case(name))


@cache
def noisy_case(min_leaf):
    return Case(*noise(60, 2), depth=3, options={"min_samples_leaf": min_leaf})


@pytest.mark.parametrize("min_leaf", [1, 4])
def test_only_many_workers_get_probes(min_leaf):
    few, many = (search(noisy_case(min_leaf), n_workers) for n_workers in (7, 100))
    assert few.statistics["probes"] == 0 < many.statistics["probes"]
    assert many.objective == pytest.approx(noisy_case(min_leaf).optimum, abs=ROUNDING)


@pytest.mark.parametrize("min_leaf", [1, 4])
def test_a_search_that_stops_amid_probes_resumes(min_leaf, tmp_path):
    case, n_stopped = noisy_case(min_leaf), 0
    all_scans = search(case, 100).statistics["scans"]
    for step in range(1, 12):
        opened = partial(Checkpoint, tmp_path / f"{step}.json", Identity("rows", {}, {}), None)
        first = search(case, 100, Limits(scans=all_scans * step // 12), checkpoint=opened())
        n_stopped += first.status != "optimal" and first.statistics["probes"] > 0
        result = search(case, 1 + 99 * (step % 2), checkpoint=opened())
        assert result.status == "optimal"
        assert result.objective == pytest.approx(case.optimum, abs=ROUNDING)
    assert n_stopped
