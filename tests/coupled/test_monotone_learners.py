"""Every learner's answers follow its directions, on any input and in every export."""

import numpy as np
import pandas as pd
import pytest
from coupled_problems import coupled_problem
from monotone_oracle import SIGNS, assert_monotone, mixed_table
from round_trips import onnx_outputs, reloaded, run_python, run_sql
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sweeps import sweep

from certree import (
    ConstrainedForestRegressor,
    ConstrainedTreeRegressor,
    DilemmaTreeClassifier,
    DilemmaTreeRegressor,
    OptimalTreeClassifier,
    OptimalTreeClassifierCV,
    OptimalTreeRegressor,
    OptimalTreeRegressorCV,
)

ENDS = [None, {"amount": "lowest", "count": "lowest"}, {"amount": "highest", "grade": "lowest"}]
REGRESSORS = {
    "optimal": lambda: OptimalTreeRegressor(2),
    "stopped": lambda: OptimalTreeRegressor(5, time_limit=0.05),
    "tuned": lambda: OptimalTreeRegressorCV(max_depth=2, complexity_costs=[0.01], cv=2),
    "dilemma": lambda: DilemmaTreeRegressor(5, max_iterations=10),
    "greedy": ConstrainedTreeRegressor,
    "bounded": lambda: ConstrainedTreeRegressor(["all >= 0", "all <= 2"], max_leaf_nodes=20),
    "forest": lambda: ConstrainedForestRegressor(n_estimators=3, max_depth=6, random_state=0),
}
CLASSIFIERS = {
    "optimal": lambda: OptimalTreeClassifier(2, smoothing=5),
    "brier": lambda: OptimalTreeClassifier(2, loss="brier", min_samples_leaf=4, smoothing=30),
    "stopped": lambda: OptimalTreeClassifier(5, loss="log_loss", time_limit=0.05),
    "required": lambda: OptimalTreeClassifier(2, requirements=["recall >= 0.9"]),
    "tuned": lambda: OptimalTreeClassifierCV(max_depth=2, complexity_costs=[0.01], cv=2),
    "dilemma": lambda: DilemmaTreeClassifier(5, max_iterations=10, smoothing=5),
}
pytestmark = pytest.mark.filterwarnings("ignore:The time limit of")


def fitted(model, seed, has_classes):
    (X, y), ends = mixed_table(seed, 90), ENDS[seed % 3]
    weights = np.random.default_rng(seed).random(90) + 0.1 if seed % 2 else None
    model.set_params(monotonic_cst=SIGNS, missing_as=ends)
    return model.fit(X, y > 0.2 if has_classes else y, weights), ends


@pytest.mark.parametrize("name", REGRESSORS)
@sweep("seed", range(6))
def test_predictions_are_monotone(name, seed, tmp_path):
    model, ends = fitted(REGRESSORS[name](), seed, has_classes=False)
    for one in model, reloaded(model, tmp_path):
        assert_monotone(one.predict, ends)


@pytest.mark.parametrize("name", CLASSIFIERS)
@sweep("seed", range(6))
def test_classes_and_probabilities_are_monotone(name, seed, tmp_path):
    model, ends = fitted(CLASSIFIERS[name](), seed, has_classes=True)
    for one in model, reloaded(model, tmp_path):
        assert_monotone(one.predict, ends)
        assert_monotone(lambda X, one=one: one.predict_proba(X)[:, 1], ends)


@pytest.mark.parametrize("seed", range(3))
def test_exports_are_monotone(seed):
    values, ends = fitted(REGRESSORS["dilemma"](), seed, has_classes=False)
    classes, _ = fitted(CLASSIFIERS["dilemma"](), seed, has_classes=True)
    for model in values, classes:
        assert_monotone(lambda X, model=model: run_sql(model, X), ends)
        assert_monotone(lambda X, model=model: run_python(model, X), ends)
        assert_monotone(lambda X, model=model: onnx_outputs(model, X)[0], ends)
    assert_monotone(lambda X: onnx_outputs(classes, X)[1][:, 1], ends)
    X = mixed_table(seed + 10, 200)[0]
    assert classes.to_sklearn().predict_proba(X) == pytest.approx(classes.predict_proba(X))


