"""Saving and loading, and files that are old, new or damaged."""

import json
import os

import numpy as np
import pandas as pd
import pytest
from class_problems import noise
from saved_files import FIXTURES

import certree
from certree import ModelFileError, OptimalTreeClassifier, model_file
from certree.cli.report import describe

VERSION_1 = FIXTURES / "model-v1.json"
VERSION_2 = VERSION_1.with_name("model-v2.json")
VERSION_7 = VERSION_1.with_name("model-v7-classifier.json")
TREE, FOREST = (VERSION_1.with_name(f"model-v3-{kind}.json") for kind in ("tree", "forest"))
SEARCHED = VERSION_1.with_name("model-v4-regressor.json")
MEMBERS = pd.DataFrame(
    {
        "region": ["north", "east", None, "moon"],
        "grade": ["fair", "top", "low", "low"],
        "since": pd.to_datetime(["2020-01-01", None, "2021-12-31", "2022-01-01"]),
        "debt": [1, None, 1, 1],
    }
)
LOANS = pd.DataFrame({"age": [20, 20, 60, 60], "debt": [1, 9, 1, 9]})


def test_a_model_comes_back_whole(tmp_path):
    X, y = noise(200, 3, n_classes=3)
    X = pd.DataFrame(X, columns=["a", "größe", "c d"])
    model = OptimalTreeClassifier(np.int64(3), complexity_cost=0.001, time_limit=None, n_jobs=2)
    model.set_params(class_weight={0: 0.1}, cost_matrix=[[0, 1, 2], [3, 0, 1], [1, 1, 0]])
    model.fit(X, y).save(tmp_path / "model.json")
    loaded = certree.load(str(tmp_path / "model.json"))
    assert loaded.get_params() == model.get_params()
    assert loaded.result_ == model.result_
    assert loaded.to_text() == model.to_text()
    assert vars(loaded).keys() == vars(model).keys()
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_version_1_opens():
    model = certree.load(VERSION_1)
    assert model.predict(LOANS).tolist() == ["ok", "bad", "ok", "ok"]
    assert model.predict_proba(LOANS)[3].tolist() == [1 / 3, 2 / 3]
    assert (model.max_depth, model.complexity_cost, model.time_limit) == (2, 0.01, 60)
    assert (model.result_.status, model.result_.objective) == ("optimal", 0.1 + 0.02)


@pytest.mark.parametrize("name", ["model-v2.json", "model-v3-classifier.json"])
def test_a_classifier_of_version_2_or_3_opens(name):
    model = certree.load(VERSION_1.with_name(name))
    assert model.predict(MEMBERS).tolist() == ["bad", "ok", "bad", "ok"]
    assert model.predict_proba(MEMBERS)[2] == pytest.approx([2 / 7, 5 / 7, 0])
    assert model.feature_types_ == ["category", "ordered", "date", "number"]
    assert (model.class_weight, model.cost_matrix[1]) == ({"bad": 2.5}, [2, 0, 5])
    assert model.best_params_ == {"max_depth": 2, "complexity_cost": 0.01}
    assert model.cv_results_["param_max_depth"].tolist() == [1, 2, 3]


def test_the_regressors_of_version_3_open():
    tree, forest, rows = certree.load(TREE), certree.load(FOREST), MEMBERS[["region", "debt"]]
    assert tree.predict(rows).tolist() == [[9, 1], [1, 9], [9, 1], [9, 1]]
    assert tree.constraints == tree.constraints_
    assert tree.rows_breaking_ == {"cash + card == 10": 3, "all >= 1": 4}
    assert (tree.max_leaf_nodes, tree.training_loss_) == (3, pytest.approx(9 / 14))
    assert forest.predict(rows)[1:3].tolist() == [[0, 10], [10, 0]]
    assert forest.constraints == ["sum(all) == 10", "count_nonzero(cash, card) <= 1"]
    assert (forest.target_names_, len(forest.estimators_)) == (["cash", "card"], 2)


def test_the_classifier_of_version_5_opens():
    model = certree.load(VERSION_1.with_name("model-v5-classifier.json"))
    assert (model.method, model.method_options) == (
        "reduced_space",
        {"group_size": 3, "relaxed_bound": False},
    )
    assert 0 < model.result_.statistics["mean_settled_share"] < 1
    rows = pd.DataFrame({"age": [20, 61], "income": [1000.5, 1100.5]})
    assert model.predict(rows).tolist() == ["no", "ok"]


