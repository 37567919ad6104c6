"""What rules mean, and how bad ones are refused."""

import re
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from rule_sets import KINDS, as_text, obeys, rule_set
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array

from certree import ConstrainedForestRegressor, ConstrainedTreeRegressor, Constraints
from certree.greedy.growth import Growth

NAMES = ["a", "b", "net sales"]
GRID = np.array(list(product([-1, 0, 0.5, 1, 2, 3], repeat=3)))


@pytest.fixture
def _no_training(monkeypatch):
    monkeypatch.setattr(Growth, "__init__", lambda *_: pytest.fail("it began to train"))


@pytest.mark.parametrize(
    ("rule", "meaning"),
    [
        ("a + b == `net sales`", lambda a, b, c: a + b == c),
        ("0 <= a <= 1", lambda a, b, c: 0 <= a <= 1),
        ("2*a - b >= 0.5", lambda a, b, c: 2 * a - b >= 0.5),
        ("-(a - 1)/2 <= +b*2**2", lambda a, b, c: (1 - a) / 2 <= 4 * b),
        ("all >= 0", lambda *y: min(y) >= 0),
        ("2*all <= y[-1] + 1", lambda *y: 2 * max(y) <= y[2] + 1),
        ("y[:-1] <= y[1:]", lambda a, b, c: a <= b <= c),
        ("sum(all) == 3", lambda *y: sum(y) == 3),
        ("sum(a, 2*b) == sum([y[2], 1])", lambda a, b, c: a + 2 * b == c + 1),
        ("integer(a, y[2])", lambda a, b, c: a % 1 == c % 1 == 0),
        ("count_nonzero(all) <= 1", lambda *y: y.count(0) >= 2),
        ("2 > count_nonzero(a, b)", lambda a, b, c: a * b == 0),
        ("a == 0 or b >= 2 and y[2] <= 0", lambda a, b, c: a == 0 or (b >= 2 and c <= 0)),
        ("all == 0 or a >= 1", lambda *y: not any(y) or y[0] >= 1),
        ("a - a <= 1 or b == 0", lambda *y: True),
        ("0.1*a + 0.2*a <= 0.3", lambda a, b, c: a <= 1),
        ("\ta\N{NO-BREAK SPACE}≥ (1 \N{MINUS SIGN}\n b)  # a note", lambda a, b, c: a + b >= 1),
    ],
)
def test_a_rule_allows_what_it_says(rule, meaning):
    is_allowed = Constraints(rule, targets=NAMES).violation(GRID) == 0
    assert is_allowed.tolist() == [meaning(*point) for point in GRID]


@pytest.mark.parametrize("kind", KINDS)
def test_violation_is_zero_just_where_random_rules_hold(kind):
    for random in map(np.random.default_rng, range(5)):
        size, conditions = rule_set(kind, random)
        points = random.choice([0, 0, 1, 2, 2.5, 3, 4, 5, 6], (200, size))
        is_allowed = Constraints(map(as_text, conditions)).violation(points) == 0
        assert is_allowed.tolist() == [obeys(conditions, point) for point in points]


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (["10*a <= 5"], 15),
        (["sum(all) == 10", "a >= 3"], 4.75),
        (["integer(all)"], 0.25),
        (["count_nonzero(all) <= 1"], 2),
        (["a <= 0 or b >= 4"], 1),
        ([], 0),
    ],
)
def test_violation_is_in_the_units_of_the_rule(rules, expected):
    row = {"a": [2], "b": [3], "net sales": [0.25]}
    for frame in (pd.DataFrame(row), pl.DataFrame(row)):
        assert Constraints(rules).violation(frame) == expected
    assert Constraints(rules, targets=NAMES).violation(pd.DataFrame(row).iloc[:, ::-1]) == expected


@pytest.mark.parametrize("name", ["all", "or", "a`b", "größe", "1st", "a # b", "y", "sum"])
def test_any_name_can_go_in_backticks(name):
    rule = "`" + name.replace("`", "``") + "` <= 1"
    assert Constraints(rule, targets=["other", name]).violation([[9, 3]]) == 2


