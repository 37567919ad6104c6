"""Time limits, Ctrl-C and failures. How quickly they act is measured in benchmarks/stopping.py."""

import math
import threading

import pytest
from class_problems import Case, noise, objective_of
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.tree import DecisionTreeClassifier

from certree import (
    DilemmaTreeClassifier,
    DilemmaTreeRegressor,
    OptimalTreeClassifier,
    OptimalTreeRegressor,
    _core,
)
from certree.exact.jobs import CutJob, FeatureJob
from certree.problems.coordinator import Limits
from certree.reduced_space.groups import Groups
from certree.reduced_space.mip import MipMethod
from certree.search.engine import Engine


def cart_objective(X, y, depth):
    return objective_of(DecisionTreeClassifier(max_depth=depth, random_state=0).fit(X, y), X, y)


@pytest.mark.parametrize(
    ("n_rows", "depth", "seconds", "n_jobs"),
    [(200_000, 4, 2, 1), (20_000, 3, 0.3, 2), (20_000, 12, 0.3, 2), (20_000, 2, 1e-9, 1)],
)
def test_time_limit(n_rows, depth, seconds, n_jobs):
    X, y = noise(n_rows, 20)
    model = OptimalTreeClassifier(depth, time_limit=seconds, n_jobs=n_jobs)
    with pytest.warns(ConvergenceWarning, match=r"gap of [\d.]+%"):
        result = model.fit(X, y).result_
    assert result.status == "time_limit"
    assert 0 <= result.lower_bound < result.objective == objective_of(model, X, y)
    assert result.objective <= cart_objective(X, y, depth)


@pytest.mark.parametrize(
    ("model", "phase"),
    [
        (OptimalTreeClassifier(4, time_limit=None), (CutJob, "run")),
        (OptimalTreeClassifier(4, time_limit=None, n_jobs=2), (CutJob, "run")),
        (OptimalTreeClassifier(7, time_limit=None), (Engine, "step")),
        (
            OptimalTreeClassifier(time_limit=None, method="reduced_space", n_jobs=2),
            (Groups, "bound"),
        ),
        (OptimalTreeClassifier(time_limit=None, method="mip"), (MipMethod, "_follow")),
        (DilemmaTreeClassifier(7, time_limit=math.inf), (Engine, "step")),
        (OptimalTreeRegressor(4, time_limit=None, n_jobs=2), (CutJob, "run")),
        (OptimalTreeRegressor(7, time_limit=None), (Engine, "step")),
        (
            OptimalTreeRegressor(4, constraints="all <= 0.4", time_limit=None),
            (FeatureJob, "run"),
        ),
        (DilemmaTreeRegressor(7, time_limit=math.inf), (Engine, "step")),
    ],
)
def test_ctrl_c_keeps_the_best_tree_and_is_raised_again(model, phase, monkeypatch, ctrl_c):
    """The search would never end by itself, so this also shows that it releases the GIL."""
    X, y = noise(1500, 10)
    first_job = threading.Lock()
    run = getattr(*phase)

    def run_and_interrupt(*arguments):
        if first_job.acquire(blocking=False):
            threading.Timer(0.05, ctrl_c).start()
        return run(*arguments)

    monkeypatch.setattr(*phase, run_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert model.result_.status == "interrupted"
    if is_classifier(model):
        carts = cart_objective(X, y, model.max_depth)
        assert model.result_.objective == objective_of(model, X, y) <= carts
    else:
        assert model.result_.objective == pytest.approx(((model.predict(X) - y) ** 2).mean())
        assert model.result_.objective <= model.result_.history[0].objective
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("certree")]


def test_a_failing_job_ends_every_thread(monkeypatch):
    run, first_job = CutJob.run, threading.Lock()

    def fail_once(*arguments):
        if first_job.acquire(blocking=False):
            raise MemoryError
        return run(*arguments)

    monkeypatch.setattr(CutJob, "run", fail_once)
    with pytest.raises(MemoryError):
        Case(*noise(3000, 10), depth=4).coordinator(Limits(), n_threads=3).run()


def test_a_failing_listener_ends_the_search():
    def listener(progress):
        raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        Case(*noise(3000, 10), depth=6).coordinator(Limits(), listener=listener).run()


def test_a_job_in_flight_holds_the_bound_down():
    problem, shape = Case(*noise(200, 2), depth=3).problem()
    rows, cutoff = problem.all_rows, 50
    solver = problem.objective.solver(_core.StopSignal(), _core.SubsetStore(0))
    frontier = solver.open_frontier(rows, shape, cutoff, [0, 0])
    held = frontier.take(cutoff)
    while job := frontier.take(cutoff):
        frontier.report(job[0], *solver.run(rows, job)[:3])
    assert frontier.lower_bound() == 0
    frontier.report(held[0], *solver.run(rows, held)[:3])
    assert frontier.lower_bound() > 0
