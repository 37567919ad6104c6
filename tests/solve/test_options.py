"""The constructors and the flags are written out by hand, and must agree with the table."""

import inspect
import json
from typing import get_args, get_type_hints

import pytest

import certree
from certree.cli import main
from certree.estimators import parameters
from certree.estimators.loading import Model
from certree.solve.options import OPTIONS, values_if_absent

ESTIMATORS = get_args(Model)
# No file of version 6 lacks these. Any other option must say what a file without it means.
IN_EVERY_FILE = """
bootstrap categorical_features class_weight complexity_cost complexity_costs constraints
cost_matrix criterion cv depth_weight exact_depth leaf max_depth max_features max_gap
max_iterations max_leaf_nodes max_samples method_options min_samples_leaf min_samples_split
n_estimators priority random_state scoring split_search time_limit verbose
"""


def test_the_table_has_just_the_estimators_parameters():
    taken = {name for kind in ESTIMATORS for name in kind().get_params()}
    assert taken | {"checkpoint"} == OPTIONS.keys()


def test_every_option_has_a_flag():
    assert OPTIONS.keys() - inspect.signature(main.fit).parameters.keys() == {
        "constraints",  # --rule
        "excluded_features",  # --drop
        "monotonic_cst",  # --increasing and --decreasing
    }


@pytest.mark.parametrize("name", sorted(OPTIONS.keys() & main.fit.__annotations__.keys()))
def test_a_flag_offers_the_words_that_its_option_takes(name):
    hint = get_type_hints(main.fit)[name]
    offered = {word for part in get_args(hint) for word in get_args(part) if isinstance(word, str)}
    own = [parameters.options_of(kind).get(name) for kind in ESTIMATORS]
    lists = [one.check.allowed.partition(", or None")[0].split(" or ") for one in own if one]
    is_choice = [all(word[0] == word[-1] == '"' for word in words) for words in lists]
    taken = {word.strip('"') for words in lists for word in words} if any(is_choice) else set()
    assert offered == taken


def test_a_new_option_says_what_older_files_mean():
    required = OPTIONS.keys() - values_if_absent(OPTIONS).keys() - {"checkpoint"}
    assert required == set(IN_EVERY_FILE.split())


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_the_defaults_are_allowed_and_survive_a_file(kind):
    own = parameters.checked(kind()).parameters
    assert own == kind().get_params()
    saved = json.loads(json.dumps(parameters.to_saved(kind, own)))
    assert parameters.from_saved(kind, saved) == own


def test_an_option_is_in_a_file_only_where_older_files_meant_something_else(tmp_path):
    path = tmp_path / "model.json"
    for method, is_listed in ("interval", False), ("reduced_space", True):
        certree.OptimalTreeClassifier(1, method=method).fit([[0], [1]], [0, 1]).save(path)
        assert ("method" in json.loads(path.read_text())["parameters"]) == is_listed
        assert certree.load(path).method == method


def test_every_public_name_imports():
    assert all(getattr(certree, name).__name__.endswith(name) for name in certree.__all__)