@pytest.mark.usefixtures("_no_training")
@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("`net sale` >= 0", "not a target; did you mean `net sales`?"),
        ("A >= 0", "did you mean a?"),
        ("region >= 0", "the targets are ['a', 'b', 'net sales']"),
        ("y[3] >= 0", "not among y[0] to y[2]"),
        ("y[:2] <= all", "differ in length"),
        ("a*b == 0", "is not linear"),
        ("a/b <= 2", "is not linear"),
        ("a**2 <= 2", "is not linear"),
        ("abs(a) <= 2", "is not linear"),
        ("a/0 <= 2", "divides by zero"),
        ("a + b = 1", "equality is written =="),
        ("a =< 1", "write <= or >="),
        ("2a <= 1", "write 2*a"),
        ("a <= 5%", "write 5% as 0.05"),
        ("a <= 1,5", "holds a comma"),
        ("(a <= 1", "left open"),
        ("net sales >= 0", "backticks"),
        ("'a' >= 0", "backticks"),
        ("if a > 0 then b >= 5", "a <= 0 or b >= 5"),
        ("a >= 0 AND b >= 0", "'and' or 'or'"),
        ("a > 0", "needs ==, <= or >="),
        ("a != 0", "needs ==, <= or >="),
        ("not a <= 0", "uses 'not'"),
        ("a + b", "is not a comparison"),
        ("", "is malformed"),
        ("a <= 1\n-b <= 0", "has several lines"),
        ("a <= 1  # (one\nb <= 0", "has several lines"),
        ("1 <= 2", "names no target"),
        ("a - a >= 1", "can never hold"),
        ("count_nonzero(all) >= 1", "can only be capped"),
        ("integer(2*a)", "plain targets"),
        ("a <= 1e999", "not finite"),
        ("a <= 9**9**9**9", "not finite"),
        ("a <= 1e200", "has numbers over"),
        ("1 <= a <= 0", "no prediction can obey"),
        ("integer(a) and 0.2 <= a <= 0.8", "no prediction can obey"),
    ],
)
def test_a_bad_rule_is_named_before_any_training(rule, cause):
    model = ConstrainedTreeRegressor(["b >= 0", rule])
    with pytest.raises(ValueError, match=rf"{re.escape(repr(rule))}") as caught:
        model.fit([[0]], pd.DataFrame([[1, 2, 3]], columns=NAMES))
    assert cause in str(caught.value)
    assert "b >= 0'" not in str(caught.value).replace(repr(rule), "")


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        (["a + " * 10**6 + "a <= 1"], r"the rule 'a \+ a .{,150} is too long"),
        (["(" * 4000 + "a" + ")" * 4000 + " <= 1"], r"the rule '\(\(\(.{,150} is malformed"),
        (["-" * 9000 + "a <= 1"], "the rule '---.{,150} too deeply nested"),
        (["a <= 0 or (" * 30 + "a <= 1" + ")" * 30], "over 20 deep"),
        (["a <= 1"] * 10_001, "over the limit of 10,000"),
        ([lambda y: y > 0], "a rule must be text"),
        (5, "a rule must be text"),
    ],
    ids=range(7),
)
def test_rules_past_a_limit_are_refused(rules, cause):
    with pytest.raises(ValueError, match=cause):
        Constraints(rules)


def test_short_rules_cannot_expand_without_limit():
    with pytest.raises(ValueError, match="2,000,000 terms"):
        Constraints("all <= sum(all)").violation(np.zeros((1, 2000)))


@pytest.mark.parametrize(
    "rule",
    [
        "open('ran', 'w') <= a",
        "__import__('pathlib').Path('ran').touch()",
        "[open('ran', 'w') for _ in 'x'] == a",
        "y[open('ran', 'w')] <= 1",
        "sum(open('ran', 'w'), a) <= 1",
        'f\'{open("ran", "w")}\' <= a',
    ],
)
def test_a_rule_runs_no_code(rule, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="the rule"):
        Constraints(rule)
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("_no_training")
@pytest.mark.parametrize("kind", [ConstrainedTreeRegressor, ConstrainedForestRegressor])
@pytest.mark.parametrize(
    ("rules", "guilty"),
    [
        (["all <= 3", "all >= 0", "sum(all) == 10"], [0, 2]),
        (["integer(all)", "y[2] >= 0", "2*y[0] + 4*y[1] == 7"], [0, 2]),
        (["y[0] + 1 <= y[1]", "y[1] <= y[2]", "all <= 9", "y[2] <= y[0]"], [0, 1, 3]),
        (["y[0] >= 1", "y[1] >= 1", "y[2] >= -1", "count_nonzero(all) <= 1"], [0, 1, 3]),
        (["y[0] == 0 or y[1] >= 5", "sum(all) <= 99", "1 <= all <= 4"], [0, 2]),
    ],
)
def test_a_contradiction_names_just_the_rules_in_it(rules, guilty, kind):
    with pytest.raises(ValueError, match="no prediction can obey") as caught:
        kind(rules).fit([[0], [1]], [[1, 2, 3], [3, 2, 1]])
    assert re.findall("'(.*?)'", str(caught.value)) == [rules[place] for place in guilty]