def test_directions_are_about_the_positive_class():
    X, y = np.arange(6.0)[:, np.newaxis], list("aaabbb")
    model = OptimalTreeClassifier(1, monotonic_cst=[1])
    assert model.fit(X, y).predict(X).tolist() == y
    assert model.set_params(pos_label="a").fit(X, y).get_n_leaves() == 1


def test_leaves_out_of_order_are_pooled():
    X = np.arange(4.0)[:, np.newaxis]
    model = OptimalTreeRegressor(2, monotonic_cst=[1]).fit(X, [1, 3, 2, 4])
    assert model.predict(X).tolist() == [1, 2.5, 2.5, 4]
    assert (model.result_.objective, model.result_.free_objective) == (0.125, 0)


@pytest.mark.parametrize("end", ["lowest", "highest"])
def test_a_value_that_was_never_missing_ranks_as_asked(end):
    X = pd.DataFrame({"x": [1.0, 2, 3, 4, 5]})
    model = OptimalTreeRegressor(2, missing_as={"x": end}).fit(X, [0, 5, 5, 5, 9])
    assert model.predict(pd.DataFrame({"x": [np.nan]})).tolist() == [0 if end == "lowest" else 9]


@sweep("seed", range(12))
def test_the_first_tree_is_no_worse_than_scikit_learns(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(150, 3)).astype(np.float32)
    y = np.sin(3 * X[:, 0]) + X[:, 0] - X[:, 1] * X[:, 2] + random.normal(size=150)
    limits = {"max_depth": 4, "monotonic_cst": [1, -1, 0]}
    peer = DecisionTreeRegressor(**limits, random_state=0).fit(X, y)
    own = DilemmaTreeRegressor(**limits, max_iterations=0).fit(X, y)
    assert own.score(X, y) >= peer.score(X, y) - 1e-12
    peer = DecisionTreeClassifier(**limits, random_state=0).fit(X, y > 0)
    own = DilemmaTreeClassifier(**limits, max_iterations=0).fit(X, y > 0)
    assert own.score(X, y > 0) >= peer.score(X, y > 0)


@sweep("seed", range(45))
def test_dilemma_first_search_claims_only_what_is_true(seed):
    problem = coupled_problem("monotone", seed)
    learner = DilemmaTreeClassifier if problem.y.dtype == bool else DilemmaTreeRegressor
    model = learner(**problem.parameters, max_iterations=30)
    result = model.fit(problem.X, problem.y, problem.weights).result_
    assert result.objective == pytest.approx(problem.objective_of(model), abs=1e-12)
    assert result.lower_bound - 1e-9 <= problem.optimum <= result.objective + 1e-9
    assert min(np.unique(model.apply(problem.X), return_counts=True)[1]) >= problem.min_samples_leaf
    assert model.get_n_leaves() <= (problem.max_leaf_nodes or np.inf)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (OptimalTreeRegressor(monotonic_cst={"age": 1}), "'age', but X has no such column"),
        (OptimalTreeRegressor(monotonic_cst={"town": 1}), "'town' 1, but its levels have no order"),
        (OptimalTreeRegressor(missing_as={"town": "lowest"}), "'town' 'lowest', but its levels"),
        (OptimalTreeRegressor(missing_as={"amount": "low"}), "missing_as.*'low'"),
        (OptimalTreeRegressor(monotonic_cst=[1, 0]), "2 entries, but X has 5 columns"),
        (OptimalTreeRegressor(monotonic_cst={"amount": 2}), "monotonic_cst.*2"),
        (OptimalTreeRegressor(monotonic_cst={"amount": 1, 0: -1}), "both 1 and -1"),
        (OptimalTreeRegressor(monotonic_cst=SIGNS, constraints=["all >= 0"]), "constraints"),
        (OptimalTreeClassifier(monotonic_cst=SIGNS), "two classes, but there are 3"),
        (OptimalTreeRegressorCV(monotonic_cst=SIGNS, scheduler="127.0.0.1:1"), "scheduler"),
        (ConstrainedTreeRegressor(["integer(all)"], monotonic_cst=SIGNS), "integer"),
        (ConstrainedTreeRegressor(monotonic_cst=SIGNS, leaf="medoid"), "medoid"),
    ],
)
def test_what_cannot_be_monotone_is_refused_by_name(model, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(mixed_table(0, 30)[0], np.arange(30) % 3)
