"""Time limits and Ctrl-C inside the solvers, and what a fit leaves of the process's state."""

import ast
import math
import pickle
import threading
import time
import warnings
from pathlib import Path

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import certree
from certree import (
    ConstrainedTreeRegressor,
    DilemmaTreeClassifier,
    DilemmaTreeRegressor,
    OptimalTreeClassifier,
    OptimalTreeRegressor,
    SolverError,
)
from certree.constraints import branching, deadline, scip
from certree.constraints.rules import Constraints, bind
from certree.exact.ruled_method import RuledMethod
from certree.greedy import mip
from certree.greedy.cuts import Cutter
from certree.greedy.growth import Growth
from certree.problems.coordinator import Coordinator
from certree.problems.leaf_rules import LeafRules
from certree.reduced_space.table import Table
from certree.reduced_space.trees import cart

WHOLE = ["2*y[0] + 3*y[1] <= 7.5", "integer(all)"]
X = np.arange(12.0).reshape(6, 2) % 5
Y = np.random.default_rng(0).normal(3, 3, (6, 2))


@pytest.fixture(autouse=True)
def _short_grace(monkeypatch):
    monkeypatch.setattr(deadline, "GRACE_SECONDS", 0.02)


def stall_from(owner, name, monkeypatch, then=bool):
    """From the first call of that method on, the branch and bound never ends by itself."""
    method = getattr(owner, name)

    def stall(*_):
        while True:
            deadline.check_deadline()
            time.sleep(0.001)

    def stalling(*arguments):
        monkeypatch.setattr(branching, "best_convex", stall)
        monkeypatch.setattr(owner, name, method)
        then()
        return method(*arguments)

    monkeypatch.setattr(owner, name, stalling)


def assert_stopped_soundly(model, status, least):
    assert model.result_.status == status
    assert not model.constraints_.violation(model.predict(X)).any()
    assert model.result_.objective == pytest.approx(((model.predict(X) - Y) ** 2).mean())
    assert model.result_.lower_bound <= least <= model.result_.objective + 1e-12


STAGES = [(Growth, "run"), (Growth, "_split"), (RuledMethod, "floor"), (RuledMethod, "improve")]


@pytest.mark.parametrize("stage", STAGES, ids=lambda stage: stage[1])
def test_a_projection_that_stalls_ends_at_the_time_limit(stage, monkeypatch, tmp_path):
    model, path = OptimalTreeRegressor(2, constraints=WHOLE), tmp_path / "checkpoint"
    least = model.fit(X, Y).result_.objective
    with monkeypatch.context() as patch:
        stall_from(*stage, patch)
        with pytest.warns(ConvergenceWarning, match="time limit"):
            model.set_params(time_limit=0.1).fit(X, Y, checkpoint=path)
    assert_stopped_soundly(model, "time_limit", least)
    assert path.exists()
    resumed = model.set_params(time_limit=None).fit(X, Y, checkpoint=path).result_
    assert (resumed.status, resumed.objective) == ("optimal", pytest.approx(least))


