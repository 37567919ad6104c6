"""The compact form, and models that are hard to save or to hold."""

import json
import os
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass

import numpy as np
import pandas as pd
import pytest
from random_trees import random_model
from round_trips import reloaded
from saved_files import FIXTURES

import certree
from certree import (
    ConstrainedForestRegressor,
    ConstrainedTreeRegressor,
    DilemmaTreeClassifier,
    ModelFileError,
    OptimalTreeClassifier,
    model_file,
)

OLD_MODELS = sorted(FIXTURES.glob("model-*.json"))
pytestmark = pytest.mark.filterwarnings("ignore:The number of unique classes")


@pytest.fixture
def always_compact(monkeypatch):
    monkeypatch.setattr(model_file, "MAX_PLAIN_SIZE", 0)


@pytest.fixture(params=["plain", "compact"])
def either_form(request):
    if request.param == "compact":
        request.getfixturevalue("always_compact")


def bits_of(part):
    if is_dataclass(part):
        return {name: bits_of(value) for name, value in vars(part).items()}
    return (part.dtype, part.shape, part.tobytes()) if isinstance(part, np.ndarray) else part


def assert_comes_back_whole(model, tmp_path):
    before, after = model._to_saved(), reloaded(model, tmp_path)._to_saved()
    assert list(map(bits_of, after[0].trees)) == list(map(bits_of, before[0].trees))
    documents = [repr(model_file.to_document(*one, with_nodes=False)) for one in (before, after)]
    assert documents[0] == documents[1]


