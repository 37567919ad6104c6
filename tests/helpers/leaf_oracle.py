"""A leaf's least loss within rules, by one plain big-M program for SCIP, or in fractions."""

from fractions import Fraction
from itertools import combinations

import numpy as np
from pyscipopt import Model, log, quicksum
from scipy.special import xlogy

REACH = 200  # no best prediction of the tests' small problems is larger
BIG_M = 20 * REACH


def loss_of(criterion, rows, weights, point):
    """The weighted mean over rows of the sum over targets."""
    if criterion == "poisson":
        each = xlogy(rows, rows) - xlogy(rows, point) + point - rows
    else:
        each = abs(rows - point) ** (2 if criterion == "squared_error" else 1)
    return float(np.average(each.sum(axis=1), weights=weights))


def least_loss(conditions, criterion, rows, weights):
    """Infinite if no prediction has a finite loss."""
    model = Model()
    model.hideOutput()
    model.setParam("numerics/feastol", 1e-8)
    model.setParam("limits/gap", 1e-7)
    model.setParam("nlp/disable", True)
    model.setParam("misc/allowstrongdualreds", False)  # they can cut off every solution
    means = np.average(rows, axis=0, weights=weights)
    lowest = np.where(means > 0, 1e-3, 0) if criterion == "poisson" else [-REACH] * len(means)
    point = [model.addVar(lb=low, ub=REACH) for low in lowest]

    def require(conditions, is_off):
        for condition in conditions:
            match condition:
                case "row", coefficients, low, high:
                    total = quicksum(c * x for c, x in zip(coefficients, point, strict=True))
                    if low > -np.inf:
                        model.addCons(total >= low - BIG_M * is_off)
                    if high < np.inf:
                        model.addCons(total <= high + BIG_M * is_off)
                case "whole", places:
                    for place in places:
                        gap = point[place] - model.addVar(vtype="I", lb=-REACH, ub=REACH)
                        model.addCons(gap <= is_off)
                        model.addCons(-gap <= is_off)
                case "cap", places, most:
                    are_used = [model.addVar(vtype="B") for _ in places]
                    for place, is_used in zip(places, are_used, strict=True):
                        model.addCons(point[place] <= REACH * is_used)
                        model.addCons(-point[place] <= REACH * is_used)
                    model.addCons(quicksum(are_used) <= most + len(places) * is_off)
                case "or", alternatives:
                    are_off = [model.addVar(vtype="B") for _ in alternatives]
                    model.addCons(quicksum(are_off) <= len(are_off) - 1 + is_off)
                    for alternative, own in zip(alternatives, are_off, strict=True):
                        require(alternative, own)

    require(conditions, 0)
    total = 0
    for x, column in zip(point, rows.T, strict=True):
        pairs = list(zip(column.tolist(), (weights / weights.sum()).tolist(), strict=True))
        if criterion == "absolute_error":
            for value, share in pairs:
                gap = model.addVar()
                model.addCons(gap >= x - value)
                model.addCons(gap >= value - x)
                total += share * gap
            continue
        total += (loss := model.addVar())
        if criterion == "squared_error":
            model.addCons(loss >= quicksum(share * (x - value) ** 2 for value, share in pairs))
        else:
            mean = sum(value * share for value, share in pairs)
            constant = sum(share * xlogy(value, value) for value, share in pairs) - mean
            model.addCons(loss >= constant + x - (mean * log(x) if mean else 0))
    model.setObjective(total)
    model.optimize()
    assert model.getStatus() in {"optimal", "gaplimit", "infeasible"}
    return np.inf if model.getStatus() == "infeasible" else model.getObjVal()


def exactly_nearest(rows, lows, mean):
    """Within `rows @ point >= lows`: the best of the projections onto every face."""
    rows, lows, mean = map(np.vectorize(Fraction, [object]), (rows, lows, mean))
    points = []
    for count in range(len(mean) + 1):
        for face in map(list, combinations(range(len(rows)), count)):
            point, done = mean, []
            for row, low in zip(rows[face], lows[face], strict=True):
                way = row - sum(other * (row @ other) / (other @ other) for other in done)
                if way.any():
                    point = point + way * (low - row @ point) / (row @ way)
                    done.append(way)
            if (rows @ point >= lows).all():
                points.append(point)
    return min(points, key=lambda point: ((point - mean) ** 2).sum()).astype(float)
