"""`complexity_cost="auto"` and `min_samples_leaf="auto"`."""

from functools import partial

import numpy as np
import pytest
from round_trips import reloaded
from sklearn.base import clone

import certree
from certree import (
    DilemmaTreeClassifier,
    DilemmaTreeRegressor,
    OptimalTreeClassifier,
    OptimalTreeRegressor,
)
from certree.losses import CLASS_LOSSES, LOSSES
from certree.solve import automatic

AUTO = {"complexity_cost": "auto", "min_samples_leaf": "auto"}
MODELS = {
    **{loss: partial(OptimalTreeClassifier, 2, loss=loss) for loss in CLASS_LOSSES},
    **{
        f"dilemma, {loss}": partial(DilemmaTreeClassifier, 4, loss=loss, max_iterations=5)
        for loss in CLASS_LOSSES
    },
    "costs": partial(OptimalTreeClassifier, 2, cost_matrix=[[0, 1], [3, 0]]),
    "squared_error": partial(OptimalTreeRegressor, 2),
    "rules": partial(OptimalTreeRegressor, 2, constraints=["all >= 0.2"]),
    "dilemma, squared_error": partial(DilemmaTreeRegressor, 4, max_iterations=5),
}
every_model = pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)


def one_step(n_rows=400, flipped=0.1):
    """Only the first column matters."""
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, 3))
    return X, ((X[:, 0] > 0.5) ^ (rng.random(n_rows) < flipped)).astype(int)


def penalty(model, *data):
    return model.set_params(**AUTO).fit(*data).complexity_cost_


def test_every_loss_of_a_search_has_an_automatic_penalty():
    assert automatic.CHANCE_GAINS.keys() == {name for name in LOSSES if LOSSES[name].objective}


@every_model
def test_the_fit_is_that_of_the_numbers_and_a_file_keeps_them(make, tmp_path):
    X, y = one_step()
    model = make(**AUTO).fit(X, y)
    assert (model.min_samples_leaf_, model.get_params().items() >= AUTO.items()) == (15, True)
    plain = make(complexity_cost=model.complexity_cost_, min_samples_leaf=15).fit(X, y)
    for other in (plain, reloaded(plain, tmp_path), reloaded(model, tmp_path)):
        assert (other.complexity_cost_, other.min_samples_leaf_) == (model.complexity_cost_, 15)
        assert (other.to_text(), other.result_.objective) == (
            model.to_text(),
            model.result_.objective,
        )


@every_model
def test_the_step_is_found_and_most_noise_is_not(make):
    X, y = one_step()
    model = make(**AUTO).fit(X, y)
    assert model.feature_importances_[0] > 0.95
    assert 2 <= model.get_n_leaves() <= 3 < make().fit(X, y).get_n_leaves()


@every_model
def test_only_the_ratios_of_the_weights_count(make):
    X, y = one_step(200)
    weights = np.random.default_rng(1).integers(0, 4, len(y))
    found, kept = penalty(make(), X, y, weights), weights > 0
    assert penalty(make(), X, y, 3e7 * weights) == pytest.approx(found)
    assert penalty(make(), X[kept], y[kept], weights[kept]) == found


def test_the_penalty_is_in_the_units_of_the_loss():
    X, y = one_step()
    found = penalty(OptimalTreeRegressor(1), X, y)
    assert penalty(OptimalTreeRegressor(1), X, 7e3 * y + 5) == pytest.approx(49e6 * found)
    assert penalty(OptimalTreeRegressor(1), X, np.column_stack([y, -y])) == pytest.approx(found)
    assert penalty(OptimalTreeClassifier(1, loss="brier"), X, y) == pytest.approx(found)
    errors = penalty(OptimalTreeClassifier(1), X, y)
    for costs in [[0, 30], [30, 0]], [[2, 32], [35, 5]]:
        model = OptimalTreeClassifier(1, cost_matrix=costs)
        assert penalty(model, X, y) == pytest.approx(30 * errors)


def test_the_penalty_falls_with_more_rows_and_less_noise():
    tables = one_step(200, 0.3), one_step(200, 0.05), one_step(2000, 0.05)
    noisy, clean, large = (penalty(OptimalTreeRegressor(1), *table) for table in tables)
    assert noisy > 2 * clean > 8 * large


