"""Searches that are stopped, killed and resumed, and files that must be refused."""

import hashlib
import json
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import regression_problems
from class_problems import NAMES, Case, make_case, noise
from commands import FIT, assert_refused, write
from saved_files import FIXTURES
from sklearn.exceptions import ConvergenceWarning
from sweeps import sweep

import certree
from certree import CheckpointError, OptimalTreeClassifier, OptimalTreeRegressor, _core
from certree import checkpoint as checkpoints
from certree.estimators.parameters import checked
from certree.exact import frontiers
from certree.exact.jobs import Outcome, Part
from certree.problems.coordinator import Limits
from certree.solve.resuming import checkpoint_for

ROUNDING = 1e-8


def deep_case():
    """Its numbers come from no random generator, whose stream a release of NumPy could change."""
    cells = np.frombuffer(hashlib.shake_128().digest(60 * 3), np.uint8).reshape(60, 3)
    return Case(cells[:, 1:].astype(float), cells[:, 0] % 3, depth=4)


def go_on(case, path, n_threads=1, **limits):
    checkpoint = checkpoint_for(case.data, checked(case.estimator(), path))
    return case.coordinator(Limits(**limits), n_threads, checkpoint).run().result


def assert_resumes_to_the_optimum(case, path):
    scans, last = 1, None
    while last is None or last.status != "optimal":
        result = go_on(case, path, n_threads=1 + scans % 3, scans=scans)
        assert all(step.lower_bound <= case.optimum + ROUNDING for step in result.history)
        if last:
            assert result.objective <= last.objective + ROUNDING
            assert result.lower_bound >= last.lower_bound - ROUNDING
        scans, last = scans * 2 + 3, result
    assert last.objective == pytest.approx(case.optimum, abs=ROUNDING)


@pytest.mark.usefixtures("divide_all")
@sweep("name", [name for name in NAMES if name.startswith("deep")] + NAMES[::7])
def test_a_classification_stopped_again_and_again_ends_at_the_optimum(name, path):
    assert_resumes_to_the_optimum(make_case(name), path)


@pytest.mark.usefixtures("divide_all")
@sweep("name", regression_problems.NAMES[::5])
def test_a_regression_stopped_again_and_again_ends_at_the_optimum(name, path):
    assert_resumes_to_the_optimum(regression_problems.regression_case(name), path)


@pytest.mark.usefixtures("divide_all")
@sweep("name", [name for name in NAMES if name.startswith(("deep", "ties"))][::6])
def test_bounds_stay_true_where_roots_share_one(name, path, monkeypatch):
    """As on a table with more columns than a checkpoint lists roots."""
    monkeypatch.setattr(frontiers, "_MOST_ROOTS_SAVED", len(name) % 2)
    assert_resumes_to_the_optimum(make_case(name), path)


@pytest.mark.usefixtures("divide_all")
@pytest.mark.parametrize(
    "name", [name for name in regression_problems.FREE if name.startswith("deep")][::3]
)
def test_a_regressions_bounds_stay_true_where_roots_share_one(name, path, monkeypatch):
    monkeypatch.setattr(frontiers, "_MOST_ROOTS_SAVED", len(name) % 2)
    assert_resumes_to_the_optimum(regression_problems.regression_case(name), path)


@pytest.mark.usefixtures("divide_all")
@pytest.mark.parametrize("depth", [3, 4, 5])
def test_the_saved_state_is_linear_in_the_columns(depth):
    def size_after_a_cut_of_each(n_columns):
        problem, shape = Case(*noise(60, n_columns, 30), depth).problem()
        objective, rows, stop = problem.objective, problem.all_rows, _core.StopSignal()
        context = frontiers.FrontierContext(
            objective, objective.solver(stop, _core.SubsetStore(0)), stop, lambda: 1, divides=True
        )
        tree = objective.grow_greedy(rows, shape, stop, 0)
        frontier = frontiers.open_frontier(context, Part(rows), shape, tree, 0.0)
        # Outcomes are made up, with another bound for every root, which is the most to save.
        bounds = 0.0, [root / 1024 for root in range(n_columns)]
        for _ in range(n_columns):
            task = frontier.take(tree.cost)
            task.owner.report(task.job, Outcome(bounds, bounds, 0.0, None), is_whole=True)
        return len(json.dumps(frontier.state()))

    assert size_after_a_cut_of_each(200) < 2.3 * size_after_a_cut_of_each(100)


