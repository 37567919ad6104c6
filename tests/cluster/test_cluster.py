"""The search on Dask clusters, which these tests start on 127.0.0.1."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from functools import cache

import numpy as np
import pytest
from class_problems import NAMES, Case, make_case, noise
from commands import FIT, assert_refused
from distributed import Client, LocalCluster
from regression_problems import NAMES as REGRESSIONS
from regression_problems import regression_case
from sklearn.exceptions import ConvergenceWarning
from sweeps import sweep

from certree import OptimalTreeClassifier, OptimalTreeClassifierCV, SolverError, load
from certree.cluster import connection, dispatcher
from certree.cluster.fit_plugin import FitPlugin
from certree.exact import on_cluster
from certree.exact.open_search import OpenSearch

ROUNDING = 1e-8
# Dask leaves the sockets of lost peers to the garbage collector.
pytestmark = [
    pytest.mark.usefixtures("divide_all"),
    pytest.mark.xdist_group("cluster"),
    pytest.mark.filterwarnings("ignore::ResourceWarning"),
]


@contextmanager
def local_cluster(n_workers, processes=False):
    local = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        processes=processes,
        host="127.0.0.1",
        protocol="tcp://",
        silence_logs=100,
        **local,
    ) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as cluster:
        yield cluster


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


@sweep("name", NAMES[5::53])
def test_a_classification_has_the_same_optimum(name, cluster):
    assert_proven(fit(make_case(name), cluster), make_case(name))


@sweep("name", REGRESSIONS[3::23])
def test_a_regression_has_the_same_optimum(name, cluster):
    assert_proven(fit(regression_case(name), cluster), regression_case(name))


def test_data_goes_to_each_worker_once_and_short_jobs_are_batched(cluster, monkeypatch):
    made, make = [], on_cluster.JobRunner.__init__
    monkeypatch.setattr(on_cluster.JobRunner, "__init__", lambda *all_: made.append(make(*all_)))
    result = fit(long_case(), cluster)
    assert_proven(result, long_case())
    assert len(made) == 2
    assert result.statistics["local_jobs"] == 0
    assert result.statistics["cluster_jobs"] > 5 * result.statistics["batches"]


def test_the_published_methods_groups_run_there(cluster):
    case = Case(*noise(16, 2), depth=2, penalty=0.05)
    result = fit(case, cluster, method="reduced_space", method_options={"group_size": 8})
    assert_proven(result, case)
    assert result.statistics["cluster_jobs"] > 0


def test_tuning_and_the_command_use_it(cluster, run):
    address, table = cluster.scheduler_address, noise(30, 2)
    grid = {"max_depth": 2, "complexity_costs": [0.01], "cv": 2}
    tuned = OptimalTreeClassifierCV(**grid, scheduler=address).fit(*table)
    assert tuned.result_.statistics["cluster_jobs"] > 0
    assert run(*FIT, "--scheduler", address, "--out", "model.json")[0] == 0
    assert "cluster_jobs" in load("model.json").result_.statistics


def test_a_checkpoint_moves_between_threads_and_a_cluster(cluster, tmp_path, monkeypatch, ctrl_c):
    case, path = long_case(), tmp_path / "search.json"
    model = case.estimator(scheduler=cluster.scheduler_address)
    at_report(monkeypatch, 100, ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        model.fit(case.X, case.y, checkpoint=path)
    assert model.result_.status == "interrupted"
    assert_proven(case.estimator(n_jobs=2).fit(case.X, case.y, checkpoint=path).result_, case)


def test_the_time_limit_ends_the_workers_jobs_too(cluster):
    model = OptimalTreeClassifier(5, time_limit=1, scheduler=cluster.scheduler_address)
    with pytest.warns(ConvergenceWarning):
        assert model.fit(*noise(3000, 10)).result_.status == "time_limit"
    result = fit(make_case("medium-1"), cluster)
    assert_proven(result, make_case("medium-1"))


def test_a_process_that_stops_amid_answers_can_exit(cluster):
    script = """if True:
        import numpy as np, sys, threading
        from certree import OptimalTreeClassifier
        X = np.random.default_rng(0).random((200, 8))
        for _ in range(4):
            model = OptimalTreeClassifier(4, time_limit=0.2, scheduler=sys.argv[1])
            model.fit(X[:, 1:], X[:, 0] < 0.5)
        assert not [one for one in threading.enumerate() if "Dask-Callback" in one.name]
    """
    subprocess.run(
        [sys.executable, "-W", "ignore", "-c", script, cluster.scheduler_address],
        check=True,
        timeout=120,
    )


def test_a_failing_job_is_a_clear_error(cluster, monkeypatch):
    monkeypatch.setattr(on_cluster.JobRunner, "__call__", lambda *_: 1 / 0)
    with pytest.raises(SolverError, match="failed on a Dask worker: ZeroDivisionError"):
        fit(long_case(), cluster)


def test_workers_of_another_release_are_a_clear_error(cluster, monkeypatch):
    make = FitPlugin.__init__

    def from_the_past(resident, recipe):
        make(resident, recipe)
        resident._version = "0.0.1"

    monkeypatch.setattr(FitPlugin, "__init__", from_the_past)
    with pytest.raises(SolverError, match="same release"):
        fit(long_case(), cluster)


def test_a_killed_worker_costs_no_proof(monkeypatch):
    with (
        local_cluster(2, processes=True) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        client.run(exec, "import certree.exact.on_cluster")
        victim, killed = next(iter(client.run(os.getpid).values())), []
        at_report(monkeypatch, 100, lambda: killed.append(os.kill(victim, signal.SIGKILL)))
        assert_proven(fit(long_case(), cluster), long_case())
    assert killed


def test_workers_may_join_an_empty_cluster(monkeypatch):
    monkeypatch.setattr(dispatcher, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(connection, "_POLL_SECONDS", 0.001)

    def add_a_worker():
        cluster.scale(1)
        cluster.wait_for_workers(1)

    with local_cluster(0) as cluster:
        at_report(monkeypatch, 3, add_a_worker)
        with pytest.warns(UserWarning, match="had no workers for"):
            result = fit(long_case(), cluster)
    assert_proven(result, long_case())
    assert result.statistics["cluster_jobs"] > 0


@pytest.mark.parametrize("loss", [lambda cluster: cluster.scale(0), LocalCluster.close])
def test_losing_every_worker_or_the_scheduler_costs_no_proof(loss, monkeypatch):
    monkeypatch.setattr(dispatcher, "_PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(connection, "_SILENT_SECONDS", 1)
    with local_cluster(1) as cluster:
        at_report(monkeypatch, 20, lambda: loss(cluster))
        with pytest.warns(UserWarning, match="had no workers for"):
            assert_proven(fit(long_case(), cluster), long_case())


@pytest.mark.parametrize("is_listening", [False, True])
def test_a_scheduler_that_does_not_answer_is_a_clear_error(is_listening, run, monkeypatch):
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as mute:
        mute.bind(("127.0.0.1", 0))
        if is_listening:
            mute.listen()
        address = f"tcp://127.0.0.1:{mute.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"no Dask scheduler answered at {address}"):
            OptimalTreeClassifier(time_limit=None, scheduler=address).fit(*noise(9, 2))
        assert_refused(run(*FIT, "--scheduler", address), "no Dask scheduler answered")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scheduler": 8786}, "scheduler must be"),
        ({"scheduler": "bogus://127.0.0.1:1"}, "is not an address"),
        ({"scheduler": "tcp://127.0.0.1"}, "is not an address: missing port"),
        ({"method": "mip"}, "scheduler"),
        ({"method": "reduced_space", "method_options": {"group_bound": False}}, "group_bound"),
    ],
)
def test_refusals(options, cause, cluster):
    with pytest.raises(ValueError, match=cause):
        OptimalTreeClassifier(**{"scheduler": cluster.scheduler_address} | options).fit(
            np.eye(2), [0, 1]
        )
