"""Fits with an exposure, or with rules that name columns, against a brute force in plain units."""

import json
from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from round_trips import reloaded
from saved_files import FIXTURES
from sklearn.metrics import mean_absolute_error, mean_poisson_deviance, mean_squared_error
from sweeps import sweep

import certree
from certree import (
    CheckpointError,
    ConstrainedForestRegressor,
    ConstrainedTreeRegressor,
    DilemmaTreeRegressor,
    ModelFileError,
    OptimalTreeRegressor,
    OptimalTreeRegressorCV,
    inspection,
)

A, B, C = np.eye(3)
SUM = [(A + B + C, 1), (-A - B - C, -1)]
SIGNS = [(A, 0), (B, 0), (C, 0)]
# The rules, and the rates that they allow as pieces, each a list of `side . rate >= least`.
SCALING = {
    "none": ([], [[]]),
    "sum": (["sum(all) == total"], [SUM]),
    "shares": (["a + b + c == total", "all >= 0"], [SUM + SIGNS]),
    "ratio": (
        ["a / total <= 0.3", "b >= total / 4", "c <= b"],
        [[(-A, -0.3), (B, 0.25), (B - C, 0)]],
    ),
    "either": (["a == 0 or 2*a >= total"], [[(A, 0), (-A, 0)], [(A, 0.5)]]),
    "sparse": (
        ["count_nonzero(all) <= 2", "sum(all) == total", "all >= 0"],
        [[*SUM, *SIGNS, (-one, 0)] for one in (A, B, C)],
    ),
    "polytope": (["a + b <= 0.5*total", "b + c <= 0.5*total"], [[(-A - B, -0.5), (-B - C, -0.5)]]),
}


def table(seed, n_rows=14):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"x": random.integers(5, size=n_rows), "cap": random.integers(2, 6, n_rows)})
    X["total"] = random.choice([2, 3, 10, 25, 60], n_rows)
    shares = random.dirichlet([1, 1, 1], 5)[X["x"]] + random.normal(size=(n_rows, 3)) / 5
    y = pd.DataFrame(shares * X[["total"]].to_numpy(), columns=["a", "b", "c"])
    return X, y, random.choice([1, 1, 2, 0.3], n_rows) if seed % 2 else np.ones(n_rows)


def optimum(X, leaf_cost, depth, penalty, min_leaf=1):
    values, leaf_cost = X.to_numpy(), cache(leaf_cost)

    @cache
    def best(rows, depth):
        costs = [leaf_cost(rows)]
        for column in values.T if depth else ():
            for threshold in set(column[list(rows)]):
                left = tuple(row for row in rows if column[row] <= threshold)
                right = tuple(row for row in rows if column[row] > threshold)
                if min(len(left), len(right)) >= min_leaf:
                    costs.append(penalty + best(left, depth - 1) + best(right, depth - 1))
        return min(costs)

    return best(tuple(range(len(values))), depth)


def least_on_rates(pieces, exposures, targets, weights):
    """Tries the least-squares rates on every face of every piece."""
    free = (weights * exposures) @ targets / (weights @ exposures**2)
    least = np.inf
    for piece in pieces:
        for face in (one for count in range(4) for one in combinations(piece, count)):
            sides, ends = np.array([one[0] for one in face]), np.array([one[1] for one in face])
            rates = free + np.linalg.lstsq(sides, ends - sides @ free)[0] if face else free
            if all(side @ rates >= end - 1e-12 for side, end in piece):
                errors = targets - np.outer(exposures, rates)
                least = min(least, weights @ (errors**2).sum(axis=1))
    return least


def recounted(model, X, y, weights):
    loss = mean_squared_error(y, model.predict(X), sample_weight=weights)
    assert model.training_loss_ == pytest.approx(loss, rel=1e-10)
    return loss + model.complexity_cost_ * (model.get_n_leaves() - 1)


@pytest.mark.parametrize("name", SCALING)
@sweep("seed", range(8))
def test_rules_that_scale_with_the_exposure_keep_the_proof(seed, name):
    (rules, pieces), (X, y, weights) = SCALING[name], table(seed)
    penalty, min_leaf, depth = [0, 0.5][seed % 3 == 0], [1, 3][seed % 4 == 1], 2 + (seed % 4 == 2)

    def leaf_cost(rows):
        rows = list(rows)
        own = X["total"].to_numpy()[rows], y.to_numpy()[rows], weights[rows]
        return least_on_rates(pieces, *own) / weights.sum() / 3

    least = optimum(X, leaf_cost, depth, penalty, min_leaf)
    model = OptimalTreeRegressor(
        depth, constraints=rules, exposure="total", complexity_cost=penalty
    )
    result = model.set_params(min_samples_leaf=min_leaf).fit(X, y, weights).result_
    assert (result.status, result.leaf_objective, model.uncounted_rules_) == ("optimal", None, [])
    assert result.lower_bound == result.objective == pytest.approx(least, rel=1e-9)
    assert recounted(model, X, y, weights) == pytest.approx(least, rel=1e-9)
    assert model.single_leaf_loss_ == pytest.approx(leaf_cost(tuple(X.index)), rel=1e-9)
    assert model.constraints_.violation(model.predict(X), X).max() < 1e-12
    assert model.set_params(max_gap=0.5).fit(X, y, weights).result_.lower_bound <= least * (
        1 + 1e-9
    )