@pytest.mark.usefixtures("_no_training")
def test_poisson_needs_targets_and_predictions_that_can_be_positive():
    model = ConstrainedTreeRegressor(["a >= 0", "b <= 0"], criterion="poisson")
    with pytest.raises(ValueError, match=r"'b' is -1 in row 1.*Poisson"):
        model.fit([[0], [1]], pd.DataFrame({"a": [1, 2], "b": [3, -1]}))
    with pytest.raises(ValueError, match=r"under the rule 'b <= 0'.*Poisson"):
        model.fit([[0], [1]], pd.DataFrame({"a": [1, 2], "b": [3, 1]}))


def test_names_must_be_there_and_agree():
    with pytest.raises(ValueError, match="the targets have no names"):
        ConstrainedTreeRegressor(["a >= 0"]).fit([[0]], [[1, 2]])
    model = ConstrainedTreeRegressor(Constraints("a >= 2", targets=["a", "b"]))
    assert model.fit([[0]], [[1, 1]]).predict([[0]]).tolist() == [[2, 1]]
    with pytest.raises(ValueError, match=r"the rules are for \['a', 'b'\]"):
        model.fit([[0]], pd.DataFrame({"b": [1], "a": [1]}))


@pytest.mark.parametrize("seed", range(10))
def test_matrices_allow_what_milp_allows(seed):
    random = np.random.default_rng(seed)
    matrix = random.integers(-2, 3, (2, 3)).astype(float)
    rows = LinearConstraint(csr_array(matrix) if seed % 2 else matrix, [-np.inf, -1], [4, 5])
    bounds, kinds = Bounds(random.choice([0, 1], 3), [2, 3, 3]), random.integers(0, 4, 3)
    rules = Constraints.from_scipy(rows, bounds, kinds)
    for point in random.choice([0, 0, 0.5, 1, 1, 1.5, 2, 3], (12, 3)):
        pinned = [rows, LinearConstraint(np.eye(3), point, point)]
        result = milp(np.zeros(3), constraints=pinned, bounds=bounds, integrality=kinds)
        assert (rules.violation([point]) == 0) == result.success


def test_matrices_become_rules_that_can_be_read():
    assert Constraints.from_scipy(([1, -2.5], 1, 1), integrality=[0, 1]).rules == (
        "sum(y[0], -2.5*y[1]) == 1",
        "y[0] >= 0",
        "y[1] >= 0",
        "integer(y[1])",
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((([1, 1], 0, 1), Bounds([0, 0, 0], 1)), "number of columns"),
        ((([1, np.nan], 0, 1),), "NaN or infinity"),
        ((([1, 1], 0, 1), None, [0, 7]), "integrality must hold"),
        ((5,), "scipy.optimize.milp"),
    ],
)
def test_bad_matrices_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Constraints.from_scipy(*arguments)


@pytest.mark.parametrize(
    "never", ["0*y[1] >= 1", "count_nonzero(all) < 0", "(y[1] >= 0 and y[1] - y[1] == 1)"]
)
def test_a_case_that_can_never_hold_leaves_the_others(never):
    assert Constraints(f"y[0] >= 1 or {never}").violation([[0, 0], [1, 0]]).tolist() == [1, 0]
    with pytest.raises(ValueError, match="can never hold"):
        Constraints(f"{never} or {never}")


def test_a_cap_above_the_number_of_targets_allows_everything():
    assert not Constraints("count_nonzero(all) <= 1e19").violation([[1, 2]]).any()


def test_too_many_targets_are_refused_without_blaming_the_rules():
    with pytest.raises(ValueError, match="2,001 columns, over the limit of 2,000 targets"):
        Constraints().violation([[0] * 2001])
