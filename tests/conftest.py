import gc
import signal
import sys
import threading

import pytest
from commands import CLEAN, write
from threadpoolctl import threadpool_limits

from certree.cli.main import main

SEEDED = {
    "test_search.py",
    "test_regression_search.py",
    "test_checkpoints.py",
    "test_divided_jobs.py",
}


@pytest.fixture(autouse=True, scope="session")
def _one_blas_thread():
    """The oracle's matrix products are small, and idle BLAS threads spin."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write(CLEAN)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["certree", *arguments])
        return main(), *capsys.readouterr()

    return run


@pytest.fixture
def divide_all(monkeypatch):
    """Divides every job that can be divided, however little work it holds."""
    monkeypatch.setattr("certree.exact.frontiers._LONG_WORK", 0)


@pytest.fixture
def ctrl_c():
    """Returns a function that sends Ctrl-C to the main thread.

    A test run in the background starts with the signal ignored, and would hand it on so to its
    child processes. This fixture therefore installs Python's usual handler.
    """
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    signal.signal(signal.SIGINT, handler)


def pytest_collection_finish():
    """Spares each garbage collection a walk over the libraries and thousands of tests."""
    gc.freeze()


def pytest_sessionfinish():
    gc.unfreeze()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests of one seeded problem share a process, so brute force solves it once."""
    for item in items:
        if item.path.name in SEEDED and hasattr(item, "callspec"):
            item.add_marker(pytest.mark.xdist_group(item.callspec.params.get("name", item.name)))
