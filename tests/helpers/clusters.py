"""Dask clusters on 127.0.0.1, and fits on them."""

import time
from contextlib import contextmanager
from functools import cache

import pytest
from class_problems import Case, noise
from distributed import LocalCluster

from certree.exact.open_search import OpenSearch

ROUNDING = 1e-8
# Dask leaves the sockets of lost peers to the garbage collector.
MARKS = [
    pytest.mark.usefixtures("divide_all"),
    pytest.mark.xdist_group("cluster"),
    pytest.mark.filterwarnings("ignore::ResourceWarning"),
]


@contextmanager
def local_cluster(n_workers, processes=False, protocol="tcp://", **more):
    local = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        processes=processes,
        host="127.0.0.1",
        protocol=protocol,
        silence_logs=100,
        **local | more,
    ) as cluster:
        yield cluster


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def at_report(monkeypatch, number, event):
    """Makes something happen in the middle of a search."""
    report, counts = OpenSearch.report, iter(range(number, 0, -1))

    def report_and_act(*arguments):
        if next(counts, 0) == 1:
            event()
        return report(*arguments)

    monkeypatch.setattr(OpenSearch, "report", report_and_act)


def fit(case, cluster, **more):
    model = case.estimator(scheduler=cluster.scheduler_address, **more)
    return model.fit(case.X, case.y, case.sample_weight).result_


def assert_proven(result, case):
    assert result.status == "optimal"
    assert result.objective == pytest.approx(case.optimum, abs=ROUNDING)
    assert all(step.lower_bound <= case.optimum + ROUNDING for step in result.history)


@cache
def long_case():
    return Case(*noise(70, 2, 3), depth=4)
