"""The parts of the reduced-space method, against every tree of random boxes."""

import itertools
import math
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from box_oracle import Enumeration, random_box, random_table, shapes_in
from stop_signals import StopsAfter
from sweeps import sweep

from certree.reduced_space import relaxation, subproblem
from certree.reduced_space.box import Box
from certree.reduced_space.branching import Brancher
from certree.reduced_space.groups import Groups
from certree.reduced_space.prices import Prices
from certree.reduced_space.relaxation import relaxed_errors
from certree.reduced_space.sample import Sample
from certree.reduced_space.table import Table

NEVER = SimpleNamespace(stopped=False)


def draw(seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng, depth=[1, 2, 2, 2, 3, 3, 2, 4][seed % 8])
    return rng, table, random_box(rng, table), Groups(table, int(rng.integers(1, 20)), rng)


def bounds_of(table, box, sample, groups):
    penalty = box.fewest_splits * table.split_cost
    return (
        sample.unavoidable_errors(table, box) * table.error_cost + penalty,
        relaxed_errors(table, box, sample) * table.error_cost + penalty,
        groups.bound(box, sample, groups.unsolved, math.inf, NEVER).cost,
    )


@sweep("seed", range(160))
def test_the_bounds_of_a_random_box(seed, monkeypatch):
    monkeypatch.setattr(subproblem, "_PAIRS_AT_ONCE", 12)
    monkeypatch.setattr(relaxation, "_SOLVER_SECONDS", math.inf)
    _, table, box, groups = draw(seed)
    every, sample = Enumeration(table, box), Sample.whole(table, box)
    closed_form, relaxed, by_groups = bounds = bounds_of(table, box, sample, groups)

    assert closed_form <= min(relaxed, by_groups)
    assert max(bounds) * table.n_rows <= every.optimum()
    assert by_groups == math.ceil(sum(map(every.optimum, groups.members)) / table.n_rows)
    if box.may_split == box.must_split.tolist():
        assert sample.unavoidable_errors(table, box) == every.errors_alone()
        assert relaxed_errors(table, box, sample) == every.errors_under_one_labelling()

    reduced = Sample.unpacked(table, sample.reduced(table, box).packed(table))
    assert bounds_of(table, box, reduced, groups) == bounds
    assert every.is_wrong[:, :, reduced.lost].all()
    settled_right = np.setdiff1d(sample.rows, [*reduced.rows, *reduced.lost])
    assert not every.is_wrong[:, :, settled_right].any()


@pytest.mark.parametrize("seed", range(200, 232))
def test_what_a_box_inherits_gives_the_same_bounds(seed):
    rng, table, box, groups = draw(seed - (seed % 8 == 7))
    brancher, bests = Brancher(table, rng), groups.unsolved
    box = Box.of_all_trees(table) if table.depth < 3 else box
    sample = Sample.whole(table, box)
    while not box.has_one_shape:
        parent, box = box, brancher.halves(box)[rng.integers(2) | (not box.must_split[0])]
        sample = sample.narrowed(table, parent, box).reduced(table, box)
        inherited = groups.bound(box, sample, bests, math.inf, NEVER)
        afresh = bounds_of(table, box, Sample.whole(table, box), groups)
        assert (*bounds_of(table, box, sample, groups)[:2], inherited.cost) == afresh
        bests = inherited.bests


@pytest.mark.parametrize("seed", range(6))
def test_branching_reaches_every_shape(seed):
    rng = np.random.default_rng(seed)
    ranks = np.array([np.arange(5) % size for size in rng.integers(1, 5, size=2)], dtype=np.int32)
    table = Table(ranks, np.zeros(5, dtype=int), 1, 2, 1, 0)
    root, brancher = Box.of_all_trees(table), Brancher(table, rng)
    boxes, found = [root], []
    while boxes:
        if (box := boxes.pop()).has_one_shape:
            found.append(sorted(box.middle().items()))
        else:
            boxes += brancher.halves(box)
    assert sorted(found) == sorted(sorted(shape.items()) for shape in shapes_in(root))


def test_splits_are_branched_on_first_then_features_before_labels():
    rng = np.random.default_rng(0)
    table = Table(np.array([rng.permutation(99)] * 3, np.int32), np.arange(99) % 2, 2, 2, 1, 0)
    box, brancher, steps = Box.of_all_trees(table), Brancher(table, rng), ""
    while not box.has_one_shape:
        parent, box = box, brancher.halves(box)[len(steps) < 3]
        fields = {"d": "must_split", "a": "features", "c": "labels", "b": "last"}
        steps += next(
            name for name, at in fields.items() if (getattr(box, at) != getattr(parent, at)).any()
        )
    assert steps.startswith("ddd")
    assert steps.replace("b", "") == "dddaaacccc"
    assert "b" in steps[: steps.rindex("c")]


def test_groups_are_stratified():
    labels = np.repeat([0, 1, 2], [50, 30, 20])
    table = Table(np.zeros((1, 100), np.int32), labels, 3, 1, 1, 0)
    members = Groups(table, 10, np.random.default_rng(0)).members
    assert sorted(np.concatenate(members)) == list(range(100))
    assert [np.bincount(labels[rows]).tolist() for rows in members] == [[5, 3, 2]] * 10


@pytest.mark.parametrize("seed", range(300, 316))
def test_a_stopped_group_adds_nothing_that_it_has_not_proven(seed):
    _, table, box, groups = draw(seed)
    sample, every = Sample.whole(table, box), Enumeration(table, box)
    for n_looks in (0, 1, 3, 10, 30, 100):
        bound = groups.bound(box, sample, groups.unsolved, math.inf, StopsAfter(n_looks))
        solved = groups.members[: len(bound.new)]
        assert bound.cost == math.ceil(sum(map(every.optimum, solved)) / table.n_rows)


@pytest.mark.parametrize(("dual", "errors"), [(-30.0, 10), (-29.9999, 10), (None, 0), (-1e20, 0)])
def test_a_solver_out_of_time_gives_its_dual_bound_only(dual, errors, monkeypatch):
    table = Table(np.arange(40, dtype=np.int32)[None], np.arange(40) % 2, 2, 4, 1, 0)
    timed_out = SimpleNamespace(status=1, fun=-20.0, mip_dual_bound=dual)
    monkeypatch.setattr(relaxation, "milp", lambda *_, **__: timed_out)
    box = Box.of_all_trees(table)
    assert relaxed_errors(table, box, Sample.whole(table, box)) == errors


@pytest.mark.parametrize("in_rows", [0, 1e-300, 0.05, 1 / 3, 0.5, 1, 2.0001, 7.3, 20, 1e300])
def test_whole_prices_keep_the_order_of_trees(in_rows):
    penalty = in_rows / 20
    prices = Prices(penalty, 20, 7)
    trees = [
        (Fraction(errors, 20) + Fraction(penalty) * n, prices.error * errors + prices.split * n)
        for errors, n in itertools.product(range(21), range(8))
        if errors / 20 + penalty * n <= 1  # no search looks at a tree worse than a leaf
    ]
    for (objective, cost), (higher, its_cost) in itertools.pairwise(sorted(trees)):
        assert (objective == higher) == (cost == its_cost)
        assert cost <= its_cost
        assert prices.objective_at(cost) == float(objective)
        assert cost == its_cost or prices.objective_at(cost + 1) == float(higher)