EQUALITIES = {
    "a total": (["a + b + c == total"], [A + B + C], lambda X: [X["total"]]),
    "two": (
        ["a + b == total - cap", "b - 2*c == 1"],
        [A + B, B - 2 * C],
        lambda X: [X["total"] - X["cap"], 1 + 0 * X["x"]],
    ),
    "repeated": (["a + b == cap", "2*a + 2*b == 2*cap"], [A + B], lambda X: [X["cap"]]),
}


@pytest.mark.parametrize("exposure", [None, "total"])
@pytest.mark.parametrize("name", EQUALITIES)
@sweep("seed", range(6))
def test_equalities_keep_the_proof_whatever_they_name(seed, name, exposure):
    (rules, matrix, totals), (X, y, weights) = EQUALITIES[name], table(seed)
    matrix, totals = np.array(matrix), np.column_stack(totals(X))
    # The nearest point to v is v + A' (A A')^-1 (b - A v), which is linear in v.
    back = matrix.T @ np.linalg.inv(matrix @ matrix.T)
    exposures = X[exposure].to_numpy() if exposure else np.ones(len(X))

    def leaf_cost(rows):
        roots = np.sqrt(weights)
        system = np.vstack(
            [roots[row] * exposures[row] * (np.eye(3) - back @ matrix) for row in rows]
        )
        wanted = np.hstack([roots[row] * (y.iloc[row] - back @ totals[row]) for row in rows])
        errors = wanted - system @ np.linalg.lstsq(system, wanted, rcond=1e-9)[0]
        return errors @ errors / weights.sum() / 3

    least = optimum(X, leaf_cost, 2, 0.1)
    model = OptimalTreeRegressor(2, constraints=rules, exposure=exposure, complexity_cost=0.1)
    assert model.fit(X, y, weights).result_.status == "optimal"
    assert model.result_.objective == pytest.approx(least, rel=1e-9)
    assert recounted(model, X, y, weights) == pytest.approx(least, rel=1e-9)


def test_a_leaf_under_an_equality_shows_its_typical_values():
    X, y = pd.DataFrame({"t": [100, 104]}), pd.DataFrame({"a": [10, 12], "b": [90, 92]})
    model = ConstrainedTreeRegressor(["a + b == t"]).fit(X, y)
    assert model.to_text().splitlines()[0].startswith("all -> a=11, b=91")
    assert model.predict(X) == pytest.approx(y.to_numpy())


@sweep("seed", range(12))
def test_other_rules_are_never_called_optimal_and_the_bound_is_true(seed):
    X, y, weights = table(seed)
    y, caps = y["a"], X["cap"].to_numpy()

    def cost_at(rows, value):
        rows = list(rows)
        return weights[rows] @ (y.to_numpy()[rows] - value) ** 2 / weights.sum()

    def before(rows):
        return cost_at(rows, max(np.average(y[list(rows)], weights=weights[list(rows)]), 0))

    def after(rows):
        """The best value is a cap, zero, or the mean of the rows whose caps are above some cap."""
        own = np.array(rows)
        above = [own[caps[own] >= cap] for cap in caps[own]]
        values = [*caps, *(np.average(y[one], weights=weights[one]) for one in above)]
        return min(cost_at(rows, np.clip(value, 0, caps[own])) for value in values)

    model = OptimalTreeRegressor(2, constraints=["a >= 0", "a <= cap"], complexity_cost=0.01)
    result = model.fit(X, y, weights).result_
    assert (result.status, model.uncounted_rules_) == ("row_rules", ["a <= cap"])
    assert result.objective == pytest.approx(recounted(model, X, y, weights), rel=1e-9)
    assert result.lower_bound <= optimum(X, after, 2, 0.01) <= result.objective * (1 + 1e-9)
    assert result.lower_bound == pytest.approx(cost_at(X.index, y.clip(0, caps).to_numpy()))
    assert (
        result.leaf_lower_bound
        == result.leaf_objective
        == pytest.approx(optimum(X, before, 2, 0.01))
    )
    assert "Not proven optimal" in model.to_html()
    with pytest.raises(ValueError, match="cannot be compared under the rule 'a <= cap'"):
        inspection.alternatives(model, X, y)


