"""Holds what a regression loss declares to a plain formula for one entry of it."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from certree import ConstrainedTreeRegressor, Constraints

RANDOM = np.random.default_rng(0)
COUNTS = RANDOM.integers(0, 7, (9, 2)).astype(float)
WEIGHTS = RANDOM.uniform(0.5, 2, 9)
POINT = np.array([1.5, 4.25])


def mean_loss(formula, point):
    by_row = [sum(map(formula, row, point)) / len(point) for row in COUNTS]
    return np.average(by_row, weights=WEIGHTS)


def check_values(loss, formula):
    expected = np.vectorize(formula)(COUNTS, POINT)
    assert loss.row_losses(COUNTS, POINT) == pytest.approx(expected)
    assert loss.impurities(COUNTS, POINT) * loss.loss_per_impurity == pytest.approx(expected)
    assert loss.row_losses(3 * COUNTS, 3 * POINT) == pytest.approx(3**loss.degree * expected)


def check_gradient(loss, formula):
    actual, plain = COUNTS + 0.5, np.vectorize(formula)
    expected = (plain(actual + 1e-6, POINT) - plain(actual - 1e-6, POINT)) / 2e-6
    gradient = loss.gradient(actual, POINT) * loss.loss_per_impurity
    assert gradient == pytest.approx(expected, abs=1e-6)


def check_program(loss, formula):
    """With numbers in place of a solver's variables, the expression is the loss itself."""
    centre, unit = np.array([2.0, 3.0]), 0.7
    moves = (POINT - centre) / unit
    terms = SimpleNamespace(
        centre=centre,
        unit=unit,
        total=sum,
        move=lambda target: moves[target],
        square=lambda target: moves[target] ** 2,
        gap=lambda target, offset: abs(moves[target] - offset),
        log=lambda target: math.log(POINT[target] / centre[target]),
    )
    shares = np.column_stack([WEIGHTS, WEIGHTS]) / WEIGHTS.sum() / 2
    found = loss.in_program(terms, COUNTS, shares) * unit**loss.degree * loss.loss_per_impurity
    assert found == pytest.approx(mean_loss(formula, POINT))


def check_reach(loss, formula):
    for impurity in (0.01, 1, 100):
        beyond = COUNTS.max(axis=0) + 1.001 * loss.reach(impurity, COUNTS)
        assert np.vectorize(formula)(COUNTS, beyond).min() > impurity * loss.loss_per_impurity


def check_leaf(loss, formula):
    """No point of a fine grid on the rule's line beats the leaf."""
    model = ConstrainedTreeRegressor(constraints=Constraints("sum(y) == 9"), criterion=loss.name)
    [point] = model.fit(np.zeros((9, 1)), COUNTS, sample_weight=WEIGHTS).predict([[0]])
    on_grid = min(mean_loss(formula, (a, 9 - a)) for a in np.arange(1, 900) / 100)
    assert point.sum() == pytest.approx(9)
    assert mean_loss(formula, point) <= on_grid + 1e-12
    assert model.training_loss_ == pytest.approx(mean_loss(formula, point))


CHECKS = [check_values, check_program, check_reach, check_leaf]