@pytest.mark.usefixtures("divide_all")
@pytest.mark.parametrize("depth", [3, 4, 5])
def test_resuming_repeats_next_to_no_work(depth, tmp_path):
    case = Case(*noise(70, 3, 3), depth)
    whole = go_on(case, tmp_path / "whole").statistics["scans"]
    spent = [go_on(case, tmp_path / "parts", scans=whole // 4) for _ in range(3)]
    spent += [go_on(case, tmp_path / "parts"), go_on(case, tmp_path / "parts")]
    assert [one.status for one in spent] == ["iteration_limit"] * 3 + ["optimal"] * 2
    assert sum(one.statistics["scans"] for one in spent) < 1.1 * whole
    assert spent[-1].statistics["scans"] == 0


def test_a_time_limit_saves_and_any_limit_and_threads_resume(path):
    case = deep_case()
    with pytest.warns(ConvergenceWarning):
        case.estimator(time_limit=1e-9).fit(case.X, case.y, checkpoint=path)
    assert path.exists()
    model = case.estimator(time_limit=None, n_jobs=2).fit(case.X, case.y, checkpoint=str(path))
    assert model.result_.status == "optimal"
    assert model.result_.objective == pytest.approx(case.optimum)
    assert [one.name for one in path.parent.iterdir()] == [path.name]


@pytest.mark.parametrize("version", [1, 2])
def test_every_version_resumes(version, path):
    case, fixture = deep_case(), FIXTURES / f"checkpoint-v{version}.json"
    saved = json.loads(fixture.read_text().splitlines()[1])
    assert '"job"' in json.dumps(saved)
    shutil.copy(fixture, path)
    resumed = case.estimator().fit(case.X, case.y, checkpoint=path).result_
    assert resumed.status == "optimal"
    assert resumed.objective == pytest.approx(case.optimum)
    assert resumed.history[0].lower_bound == pytest.approx(saved["lower_bound"] / len(case.y))
    assert resumed.statistics["scans"] < go_on(case, path.with_name("new")).statistics["scans"]


# Runs the command, and sends it a signal once it has run some jobs and had time to save them.
SIGNALLED = """
import itertools, os, sys, time
from certree import checkpoint
from certree.cli.main import main
from certree.exact.jobs import CutJob

number, last_job = int(sys.argv.pop()), int(sys.argv.pop())
checkpoint._LEAST_SECONDS, checkpoint._REST_PER_SAVE = 0.01, 0
run, jobs = CutJob.run, itertools.count()

def run_or_signal(*arguments):
    if next(jobs) == last_job:
        for _ in range(2):
            before = os.stat("search.json").st_mtime_ns
            while os.stat("search.json").st_mtime_ns == before:
                time.sleep(0.01)
        os.kill(os.getpid(), number)
        time.sleep(0.3)
    return run(*arguments)

CutJob.run = run_or_signal
sys.exit(main())
"""


@pytest.mark.parametrize(("number", "code"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143)])
def test_a_killed_process_resumes_from_its_last_save(number, code, run):
    case = Case(*noise(120, 2), depth=3)
    write(
        "a,b,label\n" + "".join(f"{a},{b},{y}\n" for (a, b), y in zip(case.X, case.y, strict=True))
    )
    whole = case.estimator().fit(case.X, case.y).result_.statistics["cuts"]
    command = [*FIT, "--depth", "3", "--checkpoint", "search.json", "--out", "model.json"]
    command += ["--loss", "misclassification", "--complexity-cost", "0", "--min-samples-leaf", "1"]
    script = [sys.executable, "-c", SIGNALLED, *command, str(whole // 2), str(number.value)]
    assert subprocess.run(script, capture_output=True).returncode == code
    if number == signal.SIGTERM:
        stopped = certree.load("model.json").result_
        assert stopped.status == "interrupted"
        assert stopped.lower_bound <= case.optimum <= stopped.objective

    assert run(*command)[0] == 0
    result = certree.load("model.json").result_
    assert (result.status, result.objective) == ("optimal", pytest.approx(case.optimum))
    assert 0 < result.statistics["cuts"] <= whole - whole // 2


def test_sigterm_reaches_the_programs_own_handler_after_the_save(path, monkeypatch):
    case, seen = Case(*noise(3000, 10), depth=4), []
    model, take = case.estimator(time_limit=None), frontiers.CutFrontier.take

    def take_and_terminate(*arguments):
        monkeypatch.undo()
        signal.pthread_kill(main_thread, signal.SIGTERM)
        return take(*arguments)

    main_thread = threading.get_ident()
    monkeypatch.setattr(frontiers.CutFrontier, "take", take_and_terminate)
    before = signal.signal(signal.SIGTERM, lambda *_: seen.append(path.read_text()))
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(case.X, case.y, checkpoint=path)
    finally:
        signal.signal(signal.SIGTERM, before)
    assert seen == [path.read_text()]
    assert model.result_.status == "interrupted"


X, Y = noise(40, 2)


@pytest.mark.parametrize(
    ("model", "arguments", "cause"),
    [
        (OptimalTreeClassifier(2), (X, Y), "max_depth=3, not 2"),
        (OptimalTreeClassifier(complexity_cost=0.01), (X, Y), "complexity_cost=0.0, not 0.01"),
        (OptimalTreeClassifier(max_leaf_nodes=4), (X, Y), "max_leaf_nodes=None, not 4"),
        (OptimalTreeClassifier(min_samples_leaf=2), (X, Y), "min_samples_leaf=1, not 2"),
        (OptimalTreeClassifier(max_gap=0.1), (X, Y), "max_gap=0.0, not 0.1"),
        (OptimalTreeClassifier(class_weight={0: 2, 1: 1}), (X, Y), "other data"),
        (OptimalTreeClassifier(cost_matrix=[[0, 1], [2, 0]]), (X, Y), "other data"),
        (OptimalTreeClassifier(categorical_features=[0]), (X, Y), "other data"),
        (OptimalTreeClassifier(), (X, Y, np.arange(40)), "other data"),
        (OptimalTreeClassifier(), (X[1:], Y[1:]), "other data"),
        (OptimalTreeClassifier(), (X[:, ::-1], Y), "other data"),
        (OptimalTreeClassifier(), (X, np.append(Y[:-1], 1 - Y[-1])), "other data"),
        (OptimalTreeRegressor(), (X, Y), "task='classification', not 'regression'"),
    ],
)
def test_another_problems_checkpoint_is_refused_and_kept(model, arguments, cause, path):
    OptimalTreeClassifier().fit(X, Y, checkpoint=path)
    before = path.read_bytes()
    with pytest.raises(CheckpointError, match=cause):
        model.fit(*arguments, checkpoint=path)
    assert path.read_bytes() == before


def test_other_rules_are_refused(path):
    OptimalTreeRegressor(2, constraints="all <= 0.4").fit(X, Y, checkpoint=path)
    with pytest.raises(CheckpointError, match="constraints="):
        OptimalTreeRegressor(2, constraints="all <= 0.5").fit(X, Y, checkpoint=path)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: b"", "damaged"),
        (lambda text: text[:-20], "damaged"),
        (lambda text: text[:30], "damaged"),
        (lambda text: text.replace(b'"lower_bound":', b'"lower_bound":1'), "damaged"),
        (lambda text: text.replace(b'"max_depth": 3', b'"max_depth": 4'), "damaged"),
        (lambda text: text.replace(b'"version": 2', b'"version": 3'), "newer release"),
        (lambda text: b"\x80\x04\x95" + text, "not a certree checkpoint"),
        (lambda text: b"[" * 100_000, "not a certree checkpoint"),
        (lambda text: b'{"format": "certree model"}', "not a certree checkpoint"),
    ],
)
def test_a_damaged_checkpoint_is_refused_and_kept(spoil, cause, path):
    OptimalTreeClassifier().fit(X, Y, checkpoint=path)
    path.write_bytes(damaged := spoil(path.read_bytes()))
    with pytest.raises(CheckpointError, match=cause):
        OptimalTreeClassifier().fit(X, Y, checkpoint=path)
    assert path.read_bytes() == damaged


