"""Which fits may resume a checkpoint, now and after a release has added to the problem."""

import json
import shutil
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from round_trips import reloaded
from saved_files import FIXTURES

from certree import CheckpointError, Constraints, OptimalTreeClassifier, OptimalTreeRegressor
from certree.estimators import parameters
from certree.estimators.targets import training_set
from certree.solve.checks import FLAG
from certree.solve.options import Option, Settings
from certree.solve.resuming import checkpoint_for
from certree.table.training_set import TrainingSet

ROWS = np.arange(24)
COLUMNS = {
    "size": [None if row == 3 else row * 7 % 24 / 2 for row in range(24)],
    "kind": list("abcdefg" * 4)[:24],
    "code": (ROWS * 5 % 4).tolist(),
}
TABLE, LABELS, WEIGHTS = pd.DataFrame(COLUMNS), ROWS**2 % 11 % 3, ROWS % 4
TARGETS = pd.DataFrame({"north": ROWS**2 % 13, "south": ROWS**3 % 7})


def fit_with_costs(path, **more):
    options = {"cost_matrix": [[0, 1, 2], [3, 0, 1], [1, 1, 0]], "class_weight": {0: 2}}
    model = OptimalTreeClassifier(2, categorical_features=["code"], **options, **more)
    return model.fit(TABLE, LABELS, WEIGHTS, checkpoint=path)


def fit_with_rules(path, **more):
    rules = Constraints(["north + south <= y[2]", "y[2] <= 9", "y[0:2] >= 1"], n_variables=3)
    model = OptimalTreeRegressor(2, constraints=rules, **more)
    return model.fit(TABLE, TARGETS, WEIGHTS, checkpoint=path)


def fit_with_last_variable(path, n_variables=None):
    """`y[-1]` is the target unless there is a helper."""
    model = OptimalTreeRegressor(2, constraints=Constraints("y[-1] >= 5", n_variables=n_variables))
    return model.fit(ROWS[:6, None], [10, 0, 15, 20, 10, 35], checkpoint=path).result_


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(("name", "fit"), [("costs", fit_with_costs), ("rules", fit_with_rules)])
@pytest.mark.parametrize("more", [{}, {"category_splits": "single"}])
def test_a_saved_proof_needs_no_more_search(version, name, fit, more, path, tmp_path):
    shutil.copy(FIXTURES / f"checkpoint-v{version}-{name}.json", path)
    model = fit(path, **more)
    assert reloaded(model, tmp_path).category_splits == "single"
    resumed, fresh = model.result_, fit(None, category_splits="single").result_
    assert (resumed.status, resumed.statistics["scans"]) == ("optimal", 0)
    assert resumed.objective == pytest.approx(fresh.objective)
    assert resumed.history[0].lower_bound > fresh.history[0].lower_bound


WEEK, IS_WEEKEND = pd.DataFrame({"day": list("MTWRFSU")}), [0, 0, 0, 0, 0, 1, 1]


def test_a_search_without_groups_goes_on_without_them(path, tmp_path):
    OptimalTreeClassifier(1, category_splits="single").fit(WEEK, IS_WEEKEND, checkpoint=path)
    model = OptimalTreeClassifier(1)
    for _ in range(2):
        assert model.fit(WEEK, IS_WEEKEND, checkpoint=path).result_.lower_bound == 1 / 7
        assert (model.result_.status, model.category_splits) == ("optimal", "grouped")
        assert reloaded(model, tmp_path).category_splits == "single"
    assert model.fit(WEEK, IS_WEEKEND).result_.objective == 0
    assert reloaded(model, tmp_path).category_splits == "grouped"


def test_a_search_with_groups_resumes_only_with_them(path):
    model = OptimalTreeRegressor(2).fit(TABLE, TARGETS, checkpoint=path)
    objective = model.result_.objective
    resumed = model.fit(TABLE, TARGETS, checkpoint=path).result_
    assert (resumed.objective, resumed.statistics["scans"]) == (objective, 0)
    with pytest.raises(CheckpointError, match="category_splits='grouped', not 'single'"):
        model.set_params(category_splits="single").fit(TABLE, TARGETS, checkpoint=path)


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_file_lends_no_bound_to_groups(version, path):
    shutil.copy(FIXTURES / f"checkpoint-v{version}-costs.json", path)
    model = fit_with_costs(None)
    settings = parameters.checked(model, path)
    data = training_set(model, TABLE, LABELS, WEIGHTS, settings).without_weightless_rows()
    with pytest.raises(CheckpointError, match="category_splits='single', not 'grouped'"):
        checkpoint_for(data, settings)


@pytest.mark.parametrize(("first", "second"), [("single", "grouped"), ("grouped", "single")])
def test_without_many_levels_both_splits_are_one_problem(first, second, path, tmp_path):
    table = TABLE.assign(kind=list("abcd" * 6))
    OptimalTreeClassifier(2, category_splits=first).fit(table, LABELS, checkpoint=path)
    model = OptimalTreeClassifier(2, category_splits=second).fit(table, LABELS, checkpoint=path)
    assert model.result_.statistics["scans"] == 0
    assert reloaded(model, tmp_path).category_splits == second