def test_the_levels_and_thresholds_of_version_5_keep_their_meaning(tmp_path):
    model = certree.load(VERSION_1.with_name("model-v5-levels.json"))
    rows = {
        "day": pd.to_datetime(["2024-01-01", "2024-01-02"] * 4, utc=True),
        "bin": pd.cut([1, 1, 15, 15] * 2, [0.5, 10, 20]),
        "epoch": [1_700_000_001] * 4 + [1_700_000_009] * 4,
        "who": "nobody",
    }
    for form in (model, model.to_sklearn()):
        assert form.predict(pd.DataFrame(rows)).tolist() == list(range(8))
    assert len(model.categories_[3]) == 8
    model.save(tmp_path / "model.json")
    assert "Name" not in (tmp_path / "model.json").read_text()


@pytest.mark.parametrize("name", ["model-v6-classifier.json", "model-v6-compact-classifier.zip"])
def test_a_classifier_of_version_6_opens(name):
    model = certree.load(VERSION_1.with_name(name))
    days = pd.to_datetime(["2024-01-20", "2024-01-20", "2024-06-20", "2024-06-20"])
    towns = ["Oslo", "oSLO", "Oslo", "Rome"]
    rows = pd.DataFrame({"weight": [999, 9, 9, 9], "town": towns, "since": days})
    assert model.predict(rows).tolist() == ["low", "high", "late", "away"]
    weight, _, since = (model.columns_.type_of(place).reading for place in range(3))
    assert (weight.unit, weight.decimal, since.date_order) == ("kg", ",", "dmy")


def test_the_classifier_of_version_7_opens():
    model = certree.load(VERSION_7)
    rows = pd.DataFrame({"arrears": [0, 1, 1], "shop": ["s1", "s1", "s2"]})
    assert model.predict(rows).tolist() == ["good", "bad", "good"]
    assert model.predict_proba(rows)[1] == pytest.approx([11.25 / 15, 3.75 / 15])
    assert (model.complexity_cost, model.min_samples_leaf_, model.pos_label_) == ("auto", 3, "bad")
    assert model.result_.objective == pytest.approx(2 * model.complexity_cost_)
    assert "arrears = 1" in model.to_text()


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (["resolved", "complexity_cost"], ..., "must resolve complexity_cost"),
        (["parameters", "complexity_cost"], 0.5, "must resolve complexity_cost"),
        (["resolved", "min_samples_leaf"], 0, "resolved.min_samples_leaf"),
        (["parameters", "pos_label"], "late", "pos_label is 'late'"),
        (["parameters", "smoothing"], -1, "smoothing must be"),
        (["columns", "zero_one"], [2], "zero_one lists an unknown column"),
        (["nodes", 0, "split", "threshold"], 7.0, "held only 0 and 1"),
    ],
)
def test_damage_to_version_7_names_the_cause(place, value, cause, tmp_path):
    with pytest.raises(ModelFileError, match=rf"changed\.json .*{cause}"):
        load_changed(tmp_path, place, value, VERSION_7)


def test_an_older_file_keeps_its_thresholds_and_its_splits_of_one_level():
    model = certree.load(VERSION_1)
    assert (model.category_splits_, model.smoothing, model.pos_label_) == ("single", 0, "ok")
    assert (model.complexity_cost_, model.min_samples_leaf_) == (0.01, 1)
    root = json.loads(VERSION_1.read_text())["nodes"][0]["split"]
    assert f"<= {root['threshold']:g} " in model.to_text().splitlines()[1]


def test_the_compact_forest_of_version_6_opens():
    forest = certree.load(VERSION_1.with_name("model-v6-compact-forest.zip"))
    assert forest.predict(MEMBERS[["region", "debt"]])[1:3].tolist() == [[0, 10], [10, 0]]


def test_the_tuned_regressor_of_version_5_opens():
    model = certree.load(VERSION_1.with_name("model-v5-regressor.json"))
    assert model.predict(pd.DataFrame({"debt": [0, 9]})).tolist() == [[10, 0], [3, 7]]
    assert model.best_params_ == {"max_depth": 1, "complexity_cost": 0.5}
    assert (model.result_.status, model.best_estimator_.constraints) == (
        "optimal",
        model.constraints,
    )


