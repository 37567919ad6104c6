"""Runs one proof across three hosts, and cuts and restores both of their links on the way.

The hosts are network namespaces on this machine, so it needs Linux, iproute2 and root. The fit runs
on "user", the scheduler and a worker on "head", and a second worker on "node". It ends within four
minutes, with status 0 if the proof is right and the cluster worked again after each cut.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from certree import OptimalTreeClassifier
from certree.exact.on_cluster import JobRunner

ADDRESSES = {"head": "10.77.0.1", "user": "10.77.1.2", "node": "10.77.2.2"}
SCHEDULER = f"tcp://{ADDRESSES['head']}:8786"
MOST_SECONDS = 200
# While the links are being cut, each job also sleeps, so that the proof outlasts the cuts.
JOB_SECONDS = 0.1


def prove(**options: Any) -> dict[str, Any]:
    table = np.random.default_rng(0).random((300, 5))
    model = OptimalTreeClassifier(4, time_limit=MOST_SECONDS, **options)
    result = model.fit(table[:, 1:], table[:, 0] < 0.5).result_
    bound = max(step.lower_bound for step in result.history)
    figures = {"status": result.status, "objective": result.objective, "highest_bound": bound}
    return figures | dict(result.statistics)


def dask_setup(worker: object) -> None:
    """Makes this process note each job in its host's file. Dask calls it on each worker."""
    tally, run = Path(os.environ["TALLY"]), JobRunner.__call__

    def run_and_note(*arguments: Any) -> Any:
        time.sleep(JOB_SECONDS * tally.with_name("slow").exists())
        with tally.open("a") as file:
            file.write(".")
        return run(*arguments)

    JobRunner.__call__ = run_and_note


def namespace(host: str) -> str:
    return f"certree-{os.getpid()}-{host}"


def ip(host: str, command: str) -> None:
    subprocess.run(["ip", "-n", namespace(host), *command.split()], check=True)


def make_hosts(stack: ExitStack) -> None:
    for host, address in ADDRESSES.items():
        subprocess.run(["ip", "netns", "add", namespace(host)], check=True)
        stack.callback(subprocess.run, ["ip", "netns", "delete", namespace(host)])
        ip(host, "link set lo up")
        if host == "head":
            ip(host, f"address add {address}/32 dev lo")
            continue
        gateway = address.removesuffix("2") + "1"
        ip("head", f"link add to-{host} type veth peer name to-head netns {namespace(host)}")
        for own, link, at in ("head", f"to-{host}", gateway), (host, "to-head", address):
            ip(own, f"address add {at}/24 dev {link}")
            ip(own, f"link set {link} up")
        ip(host, f"route add default via {gateway}")


def main(stack: ExitStack) -> None:
    folder, started = Path(stack.enter_context(tempfile.TemporaryDirectory())), time.monotonic()
    expected = prove()["objective"]
    make_hosts(stack)
    (folder / "slow").touch()

    def start(host: str, *arguments: str, **more: Any) -> subprocess.Popen[bytes]:
        (tally := folder / host).touch()
        command = ["ip", "netns", "exec", namespace(host), sys.executable, *arguments]
        process = subprocess.Popen(command, env=os.environ | {"TALLY": str(tally)}, **more)
        stack.enter_context(process)
        stack.callback(process.kill)
        return process

    def wait_for(event: str, has_come: Callable[[], bool]) -> None:
        while not has_come():
            if time.monotonic() - started > MOST_SECONDS:
                raise SystemExit(f"In vain waited until {event}.")
            time.sleep(0.1)
        print(f"{time.monotonic() - started:5.1f} s: {event}", flush=True)

    def wait_for_jobs(host: str, n_jobs: int, event: str) -> None:
        before = (folder / host).stat().st_size
        wait_for(event, lambda: (folder / host).stat().st_size >= before + n_jobs)

    def start_dask(host: str, *arguments: str) -> None:
        own = "--host", ADDRESSES[host], "--dashboard-address", f"{ADDRESSES[host]}:0"
        start(host, "-m", "dask", *arguments, *own, stderr=subprocess.DEVNULL)

    start_dask("head", "scheduler", "--scheduler-file", str(folder / "scheduler"), "--port", "8786")
    wait_for("the scheduler listens", (folder / "scheduler").exists)
    for host in "head", "node":
        start_dask(host, "worker", SCHEDULER, "--nthreads=1", "--no-nanny", "--preload", __file__)
    fit = start("user", __file__, "fit", stdout=subprocess.PIPE)

    wait_for_jobs("node", 30, "the node works")
    ip("head", "link set to-node down")
    wait_for_jobs("head", 80, "the head has gone on without the node")
    ip("head", "link set to-node up")
    wait_for_jobs("node", 30, "the node works again")
    ip("head", "link set to-user down")
    wait_for_jobs("user", 10, "the fit has gone on without the cluster")
    ip("head", "link set to-user up")
    wait_for_jobs("node", 30, "the cluster works again")
    (folder / "slow").unlink()
    wait_for("the fit has ended", lambda: fit.poll() is not None)

    print(found := json.loads(fit.communicate()[0]))
    is_right = found["objective"] == found["highest_bound"] == expected
    if not (is_right and found["status"] == "optimal"):
        raise SystemExit(f"The optimum on one thread is {expected}.")


if __name__ == "__main__" and sys.argv[1:] == ["fit"]:
    dask_setup(None)
    print(json.dumps(prove(scheduler=SCHEDULER)))
elif __name__ == "__main__":
    with ExitStack() as resources:
        main(resources)