@pytest.mark.parametrize("stage", STAGES, ids=lambda stage: stage[1])
def test_a_projection_that_stalls_ends_at_ctrl_c(stage, monkeypatch, ctrl_c):
    model = OptimalTreeRegressor(2, constraints=WHOLE, time_limit=None)
    least = model.fit(X, Y).result_.objective
    stall_from(*stage, monkeypatch, then=ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    assert_stopped_soundly(model, "interrupted", least)


def test_a_fit_that_finds_no_allowed_point_in_time_names_the_limit():
    rules = ["y[0] == 2*y[1]", "y[0] == 2*y[2] + 1", "integer(y[1], y[2])"]
    with pytest.raises(SolverError, match=r"time limit of 0\.05 s"):
        OptimalTreeRegressor(constraints=rules, time_limit=0.05).fit([[0]], [[0.0, 0.0, 0.0]])


def test_an_order_of_many_targets_is_stopped_with_an_ordered_tree(monkeypatch):
    random = np.random.default_rng(0)
    features, targets = random.random((2000, 5)), random.normal(size=(2000, 150))
    model = OptimalTreeRegressor(constraints="y[:-1] <= y[1:]", time_limit=0.3)
    with pytest.warns(ConvergenceWarning, match="time limit"):
        model.fit(features, targets)
    assert np.diff(model.predict(features)).min() >= -1e-12


def test_ctrl_c_ends_scip_which_prints_nothing(monkeypatch, ctrl_c, capfd):
    solve = scip.in_background

    def solve_and_interrupt(*arguments):
        threading.Timer(0.1, ctrl_c).start()
        return solve(*arguments)

    monkeypatch.setattr(scip, "in_background", solve_and_interrupt)
    random = np.random.default_rng(0)
    model = ConstrainedTreeRegressor("sum(all) == 10", split_search="mip")
    with pytest.raises(KeyboardInterrupt):
        model.fit(random.random((150, 2)), random.normal(size=(150, 2)))
    for thread in threading.enumerate():
        if thread.name == "solver":
            thread.join()
    assert (model.get_n_leaves(), capfd.readouterr().out) == (1, "")


@pytest.mark.parametrize(
    ("model", "first", "second"),
    [
        (OptimalTreeClassifier(), (Coordinator, "_wait"), (Coordinator, "_conclude")),
        (OptimalTreeRegressor(), (Coordinator, "_wait"), (Coordinator, "interrupt")),
        (OptimalTreeRegressor(), (Coordinator, "_wait"), (OptimalTreeRegressor, "_set_fitted")),
        (OptimalTreeRegressor(constraints="all >= 1"), (Growth, "_split"), (Growth, "cut_of")),
        (DilemmaTreeClassifier(), (Coordinator, "_wait"), (DilemmaTreeClassifier, "_set_fitted")),
        (DilemmaTreeRegressor(), (Coordinator, "_wait"), (DilemmaTreeRegressor, "_set_fitted")),
        (ConstrainedTreeRegressor(), (Growth, "_split"), (Growth, "tree")),
    ],
)
def test_a_second_ctrl_c_does_not_lose_the_tree(model, first, second, monkeypatch):
    def interrupt_once(owner, name):
        method, once = getattr(owner, name), threading.Lock()

        def interrupt(*arguments):
            if once.acquire(blocking=False):
                raise KeyboardInterrupt
            return method(*arguments)

        monkeypatch.setattr(owner, name, interrupt)

    interrupt_once(*first)
    interrupt_once(*second)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, [0, 1, 0, 1, 1, 0])
    assert len(model.predict(X)) == len(X)


def test_rules_travel_to_a_cluster_without_their_clock():
    rules = LeafRules(bind(Constraints(WHOLE), 2, None).feasible_set(), Y)
    rules.enter("finish", deadline.Deadline(-math.inf, lambda: True))
    copy = pickle.loads(pickle.dumps(rules))
    assert copy.distances(np.array([5.0, 5.0]).tobytes()) == pytest.approx([5])


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
@pytest.mark.parametrize("scale", [1, 1e8, 1e11])
def test_scip_itself_finds_the_best_split_of_whole_targets(scale, criterion, monkeypatch):
    losses, by_mip = [], Cutter._by_mip
    monkeypatch.setattr(Cutter, "_by_mip", lambda *all: losses.append(by_mip(*all)[1]))
    targets = np.array([[10, 90], [10, 90], [11, 89], [90, 10]]) * scale
    model = ConstrainedTreeRegressor("integer(all)", criterion=criterion, max_depth=1)
    model.set_params(split_search="mip").fit([[0], [1], [2], [3]], targets)
    # A row's weight of 1 is held as a half.
    assert 2 * losses[0] / targets.size == pytest.approx(model.training_loss_)


def test_a_worse_split_from_scip_is_overruled(monkeypatch):
    monkeypatch.setattr(mip, "split_program", lambda *_: lambda: 0)
    model = ConstrainedTreeRegressor("all >= 0", split_search="mip", max_depth=1)
    assert model.fit([[0], [1], [2], [3]], [0, 0, 0, 9]).training_loss_ == 0


def test_the_library_never_touches_the_warning_filters():
    """They are shared by all threads. The command, which owns its process, may."""
    package = Path(certree.__file__).parent
    for path in set(package.rglob("*.py")) - set((package / "cli").rglob("*.py")):
        names = {getattr(node, "attr", None) for node in ast.walk(ast.parse(path.read_bytes()))}
        assert not names & {"catch_warnings", "simplefilter", "filterwarnings"}, path


@pytest.mark.parametrize("rule", ["a >= 1or b >= 1", "a >= 1.and b >= 1", r"a >= '\d'"])
def test_what_python_only_warns_of_is_refused_in_silence(rule):
    with warnings.catch_warnings(record=True, action="always") as caught:
        with pytest.raises(ValueError, match="is malformed"):
            Constraints(rule)
        assert Constraints("a1or >= 1 # the 1or 2 cases").rules
    assert not caught


def test_a_class_for_each_row_brings_no_warning_from_cart():
    rows = np.arange(30)
    assert cart(Table(rows[np.newaxis].astype(np.int32), rows, 30, 1, 1, 0)).cost == 28