def test_a_checkpoint_that_crossed_from_windows_resumes(path):
    OptimalTreeClassifier().fit(X, Y, checkpoint=path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert OptimalTreeClassifier().fit(X, Y, checkpoint=path).result_.statistics["scans"] == 0


def test_a_place_that_cannot_be_written_is_refused_before_the_search(tmp_path):
    endless = OptimalTreeClassifier(4, time_limit=None)
    with pytest.raises(FileNotFoundError):
        endless.fit(*noise(3000, 10), checkpoint=tmp_path / "absent" / "search.json")
    with pytest.raises(CheckpointError, match="is not a file"):
        endless.fit(X, Y, checkpoint=tmp_path)
    (loop := tmp_path / "loop").symlink_to("loop")
    with pytest.raises(OSError, match="symbolic links"):
        endless.fit(X, Y, checkpoint=loop)


def test_a_later_save_that_fails_costs_no_tree(path, monkeypatch):
    write_first = checkpoints.write_atomically

    def fill_the_disk(*arguments):
        if path.exists():
            raise OSError(28, "No space left on device")
        write_first(*arguments)

    monkeypatch.setattr(checkpoints, "write_atomically", fill_the_disk)
    with pytest.warns(UserWarning, match="out of date.*No space"):
        model = OptimalTreeClassifier().fit(X, Y, checkpoint=path)
    assert model.result_.status == "optimal"
    monkeypatch.undo()
    assert OptimalTreeClassifier().fit(X, Y, checkpoint=path).result_.status == "optimal"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--checkpoint", "data.csv"], "would overwrite an input"),
        (["--checkpoint", "a.json", "--out", "a.json"], "two files"),
        (["--checkpoint", "absent/a.json"], "does not exist"),
        (["--checkpoint", "a.json", "--tune"], "without --tune"),
        (["--checkpoint", "a.json", "--learner", "dilemma"], "only to --learner optimal"),
        (["--checkpoint", "a.json", "--method", "mip"], "checkpoint"),
    ],
)
def test_the_command_refuses(flags, cause, run):
    assert_refused(run(*FIT, *flags), cause)
    assert not Path("a.json").exists()