def test_whole_numbers_do_not_scale_but_a_perfect_fit_is_still_optimal():
    X, y, _ = table(0)
    model = OptimalTreeRegressor(1, constraints=["sum(all) == total", "integer(all)"], exposure=2)
    assert (model.fit(X, y).result_.status, model.uncounted_rules_) == (
        "row_rules",
        ["integer(all)"],
    )
    assert model.fit(X, np.outer(X["total"], [1, 0, 0])).result_.status == "optimal"


@pytest.mark.parametrize(
    ("criterion", "loss"),
    [
        ("squared_error", mean_squared_error),
        ("absolute_error", mean_absolute_error),
        ("poisson", mean_poisson_deviance),
    ],
)
@sweep("seed", range(4))
def test_a_greedy_stump_has_the_least_loss_in_the_targets_own_units(seed, criterion, loss):
    X, y, weights = table(seed)
    y, sizes = abs(y["a"]).to_numpy(), X["total"].to_numpy()

    def leaf_cost(rows):
        own, size, weight = y[list(rows)], sizes[list(rows)], weights[list(rows)]
        means = [(weight * size**p) @ own / (weight @ size ** (p + 1)) for p in (0, 1)]
        least = min(loss(own, rate * size, sample_weight=weight) for rate in [*own / size, *means])
        return least * weight.sum() / weights.sum()

    model = ConstrainedTreeRegressor(criterion=criterion, exposure="total", max_depth=1)
    found = loss(y, model.fit(X, y, weights).predict(X), sample_weight=weights)
    assert model.training_loss_ == pytest.approx(found) == optimum(X, leaf_cost, 1, 0)


@sweep("seed", range(8))
def test_directions_and_dilemma_first_search_count_in_the_same_units(seed):
    X, y, weights = table(seed, 30)
    y, sizes = y["a"], X["total"]
    scale = np.average(sizes**2, weights=weights)
    kinds = product([OptimalTreeRegressor, DilemmaTreeRegressor], [None, {"x": 1}])
    for kind, signs in kinds:
        model = kind(2, exposure="total", complexity_cost=1.0, monotonic_cst=signs)
        plain = kind(2, complexity_cost=1 / scale, monotonic_cst=signs)
        own, expected = model.fit(X, y, weights), plain.fit(X, y / sizes, weights * sizes**2)
        assert own.result_.status == expected.result_.status
        assert own.result_.objective == pytest.approx(expected.result_.objective * scale)
        assert own.result_.lower_bound == pytest.approx(expected.result_.lower_bound * scale)
        assert own.result_.objective == pytest.approx(recounted(own, X, y, weights))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"exposure": "size"}, "exposure has 'size', but X has no such column"),
        ({"exposure": 1.5}, "exposure must be a column's name or number"),
        ({"exposure": "town"}, "needs a column of numbers"),
        ({"exposure": "x"}, "row 1 of X, counting from 0, 'x' is 0, but an exposure must be"),
        ({"exposure": "gaps"}, "row 0 of X, counting from 0, 'gaps' is missing, but an exposure"),
        ({"exposure": "tiny"}, "a positive number from 1e-40"),
        ({"exposure": "n", "monotonic_cst": {"n": 1}}, "as it is the exposure"),
        ({"constraints": ["y <= n"], "monotonic_cst": {"n": -1}}, "as it is named by a rule"),
    ],
)
def test_a_bad_exposure_is_refused(options, cause):
    X = pd.DataFrame({"x": [1, 0], "town": "a", "gaps": [None, 1], "n": 3, "tiny": 1e-200})
    with pytest.raises(ValueError, match=cause):
        ConstrainedTreeRegressor(**options).fit(X, [1, 2])


def test_exposures_do_not_pass_for_repeated_rows_and_so_disclose_a_rare_level(tmp_path):
    names = [f"patient {row}" for row in range(40)] + list("abcdef") * 20
    X = pd.DataFrame({"name": names, "days": [30] * 40 + [1] * 120})
    y = X["days"] * np.concatenate([np.arange(40) % 2 * 9, np.arange(120) % 6])
    OptimalTreeRegressor(1, exposure="days", min_samples_leaf=5).fit(X, y).save(tmp_path / "m.json")
    assert "patient" not in (tmp_path / "m.json").read_text()


RULES = ["sum(all) == total", "all >= 0", "integer(all)"]


@pytest.mark.parametrize("rules", [RULES[:2], RULES])
def test_tuning_scores_whole_predictions(rules):
    X, y, _ = table(1, 60)
    scores = [
        OptimalTreeRegressorCV(2, constraints=rules, exposure="total", cv=3, scoring=scoring)
        .fit(X, y)
        .cv_results_["mean_test_score"]
        for scoring in (None, "neg_mean_squared_error")
    ]
    assert scores[0] == pytest.approx(scores[1])


