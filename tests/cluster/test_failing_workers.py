"""Workers, schedulers and fits that die, hang or pause."""

import os
import signal
import subprocess
import sys

import pytest
from clusters import MARKS, assert_proven, at_report, fit, local_cluster, long_case, wait_until
from distributed import Client, LocalCluster
from distributed.core import Status

from certree.cluster import connection, dispatcher, scheduler_side

pytestmark = MARKS


def test_a_worker_that_hangs_and_then_dies_costs_no_proof(monkeypatch):
    with (
        local_cluster(2, processes=True) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        client.run(exec, "import certree.exact.on_cluster, certree.cluster.worker_side")
        victim = next(iter(client.run(os.getpid).values()))
        for sent in signal.SIGSTOP, signal.SIGKILL:
            with monkeypatch.context() as patch:
                at_report(patch, 100, lambda sent=sent: os.kill(victim, sent))
                try:
                    result = fit(long_case(), cluster)
                finally:
                    if sent == signal.SIGSTOP:
                        os.kill(victim, signal.SIGCONT)
            assert_proven(result, long_case())
            assert result.statistics["cluster_jobs"] > 100
            assert result.statistics["local_jobs"] == 0


def test_a_worker_that_pauses_costs_no_proof(monkeypatch):
    with local_cluster(2, memory_limit=0) as cluster:
        worker = cluster.workers[0]
        pause = lambda: worker.loop.add_callback(setattr, worker, "status", Status.paused)  # noqa: E731
        at_report(monkeypatch, 100, pause)
        result = fit(long_case(), cluster)
        assert worker.status == Status.paused
    assert_proven(result, long_case())
    assert result.statistics["local_jobs"] == 0


def test_the_table_leaves_when_the_fit_ends_or_is_killed():
    script = """if True:
        import numpy as np, sys, certree
        X = np.random.default_rng(0).random((3000, 9))
        certree.OptimalTreeClassifier(5, scheduler=sys.argv[1]).fit(X[:, 1:], X[:, 0] < 0.5)
    """
    with local_cluster(1) as cluster:

        def holders():
            keepers = cluster.scheduler.plugins, cluster.workers[0].extensions
            return sum(bool(one["certree"]._fits) for one in keepers if "certree" in one)

        with subprocess.Popen([sys.executable, "-c", script, cluster.scheduler_address]) as process:
            try:
                wait_until(lambda: holders() == 2)
            finally:
                process.kill()
        wait_until(lambda: not holders() and not cluster.scheduler.tasks)
        assert_proven(fit(long_case(), cluster), long_case())
        wait_until(lambda: not holders() and not cluster.scheduler.tasks)


def test_workers_may_join_an_empty_cluster(monkeypatch):
    monkeypatch.setattr(dispatcher, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(scheduler_side, "POLL_SECONDS", 0.001)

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
