"""The search on Dask clusters, which these tests start on 127.0.0.1."""

import pickle
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from class_problems import NAMES, Case, make_case, noise
from clusters import MARKS, assert_proven, at_report, fit, local_cluster, long_case, wait_until
from commands import FIT, assert_refused
from distributed import Client
from distributed.security import Security
from regression_problems import NAMES as REGRESSIONS
from regression_problems import regression_case
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sweeps import sweep

from certree import (
    ConstrainedForestRegressor,
    OptimalTreeClassifier,
    OptimalTreeClassifierCV,
    SolverError,
    load,
)
from certree.cluster import connection
from certree.exact import on_cluster
from certree.inspection import compare

pytestmark = MARKS


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as cluster:
        yield cluster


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


@pytest.mark.parametrize("side", ["scheduler_side", "worker_side"])
def test_another_release_is_a_clear_error(side, cluster, monkeypatch):
    monkeypatch.setattr(f"certree.cluster.{side}.certree", SimpleNamespace(__version__="0.0.1"))
    with pytest.raises(SolverError, match="same release"):
        fit(long_case(), cluster)


def test_a_client_brings_its_tls_settings_and_no_copy_holds_them(tmp_path):
    key, cert, case = f"{tmp_path}/key.pem", f"{tmp_path}/cert.pem", make_case("medium-1")
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=certree"]
    subprocess.run([*request, "-keyout", key, "-out", cert], check=True, capture_output=True)
    files = {
        f"tls_{role}_{kind}": Path(file).read_text()
        for role in ("client", "scheduler", "worker")
        for kind, file in {"key": key, "cert": cert}.items()
    }
    security = Security(require_encryption=True, tls_ca_file=cert, **files)
    with (
        local_cluster(1, protocol="tls://", security=security) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        for scheduler in client, cluster:
            model = clone(case.estimator(scheduler=scheduler))
            assert model.scheduler is scheduler
            result = model.fit(case.X, case.y, case.sample_weight).result_
            assert_proven(result, case)
            assert result.statistics["cluster_jobs"] > 0
        model.save(tmp_path / "model.json")
        pickled, address = pickle.dumps(model), cluster.scheduler_address
        with pytest.raises(ConnectionError):
            fit(case, cluster)
    assert b"PRIVATE KEY" not in pickled + (tmp_path / "model.json").read_bytes()
    assert pickle.loads(pickled).scheduler == load(tmp_path / "model.json").scheduler == address
    with pytest.raises(ValueError, match="scheduler must be an open Dask client"):
        case.estimator(scheduler=client).fit(case.X, case.y)


def test_an_adaptive_cluster_grows_from_nothing_and_shrinks_again():
    with local_cluster(0) as cluster, Client(cluster, set_as_default=False) as client:
        cluster.adapt(minimum=0, maximum=2, interval="50ms", target_duration="100ms")
        result = long_case().estimator(scheduler=client).fit(long_case().X, long_case().y).result_
        assert_proven(result, long_case())
        assert result.statistics["cluster_jobs"] > 0 == result.statistics["local_jobs"]
        wait_until(lambda: not cluster.scheduler.workers)


def test_a_forest_is_the_same_there(cluster, tmp_path):
    X = np.random.default_rng(0).random((80, 4))
    forest = ConstrainedForestRegressor(["y[0] <= y[1]"], n_estimators=12, random_state=0)
    there = clone(forest).set_params(scheduler=cluster).fit(X[:, :2], X[:, 2:])
    there.save(tmp_path / "forest.json")
    expected = forest.fit(X[:, :2], X[:, 2:]).predict(X[:, :2])
    assert (load(tmp_path / "forest.json").predict(X[:, :2]) == expected).all()


def test_an_inspection_is_the_same_there(cluster):
    here, there = (
        compare(OptimalTreeClassifier(2, scheduler=one), *noise(40, 3), n=2, n_resamples=3)
        for one in (None, cluster)
    )
    assert there.trees["objective"][0] == here.trees["objective"][0]
    assert set(there.prices["status"]) == set(there.stability.resamples["status"]) == {"optimal"}
    assert there.models[0].result_.statistics["cluster_jobs"] > 0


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