@pytest.mark.parametrize("exposure", [None, "total"])
@pytest.mark.parametrize("rules", [RULES[:1], RULES])
@pytest.mark.parametrize(
    "model",
    [
        OptimalTreeRegressor(2),
        OptimalTreeRegressorCV(1, cv=2),
        ConstrainedTreeRegressor(criterion="absolute_error", leaf="medoid"),
        ConstrainedForestRegressor(n_estimators=2, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_model_is_evaluated_and_saved_with_its_rules(model, rules, exposure, tmp_path):
    (X, y, _), (new, truth, weights) = table(0, 40), table(1, 40)
    model.set_params(constraints=rules, exposure=exposure).fit(X, y)
    found = model.evaluate(new, truth, weights)
    mse = mean_squared_error(truth, model.predict(new), sample_weight=weights)
    assert found.metrics["mse"] == pytest.approx(mse)
    loaded = reloaded(model.keep_evaluation(found), tmp_path)
    assert (loaded.predict(new) == model.predict(new)).all()
    assert loaded.to_html() == model.to_html()
    assert getattr(loaded, "result_", None) == getattr(model, "result_", None)
    for tree in getattr(model, "estimators_", ()):
        assert reloaded(tree, tmp_path).predict(new).sum(axis=1) == pytest.approx(new["total"])


def test_a_version_9_file_opens_whole():
    model, (X, y, weights) = certree.load(FIXTURES / "model-v9-regressor.json"), table(1, 40)
    again = OptimalTreeRegressor(2, constraints=RULES, exposure="total").fit(X, y, weights)
    assert (model.get_params(), model.to_text()) == (again.get_params(), again.to_text())
    assert (model.result_.status, model.uncounted_rules_) == ("row_rules", ["integer(all)"])
    assert model.result_.leaf_objective == pytest.approx(again.result_.leaf_objective)
    assert model.result_.objective == pytest.approx(recounted(model, X, y, weights))


def test_an_evaluation_compares_rates_with_rates():
    X, y, weights = table(1, 40)
    model = OptimalTreeRegressor(2, exposure="total").fit(X, y["a"], weights)
    found = model.evaluate(X, y["a"], weights)
    assert found.leaves["observed_mean"].tolist() == pytest.approx(found.leaves["training_mean"])
    assert found.baseline["mse"] == pytest.approx(model.single_leaf_loss_)
    assert "per unit of total" in found.to_text()


def test_an_infinite_training_loss_is_saved(tmp_path):
    model = ConstrainedTreeRegressor(["y <= x0"], criterion="poisson").fit([[0], [5]], [1, 2])
    assert reloaded(model, tmp_path).training_loss_ == np.inf


@pytest.mark.parametrize(
    ("part", "change", "cause"),
    [
        ("parameters", {"exposure": "cap"}, "exposure is not the one"),
        ("targets", {"by_row": None}, "exposure is not the one"),
        ("targets", {"rules": [*RULES[:2], "a <= cap"]}, "rules disagree"),
        (
            "result",
            {"leaf_objective": None, "leaf_lower_bound": None},
            "must hold a leaf objective",
        ),
    ],
)
def test_a_file_whose_parts_disagree_is_refused(part, change, cause, tmp_path):
    path = tmp_path / "model.json"
    OptimalTreeRegressor(1, constraints=RULES, exposure="total").fit(*table(0)).save(path)
    document = json.loads(path.read_text())
    document[part] |= change
    path.write_text(json.dumps(document))
    with pytest.raises(ModelFileError, match=cause):
        certree.load(path)


def test_a_checkpoint_is_tied_to_the_exposure_and_to_the_columns_that_rules_name(tmp_path):
    (X, y, _), path = table(0), tmp_path / "search.json"
    model = OptimalTreeRegressor(3, constraints=["a <= 0.2 * total"], exposure=2)
    objective = model.fit(X, y, checkpoint=path).result_.objective
    assert model.fit(X, y, checkpoint=path).result_.objective == objective
    with pytest.raises(CheckpointError):
        model.fit(X.set_axis(["x", "total", "cap"], axis=1), y, checkpoint=path)
    with pytest.raises(CheckpointError):
        model.set_params(exposure=1).fit(X, y, checkpoint=path)


def test_alternatives_work_where_the_proof_holds():
    X, y, _ = table(0, 30)
    model = OptimalTreeRegressor(2, constraints=RULES[:2], exposure="total")
    for tree in inspection.compare(model, X, y, n=3, n_resamples=2).models:
        again = OptimalTreeRegressor(**tree.get_params()).fit(X, y)
        assert tree.result_.objective == pytest.approx(again.result_.objective)
        assert tree.training_loss_ == pytest.approx(again.training_loss_)
