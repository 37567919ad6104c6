"""The limit on the memory for solved subsets, which never changes an answer."""

import json

import pytest
from class_problems import make_case, noise
from commands import FIT, assert_refused

import certree


@pytest.mark.parametrize("size", [1e-6, 0.01, 1e300])
@pytest.mark.parametrize("name", ["deep-0", "deep-1-mixed", "ties-3"])
def test_any_size_gives_the_optimum(name, size):
    case = make_case(name)
    result = case.estimator(cache_size=size).fit(case.X, case.y, case.sample_weight).result_
    assert (result.status, result.objective) == ("optimal", pytest.approx(case.optimum, abs=1e-8))


@pytest.mark.parametrize("task", ["Classifier", "Regressor", "ClassifierCV", "RegressorCV"])
def test_a_file_lists_it_unless_it_is_the_default(task, tmp_path):
    path = tmp_path / "model.json"
    for size, is_listed in (1000, False), (0.5, True):
        getattr(certree, f"OptimalTree{task}")(1, cache_size=size).fit(*noise(20, 2)).save(path)
        assert ("cache_size" in json.loads(path.read_text())["parameters"]) == is_listed
        model = certree.load(path)
        assert model.cache_size == getattr(model, "best_estimator_", model).cache_size == size


def test_a_checkpoint_resumes_under_another_size(tmp_path):
    for size in 1000, 1:
        model = certree.OptimalTreeClassifier(2, cache_size=size)
        model.fit(*noise(20, 2), checkpoint=tmp_path / "search.json")
        assert model.result_.status == "optimal"


def test_the_flag_serves_only_a_proof(run):
    assert run(*FIT, "--cache-size", "50", "--out", "model.json")[0] == 0
    assert certree.load("model.json").cache_size == 50
    assert_refused(run(*FIT, "--cache-size", "0"), "cache_size must be")
    assert_refused(run(*FIT, "--cache-size", "50", "--learner", "dilemma"), "--cache-size does not")
