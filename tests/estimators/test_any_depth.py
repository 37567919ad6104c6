"""`max_depth=None`, on tables so small that brute force reaches every tree."""

import json

import numpy as np
import pytest
from commands import FIT, assert_refused, write
from oracle import BruteForce, RegressionBruteForce
from sklearn.exceptions import ConvergenceWarning

import certree
from certree import (
    CheckpointError,
    DilemmaTreeClassifier,
    DilemmaTreeRegressor,
    OptimalTreeClassifier,
    OptimalTreeClassifierCV,
    OptimalTreeRegressor,
    OptimalTreeRegressorCV,
)
from certree.greedy.growth import Growth
from certree.model.tree import MAX_DEPTH

PROVEN = OptimalTreeClassifier, OptimalTreeRegressor
TUNED = OptimalTreeClassifierCV, OptimalTreeRegressorCV
CLAIM = "no tree of any depth up to 100 does better"
# The class is 1 where any of the five columns is, so a tree without errors has five levels.
X = np.tile(np.eye(6)[:, :5], (2, 1))
Y = X.any(axis=1).astype(int)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", PROVEN)
def test_the_tree_is_the_best_of_all(kind, seed):
    rng = np.random.default_rng(seed)
    features, y = rng.integers(3, size=(14, 3)), rng.integers(3, size=14)
    penalty, leaves = [(0.004, None), (0.05, None), (0.0, 5), (0.01, 6)][seed % 4]
    model = kind(None, complexity_cost=penalty, max_leaf_nodes=leaves).fit(features, y)

    oracle = BruteForce(features, y, penalty)
    if kind is OptimalTreeRegressor:
        oracle = RegressionBruteForce(features, y[:, np.newaxis].astype(float), penalty)
    # No path has more than the two thresholds of each of the three columns.
    optimum = min(oracle.optimum(0), *oracle.optima_by_root(6, leaves))
    assert model.result_.status == "optimal"
    assert model.result_.objective == pytest.approx(optimum, abs=1e-9)


@pytest.mark.parametrize("kind", PROVEN)
def test_a_deep_tree_is_saved_shown_and_exported(kind, tmp_path):
    kind(None, complexity_cost=0.001).fit(X, Y).save(tmp_path / "model.json")
    model = certree.load(tmp_path / "model.json")
    assert (model.max_depth, model.get_depth()) == (None, 5)
    assert CLAIM in model.to_html()
    np.testing.assert_array_equal(model.to_sklearn().predict(X), Y)
    exec(model.to_python(), names := {})
    assert [names["predict"](row) for row in X.tolist()] == Y.tolist()


@pytest.mark.parametrize("kind", PROVEN)
def test_a_checkpoint_resumes_only_at_any_depth(kind, tmp_path):
    path, model = tmp_path / "search.json", kind(None, complexity_cost=0.001)
    objective = model.fit(X, Y, checkpoint=path).result_.objective
    assert model.fit(X, Y, checkpoint=path).result_.objective == objective
    with pytest.raises(CheckpointError, match="max_depth=None, not 5"):
        model.set_params(max_depth=5).fit(X, Y, checkpoint=path)


def test_the_first_tree_under_rules_keeps_to_the_limit_on_levels(monkeypatch):
    depths, begin = [], Growth.__init__

    def watched(self, plan, *more):
        depths.append(plan.max_depth)
        begin(self, plan, *more)

    monkeypatch.setattr(Growth, "__init__", watched)
    model = OptimalTreeRegressor(None, complexity_cost=0.001, constraints=["all <= 0.9"])
    model.fit(np.tile(X, (10, 1)), np.tile(Y, 10))
    assert (depths, model.result_.status, model.get_depth()) == ([MAX_DEPTH], "optimal", 5)


@pytest.mark.parametrize("kind", TUNED)
def test_tuning_picks_only_the_penalty(kind, tmp_path):
    folds = [(np.arange(6), np.arange(6, 12))]
    kind(None, complexity_costs=[0.001, 0.5], cv=folds).fit(X, Y).save(tmp_path / "model.json")
    model = certree.load(tmp_path / "model.json")
    assert model.cv_results_["param_max_depth"].tolist() == [None, None]
    assert model.best_params_ == {"max_depth": None, "complexity_cost": 0.001}
    assert "  any    0.001" in model.size_against_error()
    assert "chose the penalty" in model.to_html()
    assert kind(None, max_leaf_nodes=3, cv=folds).fit(X, Y).get_n_leaves() <= 3


def test_tuning_without_time_takes_the_least_penalty():
    model = OptimalTreeClassifierCV(None, complexity_costs=[0.5, 0.01], cv=2, time_limit=1e-9)
    with pytest.warns(ConvergenceWarning):
        model.fit(X, Y)
    assert model.best_params_ == {"max_depth": None, "complexity_cost": 0.01}


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        *((kind(None), "complexity_cost is positive or max_leaf_nodes") for kind in PROVEN),
        *((kind(None), "complexity_costs lists only positive") for kind in TUNED),
        (OptimalTreeClassifierCV(None, complexity_costs=[0.1, 0]), "complexity_costs lists only"),
        (DilemmaTreeClassifier(None, complexity_cost=0.1), "from 1 to 100; got None"),
        (DilemmaTreeRegressor(None, complexity_cost=0.1), "from 1 to 100; got None"),
    ],
)
def test_it_is_refused_before_the_data_is_read(model, cause):
    with pytest.raises(ValueError, match=f"max_depth must be .*{cause}"):
        model.fit(None, None)


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize(
    "size", ["--complexity-cost 0.001", "--tune --cv 2 --complexity-costs 0.001,0.5"]
)
def test_the_command_reports_and_scores_it(run, task, size):
    rows = np.tile(np.column_stack([X, Y]).astype(int), (8, 1))
    write("a,b,c,d,e,label\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    flags = f"--depth none --task {task} {size} --test-size 0.25 --out model.json"
    flags += " --min-samples-leaf 1" + " --smoothing 0" * (task == "classification")
    code, out, _ = run(*FIT, *flags.split())
    assert code == 0
    assert CLAIM in out
    assert "CART" in out
    assert CLAIM in run("show", "model.json")[1]
    assert json.loads(run(*FIT, *flags.split(), "--json")[1])["held_out"]["certree"]["loss"] == 0


def test_the_flag_means_what_none_does_to_each_learner(run):
    free = "--complexity-cost", "0"
    assert_refused(run(*FIT, "--depth", "none", *free), "complexity_cost is positive")
    assert_refused(run(*FIT, "--depth", "none", "--learner", "dilemma"), "max_depth must be")
    flags = "--target income --learner greedy --depth None --out model.json"
    assert run("fit", "data.csv", *flags.split())[0] == 0
    assert certree.load("model.json").max_depth is None