def test_a_sample_stands_for_a_large_table(monkeypatch):
    X, y = one_step(4000)
    whole = penalty(OptimalTreeRegressor(1), X, y)
    monkeypatch.setattr(automatic, "_MOST_PILOT_ROWS", 1000)
    sampled = penalty(OptimalTreeRegressor(1), X, y)
    assert whole != sampled == pytest.approx(whole, rel=0.3)


@every_model
@pytest.mark.parametrize(("y", "least"), [([0, 1], 1), ([0] * 3 + [1] * 7, 2)])
def test_a_tiny_table_gets_its_plain_split(make, y, least):
    model = make(**AUTO).fit(np.arange(len(y))[:, np.newaxis], y)
    assert (model.get_n_leaves(), model.min_samples_leaf_) == (2, least)


@pytest.mark.parametrize("name", [*CLASS_LOSSES, "squared_error"])
@pytest.mark.parametrize(("y", "n_leaves"), [([1], 1), ([1] * 40, 1), ([0] * 20 + [1] * 20, 2)])
def test_any_depth_gets_a_positive_penalty_without_noise(name, y, n_leaves):
    model = MODELS[name](**AUTO).set_params(max_depth=None)
    model.fit(np.arange(len(y))[:, np.newaxis], y)
    assert (model.result_.status, model.get_n_leaves()) == ("optimal", n_leaves)
    assert model.complexity_cost_ > 0


def test_a_checkpoint_is_of_the_numbers(tmp_path):
    (X, y), path = one_step(), tmp_path / "search.json"
    model = OptimalTreeClassifier(2, loss="brier", **AUTO).fit(X, y, checkpoint=path)
    plain = clone(model).set_params(complexity_cost=model.complexity_cost_, min_samples_leaf=15)
    for again in (clone(model).set_params(smoothing=3, pos_label=0), plain):
        assert again.fit(X, y, checkpoint=path).result_.objective == model.result_.objective
    with pytest.raises(certree.CheckpointError, match="complexity_cost"):
        plain.set_params(complexity_cost=0).fit(X, y, checkpoint=path)


@pytest.mark.parametrize(("given", "count"), [("auto", 15), (0.05, 20), (7, 7)])
@pytest.mark.parametrize(
    "model",
    [
        certree.OptimalTreeClassifierCV(1, cv=2),
        certree.OptimalTreeRegressorCV(1, cv=2),
        certree.ConstrainedTreeRegressor(),
        certree.ConstrainedForestRegressor(n_estimators=2, bootstrap=False),
        certree.ConstrainedForestRegressor(n_estimators=2, random_state=0),
    ],
    ids=type,
)
def test_the_other_learners_count_their_leaf_minimum(model, given, count, tmp_path):
    X, y = one_step()
    model = clone(model).set_params(min_samples_leaf=given).fit(X, y)
    assert model.min_samples_leaf_ == reloaded(model, tmp_path).min_samples_leaf_ == count
    assert np.unique(model.apply(X), return_counts=True)[1].min() >= count


def test_tuning_gives_the_penalty_that_it_chose():
    model = certree.OptimalTreeClassifierCV(1, cv=2, complexity_costs=[0.01]).fit(*one_step())
    assert model.complexity_cost_ == model.best_estimator_.complexity_cost_ == 0.01


def test_a_published_method_takes_the_penalty_but_no_leaf_minimum():
    X, y = one_step(12)
    model = OptimalTreeClassifier(1, method="reduced_space", complexity_cost="auto").fit(X, y)
    usual = OptimalTreeClassifier(1, complexity_cost="auto").fit(X, y)
    assert model.result_.objective == pytest.approx(usual.result_.objective)
    with pytest.raises(ValueError, match="does not support min_samples_leaf"):
        model.set_params(min_samples_leaf="auto").fit(X, y)


@pytest.mark.parametrize("name", AUTO)
def test_another_word_is_refused(name):
    with pytest.raises(ValueError, match=f"{name} must be .*\"auto\"; got 'Auto'"):
        OptimalTreeClassifier(**{name: "Auto"}).fit(None, None)