@contextmanager
def memory_under(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("seed", [1, 2, 3, 4, 6, 7, 9, 12, 30, 31])
def test_a_model_comes_back_bit_for_bit(seed, either_form, tmp_path):
    assert_comes_back_whole(random_model(seed)[0], tmp_path)


@pytest.mark.parametrize("fixture", OLD_MODELS, ids=lambda path: path.stem)
def test_an_old_model_can_be_saved_again(fixture, either_form, tmp_path):
    assert_comes_back_whole(certree.load(fixture), tmp_path)


@pytest.mark.parametrize("scale", [1e-99, 1, 1e99])
def test_uneven_weights_and_extreme_targets_come_back(scale, either_form, tmp_path):
    random = np.random.default_rng(0)
    X, y = random.random((200, 2)), random.normal(size=(200, 2)) * scale
    weights = 10 ** random.uniform(-30, 0, 200) * scale
    forest = ConstrainedForestRegressor(n_estimators=3, random_state=0)
    assert_comes_back_whole(forest.fit(X, y, weights), tmp_path)
    assert_comes_back_whole(OptimalTreeClassifier(2).fit(X, y[:, 0] > 0, weights), tmp_path)


def test_a_single_leaf_and_a_very_deep_tree_come_back(either_form, tmp_path):
    X = np.arange(300)[:, np.newaxis]
    assert_comes_back_whole(ConstrainedTreeRegressor().fit(X, np.full(300, -0.0)), tmp_path)
    chain = ConstrainedTreeRegressor().fit(X, np.arange(300) % 2)
    assert chain.get_depth() > 256
    assert_comes_back_whole(chain, tmp_path)


def test_a_large_model_takes_the_compact_form_and_a_small_one_is_plain_json(tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "model.json"
    X, y = random.random((3000, 1)), random.random((3000, 3))
    forest = ConstrainedForestRegressor(n_estimators=5, random_state=0).fit(X, y)
    assert_comes_back_whole(forest, tmp_path)
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("model.json"))["trees"] is None
    assert path.stat().st_size < (12 + 3 * 8) * 2 * forest.get_n_leaves()
    forest.estimators_[0].save(path)
    assert len(json.loads(path.read_text())["trees"]) == 1


def test_a_tree_that_was_numbered_in_another_order_keeps_it(always_compact, tmp_path):
    document = json.loads(OLD_MODELS[0].read_text())
    split = document["nodes"][0]["split"]
    split["left"], split["right"] = split["right"], split["left"]
    (tmp_path / "edited.json").write_text(json.dumps(document))
    assert_comes_back_whole(certree.load(tmp_path / "edited.json"), tmp_path)


def test_a_model_goes_through_a_pipe(either_form, tmp_path):
    model = certree.load(OLD_MODELS[0])
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        saving = pool.submit(model.save, tmp_path / "pipe")
        assert certree.load(tmp_path / "pipe").to_text() == model.to_text()
        saving.result()


@pytest.mark.parametrize(
    "text", ["caf\udce9", "\ud83d\ude00", "\ud83d\ud83d\ude00\ude00", "\\\ud800"]
)
def test_text_with_surrogates_comes_back(text, either_form, tmp_path):
    def labelled(values):
        return pd.DataFrame(np.array([values], dtype=object).T, columns=names, dtype=object)

    names = pd.Index([text], dtype=object)
    X = labelled([text, "b"] * 5)
    classifier = OptimalTreeClassifier(1, class_weight={text: 2}).fit(X, X[text])
    assert_comes_back_whole(classifier, tmp_path)
    assert reloaded(classifier, tmp_path).predict(X).tolist() == [text, "b"] * 5
    regressor = ConstrainedTreeRegressor().fit(X, labelled([1, 2] * 5))
    assert reloaded(regressor, tmp_path).target_names_ == [text]


@pytest.mark.parametrize(
    "labels",
    [
        np.array([1, 2], dtype=np.float16),
        np.array([0, 2**64 - 1], dtype=np.uint64),
        np.array(["", "a\0"], dtype=object),
    ],
    ids=lambda labels: labels.dtype.name,
)
def test_every_type_of_label_comes_back(labels, tmp_path):
    predicted = reloaded(OptimalTreeClassifier(1).fit([[0], [1]], labels), tmp_path).predict(
        [[0], [1]]
    )
    np.testing.assert_array_equal(predicted, labels, strict=True)


def rewritten(path, change, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    target = path.with_name("changed.json")
    target.unlink(missing_ok=True)  # overwriting would wait for the disk
    with zipfile.ZipFile(target, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return target


@pytest.mark.parametrize("seed", [3, 31])
def test_a_changed_array_gives_a_model_file_error_or_a_working_model(
    seed, always_compact, tmp_path
):
    (model, X), path = random_model(seed), tmp_path / "model.json"
    model.save(path)
    changes = []
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist()[1:]:
            stem, _, dtype = name.partition(".")
            array = np.frombuffer(archive.read(name), dtype)
            changes += [(name, name, array[1:]), (name, "other.int8", array)]
            for value in np.array([-2, 0, 2**31 - 1], np.int32), [np.nan, np.inf, 1e308]:
                for one in value if len(array) else ():
                    changed = np.concatenate([[one], array[1:]])
                    changes.append((name, f"{stem}.{changed.dtype}", changed))
    refused = 0
    for old, new, array in changes:

        def change(members, old=old, new=new, array=array):
            del members[old]
            members[new] = array.tobytes()

        try:
            assert len(certree.load(rewritten(path, change)).predict(X)) == len(X)
        except ModelFileError:
            refused += 1
    assert refused > 0.8 * len(changes)


def test_a_flipped_byte_is_refused_or_changes_nothing(always_compact, tmp_path):
    model, path = certree.load(OLD_MODELS[0]), tmp_path / "model.json"
    model.save(path)
    content = path.read_bytes()
    with path.open("r+b", buffering=0) as file:
        for place in range(0, len(content), 3):
            os.pwrite(file.fileno(), bytes([content[place] ^ 0xFF]), place)
            with suppress(ModelFileError):
                assert bits_of(certree.load(path)._predictor.tree) == bits_of(model._predictor.tree)
            os.pwrite(file.fileno(), content[place : place + 1], place)
        file.truncate(len(content) // 2)
    with pytest.raises(ModelFileError, match="archive cannot be read"):
        certree.load(path)


def test_an_archive_that_would_expand_is_refused(always_compact, tmp_path):
    certree.load(OLD_MODELS[0]).save(tmp_path / "model.json")
    with pytest.raises(ModelFileError, match="compressed members"):
        certree.load(rewritten(tmp_path / "model.json", dict, zipfile.ZIP_DEFLATED))


@pytest.mark.parametrize("version", range(1, model_file.FORMAT_VERSION + 1))
@pytest.mark.parametrize("key", ["nodes", "trees", "trials", "parameters"])
def test_a_long_list_of_faults_is_refused_in_little_memory(version, key, tmp_path):
    path = tmp_path / "model.json"
    certree.load(OLD_MODELS[-1 if key == "trees" else 0]).save(path)
    document = json.loads(next(iter(FIXTURES.glob(f"model-v{version}*.json")), path).read_text())
    faults = {f"a{place}": [{}] for place in range(5000)} if key == "parameters" else [{}] * 20_000
    # The unknown key is for version 1, whose migration replaces any trials.
    path.write_text(json.dumps(document | {key: faults, "unknown": 1}))
    with memory_under(8), pytest.raises(ModelFileError, match="damaged"):
        certree.load(path)


def test_one_long_label_does_not_lengthen_the_others(tmp_path):
    path = tmp_path / "model.json"
    OptimalTreeClassifier(1).fit([[0], [1]], ["a", "b"]).save(path)
    document = json.loads(path.read_text())
    document["classes"]["values"] += [*map(str, range(2000)), "x" * 20_000]
    path.write_text(json.dumps(document))
    with memory_under(8):
        assert certree.load(path).predict([[0], [1]]).tolist() == ["a", "b"]


def test_a_wide_table_without_names_comes_back(tmp_path):
    X = np.zeros((2, 20_000))
    X[1, -1] = 1
    assert reloaded(OptimalTreeClassifier(1).fit(X, [0, 1]), tmp_path).predict(X).tolist() == [0, 1]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_many_classes_need_no_table_of_nodes_and_classes(tmp_path):
    y = np.arange(1500)
    X = y[:, np.newaxis]
    # One such table would take 34 MB.
    with memory_under(25):
        model = DilemmaTreeClassifier(max_depth=11, max_iterations=0).fit(X, y)
        model = reloaded(model, tmp_path)
        assert model.predict_proba(X[[7, 3]]).argmax(axis=1).tolist() == [7, 3]
        assert model.to_text().count("0 wrong") == 1500
        assert "1,500 of 1,500 rows" in model.to_html()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n_classes", [2, 150])
@pytest.mark.parametrize("has_costs", [False, True])
def test_class_counts_agree_with_a_count_of_each_node(n_classes, has_costs):
    random = np.random.default_rng(n_classes)
    X, y = random.random((300, 2)), np.arange(300) % n_classes
    weights, costs = random.integers(1, 4, 300), 1 - np.eye(n_classes)
    if has_costs:
        costs *= random.integers(1, 4, costs.shape)
    model = DilemmaTreeClassifier(max_depth=6, max_iterations=0)
    model.set_params(cost_matrix=costs if has_costs else None).fit(X, y, weights)
    tree, pending = model._predictor.tree, [(0, np.arange(300))]
    shares = tree.class_shares
    for node, rows in pending:
        by_class = np.array([weights[rows][y[rows] == label].sum() for label in range(n_classes)])
        assert shares[node].tolist() == (by_class / by_class.sum()).tolist()
        assert tree.counts.shares_in(np.array([node]))[0].tolist() == shares[node].tolist()
        assert tree.node_class[node] == (by_class @ costs).argmin()
        assert tree.node_errors[node] == (y[rows] != tree.node_class[node]).sum()
        assert (tree.node_rows[node], tree.node_weight[node]) == (len(rows), by_class.sum())
        if node in tree.splits:
            is_left = X[rows, tree.feature[node]] <= tree.threshold[node]
            pending += [(tree.left[node], rows[is_left]), (tree.right[node], rows[~is_left])]