def test_the_dilemma_trees_of_version_4_open():
    rows = MEMBERS[["region", "debt"]]
    classifier = certree.load(VERSION_1.with_name("model-v4-classifier.json"))
    assert classifier.predict(rows).tolist() == ["ok", "bad", "ok", "ok"]
    assert (classifier.priority, classifier.depth_weight) == ("published", 0.5)
    regressor = certree.load(SEARCHED)
    assert regressor.predict(rows)[1] == pytest.approx([5 / 3, 8])
    assert (regressor.result_.objective, regressor.result_.status) == (0.375, "iteration_limit")
    assert regressor.exact_depth == 0


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (["result"], None, "must hold a result"),
        (["result", "status"], "optimal", "says optimal, but a gap is open"),
        (["parameters", "criterion"], "poisson", "criterion must be"),
    ],
)
def test_damage_to_version_4_names_the_cause(place, value, cause, tmp_path):
    with pytest.raises(ModelFileError, match=rf"changed\.json .*{cause}"):
        load_changed(tmp_path, place, value, SEARCHED)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_that_an_editor_saved_again_opens(encoding, tmp_path):
    text = json.dumps(json.loads(VERSION_1.read_text()), indent=2, sort_keys=True)
    (tmp_path / "model.json").write_text(text, encoding=encoding, newline="\r\n")
    assert certree.load(tmp_path / "model.json").to_text() == certree.load(VERSION_1).to_text()


def load_changed(tmp_path, place, value, fixture=VERSION_1):
    document = part = json.loads(fixture.read_text())
    for key in place[:-1]:
        part = part[key]
    if value is ...:
        del part[place[-1]]
    else:
        part[place[-1]] = value
    (tmp_path / "changed.json").unlink(missing_ok=True)  # overwriting would wait for the disk
    (tmp_path / "changed.json").write_text(json.dumps(document))
    return certree.load(tmp_path / "changed.json")


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (["version"], 10, "format version 10, which is newer"),
        (["format"], "other", "not a certree model"),
        (["estimator"], "os.system", "'os.system', which this release lacks"),
        (["parameters", "max_depth"], -1, "max_depth must be"),
        (["parameters", "max_depth"], ..., "'max_depth' is missing"),
        (["parameters", "colour"], 1, "'colour' is unknown"),
        (["columns", "count"], 3, "count and names disagree"),
        (["columns", "count"], 2**31 - 1, "columns.count"),
        (["parameters", "max_depth"], 1, "max_depth is 1, but the model has 2"),
        (["classes", "type"], "int8", "not of type int8"),
        (["classes", "values"], ["ok", "ok"], "label is repeated"),
        (["classes", "values"], ["ok"], "count rows for each class"),
        (["nodes"], [], "nodes"),
        (["nodes", 0, "split"], None, "no earlier node leads to node 1"),
        (["nodes", 0, "split", "left"], 0, "cannot have node 0 as a child"),
        (["nodes", 0, "split", "right"], 99, "cannot have node 99 as a child"),
        (["nodes", 0, "split", "column"], 2, "unknown column"),
        (["nodes", 0, "split", "threshold"], np.nan, "finite number"),
        (["nodes", 0, "class_rows"], [1, 1], "do not add up"),
        (["result", "lower_bound"], 0.01, "says optimal, but a gap is open"),
        (["result", "lower_bound"], 0.9, "exceeds the objective"),
    ],
)
def test_a_damaged_or_newer_file_names_the_cause(place, value, cause, tmp_path):
    with pytest.raises(ModelFileError, match=rf"changed\.json .*{cause}"):
        load_changed(tmp_path, place, value)


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (["nodes", 0, "split", "levels"], [9], "does not fit the type of its column"),
        (["nodes", 0, "split", "threshold"], 1.5, "both a threshold and levels"),
        (["nodes", 0, "predicts"], 3, "unknown class"),
        (["columns", "types", 0, "levels"], list(range(100_001)), "at most 100000"),
        (["classes", "values"], list(map(str, range(10_001))), "over 10,000 classes"),
        (["parameters", "cost_matrix"], [[[0]]], "cost_matrix"),
        (["parameters", "cost_matrix"], [], "cost_matrix is 0 by 0, but there are 3 classes"),
        (["parameters", "max_leaf_nodes"], 1, "max_leaf_nodes is 1, but"),
        (["trials", 0, "losses"], [0.5], "disagree about the folds"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_damage_to_version_2_names_the_cause(place, value, cause, tmp_path):
    with pytest.raises(ModelFileError, match=rf"changed\.json .*{cause}"):
        load_changed(tmp_path, place, value, VERSION_2)


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (["trees", 0, "value", 0, 1], 8.5, "a prediction breaks the rules"),
        (["targets", "rules", 1], "all >= 2", "a prediction breaks the rules"),
        (["targets", "rules", 1], "exit() <= cash", "is not linear"),
        (["targets", "names"], ["cash", "cash"], "names disagree"),
        (["trees", 0, "value", 1], ..., "values for each target"),
        (["trees", 0, "left"], [1], "differ in length"),
        (["trees", 0, "left", 2], 0, "as a child"),
        (["trees", 0, "rows", 0], 7, "do not add up"),
        (["estimator"], "OptimalTreeClassifier", "OptimalTreeClassifier"),
    ],
)
def test_damage_to_a_regressor_names_the_cause(place, value, cause, tmp_path):
    with pytest.raises(ModelFileError, match=rf"changed\.json .*{cause}"):
        load_changed(tmp_path, place, value, TREE)