def test_version_1_is_refused_for_other_data(path):
    shutil.copy(FIXTURES / "checkpoint-v1-costs.json", path)
    with pytest.raises(CheckpointError, match="other data"):
        OptimalTreeClassifier(2).fit(TABLE, LABELS, checkpoint=path)


@pytest.mark.parametrize(("n_variables", "optimum"), [(None, 62.5 / 6), (2, 50 / 6)])
def test_version_1_lends_no_bound_where_n_variables_matters(n_variables, optimum, path):
    shutil.copy(FIXTURES / "checkpoint-v1-last-variable.json", path)
    result = fit_with_last_variable(path, n_variables)
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum))
    assert result.history[0].objective <= 62.5 / 6 + 1e-9
    assert result.history[0].lower_bound < 50 / 6


def test_another_number_of_helpers_is_another_problem(path):
    fit_with_last_variable(path)
    with pytest.raises(CheckpointError, match="or rules"):
        fit_with_last_variable(path, n_variables=2)
    assert fit_with_last_variable(path, n_variables=1).statistics["scans"] == 0


def test_targets_that_swap_names_are_another_problem_only_under_rules(path):
    swapped = TARGETS.set_axis(["south", "north"], axis=1)
    OptimalTreeRegressor(2).fit(TABLE, TARGETS, checkpoint=path)
    model = OptimalTreeRegressor(2).fit(TABLE, swapped, checkpoint=path)
    assert model.result_.statistics["scans"] == 0
    path.unlink()
    model.set_params(constraints="north <= 3").fit(TABLE, TARGETS, checkpoint=path)
    with pytest.raises(CheckpointError, match="or rules"):
        model.fit(TABLE, swapped, checkpoint=path)


def test_names_and_the_frame_library_do_not_count(path):
    OptimalTreeClassifier(2, categorical_features=["code"]).fit(TABLE, LABELS, checkpoint=path)
    table = pl.DataFrame({name.upper(): values for name, values in COLUMNS.items()})
    labels = pl.Series("grade", np.array(list("xyz"))[LABELS])
    model = OptimalTreeClassifier(2, categorical_features=["CODE"], time_limit=None, n_jobs=2)
    assert model.fit(table, labels, checkpoint=path).result_.statistics["scans"] == 0


@dataclass(frozen=True, kw_only=True)
class LaterSettings(Settings):
    monotone: bool


def saved_by(path, data=None, option=None, **more):
    """What a release with these further settings finds in the file, which it then writes."""
    model = OptimalTreeClassifier()
    settings = parameters.checked(model, path)
    if more:
        own = {**settings.own, "monotone": option or Option("problem", FLAG)}
        settings = LaterSettings(**vars(settings) | more | {"own": own})
    checkpoint = checkpoint_for(
        data or training_set(model, TABLE, LABELS, None, settings), settings
    )
    with checkpoint.saving(lambda: {"is": "saved"}):
        return checkpoint.saved


def test_a_new_setting_counts_both_ways(path):
    saved_by(path)
    with pytest.raises(CheckpointError, match="without monotone"):
        saved_by(path, monotone=True)
    path.unlink()
    saved_by(path, monotone=True)
    with pytest.raises(CheckpointError, match="monotone=True, not False"):
        saved_by(path, monotone=False)
    with pytest.raises(CheckpointError, match=r"newer release.*monotone"):
        saved_by(path)


def test_an_older_file_means_a_new_settings_value_if_absent(path):
    saved_by(path)
    option = Option("problem", FLAG, if_absent=False)
    with pytest.raises(CheckpointError, match="monotone=False, not True"):
        saved_by(path, option=option, monotone=True)
    assert saved_by(path, option=option, monotone=False) == {"is": "saved"}
    assert "monotone" not in json.loads(path.read_text().splitlines()[0])["parameters"]


def test_a_new_field_of_the_training_set_counts_unless_it_is_none(path):
    @dataclass(frozen=True)
    class Later(TrainingSet):
        offsets: np.ndarray | None = None

    model = OptimalTreeClassifier()
    data = Later(**vars(training_set(model, TABLE, LABELS, None, parameters.checked(model))))
    saved_by(path)
    assert saved_by(path, data) == {"is": "saved"}
    with pytest.raises(CheckpointError, match="other data"):
        saved_by(path, replace(data, offsets=ROWS))


def test_version_1_lends_no_bound_that_rests_on_scip(path):
    """The file claims a bound of 962,361."""
    shutil.copy(FIXTURES / "checkpoint-v1-whole-helpers.json", path)
    rules = ["y[0] == 6*y[1] + 10*y[2]", "integer(y[1], y[2])", "y[1] >= 0", "y[2] >= 0"]
    model = OptimalTreeRegressor(2, constraints=Constraints(rules, n_variables=3))
    result = model.fit([[0]], [1_000_001], checkpoint=path).result_
    assert (result.status, result.objective) == ("optimal", pytest.approx(1))