@pytest.mark.parametrize("fixture", [VERSION_1, VERSION_2], ids=["1", "2"])
@pytest.mark.parametrize("depth", [150, 5000, 10**6])
def test_deep_nesting_is_refused(fixture, depth, tmp_path):
    nested = f'"parameters": {{"x": {"[" * depth}{"]" * depth}, '
    (tmp_path / "model.json").write_text(fixture.read_text().replace('"parameters": {', nested))
    with pytest.raises(ModelFileError, match="damaged"):
        certree.load(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("fixture", "rows"),
    [
        (VERSION_1, LOANS),
        pytest.param(VERSION_2, MEMBERS, marks=pytest.mark.sweep),
        (TREE, MEMBERS[["region", "debt"]]),
        pytest.param(FOREST, MEMBERS[["region", "debt"]], marks=pytest.mark.sweep),
    ],
    ids=["1", "2", "tree", "forest"],
)
def test_any_one_change_gives_a_model_file_error_or_a_working_model(fixture, rows, tmp_path):
    def places(part, place):
        keys = part if isinstance(part, dict) else range(len(part))
        for key in keys:
            yield [*place, key]
            if isinstance(part[key], dict | list):
                yield from places(part[key], [*place, key])

    refused = 0
    for place in places(json.loads(fixture.read_text()), []):
        for value in (..., None, -1, 0, 10**400, 1.5, "text", [], {}, True):
            try:
                model = load_changed(tmp_path, place, value, fixture)
            except ModelFileError:
                refused += 1
                continue
            assert describe(model).startswith("trees" if fixture == FOREST else "all")
            assert fixture == FOREST or model.to_sql().startswith("CASE")
            # With other types of column, it is a model for other rows.
            if place[:2] != ["columns", "types"]:
                names = getattr(model, "feature_names_in_", range(rows.shape[1]))
                assert len(model.predict(rows.set_axis(names, axis="columns"))) == 4
    assert refused > 500


@pytest.mark.parametrize(
    "content",
    [b"", b"[]", b"\x80\x04\x95 a pickle", b"[" * 100_000, VERSION_1.read_bytes()[:300]],
    ids=["empty", "list", "binary", "nested", "cut short"],
)
def test_a_file_that_is_no_model_is_refused(content, tmp_path):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(ModelFileError, match="damaged or is not a certree model"):
        certree.load(tmp_path / "model.json")


def test_an_oversized_file_is_refused(monkeypatch):
    monkeypatch.setattr(model_file, "MAX_JSON_BYTES", 100)
    with pytest.raises(ModelFileError, match="over the limit"):
        certree.load(VERSION_1)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.json"
    path.write_text("before")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space left.*model\.json"):
        certree.load(VERSION_1).save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "before"


def test_saving_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    real.touch(0o600)
    link.symlink_to(real)
    certree.load(VERSION_1).save(link)
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600
    assert certree.load(real).get_n_leaves() == 3
